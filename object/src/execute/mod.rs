//! Runs a plan once, on plain `std` threads.
//!
//! This code runs under the explorer too. So it has no timeouts, barriers or shared logs: they
//! would order the threads, and add schedules. All that it tells anyone goes through the [`Probe`].

mod frame;
mod program;
mod task;

use std::cell::{Cell, RefCell};

pub(crate) use frame::Frame;
use program::Encoded;
pub(crate) use program::{Instruction, Program};

use crate::Object;
use crate::arguments::Numbers;
use crate::definition::{Handle, MOST_ROLES};
use crate::record::Tag;

/// The id under which the object is made.
pub(crate) const CREATE_ID: u32 = 0;

/// Hears of each call, on the thread that makes it. The calls of one thread may overlap.
pub trait Probe: Sync {
    /// The call with this id is about to be made.
    fn call_started(&self, id: u32);
    /// It has returned this.
    fn call_returned(&self, id: u32, result: &[u8]);
}

/// Makes a new object and runs a plan on it. `plan` is from
/// [`Plan::to_bytes`](crate::Plan::to_bytes), for an object of the same definition.
pub fn execute(object: &Object, plan: &[u8], probe: &dyn Probe) {
    let program = Program::from_bytes(plan);
    let main = Interpreter::new(object, probe, program.handles);
    probe.call_started(CREATE_ID);
    main.create(program.handles);
    probe.call_returned(CREATE_ID, Tag::UNIT);

    main.run(program.setup);
    if !program.threads.is_empty() {
        main.race(&program);
    }
    main.run(program.after);

    probe.call_started(program.final_id);
    drop(main);
    probe.call_returned(program.final_id, Tag::UNIT);
}

/// Makes the calls of one thread.
struct Interpreter<'a> {
    object: &'a Object,
    probe: &'a dyn Probe,
    /// Each role's handles in turn. One that is in a call, dropped or on another thread is absent.
    handles: Vec<Cell<Option<Handle>>>,
    first_role_handles: usize,
    /// Kept from one result to the next, to spare an allocation.
    buffer: RefCell<String>,
}

impl<'a> Interpreter<'a> {
    fn new(object: &'a Object, probe: &'a dyn Probe, handles: [usize; MOST_ROLES]) -> Self {
        Self {
            object,
            probe,
            handles: (0..handles.iter().sum()).map(|_| Cell::new(None)).collect(),
            first_role_handles: handles[0],
            buffer: RefCell::new(String::with_capacity(32)),
        }
    }

    fn slot(&self, role: usize, handle: usize) -> &Cell<Option<Handle>> {
        &self.handles[role * self.first_role_handles + handle]
    }

    fn create(&self, handles: [usize; MOST_ROLES]) {
        for (role, first) in (self.object.create)().into_iter().enumerate() {
            let clone = self.object.roles.get(role).and_then(|role| role.clone.as_ref());
            for handle in 1..handles[role] {
                self.slot(role, handle).set(clone.zip(first.as_ref()).map(|(clone, it)| clone(it)));
            }
            self.slot(role, 0).set(first);
        }
    }

    /// Gives each thread the handles that it uses, and takes back those that it has not dropped.
    fn race(&self, program: &Program<&[Encoded]>) {
        std::thread::scope(|scope| {
            let spawn = |&calls| {
                let racer = Self::new(self.object, self.probe, program.handles);
                for Instruction { call, handle, .. } in <[_]>::iter(calls).map(Instruction::decode)
                {
                    if let Some(taken) = self.slot(call.role, handle).take() {
                        racer.slot(call.role, handle).set(Some(taken));
                    }
                }
                scope.spawn(move || {
                    racer.run(calls);
                    racer.handles
                })
            };
            for racer in program.threads.iter().map(spawn).collect::<Vec<_>>() {
                let handles = racer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                for (own, returned) in self.handles.iter().zip(handles) {
                    own.set(own.take().or(returned.into_inner()));
                }
            }
        });
    }

    fn run(&self, mut calls: &[Encoded]) {
        while let Some((first, rest)) = calls.split_first() {
            let instruction = Instruction::decode(first);
            let inside;
            (inside, calls) = rest.split_at(instruction.inside);
            let def = self.object.call(instruction.call);
            let slot = self.slot(instruction.call.role, instruction.handle);
            let mut handle = slot.take();
            let frame = Frame::new(self, def, &instruction, inside);
            (def.run)(&mut handle, Numbers::for_object(instruction.numbers), &frame);
            frame.close();
            slot.set(handle);
        }
    }
}
