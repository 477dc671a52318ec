//! An `Event` has no state of its own to model, so this checks a counter built on it in the way
//! that its documentation shows: change the state and notify; listen, look again and wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::task::Poll;

use event_listener::{Event, Listener};
use qverify::object::{Object, Role};

#[derive(Default)]
struct Tokens {
    count: AtomicU32,
    event: Event,
}

impl Tokens {
    fn give(&self) {
        self.count.fetch_add(1, SeqCst);
        self.event.notify(usize::MAX);
    }

    /// Takes a token, or gives the listener to wait on.
    fn take_or_listen(&self) -> Option<event_listener::EventListener> {
        let listener = self.event.listen();
        self.count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)).err().map(|_| listener)
    }
}

fn tokens() -> impl Into<Object> {
    let take = |count: &mut u32, ()| count.checked_sub(1).map_or(Poll::Pending, |left| Poll::Ready(*count = left));
    let mut tokens = Role::shared(Arc::<Tokens>::default, 0);
    tokens.call("give", (), |tokens, ()| tokens.give(), |count, ()| *count += 1);
    tokens.blocking(
        "take",
        (),
        |tokens, ()| std::iter::from_fn(|| tokens.take_or_listen()).for_each(Listener::wait),
        take,
    );
    tokens.future(
        "take_async",
        (),
        async |tokens, ()| {
            while let Some(listener) = tokens.take_or_listen() {
                listener.await;
            }
        },
        take,
    );
    tokens
}

qverify::main!(objects: tokens);
