use std::task::Poll;

use super::into_object;
use crate::{Caller, Role, Shareable};

/// A signal that wakes waiters in the order in which they began to wait, as tokio's `Notify` does.
pub struct Notify<H>(Role<H, Model>);

into_object!(Notify<H>, |kind| kind.0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Waiter {
    /// It hears `notify_all`, but has not yet looked for a permit.
    Listening,
    InLine,
    WokenAlone,
    WokenWithAll,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Model {
    has_permit: bool,
    /// By handle, the earliest first.
    waiters: Vec<(usize, Waiter)>,
}

impl Model {
    fn place(&self, caller: usize) -> Option<usize> {
        self.waiters.iter().position(|&(handle, _)| handle == caller)
    }

    fn leave(&mut self, caller: usize) -> Option<Waiter> {
        self.place(caller).map(|place| self.waiters.remove(place).1)
    }

    fn notify_one(&mut self) {
        match self.waiters.iter_mut().find(|(_, waiter)| *waiter == Waiter::InLine) {
            Some((_, waiter)) => *waiter = Waiter::WokenAlone,
            None => self.has_permit = true,
        }
    }

    fn notify_all(&mut self) {
        let unwoken = self.waiters.iter_mut().filter(|(_, waiter)| *waiter != Waiter::WokenAlone);
        unwoken.for_each(|(_, waiter)| *waiter = Waiter::WokenWithAll);
    }

    fn wait(&mut self, caller: usize) -> Poll<()> {
        if self.waiters.contains(&(caller, Waiter::InLine)) {
            return Poll::Pending;
        }
        let is_woken = self.leave(caller).is_some_and(|waiter| waiter != Waiter::Listening);
        if is_woken || std::mem::take(&mut self.has_permit) {
            return Poll::Ready(());
        }
        self.waiters.push((caller, Waiter::InLine));
        Poll::Pending
    }

    fn listen(&self, caller: usize) -> Vec<(Poll<()>, Self)> {
        let mut next = self.clone();
        next.waiters.push((caller, Waiter::Listening));
        self.place(caller).is_none().then_some((Poll::Pending, next)).into_iter().collect()
    }

    fn cancel(&mut self, caller: usize) {
        if self.leave(caller) == Some(Waiter::WokenAlone) {
            self.notify_one();
        }
    }
}

impl<H: Clone + Send + 'static> Notify<H> {
    /// `create` makes it with no permit, and each thread gets a clone of the handle.
    pub fn new(create: impl Fn() -> H + Shareable) -> Self {
        Self(Role::shared(create, Model::default()))
    }

    /// Wakes one waiter. With none, it leaves a permit for the next; permits do not add up.
    pub fn notify_one(mut self, notify: impl Fn(&mut H) + Shareable) -> Self {
        self.0.call("notify_one", (), move |it, ()| notify(it), |model, ()| model.notify_one());
        self
    }

    /// Wakes every waiter, and leaves no permit.
    pub fn notify_all(mut self, notify: impl Fn(&mut H) + Shareable) -> Self {
        self.0.call("notify_all", (), move |it, ()| notify(it), |model, ()| model.notify_all());
        self
    }

    /// Takes the permit, or waits to be woken.
    pub fn wait(mut self, wait: impl Fn(&mut H) + Shareable) -> Self {
        self.0.blocking("wait", Caller, move |it, _| wait(it), Model::wait).may_also(Model::listen);
        self
    }

    /// The same as a future. If it is cancelled after `notify_one` chose it, it passes that on.
    pub fn wait_async(mut self, wait: impl AsyncFn(&mut H) + Shareable) -> Self {
        self.0
            .future("wait_async", Caller, async move |it: &mut H, _| wait(it).await, Model::wait)
            .may_also(Model::listen)
            .on_cancel(Model::cancel);
        self
    }
}
