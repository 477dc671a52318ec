//! The guest of a platform on which none runs.

use std::path::Path;

use crate::{Job, Judge, LoadError, Tally};

/// A guest that has been loaded. There is none on this platform.
pub enum Guest {}

impl Guest {
    /// Fails.
    pub fn load(_path: &Path) -> Result<Self, LoadError> {
        Err(LoadError::Open("it runs only on Linux on x86-64".to_owned()))
    }

    /// Does a job.
    pub fn run(&mut self, _job: &Job, _judge: &mut dyn Judge) -> Tally {
        match *self {}
    }
}
