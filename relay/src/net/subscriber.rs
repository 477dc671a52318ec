use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use super::is_transient;
use crate::{Cursor, Message, NotPending, Reason, Session, SessionError, Start};

/// How long a publisher has to accept and to welcome, and how late its ping may be.
const PATIENCE: Duration = Duration::from_secs(10);
const READ_BYTES: usize = 16 << 10;

/// A [`Session`] on a TCP connection. It has no thread of its own: pings are answered inside
/// [`recv`](Self::recv), so come back to it within the publisher's `ack_timeout`.
#[derive(Debug)]
pub struct Subscriber {
    address: SocketAddr,
    socket: TcpStream,
    session: Session,
    buffer: Box<[u8]>,
    last_heard: Instant,
}

/// Why a subscriber received nothing. After any but `TimedOut`, the connection is over.
#[derive(Debug, thiserror::Error)]
pub enum RecvError {
    /// Nothing had come when the caller's time ran out.
    #[error("timed out waiting for an event")]
    TimedOut,
    /// The publisher cut the connection, and said why.
    #[error("{}", SessionError::Cut(*.0))]
    Cut(Reason),
    /// The peer does not follow the protocol.
    #[error("{}", SessionError::Protocol(*.0))]
    Protocol(Reason),
    /// The connection failed, ended with no reason given, or fell silent.
    #[error("no connection to the publisher: {0}")]
    Io(#[from] io::Error),
}

impl From<SessionError> for RecvError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Cut(reason) => Self::Cut(reason),
            SessionError::Protocol(reason) => Self::Protocol(reason),
        }
    }
}

impl Subscriber {
    /// Subscribes. Once it returns, every later event is offered to this subscriber.
    pub fn connect(address: SocketAddr, start: Start) -> Result<Self, RecvError> {
        let socket = TcpStream::connect_timeout(&address, PATIENCE)?;
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let (session, buffer) = (Session::new(start), vec![0; READ_BYTES].into());
        let mut subscriber = Self { address, socket, session, buffer, last_heard: Instant::now() };
        while !subscriber.session.poll_welcome()? {
            subscriber.send();
            subscriber.read(None)?;
        }
        Ok(subscriber)
    }

    /// Connects again, to be sent everything after the last ACK. It can be retried.
    pub fn reconnect(&mut self) -> Result<(), RecvError> {
        // The old connection must not hold a place that the new one needs. It may be down already.
        let _ = self.socket.shutdown(Shutdown::Both);
        *self = Self::connect(self.address, self.session.resume_point())?;
        Ok(())
    }

    /// The next message, waiting for one.
    pub fn recv(&mut self) -> Result<Message, RecvError> {
        self.recv_timeout(Duration::MAX)
    }

    /// As [`recv`](Self::recv), but waits no longer than `timeout`, rounded up to the system's
    /// clock tick. With zero it takes what has come, and does not wait at all.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Message, RecvError> {
        let deadline = Instant::now().checked_add(timeout);
        let mut timed_out = false;
        loop {
            let message = self.session.poll_message()?;
            self.send();
            match message {
                Some(message) => return Ok(message),
                None if timed_out => return Err(RecvError::TimedOut),
                None => self.read(deadline)?,
            }
            timed_out = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        }
    }

    /// Acknowledges this event and all before it. Call it once they have taken effect.
    ///
    /// If the connection has failed the cursor still moves, and `recv` reports the failure.
    pub fn ack(&mut self, seq: u64) -> Result<(), NotPending> {
        self.session.ack(seq)?;
        self.send();
        Ok(())
    }

    /// The first event that is not acknowledged.
    pub fn cursor(&self) -> Cursor {
        self.session.cursor().expect("`connect` has read the welcome")
    }

    /// Closes the sending side. `recv` then gives what was already sent, and the publisher's
    /// confirmation as [`Reason::RemoteEof`].
    pub fn leave(&mut self) -> io::Result<()> {
        self.socket.shutdown(Shutdown::Write)
    }

    fn send(&mut self) {
        let mut bytes = Vec::new();
        self.session.poll_transmit(&mut bytes);
        if self.socket.write_all(&bytes).is_err() {
            // Half a frame may have gone out, so send no more. Reading will tell what happened,
            // after the reason that the publisher may have sent.
            let _ = self.leave();
        }
    }

    fn read_within(&mut self, wait: Duration) -> io::Result<usize> {
        if !wait.is_zero() {
            self.socket.set_read_timeout(Some(wait))?;
            return self.socket.read(&mut self.buffer);
        }
        // A socket refuses a timeout of zero, and the shortest that it takes lasts a clock tick.
        self.socket.set_nonblocking(true)?;
        let received = self.socket.read(&mut self.buffer);
        self.socket.set_nonblocking(false)?;
        received
    }

    /// Reads once, or not at all if `deadline` comes first.
    fn read(&mut self, deadline: Option<Instant>) -> io::Result<()> {
        let ping_interval = Duration::from_millis(self.session.ack_timeout_ms().unwrap_or(0));
        let silence_limit = ping_interval.saturating_add(PATIENCE);
        let mut wait = silence_limit.saturating_sub(self.last_heard.elapsed());
        if let Some(deadline) = deadline {
            wait = wait.min(deadline.saturating_duration_since(Instant::now()));
        }
        match self.read_within(wait) {
            Ok(0) => Err(io::Error::new(ErrorKind::UnexpectedEof, "it closed with no reason")),
            Ok(received) => {
                self.last_heard = Instant::now();
                self.session.handle_bytes(&self.buffer[..received]);
                Ok(())
            }
            Err(error) if !is_transient(&error) => Err(error),
            Err(_) if self.last_heard.elapsed() >= silence_limit => {
                Err(io::Error::new(ErrorKind::TimedOut, "it has fallen silent"))
            }
            Err(_) => Ok(()),
        }
    }
}
