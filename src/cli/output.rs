use std::io::{self, Write};
use std::path::PathBuf;

use evidence::{Report, Verdict};
use indicatif::{ProgressBar, ProgressStyle};

use super::Error;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// The options that say where a report goes.
#[derive(clap::Args)]
pub(super) struct Output {
    /// What to print on standard output
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// The folder for report files
    #[arg(long, value_name = "DIR", default_value = "qverify-out")]
    pub(super) out: PathBuf,
}

impl Output {
    /// Prints the report, writes its files and returns its verdict.
    pub(super) fn emit(&self, report: &Report) -> Result<Verdict, Error> {
        let json = reports::json(report);
        std::fs::create_dir_all(&self.out)
            .and_then(|()| std::fs::write(self.out.join("report.json"), &json))
            .map_err(|cause| Error::file(&self.out, cause))?;
        match self.format {
            Format::Json => print(&json)?,
            Format::Text => print(&reports::Text { colour: true, html: None }.report(report))?,
        }
        Ok(report.verdict)
    }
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
