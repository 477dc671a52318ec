use std::cell::Cell;

use super::{into_object, ready_if_some};
use crate::{Fresh, Role, Shareable, Value};

/// A cell that is set at most once.
pub struct Once<H>(Role<H, Option<Value>>);

into_object!(Once<H>, |kind| kind.0);

/// What an initialising call found, and whether its own initialiser ran.
#[derive(Debug)]
#[expect(dead_code, reason = "results are compared by their `Debug` text")]
enum Init {
    Made(Value),
    Found(Value),
}

impl<H: Clone + Send + 'static> Once<H> {
    /// `create` makes it empty, and each thread gets a clone of the handle.
    pub fn new(create: impl Fn() -> H + Shareable) -> Self {
        Self(Role::shared(create, None))
    }

    /// A copy of the value, if it is set.
    pub fn get(mut self, get: impl Fn(&mut H) -> Option<Value> + Shareable) -> Self {
        self.0.call("get", (), move |cell, ()| get(cell), |model, ()| model.clone());
        self
    }

    /// Sets it if it is empty, and says whether it did.
    pub fn set(mut self, set: impl Fn(&mut H, Value) -> bool + Shareable) -> Self {
        self.0.call("set", Fresh, set, |model, value| *model.get_or_insert(value.clone()) == value);
        self
    }

    /// Runs the initialiser if it is empty, and returns a copy of the value. Only one initialiser
    /// may ever run.
    pub fn get_or_init(
        mut self,
        init: impl Fn(&mut H, &dyn Fn() -> Value) -> Value + Shareable,
    ) -> Self {
        let object = move |cell: &mut H, value: Value| {
            let has_run = Cell::new(false);
            let result = init(cell, &|| {
                has_run.set(true);
                value.clone()
            });
            if has_run.get() { Init::Made(result) } else { Init::Found(result) }
        };
        self.0.call("get_or_init", Fresh, object, |model, value| match model {
            Some(found) => Init::Found(found.clone()),
            None => Init::Made(model.insert(value).clone()),
        });
        self
    }

    /// As [`get_or_init`](Self::get_or_init), for a cell that may run several initialisers and keep
    /// the value of one.
    pub fn get_or_race(mut self, init: impl Fn(&mut H, Value) -> Value + Shareable) -> Self {
        self.0.call("get_or_race", Fresh, init, |model, value| model.get_or_insert(value).clone());
        self
    }

    /// Offers an initialiser that fails. It returns a copy of the value if the cell is set.
    pub fn failing_init(mut self, init: impl Fn(&mut H) -> Option<Value> + Shareable) -> Self {
        self.0.call("failing_init", (), move |cell, ()| init(cell), |model, ()| model.clone());
        self
    }

    /// Waits until it is set, and returns a copy of the value.
    pub fn wait(mut self, wait: impl Fn(&mut H) -> Value + Shareable) -> Self {
        self.0.blocking(
            "wait",
            (),
            move |cell, ()| wait(cell),
            |model, ()| ready_if_some(model.clone()),
        );
        self
    }
}
