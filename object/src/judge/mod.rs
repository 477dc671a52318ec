//! Holds the record of an execution against the model.

mod explain;
mod history;
mod search;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use evidence::Finding;
use oracle::linearizer::Answer;
use rustc_hash::FxHashSet;

use crate::{Plan, Record};
use history::History;
use search::Search;

/// The cache is emptied at this size.
const MOST_CACHED: usize = 50_000;

/// Why an execution is not accepted.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// No order of its calls agrees with the model.
    Violation(Box<Finding>),
    /// Neither the search for such an order nor the engine may go on, for this reason.
    Undecided(String),
}

/// Judges the executions of one plan. Most repeat an earlier one's history, and need no search.
pub struct Judge<'a> {
    plan: &'a Plan<'a>,
    accepted: FxHashSet<Vec<u8>>,
    histories: u64,
}

impl<'a> Judge<'a> {
    /// A judge that has seen nothing yet.
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, accepted: FxHashSet::default(), histories: 0 }
    }

    /// Accepts a record if its calls can take effect one at a time, each within its own span, with
    /// the results that the model allows, and leave a state in which every blocked call must wait.
    pub fn judge(&mut self, record: Record<'_>) -> Result<(), Rejection> {
        let key = history::key(self.plan, record);
        if self.accepted.contains(&key) {
            return Ok(());
        }
        catch_unwind(AssertUnwindSafe(|| self.search(record))).unwrap_or_else(|panic| {
            Err(Rejection::Undecided(format!("the model panicked: {}", panic_message(&*panic))))
        })?;
        if self.accepted.len() == MOST_CACHED {
            self.accepted.clear();
        }
        self.accepted.insert(key);
        self.histories += 1;
        Ok(())
    }

    fn search(&self, record: Record<'_>) -> Result<(), Rejection> {
        let history = History::new(self.plan, record);
        let mut search = Search::new(self.plan.initial_state(), &history);
        let answer = match search.run(None) {
            Answer::Impossible(_) if history.is_weak && !self.plan.object.is_totally_ordered => {
                each_thread_alone(&mut search, self.plan.program.threads.len())
            }
            answer => answer,
        };
        match answer {
            Answer::Possible => Ok(()),
            Answer::Impossible(_) => {
                Err(explain::violation(self.plan, record, &history, search.dead_end()).into())
            }
            Answer::OutOfBudget => Err(Rejection::Undecided(format!(
                "the judge gave up on one execution after {} steps of the model; \
                 use fewer threads or calls",
                search::MOST_STEPS
            ))),
        }
    }

    /// How many different histories it has accepted.
    pub fn histories(&self) -> u64 {
        self.histories
    }
}

/// Under Acquire and Release, two threads may each write and then miss the other's write, which no
/// single order explains. So each thread gets an order of its own: of all calls that change the
/// model, and of its own read-only calls.
fn each_thread_alone(search: &mut Search<'_>, racing_threads: usize) -> Answer {
    for thread in 0..=racing_threads {
        // A call shows itself to be read-only once a search gets as far as that call.
        loop {
            let known = search.read_only_calls();
            match search.run(Some(thread)) {
                Answer::Possible => break,
                Answer::Impossible(_) if search.read_only_calls() > known => {}
                answer => return answer,
            }
        }
    }
    Answer::Possible
}

/// The text of a caught panic.
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
