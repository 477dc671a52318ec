use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use evidence::{Report, Verdict};
use qverify::failures::{self, Saved, replay_command};

use super::{
    Error,
    check::{Package, features_of},
    output::Output,
    source::Source,
    test,
};
use crate::catalogue;

const LIMIT_MIB: u64 = 16;

/// A folder of its own, so that a replay leaves the report that it came from.
const DEFAULT_OUT: &str = "qverify-out/replay";

#[derive(clap::Args)]
#[command(mut_arg("out", |out| out.default_value(DEFAULT_OUT)))]
pub(super) struct Args {
    /// A file from the `failures` folder of a report
    file: PathBuf,
    /// The adapter package to replay it on [default: the one that it was found in, if that is in
    /// the current workspace]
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
        // Building a package runs its code, and a saved failure may have come from anywhere.
        (None, Some(recorded)) if !is_in_workspace(&recorded) => {
            let recorded = recorded.canonicalize().unwrap_or(recorded);
            let advice = format!(
                "it names the package {0}, which is outside the current workspace; to build and \
                 run that, add --package {0}",
                reports::visible(&recorded.to_string_lossy())
            );
            return Err(Error::file(&file, advice));
        }
        (Some(folder), _) | (None, Some(folder)) if found.check.starts_with(test::PREFIX) => {
            test::replay(failures::recipe(&found).map_err(|fault| source.refuse(&fault))?, &folder)?
        }
        (Some(folder), _) | (None, Some(folder)) => {
            let saved = of_an_adapter()?;
            let package = Package::open(&folder, features_of(&found))?;
            let mut program = package.build()?;
            if saved.is_model_checked() {
                program.instrument();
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
    check.findings.iter_mut().for_each(|finding| failures::set_replay(finding, replay.clone()));
    output.emit(&Report::new("replay", vec![check]))
}

/// Whether a package lies within the cargo workspace of the current folder or, outside any, within
/// that folder.
pub(super) fn is_in_workspace(package: &Path) -> bool {
    let mut cargo = Command::new("cargo");
    cargo
        .args(["locate-project", "--workspace", "--message-format", "plain"])
        .stderr(Stdio::null());
    let manifest = cargo.output().ok().and_then(|output| String::from_utf8(output.stdout).ok());
    let root = manifest.as_deref().and_then(|manifest| Path::new(manifest.trim()).parent());
    match (root.unwrap_or(Path::new(".")).canonicalize(), package.canonicalize()) {
        (Ok(root), Ok(package)) => package.starts_with(root),
        _ => false,
    }
}
