use std::task::{Context, Poll};

use super::Outcome;
use crate::ItemId;
use crate::script::Op;

/// A future or stream of a queue, with its item type erased.
pub type Poller<'a> = Box<dyn FnMut(&mut Context<'_>) -> Poll<Outcome> + 'a>;

/// Something that borrows a handle.
pub enum Borrow<'a> {
    /// A future or stream.
    Poller(Poller<'a>),
    /// Reserved room, to be filled with the item of this identity.
    Permit(Box<dyn FnOnce(ItemId) + 'a>),
    /// A read guard. Calling this drops it, and says whether it still showed the same item.
    Guard(Box<dyn FnOnce() -> bool + 'a>),
}

/// One handle of a queue, with its types erased. Calls that its subject does not
/// [`offer`](crate::Subject::offers) panic.
pub trait ErasedHandle: Send {
    /// Chooses which variant of each call is made from now on.
    fn select(&mut self, variant: u8);

    /// Makes a call that borrows nothing and awaits nothing. It pushes items from `item` on.
    fn call(&mut self, op: Op, item: ItemId) -> Outcome;

    /// Makes a call that [`borrows`](Op::borrows) the handle if it succeeds.
    fn lend(&mut self, op: Op, item: ItemId) -> (Outcome, Option<Borrow<'_>>);
}
