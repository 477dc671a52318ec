//! The publisher's threads: one accepts, and each connection has a reader and a writer.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, mpsc};
use std::thread::{self, Scope};
use std::time::Duration;

use queue::primitives::{Primitives, Std};

use super::is_transient;
use super::server::{Link, Server};
use crate::frame::Downstream;
use crate::{ConnectionId, Reason, Transmit};

const STACK_BYTES: usize = 128 << 10;
/// The pause after a failed accept, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Serves connections until one arrives after the hub has shut down, then waits for the rest.
pub(super) fn accept_all(server: &Server, listener: TcpListener) {
    thread::scope(|threads| {
        loop {
            match listener.accept() {
                Ok((socket, address)) => {
                    if admit(server, threads, socket, address) == Err(Reason::Shutdown) {
                        break;
                    }
                }
                Err(_) => thread::sleep(ACCEPT_PAUSE),
            }
        }
        drop(listener);
    });
}

fn admit<'scope>(
    server: &'scope Server,
    threads: &'scope Scope<'scope, '_>,
    socket: TcpStream,
    address: SocketAddr,
) -> Result<(), Reason> {
    let (socket, has_output) = (Arc::new(socket), Arc::new(Condvar::new()));
    let link =
        Link { socket: socket.clone(), address, has_output: has_output.clone(), written: false };
    let admitted = server.update(|state, now_ms| {
        state.hub.accept(now_ms).inspect(|&id| drop(state.links.insert(id, link)))
    });
    let id = admitted.inspect_err(|&reason| {
        let mut refusal = Vec::new();
        Downstream::Close(reason).encode(&mut refusal);
        // A new socket has room for these few bytes; if the peer has gone, nobody is left to tell.
        let _ = (&*socket).write_all(&refusal);
    })?;
    let reader = worker("relay-read").spawn_scoped(threads, move || {
        // Without a writer the connection is of no use, and releasing it is all there is to do.
        let _ = serve(server, id, &socket, &has_output);
        release(server, id);
    });
    if reader.is_err() {
        release(server, id);
    }
    Ok(())
}

fn worker(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES)
}

fn release(server: &Server, id: ConnectionId) {
    server.update(|state, now_ms| {
        state.hub.release(id, now_ms);
        state.links.remove(&id);
    });
}

fn serve(
    server: &Server,
    id: ConnectionId,
    socket: &TcpStream,
    has_output: &Condvar,
) -> io::Result<()> {
    socket.set_nodelay(true)?;
    thread::scope(|threads| {
        let (writing, writer_ended) = mpsc::channel::<()>();
        worker("relay-write").spawn_scoped(threads, move || {
            write_all(server, id, socket, has_output);
            drop(writing);
        })?;
        read_all(server, id, socket);
        // A peer that closed only its sending side can still read why it was cut.
        let left = server.update(|state, now_ms| {
            state.hub.handle_eof(id, now_ms);
            state.hub.deadline_ms(id).map_or(0, |deadline_ms| deadline_ms.saturating_sub(now_ms))
        });
        let _ = writer_ended.recv_timeout(Duration::from_millis(left));
        // This frees a writer that is stuck on a peer that does not read.
        socket.shutdown(Shutdown::Both)
    })
}

/// Reads until the peer closes or the hub is done with it. Reading goes on after a cut, because
/// closing a socket with unread input resets it, and the peer might never see the reason.
fn read_all(server: &Server, id: ConnectionId, mut socket: &TcpStream) {
    let mut buffer = [0; 4096];
    let mut received = 0;
    while let Some(left_ms) = server.update(|state, now_ms| {
        state.hub.handle_bytes(id, &buffer[..received], now_ms);
        state.hub.handle_timeout(id, now_ms);
        state.hub.deadline_ms(id).map(|deadline_ms| deadline_ms - now_ms)
    }) {
        let timed = socket.set_read_timeout(Some(Duration::from_millis(left_ms)));
        received = match timed.and_then(|()| socket.read(&mut buffer)) {
            Err(error) if is_transient(&error) => 0,
            Ok(0) | Err(_) => return,
            Ok(received) => received,
        };
    }
}

fn write_all(server: &Server, id: ConnectionId, mut socket: &TcpStream, has_output: &Condvar) {
    let mut bytes = Vec::new();
    while next_bytes(server, id, has_output, &mut bytes) && socket.write_all(&bytes).is_ok() {}
    // After a failed write there is nothing left to close, and the reader sees the failure too.
    let _ = socket.shutdown(Shutdown::Write);
    server.update(|state, _| state.links.get_mut(&id).map(|link| link.written = true).is_some());
}

/// Waits for the next bytes to send. Returns false if there will be none.
fn next_bytes(server: &Server, id: ConnectionId, has_output: &Condvar, out: &mut Vec<u8>) -> bool {
    out.clear();
    // With more writers than cores, giving way first lets events gather for one write.
    thread::yield_now();
    let mut state = server.lock();
    loop {
        match state.hub.poll_transmit(id, out) {
            Transmit::Bytes => return true,
            Transmit::Finished => return false,
            Transmit::Idle => (state, _) = Std::wait(has_output, state, None),
        }
    }
}
