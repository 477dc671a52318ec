use std::time::Duration;

use fastrand::Rng;
use relay::{
    Config, Gap, GapCause, Hub, Message, Policy, PublishError, Reason, SessionError, Start,
    Transmit,
};

use crate::wire::{Client, TIMEOUT_MS, frame, small};

fn hub_with(config: Config, events: usize) -> Hub {
    let mut hub = Hub::new(config, 1).unwrap();
    (0..events).for_each(|_| _ = hub.publish(b"x", 0).unwrap());
    hub
}

fn cuts(hub: &Hub) -> Vec<(Reason, u64)> {
    hub.totals().cuts.iter().collect()
}

#[test]
fn a_backlog_longer_than_the_queue_does_not_cut_a_subscriber_that_resumes() {
    let mut hub = hub_with(small(Policy::Disconnect), 50);
    let mut client = Client::connect(&mut hub, Start::Beginning, 0);
    for seq in 0..100 {
        if seq % 2 == 0 {
            hub.publish(b"x", 0).unwrap();
        }
        assert_eq!(client.take(&mut hub, 0), seq);
    }
    assert_eq!(cuts(&hub), []);
}

#[test]
fn under_wait_the_log_keeps_what_a_resuming_subscriber_still_needs() {
    let mut hub = hub_with(Config { retained_events: 4, ..small(Policy::Wait) }, 4);
    let mut client = Client::connect(&mut hub, Start::Beginning, 0);
    assert_eq!(hub.publish(b"x", 0), Ok(4));
    assert_eq!(hub.publish(b"x", 0), Err(PublishError::MustWait(client.id)));
    assert_eq!(client.take(&mut hub, 0), 0);
    assert_eq!(hub.publish(b"x", 0), Ok(5));
}

#[test]
fn under_latest_a_resuming_subscriber_skips_to_the_newest() {
    let mut hub = hub_with(Config { retained_events: 6, ..small(Policy::Latest) }, 10);
    let mut client = Client::connect(&mut hub, Start::Beginning, 0);
    for (first_seq, cause) in [(0, GapCause::Expired), (4, GapCause::DropOld)] {
        assert_eq!(
            client.next(&mut hub),
            Ok(Some(Message::Gap(Gap { first_seq, count: 4, cause })))
        );
    }
    assert_eq!([client.take(&mut hub, 0), client.take(&mut hub, 0)], [8, 9]);
}

#[test]
fn the_log_is_bounded_in_bytes() {
    let config = Config { retained_bytes: 10, max_payload_bytes: 10, ..small(Policy::Wait) };
    let mut hub = hub_with(config, 3);
    assert_eq!(
        hub.publish(&[0; 11], 0),
        Err(PublishError::TooLarge { bytes: 11, limit_bytes: 10 })
    );
    assert_eq!(hub.publish(&[0; 9], 0), Ok(3));
    let gap = Gap { first_seq: 0, count: 2, cause: GapCause::Expired };
    let mut client = Client::connect(&mut hub, Start::Beginning, 0);
    assert_eq!(client.next(&mut hub), Ok(Some(Message::Gap(gap))));
}

#[test]
fn each_ack_restarts_the_timeout_but_neither_a_repeat_nor_a_new_event_does() {
    let mut hub = hub_with(small(Policy::Wait), 2);
    let mut client = Client::connect(&mut hub, Start::Beginning, 0);
    assert_eq!(client.take(&mut hub, 5), 0);
    hub.handle_bytes(client.id, &frame(&[2], &[0]), 6);
    hub.publish(b"x", 7).unwrap();
    hub.handle_timeout(client.id, TIMEOUT_MS + 4);
    assert_eq!(cuts(&hub), []);
    hub.handle_timeout(client.id, TIMEOUT_MS + 5);
    assert_eq!(cuts(&hub), [(Reason::AckTimeout, 1)]);
}

#[test]
fn an_idle_subscriber_stays_for_as_long_as_it_answers_pings() {
    let mut hub = hub_with(small(Policy::Wait), 0);
    let mut client = Client::connect(&mut hub, Start::Live, 0);
    for round in 1..=5 {
        hub.handle_timeout(client.id, round * TIMEOUT_MS);
        assert_eq!(client.next(&mut hub), Ok(None));
        client.send(&mut hub, round * TIMEOUT_MS);
    }
    hub.handle_timeout(client.id, 6 * TIMEOUT_MS);
    assert_eq!(cuts(&hub), []);
    hub.handle_timeout(client.id, 7 * TIMEOUT_MS);
    assert_eq!(client.next(&mut hub), Err(SessionError::Cut(Reason::AckTimeout)));
    assert_eq!(hub.poll_transmit(client.id, &mut Vec::new()), Transmit::Finished);
    hub.handle_timeout(client.id, 8 * TIMEOUT_MS);
    assert_eq!(hub.deadline_ms(client.id), None);
}

#[test]
fn an_event_that_has_not_left_the_hub_cannot_be_acknowledged() {
    let mut hub = hub_with(small(Policy::Wait), 1);
    let client = Client::connect(&mut hub, Start::Beginning, 0);
    hub.handle_bytes(client.id, &frame(&[2], &[0]), 0);
    assert_eq!(cuts(&hub), [(Reason::UnsentAck, 1)]);
}

#[test]
fn a_connection_holds_its_place_until_it_is_released() {
    let mut hub = hub_with(Config { max_connections: 1, ..small(Policy::Wait) }, 0);
    let first = hub.accept(0).unwrap();
    assert_eq!([hub.remove(first, 0), hub.remove(first, 0)], [true, false]);
    assert_eq!(hub.accept(0), Err(Reason::Busy));
    hub.release(first, 0);
    assert!(hub.accept(0).is_ok());
    assert_eq!(cuts(&hub), [(Reason::Removed, 1), (Reason::Busy, 1)]);
}

#[test]
fn a_config_that_cannot_work_is_refused_by_name() {
    let good = Config::new(Policy::Wait);
    for (config, name) in [
        (Config { capacity: 0, ..good }, "capacity"),
        (Config { window: 0, ..good }, "window"),
        (Config { retained_events: 0, ..good }, "retained_events"),
        (Config { retained_bytes: 1, ..good }, "retained_bytes"),
        (Config { max_payload_bytes: usize::MAX, ..good }, "max_payload_bytes"),
        (Config { max_connections: 0, ..good }, "max_connections"),
        (Config { ack_timeout: Duration::ZERO, ..good }, "ack_timeout"),
        (Config { ack_timeout: Duration::MAX, ..good }, "ack_timeout"),
    ] {
        assert!(Hub::new(config, 0).unwrap_err().to_string().starts_with(name), "{name}");
    }
}

/// A subscriber that keeps its own record of the stream, across connections.
struct Follower {
    client: Client,
    /// Every event before this one was acknowledged or reported as a gap.
    settled: u64,
}

impl Follower {
    /// Handles one message. Returns false if there was none.
    fn step(&mut self, hub: &mut Hub, policy: Policy) -> bool {
        match self.client.next(hub) {
            Ok(Some(Message::Event(event))) => {
                assert_eq!(
                    (event.seq, &*event.payload),
                    (self.settled, &event.seq.to_le_bytes()[..])
                );
                self.client.session.ack(event.seq).unwrap();
                self.client.send(hub, 0);
                self.settled += 1;
            }
            Ok(Some(Message::Gap(gap))) => {
                let allowed = match gap.cause {
                    GapCause::Expired => true,
                    GapCause::DropNew => policy == Policy::DropNew,
                    GapCause::DropOld => policy == Policy::Latest,
                };
                assert!(allowed && gap.first_seq == self.settled, "{gap:?} under {policy}");
                self.settled += gap.count;
            }
            Ok(None) => return false,
            Err(SessionError::Cut(Reason::FullQueue | Reason::Removed)) => self.reconnect(hub),
            other => panic!("{other:?}"),
        }
        true
    }

    fn reconnect(&mut self, hub: &mut Hub) {
        hub.release(self.client.id, 0);
        self.client = Client::connect(hub, self.client.session.resume_point(), 0);
    }
}

#[test]
fn events_and_gaps_cover_the_stream_whatever_happens_beside_them() {
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let policy = Policy::ALL[seed as usize % 4];
        let [capacity, window, retained_events] = [4, 4, 12].map(|most| random.usize(1..most));
        let config = Config { capacity, window, retained_events, ..Config::new(policy) };
        let mut hub = hub_with(config, 0);
        let mut followers = [(); 3].map(|()| Follower {
            client: Client::connect(&mut hub, Start::Beginning, 0),
            settled: 0,
        });
        for _ in 0..300 {
            let follower = &mut followers[random.usize(..3)];
            match random.u8(..40) {
                0 => follower.reconnect(&mut hub),
                1 => _ = hub.remove(follower.client.id, 0),
                2 => babble(&mut hub, &mut random),
                3..15 => _ = hub.publish(&hub.totals().published.to_le_bytes(), 0),
                _ => _ = follower.step(&mut hub, policy),
            }
            assert!(hub.totals().counts.add_up(), "seed {seed}");
        }
        for follower in &mut followers {
            while follower.step(&mut hub, policy) {}
            assert_eq!(follower.settled, hub.totals().published, "seed {seed}");
        }
        assert!(hub.is_flushed() && hub.totals().counts.unfinished() == 0, "seed {seed}");
    }
}

/// A peer that subscribes, and then sends frames that are nearly right.
fn babble(hub: &mut Hub, random: &mut Rng) {
    let mut client = Client::connect(hub, Start::Beginning, 0);
    for _ in 0..4 {
        let _ = client.next(hub);
        let mut bytes = frame(&[random.u8(1..4)], &[random.u64(..40)][..random.usize(..2)]);
        if random.bool() {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        hub.handle_bytes(client.id, &bytes, 0);
    }
    hub.release(client.id, 0);
}
