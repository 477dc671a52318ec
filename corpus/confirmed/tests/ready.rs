//! crossbeam-channel's test `stress_timeout_two_threads` assumes that a ready receiver has a message.
//! It has none if the sender is held up between a send and its wake-up. A signal holds it up here.
#![cfg(unix)]

use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use crossbeam_channel::{Select, TryRecvError, bounded};

const PAUSE: Duration = Duration::from_millis(10);
static WAS_HELD_UP: AtomicBool = AtomicBool::new(false);

extern "C" fn hold_up(_signal: i32) {
    sleep(PAUSE);
    WAS_HELD_UP.store(true, SeqCst);
}

#[test]
fn the_only_receiver_is_ready_on_an_empty_channel() {
    // SAFETY: the handler only sleeps and sets a flag.
    unsafe { libc::signal(libc::SIGUSR1, hold_up as *const () as usize) };
    let (sender, receiver) = bounded(1 << 16);
    let sending = spawn(move || {
        loop {
            _ = sender.send(1_u8);
            if WAS_HELD_UP.swap(false, SeqCst) {
                sleep(PAUSE);
            }
        }
    });
    spawn(move || {
        loop {
            sleep(PAUSE * 2 + PAUSE / 10);
            // SAFETY: that thread never ends.
            unsafe { libc::pthread_kill(sending.as_pthread_t(), libc::SIGUSR1) };
        }
    });
    let start = Instant::now();
    loop {
        let mut select = Select::new();
        select.recv(&receiver);
        select.ready();
        if receiver.try_recv() == Err(TryRecvError::Empty) {
            return;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "not seen");
    }
}
