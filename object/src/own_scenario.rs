//! Scenarios that users write themselves.

use crate::Object;
use crate::definition::CallIndex;
use crate::generate::Handles;
use crate::plan::Unsuitable;
use crate::scenario::{Block, Polling, Scenario, Step};

/// A scenario of your own, for [`Object::scenario`].
///
/// A step is a call's name and then a number for each argument that is a range, a
/// [`Key`](crate::Key) or the index into a list. Write `role.call` if both roles have the call, and
/// `cancel` before a future to poll it once and drop it. Each thread gets handles of its own, and
/// calls that show the final state are added at the end.
///
/// ```
/// use object::OwnScenario;
///
/// let resize = OwnScenario::named("resize")
///     .repeat(64, ["insert 0"])
///     .thread(["insert 100", "remove 1"])
///     .thread(["get 1"]);
/// ```
#[derive(Clone, Debug)]
pub struct OwnScenario {
    pub(crate) name: &'static str,
    setup: Vec<(u32, Vec<&'static str>)>,
    threads: Vec<Vec<&'static str>>,
}

impl OwnScenario {
    /// A scenario with no calls yet. Its name ends the ids of its checks.
    pub fn named(name: &'static str) -> Self {
        Self { name, setup: Vec::new(), threads: Vec::new() }
    }

    /// Adds steps that the main thread makes before the race.
    #[must_use]
    pub fn setup(self, steps: impl IntoIterator<Item = &'static str>) -> Self {
        self.repeat(1, steps)
    }

    /// The same, several times over. Each lap adds one to their keys.
    #[must_use]
    pub fn repeat(mut self, times: u32, steps: impl IntoIterator<Item = &'static str>) -> Self {
        self.setup.push((times, steps.into_iter().collect()));
        self
    }

    /// Adds a racing thread.
    #[must_use]
    pub fn thread(mut self, steps: impl IntoIterator<Item = &'static str>) -> Self {
        self.threads.push(steps.into_iter().collect());
        self
    }

    pub(crate) fn resolve(&self, object: &Object) -> Result<Scenario, Unsuitable> {
        let mut scenario = Scenario::default();
        for (times, texts) in &self.setup {
            let steps = texts.iter().map(|text| step(object, text)).collect::<Result<_, _>>()?;
            scenario.setup.push(Block { times: *times, steps });
        }
        let mut handles = Handles::new(object);
        for texts in &self.threads {
            handles.start_thread();
            let steps = scenario.threads.push_mut(Vec::new());
            for text in texts {
                let step = step(object, text)?;
                let handle = handles.take(step.role).ok_or_else(|| {
                    Unsuitable(format!("'{text}' needs a handle that another thread has"))
                })?;
                handles.give_back(step.role, handle);
                steps.push(Step { handle, ..step });
            }
        }
        scenario.tidy();
        Ok(scenario)
    }
}

fn step(object: &Object, text: &str) -> Result<Step, Unsuitable> {
    let is_separator = |letter: char| letter.is_whitespace() || "(),".contains(letter);
    let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
    let (polling, name, numbers) = match words.as_slice() {
        ["cancel", name, numbers @ ..] if name.parse::<i32>().is_err() => {
            (Polling::Cancel, *name, numbers)
        }
        [name, numbers @ ..] => (Polling::Await, *name, numbers),
        [] => return Err(Unsuitable("a step is empty".to_owned())),
    };
    let is_named =
        |&index: &CallIndex| object.call_name(index) == name || object.call(index).name == name;
    let index = match object.calls().filter(is_named).collect::<Vec<_>>()[..] {
        [index] => index,
        [] => {
            let calls = object.call_names().join(", ");
            return Err(Unsuitable(format!("'{name}' is none of {calls}")));
        }
        _ => return Err(Unsuitable(format!("both roles have '{name}'; write ROLE.{name}"))),
    };
    let arguments = numbers.iter().map(|number| number.parse()).collect::<Result<_, _>>();
    let arguments =
        arguments.map_err(|_| Unsuitable(format!("the arguments of '{text}' are not numbers")))?;
    Ok(Step { arguments, polling, ..object.step(index) })
}
