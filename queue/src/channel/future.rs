//! The calls of a task. A future takes effect only in the poll in which it is ready, so dropping
//! one earlier loses nothing.

use core::future::poll_fn;
use core::task::{Context, Poll};

use super::buffer::Side;
use super::state::{State, Wait};
use super::waiters::Ticket;
use crate::primitives::Primitives;
use crate::{Overflow, PopError, PushError};

/// A task's place among the waiters.
struct Waiting<'a, T, P: Primitives> {
    state: &'a State<T, P>,
    side: Side,
    ticket: Option<Ticket>,
}

impl<T, P: Primitives> Waiting<'_, T, P> {
    /// Makes the call, which gives nothing if it would have to wait.
    #[inline]
    fn poll<R>(&mut self, context: &Context, mut call: impl FnMut(Wait) -> Option<R>) -> Poll<R> {
        let (waiters, buffer) = (self.state.waiters(self.side), &self.state.buffer);
        // Off the list first: a wake-up that came after the call would be lost to the others.
        if let Some(ticket) = self.ticket.take() {
            waiters.withdraw(ticket);
        }
        while self.ticket.is_none() {
            if let Some(result) = call(Wait::Spin) {
                return Poll::Ready(result);
            }
            self.ticket = waiters.enlist(context.waker(), || buffer.watch(self.side));
        }
        Poll::Pending
    }
}

impl<T, P: Primitives> Drop for Waiting<'_, T, P> {
    #[inline]
    fn drop(&mut self) {
        // A wake-up that this task will not act on goes to the next waiter.
        if self.ticket.is_some_and(|ticket| !self.state.waiters(self.side).withdraw(ticket)) {
            self.state.wake_one(self.side);
        }
    }
}

impl<T, P: Primitives> State<T, P> {
    #[inline]
    pub(super) fn push_async(
        &self,
        item: T,
    ) -> impl Future<Output = Result<Option<T>, PushError<T>>> {
        let (mut waiting, mut unsent) =
            (Waiting { state: self, side: Side::Producers, ticket: None }, Some(item));
        poll_fn(move |context| {
            waiting.poll(context, |wait| {
                match self.push(unsent.take().expect("the future was ready before"), wait) {
                    Err(PushError::Full(item)) if self.overflow == Overflow::Wait => {
                        unsent = Some(item);
                        None
                    }
                    result => Some(result),
                }
            })
        })
    }

    #[inline]
    pub(super) fn pop_async(&self) -> impl Future<Output = Result<T, PopError>> {
        let mut waiting = Waiting { state: self, side: Side::Consumers, ticket: None };
        poll_fn(move |context| {
            waiting.poll(context, |wait| match self.pop(wait) {
                Err(PopError::Empty) => None,
                result => Some(result),
            })
        })
    }
}
