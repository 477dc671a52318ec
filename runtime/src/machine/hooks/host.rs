//! The guest's entry, and what it tells the host.

use crate::abi::{Host, Message};
use crate::execution::{Call, Ending, Fault, Moment};
use crate::machine::threads::stop;
use crate::machine::{Machine, memory, with};

static mut HOST: Host = Host { input: std::ptr::null(), input_len: 0, send };

pub(super) extern "C" fn host() -> *const Host {
    &raw const HOST
}

/// Runs the guest's constructors and then its entry.
pub(in crate::machine) fn run_main() -> usize {
    let (input, table) = with(|machine| (machine.setup.input.as_ptr_range(), machine.image.table));
    // SAFETY: the input stays as it is for the whole execution, only the one guest reads `HOST`, and the
    // table is as `abi` says. A constructor takes `argc`, `argv` and `envp`, or nothing.
    unsafe {
        (HOST.input, HOST.input_len) = (input.start, input.end.offset_from_unsigned(input.start));
        let [start, end] = (*table).constructors;
        for constructor in (start..end).step_by(8) {
            (constructor as *const unsafe extern "C" fn(i32, usize, usize)).read()(0, 0, 0);
        }
        ((*table).entry)(&*host());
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
        machine.thread().life.add_effect();
        if message == Message::Output {
            return machine.transcript.output.extend_from_slice(bytes);
        }
        let (now, thread, transcript) = (machine.moment(), machine.running, &mut machine.transcript);
        if message == Message::CallStarted {
            transcript.calls.push(Call { id, thread, start: now, end: None });
        } else if let Some(call) = transcript.calls.iter_mut().rev().find(|call| call.id == id) {
            call.end = Some((now, transcript.results.len()..transcript.results.len() + bytes.len()));
            transcript.results.extend_from_slice(bytes);
        }
    });
}

impl Machine {
    fn moment(&mut self) -> Moment {
        let (graph, thread) = (self.explorer().graph(), self.running);
        self.transcript.marks += 1;
        Moment {
            thread,
            view: graph.view(thread),
            time: graph.next_time(thread),
            events: graph.event_count(thread),
            serial: self.transcript.marks,
        }
    }
}
