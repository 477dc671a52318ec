//! How far a run is: a bar on a terminal, and plain lines in a log.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use evidence::{Check, Verdict};
use indicatif::ProgressBar;

use crate::cli::output;

/// A log hears this often of a long search.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub(super) fn new(tests: usize) -> Self {
        Self { bar: output::progress(tests), last_line: Mutex::new(Instant::now()) }
    }

    pub(super) fn under_way(&self, id: &str, how_far: runtime::Progress) {
        self.show(&format!("{id}: {how_far}"), LOG_INTERVAL, 0);
    }

    pub(super) fn done(&self, check: &Check) {
        let word = match check.verdict {
            Verdict::Pass => "ok",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Fail => "FAILED",
        };
        self.show(&format!("{}: {word}", check.id), Duration::ZERO, 1);
    }

    fn show(&self, text: &str, interval: Duration, ended: u64) {
        let mut last_line = self.last_line.lock().unwrap_or_else(PoisonError::into_inner);
        self.bar.inc(ended);
        self.bar.set_message(reports::visible(text).to_string());
        if self.bar.is_hidden() && last_line.elapsed() >= interval {
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
            // With standard error closed, there is nobody to tell.
            let _ = writeln!(std::io::stderr(), "[{done}/{all}] {}", self.bar.message());
            *last_line = Instant::now();
        }
    }
}
