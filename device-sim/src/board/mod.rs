//! The virtual HAL: a board in virtual time that suffers a scenario's faults and logs what the
//! device does to it.

mod operator;
mod peripheral;
mod schedule;
mod state;

pub(crate) use peripheral::Peripheral;
pub(crate) use schedule::Schedule;
pub(crate) use state::{BoardEvent, BoardState};
