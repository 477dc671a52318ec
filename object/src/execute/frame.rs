//! One call in progress: tells the probe of its phases, and makes the calls inside it.

use std::cell::Cell;
use std::fmt::{Debug, Write};
use std::pin::Pin;

use super::task::Task;
use super::{Encoded, Instruction, Interpreter};
use crate::definition::CallDef;
use crate::record::Tag;
use crate::scenario::Polling;

pub(crate) struct Frame<'a> {
    interpreter: &'a Interpreter<'a>,
    first_id: u32,
    phases: u32,
    polling: Polling,
    /// Emptied when they are made.
    inside: Cell<&'a [Encoded]>,
    /// The id that has started and not returned.
    open: Cell<Option<u32>>,
    /// How often the adapter has shown its guard.
    holds: Cell<u32>,
    /// How the call ends, if the guard and the future have not ended it in the usual way.
    mishap: Cell<Option<Tag>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        interpreter: &'a Interpreter<'a>,
        def: &CallDef,
        instruction: &Instruction,
        inside: &'a [Encoded],
    ) -> Self {
        Self {
            interpreter,
            first_id: instruction.id,
            phases: def.phases.len() as u32,
            polling: instruction.polling,
            inside: Cell::new(inside),
            open: Cell::new(None),
            holds: Cell::new(0),
            mishap: Cell::new(None),
        }
    }

    pub(crate) fn start(&self) {
        self.open(self.first_id);
    }

    /// Makes a call that has one phase.
    pub(crate) fn call<R: Debug>(&self, call: impl FnOnce() -> R) {
        self.start();
        self.finish(&call());
    }

    /// Ends the open phase with this result.
    pub(crate) fn finish(&self, result: &dyn Debug) {
        let mut buffer = self.interpreter.buffer.borrow_mut();
        render(result, &mut buffer);
        self.end(buffer.as_bytes());
    }

    /// Ends the open phase, keeps the guard over the calls inside, and starts the next phase.
    pub(crate) fn hold(&self, protected: &dyn Debug) {
        let holds = self.holds.get() + 1;
        assert!(holds < self.phases, "the adapter shows its guard more often than the model does");
        self.holds.set(holds);
        let (mut before, mut after) = (String::new(), String::new());
        render(protected, &mut before);
        self.end(before.as_bytes());
        self.make_calls_inside();
        self.open(self.first_id + holds);
        render(protected, &mut after);
        if before != after {
            self.mishap.set(Some(Tag::Changed));
        }
    }

    /// Polls the call's future as the plan says. The caller drops it.
    pub(crate) fn drive(&self, mut future: Pin<&mut dyn Future<Output = ()>>) {
        let mut task = Task::new();
        self.start();
        if task.poll(future.as_mut()).is_ready() {
            return;
        }
        if !self.polling.is_await() && self.holds.get() == 0 {
            // The wait starts first, so that at no time the call seems to be over.
            self.open(self.first_id + self.phases);
            self.interpreter.probe.call_returned(self.first_id, &[Tag::Pending as u8]);
            self.make_calls_inside();
            if self.polling == Polling::Cancel {
                return self.mishap.set(Some(Tag::Cancelled));
            }
            if self.polling == Polling::Move {
                task = Task::new();
                if task.poll(future.as_mut()).is_ready() {
                    return;
                }
            }
        }
        task.wait_for(future);
    }

    /// Ends what the adapter has left open, now that its guard or future is dropped.
    pub(super) fn close(&self) {
        match self.mishap.get() {
            Some(tag) => self.end(&[tag as u8]),
            None if self.holds.get() == 0 => self.end(&[Tag::NoGuard as u8]),
            None => self.end(Tag::UNIT),
        }
        self.make_calls_inside();
    }

    fn open(&self, id: u32) {
        self.open.set(Some(id));
        self.interpreter.probe.call_started(id);
    }

    fn end(&self, result: &[u8]) {
        if let Some(id) = self.open.take() {
            self.interpreter.probe.call_returned(id, result);
        }
    }

    fn make_calls_inside(&self) {
        self.interpreter.run(self.inside.take());
    }
}

fn render(result: &dyn Debug, text: &mut String) {
    text.clear();
    text.push(Tag::Text as u8 as char);
    write!(text, "{result:?}").expect("a result's `Debug` does not fail");
}
