use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use oracle::{End, OWN_FAULT_STATUS, STARVED_STATUS, SearchResult, is_out_of_resources};

use super::{Target, WORKER_VARIABLE, WorkItem, wire};

/// A child process for one target, which is started when needed and again after each failure.
/// Its work items are all for real threads, or all for the model checkers.
pub(crate) struct Worker<'a> {
    target: &'a Target,
    process: Option<Process>,
}

struct Process {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// Its standard error. Both engines print a great deal, which matters only after a crash.
    noise: File,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(target: &'a Target) -> Self {
        Self { target, process: None }
    }

    /// Runs the work items in order, up to and with the first that does not pass.
    pub(crate) fn run_all(&mut self, work_items: &[WorkItem]) -> Vec<SearchResult> {
        let mut results = Vec::new();
        if let Err(cause) = self.exchange(work_items, &mut results) {
            results.push(SearchResult::new(
                [],
                End::Inconclusive(format!("cannot run a worker process: {cause}")),
            ));
        }
        results
    }

    pub(crate) fn run(&mut self, work: &WorkItem) -> SearchResult {
        self.run_all(std::slice::from_ref(work)).pop().expect("a work item has a result")
    }

    /// Gives the next work item a process that no other has run in.
    pub(crate) fn restart(&mut self) {
        self.process = None;
    }

    fn exchange(
        &mut self,
        work_items: &[WorkItem],
        results: &mut Vec<SearchResult>,
    ) -> io::Result<()> {
        let start = || Process::start(&std::env::current_exe()?);
        let mut process = self.process.take().map_or_else(start, Ok)?;
        let request = serde_json::to_string(&(self.target.name(), work_items))? + "\n";
        // If the child has died, reading its answer will say how.
        let _ = process.child.stdin.as_mut().map(|input| input.write_all(request.as_bytes()));
        for _ in work_items {
            let result = process.answer()?;
            let has_passed = result.end == End::Passed;
            results.push(result);
            if !has_passed {
                return Ok(());
            }
        }
        self.process = Some(process);
        Ok(())
    }
}

impl Process {
    fn start(program: &Path) -> io::Result<Self> {
        let noise = tempfile::tempfile()?;
        let mut command = Command::new(program);
        // These would change what the engines explore, or make them write files.
        for (name, _) in std::env::vars_os() {
            if name
                .to_str()
                .is_some_and(|name| name.starts_with("LOOM_") || name.starts_with("SHUTTLE_"))
            {
                command.env_remove(name);
            }
        }
        command.env(WORKER_VARIABLE, "1").env("RUST_BACKTRACE", "0");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(noise.try_clone()?)
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("standard output is piped"));
        Ok(Self { child, answers, noise })
    }

    fn answer(&mut self) -> io::Result<SearchResult> {
        if let Some(result) = wire::answers(&mut self.answers).flatten().next() {
            return Ok(result);
        }
        let status = self.child.wait()?;
        let last_words = self.last_words()?;
        let end = match status.code() {
            code if code == Some(STARVED_STATUS) || is_out_of_resources(&last_words) => {
                End::Inconclusive(format!("the machine could not run the check{last_words}"))
            }
            Some(OWN_FAULT_STATUS) => {
                End::Inconclusive(format!("a fault in qverify or in an engine{last_words}"))
            }
            _ if was_stopped_from_outside(status) => {
                End::Inconclusive(format!("the worker was stopped from outside ({status})"))
            }
            _ => End::Crashed(format!("the process died ({status}){last_words}")),
        };
        Ok(SearchResult::new([], end))
    }

    fn last_words(&mut self) -> io::Result<String> {
        const KEPT_BYTES: u64 = 400;
        let length = self.noise.metadata()?.len();
        self.noise.seek(SeekFrom::Start(length.saturating_sub(KEPT_BYTES)))?;
        let mut bytes = Vec::new();
        self.noise.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes).split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(if text.is_empty() { text } else { format!(": {text}") })
    }
}

/// Hang-up, interrupt, quit, kill and terminate say nothing about the queue; nor do the limits on
/// processor time and on the size of files.
#[cfg(unix)]
fn was_stopped_from_outside(status: std::process::ExitStatus) -> bool {
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    matches!(signal, Some(1 | 2 | 3 | 9 | 15 | 24 | 25 | runtime::OUT_OF_TIME_SIGNAL))
}

#[cfg(not(unix))]
fn was_stopped_from_outside(_status: std::process::ExitStatus) -> bool {
    false
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
