//! A worker's part in a search on the explorer.

use std::cell::RefCell;

use model_check::{Exploration, Explorer, Mutation};
use object::Plan;
use oracle::{End, SearchResult};

use super::serve::own_fault;
use super::{Instrumented, Target, WorkItem};
use crate::harness::guest::Input;

/// The code that runs the checked code. Traces leave its steps out.
const HARNESS: [&str; 4] = [
    oracle::SOURCE_FOLDER,
    object::SOURCE_FOLDER,
    model_check::SOURCE_FOLDER,
    concat!(env!("CARGO_MANIFEST_DIR"), "/src/harness"),
];

thread_local! {
    static EXPLORER: RefCell<Result<Explorer, String>> = RefCell::new(load());
}

/// A package's code runs instrumented. The built-in checks have no such build, and run on `Model`.
fn load() -> Result<Explorer, String> {
    let program = Instrumented::given().map(|_| Instrumented::program()).transpose()?;
    Explorer::new(program.map(AsRef::as_ref), &HARNESS).map_err(|error| error.to_string())
}

pub(super) fn explore(
    target: &Target,
    work: &WorkItem,
    exploration: Exploration,
    mutation: Mutation,
) -> SearchResult {
    let json = |input: Input| serde_json::to_vec(&input).expect("it is plain data");
    let name = target.name().to_owned();
    EXPLORER.with_borrow_mut(|explorer| match (explorer, target, work) {
        (Err(reason), ..) => SearchResult::new([], End::Inconclusive(reason.clone())),
        (Ok(explorer), Target::Queue(subject), WorkItem::Script { script, .. }) => {
            let input = json(Input::Script { subject: name, script: script.clone() });
            explorer.script(subject, script, input, exploration, mutation)
        }
        (Ok(explorer), Target::Object(named), WorkItem::Scenario { scenario, .. }) => {
            let object = (named.define)();
            let plan = Plan::new(&object, scenario).unwrap_or_else(|cause| own_fault(cause));
            explorer.plan(
                &plan,
                json(Input::Plan { object: name, plan: plan.to_bytes() }),
                exploration,
                mutation,
            )
        }
        (Ok(explorer), Target::Program(program), _) => {
            explorer.program(program.modelled.clone(), exploration)
        }
        _ => own_fault("the task does not suit its target"),
    })
}
