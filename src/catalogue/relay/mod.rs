//! Acknowledged fan-out over TCP, and effects that happen once. Each check talks only to
//! servers, files and processes of its own, and every wait in it has a limit.

mod consumer;
mod cuts;
mod digest;
mod effects;
mod harness;
mod kills;
mod loopback;
mod race;
mod rude_peers;
mod side_by_side;
mod store;
mod wire;

use std::path::Path;
use std::process::Command;

use evidence::{Check, Settings};
use qverify::CheckDef;
use relay::Policy;

pub(crate) use consumer::{Commit, consume};
use cuts::{ConsumerFault, cut_everywhere, planted_consumer};
use digest::{DigestFault, digests, planted_digest};
use kills::{kill_consumer, planted_split_commit};
use loopback::{cut_reasons, fast_and_slow, resume_past_the_log};
use race::owners_race;
use rude_peers::rude_peers;
use side_by_side::side_by_side;
use store::{leases, replays};

pub(super) fn entries() -> Vec<CheckDef> {
    let mut entries = Vec::from(Policy::ALL.map(|policy| {
        entry(&format!("relay/fast-and-slow/{policy}"), move |_| fast_and_slow(policy))
    }));
    entries.extend([
        entry("relay/cut-reasons", |_| cut_reasons()),
        entry("relay/rude-peers", |_| rude_peers()),
        entry("relay/resume-past-the-log", |_| resume_past_the_log()),
        entry("relay/side-by-side", |_| side_by_side()),
        entry("relay/cut-everywhere", cut_everywhere),
        entry("relay/once/digests", |_| digests()),
        entry("relay/once/replays", |_| replays()),
        entry("relay/once/leases", |_| leases()),
        entry("relay/once/owners-race", owners_race).exclusive(),
        entry("relay/once/kills", |settings| {
            let kills = settings.profile.pick(10, 20, 1000);
            kill_consumer(settings, kills, consumer)
        })
        .exclusive(),
    ]);
    entries.extend(planted());
    entries
}

fn planted() -> impl Iterator<Item = CheckDef> {
    let digests = [
        ("planted/relay/who-and-when-digest", DigestFault::WhoAndWhenOnly),
        ("planted/relay/separator-digest", DigestFault::Separator),
        ("planted/relay/response-only-replay", DigestFault::ResponseOnly),
    ]
    .map(|(id, fault)| entry(id, move |_| planted_digest(fault)));
    let consumers = [
        ("planted/relay/ack-before-effect", ConsumerFault::AckBeforeEffect),
        ("planted/relay/no-store", ConsumerFault::NoStore),
    ]
    .map(|(id, fault)| entry(id, move |settings| planted_consumer(settings, fault)));
    let split_commit = entry("planted/relay/split-commit", |settings| {
        planted_split_commit(settings, |port, file| {
            let mut command = consumer(port, file);
            command.arg("--split-commit");
            command
        })
    });
    digests.into_iter().chain(consumers).chain([split_commit.exclusive()])
}

fn entry(id: &str, check: impl Fn(Settings) -> Check + Send + Sync + 'static) -> CheckDef {
    CheckDef::new("relay", id, move |context| check(context.settings))
}

/// This program again, as the process to be killed. If it cannot be found, starting it fails, and
/// the check says so.
fn consumer(port: u16, file: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap_or_default());
    command.arg("relay-consumer").arg(port.to_string()).arg(file);
    command
}
