use std::alloc::{GlobalAlloc, Layout, System};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

/// Keeps freed memory, so that the late accesses below damage nothing.
struct Keeping;

// SAFETY: `System` makes every block, and none is ever given back.
unsafe impl GlobalAlloc for Keeping {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: Keeping = Keeping;

/// A receiver that is dropped while the sender is waking it writes "disconnected", and then takes that
/// for the sender's word. It frees the channel under the sender, and nobody drops the message. It takes
/// two cores to hit.
#[test]
fn a_dropped_receiver_frees_the_channel_under_the_sender() {
    let racing = Mutex::new(None::<oneshot::Sender<Arc<()>>>);
    let (message, goes, is_over) = (Arc::new(()), AtomicBool::new(false), AtomicBool::new(false));
    let has_leaked = |delay: u32| {
        let (sender, receiver) = oneshot::channel();
        let mut receiver = receiver.into_future();
        assert!(Pin::new(&mut receiver).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        *racing.lock().unwrap() = Some(sender);
        goes.store(true, SeqCst);
        (0..delay % 1_000).for_each(|turn| _ = std::hint::black_box(turn));
        drop(receiver);
        while goes.load(SeqCst) {}
        Arc::strong_count(&message) > 1
    };
    let has_leaked = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                if goes.load(SeqCst) {
                    _ = racing.lock().unwrap().take().unwrap().send(message.clone());
                    goes.store(false, SeqCst);
                }
            }
        });
        let start = std::time::Instant::now();
        let has_leaked = (0..5_000_000).take_while(|_| start.elapsed().as_secs() < 20).any(has_leaked);
        is_over.store(true, SeqCst);
        has_leaked
    });
    assert!(has_leaked);
}
