//! The virtual HAL: a board in virtual time that suffers a scenario's faults and logs what the
//! device does to it.

mod operator;
mod port;
mod schedule;
mod world;

pub(super) use port::Port;
pub(super) use schedule::Schedule;
pub(super) use world::{Seen, World};
