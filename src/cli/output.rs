use std::io::{self, Write};
use std::path::PathBuf;

use clap::ArgMatches;
use evidence::{Report, Verdict};
use indicatif::{ProgressBar, ProgressStyle};

use super::Error;
use super::folder::{Folder, HTML_FILE};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
    Markdown,
    Csv,
    Html,
    Trace,
}

impl Format {
    fn render(self, report: &Report, text: reports::Text) -> String {
        match self {
            Self::Text => text.report(report),
            Self::Json => reports::json(report),
            Self::Junit => reports::junit(report),
            Self::Markdown => reports::markdown(report),
            Self::Csv => reports::csv(report),
            Self::Html => reports::html(report),
            Self::Trace => reports::trace(report),
        }
    }
}

/// The options that say where a report goes.
#[derive(clap::Args)]
pub(super) struct Output {
    /// What to print on standard output
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// Print every check and every failure, with the counts under their names in the JSON
    #[arg(short, long)]
    verbose: bool,
    /// The folder for report files
    #[arg(long, value_name = "DIR", default_value = "qverify-out")]
    pub(super) out: PathBuf,
}

impl Output {
    /// Prints the report, writes its files and returns its verdict.
    pub(super) fn emit(&self, report: &Report) -> Result<Verdict, Error> {
        self.emit_sparing(report, &[])
    }

    /// As [`emit`](Self::emit), but leaves alone any report file that is one of `inputs`.
    pub(super) fn emit_sparing(
        &self,
        report: &Report,
        inputs: &[PathBuf],
    ) -> Result<Verdict, Error> {
        // The results are worth printing even when they cannot be saved.
        let saved = Folder::new(&self.out, inputs).save(report);
        let html = self.out.join(HTML_FILE);
        let html = saved.is_ok().then_some(html.as_path());
        // `print` takes the colours out again where they are not wanted.
        let text = reports::Text { colour: true, verbose: self.verbose, html };
        print(&self.format.render(report, text))?;
        saved.map(|()| report.verdict)
    }
}

/// Clears the report folder of the command that is about to run, if it is to write one.
pub(super) fn prepare(matches: &ArgMatches) -> Result<(), Error> {
    let (command, options) = matches.subcommand().unwrap_or(("run", matches));
    let only_lists = matches!(options.try_get_one("list"), Ok(Some(true)));
    match options.try_get_one::<PathBuf>("out") {
        // `report` may be about to read what is there, so it clears the folder itself.
        Ok(Some(out)) if command != "report" && !only_lists => Folder::new(out, &[]).clear(),
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub(super) fn warn(message: &str) {
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "warning: {}", reports::visible(message));
}

/// Writes to standard output. A reader that has gone away is no error.
pub(super) fn print(text: &str) -> Result<(), Error> {
    match anstream::stdout().lock().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Usage(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// A bar of `steps` on standard error, drawn only on a terminal.
pub(super) fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
        .expect("the template is valid");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
