use super::Error;

/// The `--jobs` option.
#[derive(clap::Args)]
pub(super) struct Jobs {
    /// Threads for independent work [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    /// Sizes rayon's pool. Call it before any parallel work.
    pub(super) fn apply(&self) -> Result<(), Error> {
        let Some(jobs) = self.jobs else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.into());
        pool.build_global()
            .map_err(|cause| Error::Usage(format!("cannot start {jobs} threads: {cause}")))
    }
}
