//! The publisher's side of the protocol, with no sockets and no clock.

mod connection;
mod feed;
mod log;
mod state;
mod status;

pub use state::Hub;
pub use status::{ConnectionId, Notice, PublishError, Totals, Transmit};
