use relay::{Cursor, Message, NotPending, Reason, Session, SessionError, Start};

use crate::wire::frame;

/// Stream 1, from `first_seq`, with payloads of up to 100 bytes.
fn welcome(first_seq: u64) -> Vec<u8> {
    frame(&[0x81], &[1, first_seq, 100, 1000])
}

fn event(seq: u64) -> Vec<u8> {
    frame(&[0x82], &[seq])
}

fn gap(first_seq: u64, count: u64) -> Vec<u8> {
    frame(&[0x83, 1], &[first_seq, count])
}

#[test]
fn a_publisher_that_skips_repeats_or_overflows_is_not_believed() {
    for (frames, reason) in [
        (vec![event(0)], Reason::Malformed),
        (vec![welcome(1)], Reason::Malformed),
        (vec![welcome(0), welcome(0)], Reason::Malformed),
        (vec![welcome(0), event(1)], Reason::Malformed),
        (vec![welcome(0), event(0), event(0)], Reason::Malformed),
        (vec![welcome(0), gap(0, 0)], Reason::Malformed),
        (vec![welcome(0), gap(0, u64::MAX), event(u64::MAX)], Reason::Malformed),
        (vec![frame(&[0x81], &[1, 0, u64::MAX, 1000])], Reason::Malformed),
        (vec![welcome(0), vec![0, 0, 1, 0]], Reason::Oversized),
        (vec![b"HTTP/1.1 400".to_vec()], Reason::Oversized),
    ] {
        let mut session = Session::new(Start::Beginning);
        session.handle_bytes(&frames.concat());
        let last = (0..5).map(|_| session.poll_message()).last();
        assert_eq!(last, Some(Err(SessionError::Protocol(reason))), "{frames:?}");
    }
}

#[test]
fn the_cursor_stays_at_the_first_event_that_is_not_acknowledged() {
    let mut session = Session::new(Start::Beginning);
    session.handle_bytes(&[welcome(0), event(0), event(1), gap(2, 3), event(5)].concat());
    assert_eq!(session.ack(0), Err(NotPending(0)));
    while session.poll_message().unwrap().is_some() {}
    assert_eq!(session.cursor().unwrap().next_seq, 0);
    assert_eq!(session.ack(3), Err(NotPending(3)));
    session.ack(1).unwrap();
    assert_eq!(session.resume_point(), Start::Resume(Cursor { stream: 1, next_seq: 5 }));
}

#[test]
fn a_change_of_stream_is_reported_once() {
    let old = Cursor { stream: 9, next_seq: 40 };
    let mut session = Session::new(Start::Resume(old));
    session.handle_bytes(&welcome(0));
    assert_eq!(session.poll_message(), Ok(Some(Message::NewStream(old))));
    assert_eq!(session.poll_message(), Ok(None));
    assert_eq!(session.cursor(), Some(Cursor { stream: 1, next_seq: 0 }));
}
