use std::path::PathBuf;

use evidence::{Report, Verdict};
use qverify::failures::{self, Saved, replay_command};

use super::{Error, check::Package, output::Output, source::Source, test};
use crate::catalogue;

const LIMIT_MIB: u64 = 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file from the `failures` folder of a report
    file: PathBuf,
    /// The adapter package to replay it on [default: the one that it was found in]
    #[arg(long, value_name = "DIR")]
    package: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(Args { file, package, output }: Args) -> Result<Verdict, Error> {
    let source = Source::read(&file, LIMIT_MIB)?;
    let found = failures::read(&source.text).map_err(|fault| source.refuse(&fault))?;
    let of_an_adapter = || Saved::parse(&source.text).map_err(|fault| source.refuse(&fault));
    let replay = replay_command(&file, package.as_deref());
    let mut check = match (package, failures::package(&found, &file)) {
        (None, Some(recorded)) if !recorded.join("Cargo.toml").is_file() => {
            let recorded = recorded.display();
            let advice = format!("its package is not at {recorded}; name it with --package DIR");
            return Err(Error::file(&file, advice));
        }
        (Some(folder), _) | (None, Some(folder)) if found.check.starts_with(test::PREFIX) => {
            test::replay(failures::recipe(&found).map_err(|fault| source.refuse(&fault))?, &folder)?
        }
        (Some(folder), _) | (None, Some(folder)) => {
            let saved = of_an_adapter()?;
            let package = Package::open(&folder)?;
            let mut program = package.build()?;
            if saved.is_model_checked() {
                program.instrument()?;
            }
            program.replay(&source.text)?
        }
        (None, None) => {
            let saved = of_an_adapter()?;
            let name = saved.target();
            let target = catalogue::find(name).ok_or_else(|| {
                Error::file(&file, format!("there is no built-in queue or program '{name}'"))
            })?;
            saved.replay(&target).map_err(|fault| source.refuse(&fault))?
        }
    };
    check.findings.iter_mut().for_each(|finding| finding.replay = Some(replay.clone()));
    output.emit(&Report::new("replay", vec![check]))
}
