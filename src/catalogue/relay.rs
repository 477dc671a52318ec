//! Acknowledged fan-out over TCP, and effects that happen once.

use std::path::Path;
use std::process::Command;

use evidence::{Check, Settings};
use qverify::Entry;
use relay::Policy;
use relay::checks::{self, ConsumerFault, DigestFault};

pub(super) fn entries() -> Vec<Entry> {
    let mut entries = Vec::from(Policy::ALL.map(|policy| {
        entry(&format!("relay/fast-and-slow/{policy}"), move |_| checks::fast_and_slow(policy))
    }));
    entries.extend([
        entry("relay/cut-reasons", |_| checks::cut_reasons()),
        entry("relay/rude-peers", |_| checks::rude_peers()),
        entry("relay/resume-past-the-log", |_| checks::resume_past_the_log()),
        entry("relay/side-by-side", |_| checks::side_by_side()),
        entry("relay/cut-everywhere", checks::cut_everywhere),
        entry("relay/once/digests", |_| checks::digests()),
        entry("relay/once/replays", |_| checks::replays()),
        entry("relay/once/leases", |_| checks::leases()),
        entry("relay/once/owners-race", checks::owners_race).exclusive(),
        entry("relay/once/kills", |settings| {
            let kills = settings.profile.pick(10, 20, 1000);
            checks::kill_consumer(settings, kills, consumer)
        })
        .exclusive(),
    ]);
    entries.extend(planted());
    entries
}

fn planted() -> impl Iterator<Item = Entry> {
    let digests = [
        ("planted/relay/who-and-when-digest", DigestFault::WhoAndWhenOnly),
        ("planted/relay/separator-digest", DigestFault::Separator),
        ("planted/relay/response-only-replay", DigestFault::ResponseOnly),
    ]
    .map(|(id, fault)| entry(id, move |_| checks::planted_digest(fault)));
    let consumers = [
        ("planted/relay/ack-before-effect", ConsumerFault::AckBeforeEffect),
        ("planted/relay/no-store", ConsumerFault::NoStore),
    ]
    .map(|(id, fault)| entry(id, move |settings| checks::planted_consumer(settings, fault)));
    let split_commit = entry("planted/relay/split-commit", |settings| {
        checks::planted_split_commit(settings, |port, file| {
            let mut command = consumer(port, file);
            command.arg("--split-commit");
            command
        })
    });
    digests.into_iter().chain(consumers).chain([split_commit.exclusive()])
}

fn entry(id: &str, check: impl Fn(Settings) -> Check + Send + Sync + 'static) -> Entry {
    Entry::new("relay", id, move |context| check(context.settings))
}

/// This program again, as the process to be killed. If it cannot be found, starting it fails, and
/// the check says so.
fn consumer(port: u16, file: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap_or_default());
    command.arg("relay-consumer").arg(port.to_string()).arg(file);
    command
}
