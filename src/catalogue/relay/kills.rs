//! A consumer process that is killed at random moments and restarted on its file.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use evidence::{Check, Settings, Verdict};
use fastrand::Rng;
use relay::once::Store;
use relay::{Config, Hub, Notice, Policy, Publisher};

use super::consumer::CHECKPOINT_EVERY;
use super::effects;
use super::harness::{PATIENCE, Step, Unavailable, awaited, planted, run, scratch_folder};
use super::loopback::{listen, publish};

/// How far the publisher keeps ahead of the consumer, so that a kill finds it at work.
const BACKLOG: u64 = 400;
/// The most kills in which the planted fault has to show.
const PLANTED_KILLS: u64 = 300;

/// Kills and restarts a consumer `kills` times, then lets it finish, and audits its file.
///
/// `consumer` makes the command of a process that calls [`consume`](super::consume)
/// with the given port and file.
pub(super) fn kill_consumer(
    settings: Settings,
    kills: u64,
    consumer: impl Fn(u16, &Path) -> Command,
) -> Check {
    run(format!("A consumer killed {kills} times loses no effect and doubles none"), |check| {
        let folder = scratch_folder()?;
        let file = folder.path().join("consumer.db");
        let publisher = listen(Config {
            window: 4,
            ack_timeout: 3 * PATIENCE,
            retained_events: usize::MAX,
            ..Config::new(Policy::Wait)
        })?;
        let spawn = || Consumer::spawn(consumer(publisher.address().port(), &file));
        let mut random = Rng::with_seed(settings.seed);
        let (mut published, mut reached) = (0, 0);
        for kill in 0..kills {
            while published < reached + BACKLOG {
                published = publish(&publisher, published)? + 1;
            }
            let process = spawn()?;
            // The early kills fall while it starts, creates its file or recovers it.
            process.kill_at_random(&publisher, &mut random, kill % 8 == 0)?;
            reached = reached.max(furthest_event(&publisher));
            check.count("kills", 1);
        }

        // No cursor has passed this event, so the last process must acknowledge it.
        published = publish(&publisher, published)? + 1;
        let mut process = spawn()?;
        process.wait_for(&publisher, "the last consumer to finish", |hub| {
            hub.subscribers().any(|(_, counts)| counts.succeeded > 0 && counts.unfinished() == 0)
        })?;
        process.dismiss()?;

        let store = Store::open(&file)?;
        let sound: String =
            store.connection().query_one("PRAGMA integrity_check", (), |row| row.get(0))?;
        check.expect("the file's integrity", sound.as_str(), "ok");
        let counts = publisher.totals().counts;
        let resent = (counts.succeeded + counts.in_doubt).saturating_sub(published);
        check.count("events", published).count("resent", resent).count("in_doubt", counts.in_doubt);
        effects::audit(check, &effects::take(&store)?, published, || format!("in {kills} kills"));
        check.headline("kills", kills);
        if counts.in_doubt == 0 {
            check.inconclusive("no kill fell between a send and its ACK");
        }
        Ok(())
    })
}

/// The same check on a consumer that [splits](super::Commit::Split) its commits, in batches until
/// the fault shows.
pub(super) fn planted_split_commit(
    settings: Settings,
    consumer: impl Fn(u16, &Path) -> Command,
) -> Check {
    const BATCH: u64 = 10;
    let batch = |index| Settings { seed: settings.seed.wrapping_add(index), ..settings };
    let mut runs =
        (0..PLANTED_KILLS / BATCH).map(|index| kill_consumer(batch(index), BATCH, &consumer));
    let run = runs.find(|run| run.verdict != Verdict::Pass).unwrap_or_else(|| Check::new(""));
    planted("An effect that commits apart from its completion", [("kills", run)])
}

/// One past the last event that was sent on any connection that has been cut since the last call.
fn furthest_event(publisher: &Publisher) -> u64 {
    let (mut first, mut furthest) = (0, 0);
    while let Some(notice) = publisher.next_notice(Duration::ZERO) {
        match notice {
            Notice::Subscribed { first_seq, .. } => first = first_seq,
            Notice::Cut { counts, .. } => furthest = furthest.max(first + counts.offered),
        }
    }
    furthest
}

/// A child process that does not outlive this value. If this process dies first, the child sees
/// its standard input close.
struct Consumer(Child);

impl Consumer {
    fn spawn(mut command: Command) -> Step<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        Ok(Self(command.spawn().map_err(|cause| Unavailable("no consumer process", cause))?))
    }

    fn kill_at_random(mut self, publisher: &Publisher, random: &mut Rng, early: bool) -> Step {
        if !early {
            // The resends come first, so this many ACKs bring it to new events.
            let acks = publisher.totals().counts.succeeded + CHECKPOINT_EVERY;
            self.wait_for(publisher, "an ACK", |hub| hub.totals().counts.succeeded >= acks)?;
        }
        let span = Duration::from_millis(if early { 5 } else { 1 });
        // This pause orders nothing: it is the random moment.
        thread::sleep(span.mul_f64(random.f64()));
        self.expect_alive()?;
        drop(self);
        let gone = publisher.wait_until(PATIENCE, |hub| hub.subscribers().next().is_none());
        awaited(gone, "the killed consumer's connection to close")
    }

    /// Waits for a condition, and stops early if the process has died.
    fn wait_for(
        &mut self,
        publisher: &Publisher,
        what: &str,
        condition: impl Fn(&Hub) -> bool,
    ) -> Step {
        let (mut since, mut acked) = (Instant::now(), 0);
        while !publisher.wait_until(Duration::from_millis(100), &condition) {
            self.expect_alive()?;
            // A slow disk is no fault while the ACKs keep coming.
            let now_acked = publisher.totals().counts.succeeded;
            if now_acked > acked {
                (since, acked) = (Instant::now(), now_acked);
            }
            awaited(since.elapsed() < PATIENCE, what)?;
        }
        Ok(())
    }

    fn expect_alive(&mut self) -> Step {
        let Some(status) = self.0.try_wait()? else { return Ok(()) };
        let mut said = String::new();
        self.0.stderr.take().map(|mut stderr| stderr.read_to_string(&mut said)).transpose()?;
        Err(format!("the consumer ended by itself ({status}): {}", said.trim()).into())
    }

    /// Closes its standard input, and requires that it then exits.
    fn dismiss(mut self) -> Step {
        drop(self.0.stdin.take());
        let started = Instant::now();
        while self.0.try_wait()?.is_none() {
            awaited(started.elapsed() < PATIENCE, "the consumer to exit once its input closed")?;
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        // Both fail only if it has already been reaped.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
