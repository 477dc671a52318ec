use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use evidence::Finding;
use queue::fan_out::{Broadcast, Delivery, FanOut, Policy, RecvError, Subscriber};
use qverify::{Program, Threads};

use super::ledger::{Account, Ledger, outcome_of};

/// In all, whoever publishes them.
const BROADCASTS: u64 = 2;

/// What one subscriber does while the broadcasts go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// This many threads work through its items, and the publisher joins them.
    Works(usize),
    /// Takes nothing.
    Stalls,
    /// Subscribes at some point, and works from then on.
    Joins,
    /// Cancels at some point.
    Leaves,
    /// Takes nothing, and is removed at some point.
    IsRemoved,
    /// Takes nothing, and closes the channel at some point.
    Closes,
}

/// Publishers and subscribers that race on one channel, judged by a [`Ledger`].
pub(super) struct Scenario {
    pub(super) policy: Policy,
    pub(super) capacity: usize,
    pub(super) publishers: u64,
    pub(super) roles: &'static [Role],
}

/// What the threads share. They meet only in the channel's locks, so plain counters can tell what
/// came first on every engine, and cost the model checkers no schedules.
struct World<P: Threads> {
    channel: FanOut<u64, P>,
    begun: AtomicU64,
    ended: AtomicU64,
}

/// A subscriber, and what one thread saw of it.
type Seen<P> = (Arc<Subscriber<u64, P>>, Account);

impl Scenario {
    pub(super) fn new(policy: Policy, roles: &'static [Role]) -> Self {
        Self { policy, capacity: 1, publishers: 1, roles }
    }
}

impl Program for Scenario {
    fn run<P: Threads>(&self) -> Result<(), Box<Finding>> {
        let channel = FanOut::<u64, P>::with_primitives(self.capacity, self.policy);
        let world = Arc::new(World { channel, begun: 0.into(), ended: 0.into() });
        let members: Vec<Option<Seen<P>>> = self
            .roles
            .iter()
            .map(|&role| (role != Role::Joins).then(|| world.subscribe(role)))
            .collect();
        let mut threads = Vec::new();
        for (&role, member) in self.roles.iter().zip(&members) {
            let count = match role {
                Role::Works(workers) => workers,
                Role::Stalls => 0,
                _ => 1,
            };
            threads.push(Vec::from_iter((0..count).map(|_| {
                let (world, member) = (Arc::clone(&world), member.clone());
                P::spawn(move || world.play(member.unwrap_or_else(|| world.subscribe(role))))
            })));
        }

        let share = BROADCASTS / self.publishers;
        let others = Vec::from_iter((1..self.publishers).map(|index| {
            let world = Arc::clone(&world);
            P::spawn(move || world.publish(index * share..(index + 1) * share))
        }));
        let mut broadcasts = world.publish(0..share);
        broadcasts.extend(others.into_iter().flat_map(|publisher| publisher.join()));
        let mut unfinished_at_join = 0;
        if self.roles.iter().all(|role| matches!(role, Role::Works(_))) {
            world.channel.join();
            unfinished_at_join = world.channel.counts().iter().map(|(_, c)| c.unfinished()).sum();
        }
        world.channel.close();

        let seen = members.into_iter().zip(threads).map(|(member, threads)| {
            let parts = member.into_iter().chain(threads.into_iter().map(|thread| thread.join()));
            parts.reduce(|(subscriber, all), (_, part)| (subscriber, all.merge(part)))
        });
        let seen: Vec<Seen<P>> = seen.flatten().collect();
        let accounts = seen.into_iter().map(settle).collect();
        Ledger { policy: self.policy, broadcasts, accounts, unfinished_at_join }.audit()
    }
}

impl<P: Threads> World<P> {
    fn subscribe(&self, role: Role) -> Seen<P> {
        let ended = self.ended.load(SeqCst);
        let subscriber = self.channel.subscribe();
        let account = Account::new(subscriber.id(), role, ended..=self.begun.load(SeqCst));
        (Arc::new(subscriber), account)
    }

    /// Each item that the channel took, with what became of it.
    fn publish(&self, items: impl Iterator<Item = u64>) -> Vec<(u64, Broadcast<u64>)> {
        let broadcast = |item| {
            self.begun.fetch_add(1, SeqCst);
            let broadcast = self.channel.broadcast(item).ok()?;
            self.ended.fetch_add(1, SeqCst);
            Some((item, broadcast))
        };
        items.filter_map(broadcast).collect()
    }

    fn play(&self, (subscriber, mut account): Seen<P>) -> Seen<P> {
        match account.role {
            Role::Works(_) | Role::Joins => {
                account.received.push(work(&subscriber, Subscriber::recv).0)
            }
            Role::Leaves => account.cancelled = subscriber.cancel(),
            Role::IsRemoved => _ = self.channel.remove(subscriber.id()),
            Role::Closes => self.channel.close(),
            Role::Stalls => {}
        }
        (subscriber, account)
    }
}

/// Takes and finishes items until there are no more, and returns them with the reason.
fn work<P: Threads>(
    subscriber: &Subscriber<u64, P>,
    recv: impl Fn(&Subscriber<u64, P>) -> Result<Delivery<u64>, RecvError>,
) -> (Vec<Delivery<u64>>, RecvError) {
    let mut received = Vec::new();
    loop {
        match recv(subscriber) {
            Ok(delivery) => {
                subscriber.task_done(outcome_of(delivery.item)).expect("an item was just taken");
                received.push(delivery);
            }
            Err(end) => return (received, end),
        }
    }
}

/// Empties a subscriber once every thread has ended.
fn settle<P: Threads>((subscriber, mut account): Seen<P>) -> Account {
    (account.left_over, account.end) = work(&subscriber, Subscriber::try_recv);
    let stranded = subscriber.cancel();
    account.had_stranded = !stranded.is_empty();
    account.cancelled.extend(stranded);
    account.counts = subscriber.counts();
    account
}
