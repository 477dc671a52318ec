use std::alloc::{GlobalAlloc, Layout, System};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use firmware_mailbox::Mailbox;
use queue::primitives::{Atomics, Native};
use qverify::{Adapter, Contract, Item, Model, Pop, Push};

/// An allocator of the package's own.
struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

struct Mine<A = Native>(PhantomData<A>);

impl<T: Item, A: Atomics> Adapter<T> for Mine<A> {
    type Producer = Arc<Mailbox<T, A>>;
    type Consumer = Arc<Mailbox<T, A>>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(1);

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let mailbox = Arc::new(Mailbox::new());
        (mailbox.clone(), mailbox)
    }

    fn try_push(mailbox: &mut Self::Producer, item: T) -> Push<T> {
        if mailbox.put(item) { Push::Done } else { Push::Full }
    }

    fn try_pop(mailbox: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(mailbox.take())
    }
}

qverify::main!(Mine => Mine<Model>);
