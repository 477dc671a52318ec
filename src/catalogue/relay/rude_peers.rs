use std::io::{Read, Write};
use std::net::TcpStream;

use evidence::Check;
use relay::{Config, Cursor, Policy, Publisher, Reason, Session, SessionError, Start, Subscriber};

use super::harness::{PATIENCE, Step, expect_balance, run};
use super::loopback::{Seen, drain, listen, publish, small, with_short_timeout};

// Frames as `docs/reference/relay.md` gives them: a length, a type, and fields.
const HELLO: &[u8] = b"\0\0\0\x06\x01QVR\x01\0";
const PONG: &[u8] = b"\0\0\0\x01\x03";

/// Peers that break the protocol or fall silent are cut, each for its reason, while a healthy one
/// goes on receiving.
pub(super) fn rude_peers() -> Check {
    run("Bad frames, false ACKs and half-open connections cost only their connection", |check| {
        let publisher = listen(small(Policy::Wait))?;
        let mut healthy = Subscriber::connect(publisher.address(), Start::Live)?;
        let future = resume(Cursor { next_seq: u64::MAX, ..healthy.cursor() });
        let cases = [
            ("a length of 4 GiB", vec![0xFF; 4], Reason::Oversized),
            ("an HTTP request", b"GET / HTTP/1.1\r\n\r\n".to_vec(), Reason::Oversized),
            ("an empty frame", vec![0; 4], Reason::Malformed),
            ("an unknown type", vec![0, 0, 0, 1, 0x7F], Reason::Malformed),
            ("a short ACK", vec![0, 0, 0, 2, 0x02, 0], Reason::Malformed),
            ("a second greeting", [HELLO, HELLO].concat(), Reason::Malformed),
            ("a pong with no ping", [HELLO, PONG].concat(), Reason::Malformed),
            ("a later version", b"\0\0\0\x06\x01QVR\x02\0".to_vec(), Reason::Version),
            ("an ACK before the greeting", ack(0), Reason::UnsentAck),
            ("an ACK of another's event", [HELLO, &ack(0)].concat(), Reason::UnsentAck),
            ("an ACK of the future", [HELLO, &ack(u64::MAX)].concat(), Reason::UnsentAck),
            ("a cursor in the future", future, Reason::UnsentAck),
        ];
        for (seq, (name, bytes, reason)) in (0..).zip(cases) {
            let before = publisher.totals().cuts.count(reason);
            check.expect(&format!("the answer to {name}"), send(&publisher, &bytes)?, reason);
            check.count(reason.name(), publisher.totals().cuts.count(reason) - before);
            publish(&publisher, seq)?;
            let seen = drain(&mut healthy, seq + 1)?;
            check.expect(
                &format!("the healthy subscriber after {name}"),
                seen,
                vec![Seen::Event(seq)],
            );
        }
        expect_balance(check, &publisher.totals());

        for (name, bytes, reason) in [
            ("half a greeting", vec![0, 0], Reason::NoHello),
            ("silence after the greeting", HELLO.to_vec(), Reason::AckTimeout),
        ] {
            let counted = with_short_timeout(|ack_timeout| {
                let publisher = listen(Config { ack_timeout, ..small(Policy::Wait) })?;
                match send(&publisher, &bytes)? {
                    told if told == reason => Ok(publisher.totals().cuts.count(reason)),
                    told => Err(format!("the answer to {name} was: {told}").into()),
                }
            })?;
            check.expect(&format!("cuts for {name}"), counted, 1).count(reason.name(), counted);
        }
        Ok(())
    })
}

fn ack(seq: u64) -> Vec<u8> {
    [&b"\0\0\0\x09\x02"[..], &seq.to_be_bytes()].concat()
}

fn resume(Cursor { stream, next_seq }: Cursor) -> Vec<u8> {
    [&b"\0\0\0\x16\x01QVR\x01\x02"[..], &stream.to_be_bytes(), &next_seq.to_be_bytes()].concat()
}

/// Sends `bytes` on a new connection, answers nothing, and returns why it was cut.
fn send(publisher: &Publisher, bytes: &[u8]) -> Step<Reason> {
    let mut socket = TcpStream::connect_timeout(&publisher.address(), PATIENCE)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.write_all(bytes)?;
    let mut answer = Vec::new();
    // A welcome, a ping and a close take less; more would mean that the cut never comes.
    socket.take(64).read_to_end(&mut answer)?;
    let mut reader = Session::new(Start::Live);
    reader.handle_bytes(&answer);
    match reader.poll_message() {
        Err(SessionError::Cut(reason)) => Ok(reason),
        other => Err(format!("a rude peer was given no reason, but {other:?}").into()),
    }
}
