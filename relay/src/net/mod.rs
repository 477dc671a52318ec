//! The `std::net` shell: it moves bytes and time between sockets and the logic, and decides nothing.

mod link;
mod publisher;
mod server;
mod subscriber;

pub use publisher::{Peer, Publisher};
pub use subscriber::{RecvError, Subscriber};

use std::io::{self, ErrorKind};

/// Whether a read gave nothing for a reason that leaves the connection usable.
fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
