//! A queue with a known data race, which every instrumented build holds.

use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oracle::{Adapter, Contract, Item, Pop, Push, Subject};

pub(crate) const ID: &str = "model-check/canary";

/// A mailbox that publishes its item with Relaxed. To an adapter package, it is in a dependency.
struct Canary;

#[derive(Default)]
struct Mailbox<T> {
    item: UnsafeCell<Option<T>>,
    is_full: AtomicBool,
}

// SAFETY: none, by design. It runs only under the model checker, which stops at the race.
unsafe impl<T: Send> Sync for Mailbox<T> {}

impl<T: Item> Adapter<T> for Canary {
    type Producer = Arc<Mailbox<T>>;
    type Consumer = Arc<Mailbox<T>>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(1);

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let mailbox = Arc::<Mailbox<T>>::default();
        (mailbox.clone(), mailbox)
    }

    fn try_push(mailbox: &mut Self::Producer, item: T) -> Push<T> {
        // SAFETY: the script pushes once, and the consumer stays away until the flag is set.
        unsafe { *mailbox.item.get() = Some(item) };
        mailbox.is_full.store(true, Relaxed);
        Push::Done
    }

    fn try_pop(mailbox: &mut Self::Consumer) -> Pop<T> {
        // SAFETY: it would be, were the flag acquired and released.
        Pop::or_empty(
            mailbox
                .is_full
                .load(Relaxed)
                .then(|| unsafe { (*mailbox.item.get()).take() })
                .flatten(),
        )
    }
}

pub(crate) fn subject() -> Subject {
    Subject::new::<Canary>(ID)
}
