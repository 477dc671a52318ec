//! A fault of the language's memory model that no processor shows. It passes under `cargo test`, and
//! fails under `qverify test --test model_only`.

use std::time::Duration;

/// After its timeout, a receive learns of a close by a Relaxed load, and gives up the stack frame that
/// the closing thread has read.
#[test]
fn kanal_times_out_while_its_sender_is_dropped() {
    let (sender, receiver) = kanal::bounded::<u8>(1);
    std::thread::scope(|threads| {
        threads.spawn(|| drop(sender));
        assert!(receiver.recv_timeout(Duration::from_micros(50)).is_err());
    });
}
