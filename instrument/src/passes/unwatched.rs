//! The functions of an adapter's harness that touch nothing which the checked code does, and never
//! wait. Their plain accesses and loops get no hooks.

use rustc_hash::FxHashSet;

use super::calls::Summary;
use crate::llvm::{Module, Value};

/// The harness names each folder of such functions in a symbol that starts like this.
const FOLDER: &str = "qverify_unwatched:";

/// Those folders. They must be asked for before unused symbols are removed.
pub(super) fn folders(module: &Module) -> Vec<String> {
    let names = module.variables().into_iter().map(Value::name);
    names.filter_map(|name| Some(name.strip_prefix(FOLDER)?.to_owned())).collect()
}

/// The functions in those folders, and the helpers that only they call and that look at nothing which
/// another thread does.
pub(super) fn functions(
    module: &Module,
    folders: &[String],
    summary: &Summary,
) -> FxHashSet<Value> {
    let is_declared = |function: &Value| {
        let file = function.source_file();
        folders.iter().any(|folder| file.starts_with(folder))
    };
    let mut unvisited: Vec<Value> = module.functions().into_iter().filter(is_declared).collect();
    let mut unwatched: FxHashSet<Value> = unvisited.iter().copied().collect();
    let mut own_calls = FxHashSet::default();
    while let Some(function) = unvisited.pop() {
        let calls: Vec<Value> =
            function.instructions().filter(|it| it.callee().is_some()).collect();
        own_calls.extend(calls.iter().copied());
        for call in calls.into_iter().filter(|&call| !summary.observes(call)) {
            let helper = call.callee().filter(|it| it.is_function() && !it.is_declaration());
            let is_own = |helper: Value| {
                helper
                    .users()
                    .all(|user| own_calls.contains(&user) && user.callee() == Some(helper))
            };
            unvisited.extend(helper.filter(|&it| is_own(it) && unwatched.insert(it)));
        }
    }
    unwatched
}
