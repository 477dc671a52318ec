//! Acknowledged fan-out over TCP, and an operation store that applies each effect once.
//!
//! ```
//! use relay::{Config, Message, Policy, Publisher, Start, Subscriber};
//!
//! let publisher = Publisher::bind(0, Config::new(Policy::Disconnect))?;
//! let mut subscriber = Subscriber::connect(publisher.address(), Start::Live)?;
//! publisher.publish(b"hello")?;
//!
//! // An event that was not acknowledged comes again on the next connection.
//! let first = subscriber.recv()?;
//! subscriber.reconnect()?;
//! assert_eq!(subscriber.recv()?, first);
//!
//! let Message::Event(event) = first else { panic!("nothing was skipped") };
//! assert_eq!(&*event.payload, b"hello");
//! subscriber.ack(event.seq)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Hub`] and [`Session`] are the two sides of the protocol with no I/O; [`Publisher`] and
//! [`Subscriber`] put them on `std::net`. [`once`] makes a resent event harmless.
//!
//! # Guarantees
//!
//! A subscriber gets each event from its starting point in order, or a [`Gap`] that names it. One
//! that resumes gets again whatever it had not acknowledged. A peer that breaks the protocol or
//! stops answering loses its own connection and is told the [`Reason`]. Memory is bounded by the
//! [`Config`], whatever the peers do.
//!
//! # Limits
//!
//! One stream, kept in memory, with no accounts and no encryption. The shell runs two threads for
//! each connection.

#![forbid(unsafe_code)]

mod config;
mod event;
mod frame;
mod hub;
mod net;
pub mod once;
mod reason;
mod session;

pub use config::{Config, ConfigError, PAYLOAD_LIMIT_BYTES};
pub use event::{Cursor, Event, Gap, GapCause, Message, Start};
pub use hub::{ConnectionId, Hub, Notice, PublishError, Totals, Transmit};
pub use net::{Peer, Publisher, RecvError, Subscriber};
pub use queue::fan_out::{Counts, Policy};
pub use reason::{Cuts, Reason};
pub use session::{NotPending, Session, SessionError};
