use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use queue::fan_out::Counts;

use super::{link, server::Server};
use crate::{Config, ConnectionId, Hub, Notice, PublishError, Totals};

/// How long closing waits for the sockets to take the last frames.
const FAREWELL: Duration = Duration::from_secs(1);

/// A [`Hub`] on a TCP port. Share it by reference or in an `Arc`.
///
/// Dropping it [closes](Self::close) it, with one `ack_timeout` for subscribers to catch up.
#[derive(Debug)]
pub struct Publisher {
    server: Arc<Server>,
    address: SocketAddr,
    ack_timeout: Duration,
    acceptor: Option<JoinHandle<()>>,
}

/// A subscriber, as its publisher sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Its connection.
    pub connection: ConnectionId,
    /// Where it connected from.
    pub address: SocketAddr,
    /// What has become of the events offered to it.
    pub counts: Counts,
}

impl Publisher {
    /// Listens on a port of 127.0.0.1; 0 takes any free one.
    pub fn bind(port: u16, config: Config) -> io::Result<Self> {
        Self::bind_to((Ipv4Addr::LOCALHOST, port), config)
    }

    /// Listens on any address. Whoever can reach it can read the stream, which is not encrypted.
    pub fn bind_to(address: impl ToSocketAddrs, config: Config) -> io::Result<Self> {
        let stream = RandomState::new().hash_one(SystemTime::now());
        let hub = Hub::new(config, stream)
            .map_err(|cause| io::Error::new(ErrorKind::InvalidInput, cause))?;
        let listener = TcpListener::bind(address)?;
        let address = listener.local_addr()?;
        let server = Arc::new(Server::new(hub));
        let acceptor = thread::Builder::new().name("relay-accept".to_owned()).spawn({
            let server = Arc::clone(&server);
            move || link::accept_all(&server, listener)
        })?;
        Ok(Self { server, address, ack_timeout: config.ack_timeout, acceptor: Some(acceptor) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Publishes an event and returns its number. Under `Policy::Wait` it first waits until every
    /// subscriber has room or has been cut.
    pub fn publish(&self, payload: &[u8]) -> Result<u64, PublishError> {
        self.publish_timeout(payload, Duration::MAX)
    }

    /// As [`publish`](Self::publish), but gives up with [`PublishError::MustWait`] after `timeout`.
    pub fn publish_timeout(&self, payload: &[u8], timeout: Duration) -> Result<u64, PublishError> {
        let mut result = Err(PublishError::Closed);
        self.server.wait_for(timeout, |state, now_ms| {
            result = state.hub.publish(payload, now_ms);
            (!matches!(result, Err(PublishError::MustWait(_)))).then_some(())
        });
        result
    }

    /// Waits until every subscriber has acknowledged all that it is going to be sent, or has been
    /// cut. Returns false if `timeout` passed first.
    #[must_use]
    pub fn flush(&self, timeout: Duration) -> bool {
        self.wait_until(timeout, Hub::is_flushed)
    }

    /// Waits until `condition` holds, and returns false if `timeout` passed first. The condition
    /// runs under the publisher's lock, so it must be quick and must not call the publisher.
    #[must_use]
    pub fn wait_until(&self, timeout: Duration, condition: impl Fn(&Hub) -> bool) -> bool {
        self.server.wait_for(timeout, |state, _| condition(&state.hub).then_some(())).is_some()
    }

    /// The oldest notice that has not been read, waiting up to `timeout` for one.
    pub fn next_notice(&self, timeout: Duration) -> Option<Notice> {
        self.server.wait_for(timeout, |state, _| state.hub.poll_notice())
    }

    /// Those who are subscribed now, in the order of their arrival.
    pub fn peers(&self) -> Vec<Peer> {
        let state = self.server.lock();
        let peer = |(connection, counts)| {
            Some(Peer { connection, address: state.links.get(&connection)?.address, counts })
        };
        state.hub.subscribers().filter_map(peer).collect()
    }

    /// Cuts a connection, and tells the peer that an operator did. Returns whether it was open.
    pub fn remove(&self, connection: ConnectionId) -> bool {
        self.server.update(|state, now_ms| state.hub.remove(connection, now_ms))
    }

    /// The accounts of all connections so far.
    pub fn totals(&self) -> Totals {
        self.server.lock().hub.totals()
    }

    /// [Flushes](Self::flush) for up to `timeout`, tells every peer that the publisher has closed,
    /// and ends its threads. What was still queued shows as `cancel` in the final accounts.
    pub fn close(mut self, timeout: Duration) -> Totals {
        self.stop(timeout);
        self.totals()
    }

    fn stop(&mut self, timeout: Duration) {
        let Some(acceptor) = self.acceptor.take() else { return };
        let _ = self.flush(timeout);
        self.server.update(|state, now_ms| state.hub.shut_down(now_ms));
        self.server.wait_for(FAREWELL, |state, _| {
            state.links.values().all(|link| link.written).then_some(())
        });
        for link in self.server.lock().links.values() {
            // It fails only on a socket that is already down.
            let _ = link.socket.shutdown(Shutdown::Both);
        }
        // Only a connection wakes `accept`. Without one, the thread ends at the next.
        if TcpStream::connect_timeout(&self.own_address(), FAREWELL).is_ok() {
            let _ = acceptor.join();
        }
    }

    fn own_address(&self) -> SocketAddr {
        let port = self.address.port();
        match self.address {
            address if !address.ip().is_unspecified() => address,
            SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, port).into(),
            SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, port).into(),
        }
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.stop(self.ack_timeout);
    }
}
