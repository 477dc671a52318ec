use std::time::Duration;

use evidence::{Engine, Settings};

use super::{
    engine::{ENGINES, method},
    modelled::with_reach,
    tasks::check,
};
use crate::Entry;
use crate::worker::{NamedProgram, Target, Task};

pub(super) fn task(engine: Engine, settings: Settings) -> Task {
    Task::Program(method(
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
) -> Vec<Entry> {
    let entry = |engine: Engine| {
        let target = Target::Program(program.clone());
        let entry =
            Entry::new(suite, format!("{}/{}", program.name, engine.name()), move |context| {
                let task = task(engine, context.settings);
                with_reach(check(summary, &target, std::slice::from_ref(&task)), task.search())
            });
        if engine == Engine::Threads { entry.exclusive() } else { entry }
    };
    ENGINES.map(entry).into()
}
