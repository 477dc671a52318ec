//! The guest's `main`, and what it tells the host.

use guest::{Host, Message};

use crate::execution::{Ending, Fault, Mark, MarkedCall};
use crate::machine::threads::stop;
use crate::machine::{Machine, memory, with};

// SAFETY: an empty input lasts for ever.
static mut HOST: Host = unsafe { Host::new(&[], false, send) };

pub(super) extern "C" fn host() -> &'static Host {
    // SAFETY: it is written only before an execution starts.
    unsafe { (&raw const HOST).as_ref().unwrap_unchecked() }
}

/// Runs the guest's `main`, after its constructors if this is the run that prepares.
pub(in crate::machine) fn run_main() -> usize {
    // SAFETY: the input stays as it is for the whole execution, and no guest is running yet.
    let table = with(|machine| unsafe {
        HOST = Host::new(&machine.setup.input, machine.is_preparing, send);
        machine.image.table
    });
    // SAFETY: the table is as `abi` says. A constructor takes `argc`, `argv` and `envp`, or nothing.
    unsafe {
        let [start, end] = (*table).constructors;
        for constructor in (start..end).step_by(8).filter(|_| host().is_preparing()) {
            (constructor as *const unsafe extern "C" fn(i32, usize, usize)).read()(0, 0, 0);
        }
        ((*table).entry)();
    }
    0
}

unsafe extern "C" fn send(message: Message, id: u32, start: *const u8, len: usize) {
    // SAFETY: the guest passes a slice.
    let bytes = unsafe { memory::bytes(start.addr(), len) };
    if message == Message::Failed {
        stop(Ending::Fault(Fault::Failed(String::from_utf8_lossy(bytes).into())).into());
    }
    with(|machine| {
        let life = &mut machine.thread().life;
        life.add_effect();
        life.repeat = None;
        match message {
            Message::Output => machine.transcript.output.extend_from_slice(bytes),
            _ => machine.mark(message == Message::CallStarted, id, bytes),
        }
    });
}

impl Machine {
    fn mark(&mut self, is_start: bool, id: u32, bytes: &[u8]) {
        let (graph, thread, transcript) =
            (self.explorer().graph(), self.running, &mut self.transcript);
        let range = transcript.call_bytes.len()..transcript.call_bytes.len() + bytes.len();
        transcript.call_bytes.extend_from_slice(bytes);
        transcript.work += 10;
        if is_start {
            transcript.calls.push(MarkedCall {
                id,
                thread,
                description: range.clone(),
                result: None,
            });
        }
        let Some(call) = transcript.calls.iter().rposition(|call| call.id == id) else { return };
        if !is_start {
            transcript.calls[call].result = Some(range);
        }
        let (view, time, events) =
            (graph.view(thread), graph.next_time(thread), graph.event_count(thread));
        transcript.marks.push(Mark { call, is_start, thread, view, time, events });
    }
}
