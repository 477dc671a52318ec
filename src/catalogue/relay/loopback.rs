//! Checks over real TCP on 127.0.0.1. ACKs and the publisher's counts order them; nothing sleeps.

use std::ops::Range;
use std::time::Duration;

use evidence::Check;
use relay::{
    Config, ConnectionId, Counts, Cuts, Gap, GapCause, Hub, Message, Notice, Policy, PublishError,
    Publisher, Reason, RecvError, Start, Subscriber,
};

use super::harness::{PATIENCE, Step, Unavailable, awaited, expect_balance, run};

/// Window 1 and capacity 2, with no timeout that a loaded machine could reach.
pub(super) fn small(policy: Policy) -> Config {
    Config { window: 1, capacity: 2, ack_timeout: 3 * PATIENCE, ..Config::new(policy) }
}

pub(super) fn listen(config: Config) -> Step<Publisher> {
    Ok(Publisher::bind(0, config).map_err(|cause| Unavailable("no port on loopback", cause))?)
}

/// What a subscriber saw, in a form that reads well in a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seen {
    Event(u64),
    Gap(Gap),
    Cut(Reason),
}

fn events(seqs: Range<u64>) -> Vec<Seen> {
    seqs.map(Seen::Event).collect()
}

fn gap(seqs: Range<u64>, cause: GapCause) -> Vec<Seen> {
    vec![Seen::Gap(Gap { first_seq: seqs.start, count: seqs.end - seqs.start, cause })]
}

/// Publishes the event `seq`, whose payload is its number.
pub(super) fn publish(publisher: &Publisher, seq: u64) -> Step<u64> {
    Ok(publisher.publish_timeout(&seq.to_be_bytes(), PATIENCE)?)
}

/// The next thing that a subscriber sees. It sends no ACK.
fn look(subscriber: &mut Subscriber) -> Step<Seen> {
    match subscriber.recv_timeout(PATIENCE) {
        Ok(Message::Event(event)) if *event.payload == event.seq.to_be_bytes() => {
            Ok(Seen::Event(event.seq))
        }
        Ok(Message::Gap(gap)) => Ok(Seen::Gap(gap)),
        Ok(other) => Err(format!("never published: {other:?}").into()),
        Err(RecvError::Cut(reason)) => Ok(Seen::Cut(reason)),
        Err(error) => Err(error.into()),
    }
}

/// Acknowledges all up to the event `end`, or to a cut, and returns what it saw.
pub(super) fn drain(subscriber: &mut Subscriber, end: u64) -> Step<Vec<Seen>> {
    let mut seen = Vec::new();
    while subscriber.cursor().next_seq < end && !matches!(seen.last(), Some(Seen::Cut(_))) {
        seen.push(look(subscriber)?);
        if let Some(&Seen::Event(seq)) = seen.last() {
            subscriber.ack(seq)?;
        }
    }
    Ok(seen)
}

/// `fast` acknowledges everything, `slow` withholds its first ACK, and 0 to 8 are published.
pub(super) fn fast_and_slow(policy: Policy) -> Check {
    run(format!("Over TCP under {policy}, one subscriber withholds an ACK"), |check| {
        let publisher = listen(small(policy))?;
        // The slow one comes first, so that the broadcast has to go on past it.
        let mut slow = Subscriber::connect(publisher.address(), Start::Live)?;
        let mut fast = Subscriber::connect(publisher.address(), Start::Live)?;
        let [slow_id, fast_id] = [0, 1].map(|index| publisher.peers()[index].connection);
        let (mut slow_saw, mut fast_saw) = (Vec::new(), Vec::new());
        for seq in 0..9 {
            if policy == Policy::Wait && seq >= 3 {
                let refusal = publisher.publish_timeout(&[], Duration::ZERO);
                check.expect(
                    "publishing to a full queue",
                    refusal,
                    Err(PublishError::MustWait(slow_id)),
                );
                check.count("waits", 1);
                slow.ack(seq - 3)?;
                slow_saw.push(look(&mut slow)?);
            }
            publish(&publisher, seq)?;
            if seq == 0 {
                slow_saw.push(look(&mut slow)?);
            }
            fast_saw.extend(drain(&mut fast, seq + 1)?);
            let acked = |hub: &Hub| {
                hub.subscribers().any(|(id, counts)| id == fast_id && counts.succeeded > seq)
            };
            awaited(publisher.wait_until(PATIENCE, acked), "the fast subscriber's ACK")?;
            let cuts = u64::from(policy == Policy::Disconnect && seq >= 3);
            let counted = publisher.totals().cuts.count(Reason::FullQueue);
            check.expect(&format!("cuts once {seq} is published"), counted, cuts);
        }
        slow.ack(slow.cursor().next_seq)?;
        slow_saw.extend(drain(&mut slow, 9)?);
        awaited(publisher.flush(PATIENCE), "the slow subscriber's ACKs")?;

        let (expected_seen, expected_counts) = expected_of_slow(policy);
        let counts = final_counts(&publisher, slow_id)?;
        check.expect("what fast saw", &fast_saw, &events(0..9));
        check.expect("what slow saw", slow_saw, expected_seen);
        check.expect("slow's counts", counts, expected_counts);
        check.count("fast_received", fast_saw.len() as u64).count("slow_acked", counts.succeeded);
        check.count("in_doubt", counts.in_doubt).count("cancel", counts.cancel);
        check.count("drop_new", counts.drop_new).count("drop_old", counts.drop_old);
        check.count("never_offered", 9_u64.saturating_sub(counts.offered));
        let totals = publisher.totals();
        check.count("disconnects", totals.cuts.iter().map(|(_, count)| count).sum());
        expect_balance(check, &totals);

        if policy == Policy::Disconnect {
            slow.reconnect()?;
            check.expect("what slow saw on resuming", drain(&mut slow, 9)?, events(1..9));
        }
        let mut joiner = Subscriber::connect(publisher.address(), Start::Live)?;
        publish(&publisher, 9)?;
        let first = if policy == Policy::Latest { 8 } else { 9 };
        check.expect("what a joiner saw", drain(&mut joiner, 10)?, events(first..10));
        Ok(())
    })
}

fn expected_of_slow(policy: Policy) -> (Vec<Seen>, Counts) {
    let nine = Counts { offered: 9, ..Counts::default() };
    match policy {
        Policy::Wait => (events(0..9), Counts { succeeded: 9, ..nine }),
        Policy::DropNew => (
            [events(0..3), gap(3..9, GapCause::DropNew)].concat(),
            Counts { succeeded: 3, drop_new: 6, ..nine },
        ),
        Policy::Latest => (
            [events(0..1), gap(1..7, GapCause::DropOld), events(7..9)].concat(),
            Counts { succeeded: 3, drop_old: 6, ..nine },
        ),
        Policy::Disconnect => (
            vec![Seen::Event(0), Seen::Cut(Reason::FullQueue)],
            Counts { offered: 4, in_doubt: 1, cancel: 2, drop_new: 1, ..nine },
        ),
    }
}

/// A connection's counts: as they stand, or as its owner was told when it was cut.
fn final_counts(publisher: &Publisher, id: ConnectionId) -> Step<Counts> {
    let open = publisher.peers().into_iter().find(|peer| peer.connection == id);
    let mut notices = std::iter::from_fn(|| publisher.next_notice(Duration::ZERO));
    let told = notices.find_map(|notice| match notice {
        Notice::Cut { connection, counts, .. } if connection == id => Some(counts),
        _ => None,
    });
    Ok(open.map(|peer| peer.counts).or(told).ok_or("a subscriber vanished without a notice")?)
}

/// Each of the four causes of a cut reaches the peer as its reason, and moves only its own counter.
pub(super) fn cut_reasons() -> Check {
    run("Each cause of a cut has its own counter, and reaches the peer", |check| {
        for reason in [Reason::FullQueue, Reason::AckTimeout, Reason::RemoteEof, Reason::Removed] {
            let (seen, cuts) = match reason {
                Reason::AckTimeout => with_short_timeout(|timeout| provoke(reason, timeout))?,
                _ => provoke(reason, small(Policy::Disconnect).ack_timeout)?,
            };
            check.expect("what the peer was told", seen, Seen::Cut(reason));
            check.count(reason.name(), cuts.count(reason));
            check.expect("the counters", cuts.iter().collect(), vec![(reason, 1)]);
        }
        Ok(())
    })
}

/// Runs a scenario that needs the publisher's timeout to pass. A loaded machine can miss a short
/// one at the wrong place, such as the greeting, so a run that stops is tried with a longer one.
pub(super) fn with_short_timeout<T>(scenario: impl Fn(Duration) -> Step<T>) -> Step<T> {
    let attempt = |timeout_ms| scenario(Duration::from_millis(timeout_ms));
    attempt(25).or_else(|_| attempt(500)).or_else(|_| attempt(5000))
}

fn provoke(reason: Reason, ack_timeout: Duration) -> Step<(Seen, Cuts)> {
    let publisher = listen(Config { ack_timeout, ..small(Policy::Disconnect) })?;
    publish(&publisher, 0)?;
    let mut subscriber = Subscriber::connect(publisher.address(), Start::Beginning)?;
    let Seen::Event(0) = look(&mut subscriber)? else { return Err("event 0 never came".into()) };
    match reason {
        Reason::FullQueue => (1..4).try_for_each(|seq| publish(&publisher, seq).map(drop))?,
        Reason::RemoteEof => subscriber.leave()?,
        Reason::Removed => {
            publisher.peers().iter().for_each(|peer| _ = publisher.remove(peer.connection))
        }
        _ => {}
    }
    Ok((look(&mut subscriber)?, publisher.totals().cuts))
}

/// A subscriber comes back after the log has moved on, and then to a publisher that has restarted.
pub(super) fn resume_past_the_log() -> Check {
    run("A subscriber that resumes too late is told exactly what it missed", |check| {
        let config = Config { retained_events: 5, ..small(Policy::Disconnect) };
        let publisher = listen(config)?;
        let mut subscriber = Subscriber::connect(publisher.address(), Start::Live)?;
        publish(&publisher, 0)?;
        check.expect("before the cut", drain(&mut subscriber, 1)?, events(0..1));
        (1..12).try_for_each(|seq| publish(&publisher, seq).map(drop))?;
        subscriber.reconnect()?;
        let expected = [gap(1..7, GapCause::Expired), events(7..12)].concat();
        check.expect("after resuming", drain(&mut subscriber, 12)?, expected);
        let expired = publisher.totals().expired;
        check.expect("events counted as expired", expired, 6).count("expired", expired);

        let restarted = listen(config)?;
        publish(&restarted, 0)?;
        let cursor = subscriber.cursor();
        let mut returning = Subscriber::connect(restarted.address(), Start::Resume(cursor))?;
        check.expect(
            "after a restart",
            returning.recv_timeout(PATIENCE)?,
            Message::NewStream(cursor),
        );
        check.expect("on the new stream", drain(&mut returning, 1)?, events(0..1));
        Ok(())
    })
}
