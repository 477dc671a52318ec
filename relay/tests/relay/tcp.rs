use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::thread;
use std::time::Duration;

use relay::{
    Config, Cursor, Message, Notice, Policy, Publisher, Reason, RecvError, Start, Subscriber,
};

use crate::wire::{frame, small};

const PATIENCE: Duration = Duration::from_secs(30);

fn take(subscriber: &mut Subscriber) -> Vec<u8> {
    let message = subscriber.recv_timeout(PATIENCE);
    let Ok(Message::Event(event)) = message else { panic!("no event: {message:?}") };
    subscriber.ack(event.seq).unwrap();
    event.payload.to_vec()
}

#[test]
fn it_listens_on_loopback_and_frees_the_port_when_dropped() {
    let publisher = Publisher::bind(0, small(Policy::Wait)).unwrap();
    let address = publisher.address();
    assert_eq!(address.ip(), Ipv4Addr::LOCALHOST);
    let mut subscriber = Subscriber::connect(address, Start::Live).unwrap();
    assert!(matches!(subscriber.recv_timeout(Duration::ZERO), Err(RecvError::TimedOut)));
    drop(publisher);
    assert!(matches!(subscriber.recv(), Err(RecvError::Cut(Reason::Shutdown))));

    // The subscriber finds the new publisher, and hears of the change however often it reconnects.
    let old = subscriber.cursor();
    let _restarted = Publisher::bind(address.port(), small(Policy::Wait)).unwrap();
    subscriber.reconnect().unwrap();
    subscriber.reconnect().unwrap();
    assert_eq!(subscriber.recv().unwrap(), Message::NewStream(old));
    assert!(matches!(subscriber.cursor(), Cursor { stream, next_seq: 0 } if stream != old.stream));
}

/// How often this thread has gone to sleep in the kernel.
#[cfg(target_os = "linux")]
fn sleeps() -> u64 {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    let count = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
    count.unwrap().trim().parse().unwrap()
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_of_zero_takes_what_has_come_and_never_sleeps() {
    let publisher = Publisher::bind(0, small(Policy::Wait)).unwrap();
    let mut subscriber = Subscriber::connect(publisher.address(), Start::Live).unwrap();
    let before = sleeps();
    for _ in 0..100 {
        assert!(matches!(subscriber.recv_timeout(Duration::ZERO), Err(RecvError::TimedOut)));
    }
    // A page fault can put it to sleep now and then.
    assert!(sleeps() - before < 50);
    publisher.publish(b"x").unwrap();
    let mut polls = std::iter::repeat_with(|| subscriber.recv_timeout(Duration::ZERO));
    let first = polls.find(|poll| !matches!(poll, Err(RecvError::TimedOut)));
    assert!(matches!(first, Some(Ok(Message::Event(_)))), "{first:?}");
    publisher.publish(b"y").unwrap();
    subscriber.ack(0).unwrap();
    assert_eq!(take(&mut subscriber), b"y");
}

#[test]
fn under_wait_several_publishing_threads_lose_nothing_even_at_the_drop() {
    let publisher = Publisher::bind(0, small(Policy::Wait)).unwrap();
    let readers = [(); 2].map(|()| {
        let mut subscriber = Subscriber::connect(publisher.address(), Start::Live).unwrap();
        thread::spawn(move || (0..300).flat_map(|_| take(&mut subscriber)).collect::<Vec<u8>>())
    });
    thread::scope(|threads| {
        for name in 0..3 {
            let publisher = &publisher;
            threads.spawn(move || (0..100).for_each(|_| _ = publisher.publish(&[name]).unwrap()));
        }
    });
    drop(publisher);
    let [first, second] = readers.map(|reader| reader.join().unwrap());
    assert_eq!(first, second);
    assert_eq!(first.iter().map(|&name| u32::from(name)).sum::<u32>(), 300);
}

#[test]
fn empty_and_largest_payloads_arrive_whole() {
    let config = small(Policy::Wait);
    let publisher = Publisher::bind(0, config).unwrap();
    let mut subscriber = Subscriber::connect(publisher.address(), Start::Live).unwrap();
    for size in [0, config.max_payload_bytes] {
        let payload: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
        publisher.publish(&payload).unwrap();
        assert!(take(&mut subscriber) == payload);
    }
}

#[test]
fn a_peer_that_never_reads_holds_up_neither_the_others_nor_the_close() {
    let config = Config { window: 24, capacity: 1, ..Config::new(Policy::Disconnect) };
    let publisher = Publisher::bind(0, config).unwrap();
    let mut deaf = TcpStream::connect(publisher.address()).unwrap();
    deaf.write_all(&frame(b"\x01QVR\x01\x00", &[])).unwrap();
    assert!(matches!(publisher.next_notice(PATIENCE), Some(Notice::Subscribed { .. })));
    let mut healthy = Subscriber::connect(publisher.address(), Start::Live).unwrap();
    // Far more than the sockets' buffers hold, so that its writer is stuck.
    let payload = vec![7; config.max_payload_bytes];
    for _ in 0..26 {
        publisher.publish(&payload).unwrap();
        assert_eq!(take(&mut healthy).len(), payload.len());
    }
    let totals = publisher.close(PATIENCE);
    assert_eq!((totals.cuts.count(Reason::FullQueue), totals.counts.succeeded), (1, 26));
}

#[test]
fn a_peer_past_the_limit_is_told_so() {
    let publisher =
        Publisher::bind(0, Config { max_connections: 1, ..small(Policy::Wait) }).unwrap();
    let _first = Subscriber::connect(publisher.address(), Start::Live).unwrap();
    let second = Subscriber::connect(publisher.address(), Start::Live);
    assert!(matches!(second, Err(RecvError::Cut(Reason::Busy))), "{second:?}");
}

#[test]
fn closing_counts_what_was_never_acknowledged() {
    let publisher = Publisher::bind(0, small(Policy::Wait)).unwrap();
    let _stalled = Subscriber::connect(publisher.address(), Start::Live).unwrap();
    (0..3).for_each(|_| _ = publisher.publish(b"x").unwrap());
    let counts = publisher.close(Duration::ZERO).counts;
    assert_eq!((counts.offered, counts.in_doubt, counts.cancel), (3, 1, 2));
}
