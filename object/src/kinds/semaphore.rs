use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::task::Poll;

use super::into_object;
use crate::{Caller, Hold, Role, Shareable};

/// A counting semaphore. A call asks for a number of permits, and if it gets them passes `&()` to
/// [`Hold::with`] while it has them.
///
/// A waiter may stay behind one that asks for more than there is, as in a fair semaphore, and
/// `try_acquire` may fail whenever another call overlaps it.
pub struct Semaphore<H> {
    role: Role<H, Model>,
    amounts: RangeInclusive<u32>,
}

into_object!(Semaphore<H>, |kind| kind.role);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Model {
    permits: u32,
    /// What each waiting handle asks for.
    waiters: BTreeMap<usize, u32>,
    is_closed: bool,
}

impl Model {
    fn try_acquire(&mut self, amount: u32) -> Option<()> {
        self.permits = self.permits.checked_sub(amount).filter(|_| !self.is_closed)?;
        Some(())
    }

    fn acquire(&mut self, (caller, amount): (usize, u32)) -> Poll<Option<()>> {
        let permit = self.try_acquire(amount);
        if permit.is_none() && !self.is_closed {
            self.waiters.insert(caller, amount);
            return Poll::Pending;
        }
        self.waiters.remove(&caller);
        Poll::Ready(permit)
    }

    fn wait_in_line(&self, (caller, _): (usize, u32)) -> Vec<(Poll<Option<()>>, Self)> {
        let blocks = |(&other, &amount): (&usize, &u32)| other != caller && amount > self.permits;
        let may_wait = !self.is_closed && self.waiters.iter().any(blocks);
        may_wait.then(|| (Poll::Pending, self.clone())).into_iter().collect()
    }

    fn release(&mut self, (_, amount): (usize, u32)) {
        self.permits += amount;
    }
}

impl<H: Clone + Send + 'static> Semaphore<H> {
    /// `create` makes it with this many permits, and each thread gets a clone of the handle. Calls
    /// ask for one permit.
    pub fn new(permits: u32, create: impl Fn(u32) -> H + Shareable) -> Self {
        let role = Role::shared(move || create(permits), Model { permits, ..Model::default() });
        Self { role, amounts: 1..=1 }
    }

    /// Has the calls that are added from here on ask for up to this many permits.
    pub fn up_to(self, most: u32) -> Self {
        Self { amounts: 1..=most, ..self }
    }

    /// Waits for permits. It gets none if the semaphore is closed.
    pub fn acquire(mut self, acquire: impl Fn(&mut H, u32, Hold<'_, ()>) + Shareable) -> Self {
        let object = move |it: &mut H, (_, amount), hold: Hold<'_, ()>| acquire(it, amount, hold);
        self.role
            .guard(
                "acquire",
                (Caller, self.amounts.clone()),
                object,
                Model::acquire,
                Model::release,
            )
            .may_also(Model::wait_in_line)
            .allows_calls_while_held();
        self
    }

    /// The same as a future. Cancelling it must lose no permit.
    pub fn acquire_async(
        mut self,
        acquire: impl AsyncFn(&mut H, u32, Hold<'_, ()>) + Shareable,
    ) -> Self {
        let object = async move |it: &mut H, (_, amount), hold: Hold<'_, ()>| {
            acquire(it, amount, hold).await
        };
        let arguments = (Caller, self.amounts.clone());
        self.role
            .future_guard("acquire_async", arguments, object, Model::acquire, Model::release)
            .may_also(Model::wait_in_line)
            .on_cancel(|model, (caller, _)| _ = model.waiters.remove(&caller))
            .allows_calls_while_held();
        self
    }

    /// Takes permits if they are free.
    pub fn try_acquire(mut self, acquire: impl Fn(&mut H, u32, Hold<'_, ()>) + Shareable) -> Self {
        let release = |model: &mut Model, amount| model.permits += amount;
        self.role
            .try_guard("try_acquire", self.amounts.clone(), acquire, Model::try_acquire, release)
            .under_contention(|_, _| [None])
            .allows_calls_while_held();
        self
    }

    /// Adds permits.
    pub fn add_permits(mut self, add: impl Fn(&mut H, u32) + Shareable) -> Self {
        self.role.call("add_permits", self.amounts.clone(), add, |model, amount| {
            model.permits += amount
        });
        self
    }

    /// How many permits are free. Under contention this may be any lower number.
    pub fn available(mut self, available: impl Fn(&mut H) -> usize + Shareable) -> Self {
        self.role
            .call("available", (), move |it, ()| available(it), |model, ()| model.permits as usize)
            .under_contention(|model, ()| 0..model.permits as usize);
        self
    }

    /// Refuses all who wait, and all who ask from now on.
    pub fn close(mut self, close: impl Fn(&mut H) + Shareable) -> Self {
        self.role.call("close", (), move |it, ()| close(it), |model, ()| model.is_closed = true);
        self
    }
}
