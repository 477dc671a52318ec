use std::time::Duration;

use evidence::{Engine, Settings};

use super::{
    engine::{ENGINES, method},
    execute::check,
    modelled::with_reach,
};
use crate::CheckDef;
use crate::worker::{NamedProgram, Target, WorkItem};

pub(super) fn work(engine: Engine, settings: Settings) -> WorkItem {
    WorkItem::Program(method(
        engine,
        settings,
        Duration::from_millis(settings.profile.pick(10, 30, 2_000)),
    ))
}

/// A check for each engine, with the ids `NAME/ENGINE`, that the program never fails.
pub fn program_entries(
    suite: &'static str,
    summary: &'static str,
    program: &NamedProgram,
) -> Vec<CheckDef> {
    let entry = |engine: Engine| {
        let target = Target::Program(program.clone());
        let entry =
            CheckDef::new(suite, format!("{}/{}", program.name, engine.name()), move |context| {
                let work = [work(engine, context.settings)];
                with_reach(check(summary, &target, &work), engine, &work, "program")
            });
        if engine == Engine::Threads { entry.exclusive() } else { entry }
    };
    ENGINES
        .into_iter()
        .filter(|&engine| engine != Engine::Explorer || model_check::HAS_EXPLORER)
        .map(entry)
        .collect()
}
