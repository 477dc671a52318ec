//! The worker processes. Each holds one guest, and answers a line of JSON with a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use runtime::{Guest, Job, NoJudge, Tally};

/// Holds the path of the guest that a worker is to load.
const GUEST: &str = "QVERIFY_GUEST";

/// After a longer job a worker may hold gigabytes, and is not kept.
const LONG_JOB: Duration = Duration::from_secs(2);

/// If this process was started as a worker, does jobs until its input ends, and gives the status to
/// exit with.
pub fn serve_if_asked() -> Option<ExitCode> {
    let mut guest = Guest::load(std::env::var_os(GUEST)?.as_ref(), &[]);
    let mut answer = |line: io::Result<String>| -> io::Result<()> {
        let job: Job = serde_json::from_str(&line?)?;
        let tally = match &mut guest {
            Ok(guest) => guest.run(&job, &mut NoJudge),
            Err(error) => Tally::failed(error.to_string()),
        };
        io::stdout().write_all((serde_json::to_string(&tally)? + "\n").as_bytes())
    };
    let served = io::stdin().lines().try_for_each(&mut answer);
    Some(if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A guest, and the package whose folder it runs in.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Program {
    pub(crate) guest: PathBuf,
    pub(crate) folder: PathBuf,
}

/// Worker processes, which are started when they are needed.
#[derive(Default)]
pub struct Pool {
    /// The latest to be used comes last.
    idle: Mutex<Vec<Worker>>,
    children: Mutex<Vec<Weak<Mutex<Child>>>>,
    stop_reason: OnceLock<String>,
}

struct Worker {
    program: Arc<Program>,
    child: Arc<Mutex<Child>>,
    jobs: ChildStdin,
    tallies: BufReader<ChildStdout>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// Ends the jobs that are running, and refuses all others, for this reason.
    pub fn stop(&self, reason: &str) {
        self.stop_reason.get_or_init(|| reason.to_owned());
        for child in lock(&self.children).iter().filter_map(Weak::upgrade) {
            // It may have ended already.
            let _ = lock(&child).kill();
        }
    }

    /// Why it has been stopped, if it has.
    pub fn stop_reason(&self) -> Option<&str> {
        self.stop_reason.get().map(String::as_str)
    }

    pub(crate) fn run(&self, program: &Arc<Program>, job: &Job) -> Tally {
        let start = Instant::now();
        let result = self.worker(program).and_then(|mut worker| {
            let tally = worker.run(job)?;
            let mut idle = lock(&self.idle);
            idle.extend((start.elapsed() < LONG_JOB).then_some(worker));
            if idle.len() > 2 * rayon::current_num_threads() {
                idle.remove(0);
            }
            Ok(tally)
        });
        result.unwrap_or_else(|error| {
            Tally::failed(self.stop_reason().map_or_else(|| error.to_string(), str::to_owned))
        })
    }

    fn worker(&self, program: &Arc<Program>) -> io::Result<Worker> {
        // While this is held, `stop` cannot miss the new child.
        let mut children = lock(&self.children);
        if self.stop_reason().is_some() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if let Some(worker) = lock(&self.idle).extract_if(.., |it| it.program == *program).next() {
            return Ok(worker);
        }
        let worker = Worker::start(program)
            .map_err(|error| io::Error::other(format!("no worker can be started: {error}")))?;
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&worker.child));
        Ok(worker)
    }
}

impl Worker {
    fn start(program: &Arc<Program>) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .current_dir(&program.folder)
            .env("CARGO_MANIFEST_DIR", &program.folder)
            // Otherwise proptest looks for its files, which would leave its tests without a verdict.
            .env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1")
            .env(GUEST, &program.guest);
        // An interrupt from the terminal is for the parent, which then stops the pool.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (jobs, tallies) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self {
            program: Arc::clone(program),
            child: Arc::new(Mutex::new(child)),
            jobs,
            tallies: BufReader::new(tallies),
        })
    }

    fn run(&mut self, job: &Job) -> io::Result<Tally> {
        let (request, mut answer) = (serde_json::to_string(job)? + "\n", String::new());
        let exchanged = self
            .jobs
            .write_all(request.as_bytes())
            .and_then(|()| self.tallies.read_line(&mut answer));
        if exchanged.is_err() || !answer.ends_with('\n') {
            return Err(io::Error::other(cause_of_death(lock(&self.child).wait()?)));
        }
        Ok(serde_json::from_str(&answer)?)
    }
}

fn cause_of_death(status: ExitStatus) -> String {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(runtime::OUT_OF_TIME_SIGNAL) {
        return "one execution computes for too long, and may never end".to_owned();
    }
    format!("the worker process died ({status})")
}

impl Drop for Worker {
    fn drop(&mut self) {
        let mut child = lock(&self.child);
        // It may have ended already.
        let _ = child.kill().and_then(|()| child.wait());
    }
}
