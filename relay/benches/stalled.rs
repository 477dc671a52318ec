//! What one stalled subscriber among 100 costs the other 99, in one process and over loopback TCP.
//!
//!     cargo bench -p qverify-relay --bench stalled
//!
//! Two channels take turns: one has only the 99, and the other the stalled one as well. A round is
//! a burst that fits the queues, timed until the 99 have finished it. Under disconnect the stalled
//! subscriber comes back whenever it has been cut, as it would otherwise cost nothing at all.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use queue::fan_out::{self, FanOut, Outcome};
use relay::{Config, Message, Policy, Publisher, Reason, RecvError, Start, Subscriber};

const HEALTHY: usize = 99;
const BURST: u64 = 64;
const WINDOW: u64 = 32;
const PAYLOAD: [u8; 64] = [0; 64];
/// One sample. It covers whole cycles of a stalled subscriber filling up and being cut.
const ROUNDS: u32 = 2;
/// How long each row is measured for.
const ROW_TIME: Duration = Duration::from_secs(5);
const TARGET_PERCENT: f64 = 10.0;

trait Channel {
    fn new(policy: Policy, done: &Sender<()>) -> Self;
    /// Adds the stalled subscriber, unless it is there.
    fn stall(&mut self);
    fn publish(&self);
    /// Waits until the publisher knows that the 99 have finished `events` each.
    fn settle(&self, _events: u64) {}
    /// How often the policy has been applied.
    fn overflows(&self) -> u64;
}

struct Threads {
    channel: FanOut<Arc<[u8]>>,
    payload: Arc<[u8]>,
    stalled: Option<fan_out::Subscriber<Arc<[u8]>>>,
    cuts: u64,
}

impl Channel for Threads {
    fn new(policy: Policy, done: &Sender<()>) -> Self {
        let channel = FanOut::new(BURST as usize, policy);
        for _ in 0..HEALTHY {
            let (subscriber, done) = (channel.subscribe(), done.clone());
            thread::spawn(move || {
                while let Ok(delivery) = subscriber.recv() {
                    assert_eq!(delivery.gap, 0, "a healthy subscriber missed an item");
                    subscriber.task_done(Outcome::Succeeded).unwrap();
                    if (delivery.seq + 1) % BURST == 0 {
                        done.send(()).unwrap();
                    }
                }
            });
        }
        Self { channel, payload: PAYLOAD.into(), stalled: None, cuts: 0 }
    }

    fn stall(&mut self) {
        if self.stalled.as_ref().is_none_or(|stalled| stalled.counts().drop_new > 0) {
            self.cuts += u64::from(self.stalled.replace(self.channel.subscribe()).is_some());
        }
    }

    fn publish(&self) {
        self.channel.broadcast(self.payload.clone()).unwrap();
    }

    fn overflows(&self) -> u64 {
        self.cuts + self.stalled.as_ref().map_or(0, |stalled| stalled.counts().drop_old)
    }
}

struct Tcp {
    publisher: Option<Publisher>,
    /// It connects on a thread of its own, as the publishing thread is not the one to pay for that.
    stalled: Option<JoinHandle<Result<Subscriber, RecvError>>>,
    cuts: u64,
}

impl Tcp {
    fn publisher(&self) -> &Publisher {
        self.publisher.as_ref().unwrap()
    }

    fn follow(address: SocketAddr, done: Sender<()>) {
        let mut subscriber = Subscriber::connect(address, Start::Live).unwrap();
        thread::spawn(move || {
            loop {
                let end = match subscriber.recv() {
                    Ok(Message::Event(event)) => event.seq + 1,
                    Err(RecvError::Cut(Reason::Shutdown)) => return,
                    other => panic!("a healthy subscriber got {other:?}"),
                };
                if end % WINDOW == 0 {
                    subscriber.ack(end - 1).unwrap();
                }
                if end % BURST == 0 {
                    done.send(()).unwrap();
                }
            }
        });
    }
}

impl Channel for Tcp {
    fn new(policy: Policy, done: &Sender<()>) -> Self {
        let (capacity, window) = (BURST as usize, WINDOW as usize);
        // Long enough that the stalled subscriber is never cut for its silence.
        let ack_timeout = Duration::from_secs(600);
        let config = Config { capacity, window, ack_timeout, ..Config::new(policy) };
        let publisher = Publisher::bind(0, config).unwrap();
        (0..HEALTHY).for_each(|_| Self::follow(publisher.address(), done.clone()));
        Self { publisher: Some(publisher), stalled: None, cuts: 0 }
    }

    fn stall(&mut self) {
        let cuts = self.publisher().totals().cuts.count(Reason::FullQueue);
        if self.stalled.is_none() || cuts > self.cuts {
            let address = self.publisher().address();
            self.stalled = Some(thread::spawn(move || Subscriber::connect(address, Start::Live)));
            self.cuts = cuts;
        }
    }

    fn publish(&self) {
        self.publisher().publish(&PAYLOAD).unwrap();
    }

    fn settle(&self, events: u64) {
        let acked = |hub: &relay::Hub| hub.totals().counts.succeeded == events * HEALTHY as u64;
        assert!(self.publisher().wait_until(Duration::from_secs(60), acked));
    }

    fn overflows(&self) -> u64 {
        self.cuts + self.publisher().totals().counts.drop_old
    }
}

impl Drop for Tcp {
    fn drop(&mut self) {
        self.publisher.take().map(|publisher| publisher.close(Duration::ZERO));
    }
}

struct Trial<C> {
    channel: C,
    done: Receiver<()>,
    stalls: bool,
    events: u64,
}

impl<C: Channel> Trial<C> {
    fn new(policy: Policy, stalls: bool) -> Self {
        let (sender, done) = mpsc::channel();
        Self { channel: C::new(policy, &sender), done, stalls, events: 0 }
    }

    /// Deliveries to healthy subscribers a second.
    fn sample(&mut self) -> f64 {
        let started = Instant::now();
        for _ in 0..ROUNDS {
            if self.stalls {
                self.channel.stall();
            }
            (0..BURST).for_each(|_| self.channel.publish());
            self.events += BURST;
            (0..HEALTHY).for_each(|_| self.done.recv_timeout(Duration::from_secs(60)).unwrap());
            self.channel.settle(self.events);
        }
        f64::from(ROUNDS) * BURST as f64 * HEALTHY as f64 / started.elapsed().as_secs_f64()
    }
}

/// The lower quartile, median and upper quartile.
fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}

/// Prints one row, and returns whether it meets the target.
fn measure<C: Channel>(name: &str, policy: Policy) -> bool {
    let mut trials = [false, true].map(|stalls| Trial::<C>::new(policy, stalls));
    let mut pair = |index: usize| {
        let mut rates = [0.0; 2];
        for side in [index % 2, 1 - index % 2] {
            rates[side] = trials[side].sample();
        }
        rates
    };
    pair(0);
    let started = Instant::now();
    let pairs: Vec<[f64; 2]> =
        (0..).take_while(|_| started.elapsed() < ROW_TIME).map(pair).collect();
    let overflows = trials[1].channel.overflows();
    assert!(overflows > 0, "the stalled subscriber's queue never filled");

    let [alone, beside] =
        [0, 1].map(|side| quartiles(pairs.iter().map(|pair| pair[side]))[1] / 1e6);
    let [low, cost, high] =
        quartiles(pairs.iter().map(|[alone, beside]| 100.0 * (1.0 - beside / alone)));
    println!(
        "{name:8} {policy:10} {alone:6.2} {beside:11.2} {cost:+7.1}% ({low:+.1} to {high:+.1}), \
         {} pairs, {overflows} evictions or cuts",
        pairs.len()
    );
    cost < TARGET_PERCENT
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    println!("M deliveries/s to {HEALTHY} healthy subscribers; medians of pairs of samples");
    println!("channel  policy      alone  one stalled     cost (quartiles)");
    let mut met = true;
    for policy in [Policy::Latest, Policy::Disconnect] {
        met &= measure::<Threads>("threads", policy);
        met &= measure::<Tcp>("tcp", policy);
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
