use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use oracle::execute::{CallHooks, Log, Outcome, Poller, ScenarioRun};
use oracle::judge::{CachingChecker, Pass};
use oracle::script::Op;
use oracle::{End, Exit, Ledger, Opener, Script, SearchResult, Subject};

use crate::rt::{self, Calls, Mutation, Setup};
use crate::search::{Search, explore};

/// Searches the schedules of a script, in a pass for linearizability and one for weak orderings.
///
/// The search of a subject that is not [`modelled`](Subject::modelled) is inconclusive.
pub fn explore_script(
    subject: &Subject,
    script: &Script,
    search: Search,
    mutation: Mutation,
    exit: Exit,
) -> SearchResult {
    let calls = Calls { script: Arc::new(script.clone()), log: Arc::new(Log::default()) };
    let Some(opener) = subject.modelled else {
        let reason = "shuttle and loom run only a queue that is built on `Model`".to_owned();
        return SearchResult::new([], End::Inconclusive(reason));
    };
    let run = Arc::new(Run {
        opener,
        calls: calls.clone(),
        checker: Mutex::new(CachingChecker::new(subject.contract)),
    });
    let body = run.clone();
    let setup = Setup { calls: Some(calls), mutation };
    let passes = [Pass::Linearizability, Pass::WeakMemory];
    let mut result = explore(Arc::new(move || body.execute()), setup, search, &passes, exit);
    result.counts.insert("histories".to_owned(), run.checker().histories());
    result
}

struct Run {
    opener: Opener,
    calls: Calls,
    checker: Mutex<CachingChecker>,
}

fn run(calls: &Calls) -> ScenarioRun<'_> {
    ScenarioRun { script: &calls.script, log: &*calls.log, hooks: &Scheduled }
}

impl Run {
    fn execute(&self) {
        let Calls { script, log } = &self.calls;
        let ledger = Ledger::open(script.items());
        let mut main = run(&self.calls).open(self.opener);
        let spawn = |lane| {
            let (calls, mut lent) = (self.calls.clone(), main.lend(script, lane));
            rt::spawn(move || {
                run(&calls).execute(lane, &mut lent);
                lent
            })
        };
        let threads: Vec<_> = script.racing_lanes().map(spawn).collect();
        run(&self.calls).race(&mut main);
        rt::wait_for_all();
        threads.into_iter().for_each(|thread| main.take_back(thread.join()));
        run(&self.calls).close(main);

        let judged = self.checker().judge(script, &log.calls(), rt::pass(), ledger.audit());
        match judged {
            Err(End::Failed(finding)) => rt::fail(*finding),
            Err(End::Inconclusive(reason)) => rt::give_up(reason),
            _ => {}
        }
    }

    fn checker(&self) -> MutexGuard<'_, CachingChecker> {
        self.checker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The runtime, as the hooks of a script.
struct Scheduled;

struct Unparker(usize);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        rt::unpark(self.0, rt::Site::Unknown);
    }
}

impl CallHooks for Scheduled {
    fn display_time(&self) -> u64 {
        rt::tick()
    }

    fn enter(&self, op: Op) {
        rt::enter_call(op == Op::Drop);
    }

    fn leave(&self, outcome: &mut Outcome) -> (u64, u64) {
        rt::leave_call(matches!(outcome, Outcome::Item(_)))
    }

    fn clock(&self) -> Duration {
        rt::clock()
    }

    fn block_on(&self, poller: &mut Poller<'_>) -> Outcome {
        let waker = Waker::from(Arc::new(Unparker(rt::current_thread())));
        loop {
            match poller(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => rt::park(None, rt::Site::Unknown),
            }
        }
    }
}
