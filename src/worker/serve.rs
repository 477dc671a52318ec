use std::io;
use std::sync::mpsc;
use std::time::Duration;

use model_check::Mutation;
use object::{Plan, Threads};
use oracle::{End, OWN_FAULT_STATUS, SearchResult, Subject};
use stress::{StressBudget, watchdog};

use super::explore::explore;
use super::wire::answer;
use super::{Method, Target, WORKER_VARIABLE, WorkItem};

/// No schedule of a small script takes this long.
const SCHEDULE_TIMEOUT: Duration = Duration::from_secs(5);

/// If this process was started as a worker, serves its parent and never returns. Call it first in
/// `main`, with the way to find a target by its name.
pub fn serve_if_asked(find: impl Fn(&str) -> Option<Target>) {
    if std::env::var_os(WORKER_VARIABLE).is_none() {
        return;
    }
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        std::process::exit(0);
    });
    for request in requests {
        let (name, work_items): (String, Vec<WorkItem>) =
            serde_json::from_str(&request).unwrap_or_else(|cause| own_fault(cause));
        let target =
            find(&name).unwrap_or_else(|| own_fault(format!("nothing is called '{name}'")));
        for work in &work_items {
            let result = run(&target, work);
            if result.end != End::Passed {
                exit(result);
            }
            answer(&result);
        }
    }
    std::process::exit(0);
}

pub(super) fn own_fault(cause: impl std::fmt::Display) -> ! {
    eprintln!("{cause}");
    std::process::exit(OWN_FAULT_STATUS);
}

/// After a failure, the process's memory is not to be trusted with another work item.
fn exit(result: SearchResult) -> ! {
    // Kept to the end, so that a second thread that fails cannot answer too.
    let _only_answer = io::stdout().lock();
    answer(&result);
    std::process::exit(0);
}

fn run(target: &Target, work: &WorkItem) -> SearchResult {
    match (target, work) {
        (_, work) if let Some(Method::Explorer(exploration)) = work.method() => {
            match (target, work) {
                (_, WorkItem::Mutant { work, mutation }) => {
                    explore(target, work, exploration, mutation.clone())
                }
                (Target::Queue(subject), _) => explore(target, work, exploration, planted(subject)),
                _ => explore(target, work, exploration, Mutation::None),
            }
        }
        (Target::Queue(subject), WorkItem::Delivery(delivery)) => {
            stress::deliver(subject, *delivery, exit)
        }
        (Target::Queue(subject), WorkItem::Script { script, method: Method::Threads(budget) }) => {
            stress::run_script(subject, script, *budget, exit)
        }
        (Target::Queue(subject), WorkItem::Script { script, method: Method::Model(search) }) => {
            watched(|| {
                model_check::explore_script(subject, script, *search, planted(subject), exit)
            })
        }
        (
            Target::Object(named),
            WorkItem::Scenario { scenario, method: Method::Threads(budget) },
        ) => {
            let object = (named.define)();
            let plan = Plan::new(&object, scenario).unwrap_or_else(|cause| own_fault(cause));
            plan.check(&Threads { budget: *budget, exit })
        }
        (Target::Object(named), &WorkItem::Measure { ref scenario, hang_timeout_ms }) => {
            let object = (named.define)();
            let plan = Plan::new(&object, scenario).unwrap_or_else(|cause| own_fault(cause));
            let budget = StressBudget { seed: 0, race_us: 0, hang_timeout_ms };
            Threads { budget, exit }.measure(&plan)
        }
        (Target::Program(program), WorkItem::Program(Method::Threads(budget))) => {
            stress::run_program(&*program.real, *budget, exit)
        }
        (Target::Program(program), WorkItem::Program(Method::Model(search))) => {
            watched(|| model_check::explore_program(program.modelled.clone(), *search, exit))
        }
        _ => own_fault("the task does not suit its target"),
    }
}

fn planted(subject: &Subject) -> Mutation {
    subject.weakened.clone().map_or(Mutation::None, |(used, to)| Mutation::Weaken(used, to))
}

fn watched(search: impl FnOnce() -> SearchResult) -> SearchResult {
    let _watch = watchdog::watch(SCHEDULE_TIMEOUT, model_check::progress, || {
        let reason = "a schedule never ended: the code blocks or spins on something that the scheduler does not control";
        exit(SearchResult::new([], End::Inconclusive(reason.to_owned())))
    });
    search()
}
