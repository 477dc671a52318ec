use std::io;
use std::sync::mpsc;
use std::time::Duration;

use model_check::Mutation;
use oracle::{End, OWN_FAULT_STATUS, Trial};
use stress::watchdog;

use super::wire::answer;
use super::{Method, Target, Task, WORKER_VARIABLE};

/// No schedule of a small script takes this long.
const MODEL_PATIENCE: Duration = Duration::from_secs(5);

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
        let (name, tasks): (String, Vec<Task>) =
            serde_json::from_str(&request).unwrap_or_else(|cause| own_fault(cause));
        let target =
            find(&name).unwrap_or_else(|| own_fault(format!("nothing is called '{name}'")));
        for task in &tasks {
            let trial = run(&target, task);
            if trial.end != End::Passed {
                exit(trial);
            }
            answer(&trial);
        }
    }
    std::process::exit(0);
}

fn own_fault(cause: impl std::fmt::Display) -> ! {
    eprintln!("{cause}");
    std::process::exit(OWN_FAULT_STATUS);
}

/// After a failure, the process's memory is not to be trusted with another task.
fn exit(trial: Trial) -> ! {
    // Kept to the end, so that a second thread that fails cannot answer too.
    let _only_answer = io::stdout().lock();
    answer(&trial);
    std::process::exit(0);
}

fn run(target: &Target, task: &Task) -> Trial {
    match (target, task) {
        (Target::Queue(subject), Task::Delivery(delivery)) => {
            stress::deliver(subject, *delivery, exit)
        }
        (Target::Queue(subject), Task::Script { script, method: Method::Threads(effort) }) => {
            stress::run_script(subject, script, *effort, exit)
        }
        (Target::Queue(subject), Task::Script { script, method: Method::Model(search) }) => {
            watched(|| model_check::explore_script(subject, script, *search, Mutation::None, exit))
        }
        (Target::Queue(subject), Task::Mutant { script, search, mutation }) => watched(|| {
            model_check::explore_script(subject, script, *search, mutation.clone(), exit)
        }),
        (Target::Program(program), Task::Program(Method::Threads(effort))) => {
            stress::run_program(&*program.real, *effort, exit)
        }
        (Target::Program(program), Task::Program(Method::Model(search))) => {
            watched(|| model_check::explore_program(program.modelled.clone(), *search, exit))
        }
        _ => own_fault("the task does not suit its target"),
    }
}

fn watched(search: impl FnOnce() -> Trial) -> Trial {
    let _watch = watchdog::watch(MODEL_PATIENCE, model_check::progress, || {
        let reason = "a schedule never ended: the code blocks or spins on something that the scheduler does not control";
        exit(Trial::new([], End::Inconclusive(reason.to_owned())))
    });
    search()
}
