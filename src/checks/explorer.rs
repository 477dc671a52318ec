//! How far the explorer goes on a family of scripts or scenarios, and how a check says that.

use evidence::{Check, Settings, Verdict, grouped, plural};
use model_check::{Budget, Exploration, Mode};
use oracle::generate::Size;

use crate::worker::Method;

/// The method for one of a family's `count` scripts, when the family has `share` of the usual time.
pub(super) fn method(
    Settings { seed, profile }: Settings,
    size: Size,
    count: usize,
    share: f64,
) -> Method {
    let scale = share * profile.pick(0.15, 1.0, 40.0) / count.max(1) as f64;
    let each = |family_ms: f64| (family_ms * scale).ceil() as u64;
    let (mode, sample_ms, exhaustive_ms) = match size {
        Size::Least => {
            (Mode::Auto, each(1_200.0), each(1_500.0).max(profile.pick(300, 10_000, 10_000)))
        }
        Size::Small => (Mode::Auto, each(1_200.0), each(1_500.0)),
        Size::Large => (Mode::Auto, each(4_000.0), each(1_000.0)),
        Size::Long => (Mode::Sample, each(4_000.0), 0),
    };
    let samples = profile.pick(2_000, 20_000, 1_000_000);
    let budget =
        Budget { samples, sample_ms, exhaustive_ms, bounded_ms: each(300.0), execution_ms: 2_000 };
    Method::Explorer(Exploration::new(seed, mode, budget))
}

/// The method that looks for a known failure in one script, for about this long.
pub(crate) fn within(time_ms: u64, seed: u64) -> Method {
    let (sample_ms, exhaustive_ms) = (time_ms * 2 / 3, time_ms / 3);
    let budget = Budget {
        samples: 100 * time_ms,
        sample_ms,
        exhaustive_ms,
        bounded_ms: 0,
        execution_ms: 2_000,
    };
    Method::Explorer(Exploration::new(seed, Mode::Auto, budget))
}

/// The method that takes a few samples of one script, to see what it reaches.
pub(super) fn probe(seed: u64) -> Method {
    let budget =
        Budget { samples: 16, sample_ms: 32, exhaustive_ms: 0, bounded_ms: 0, execution_ms: 2_000 };
    Method::Explorer(Exploration::new(seed, Mode::Sample, budget))
}

/// Says in the summary whether a check of `count` of these things is proved or sampled.
pub(super) fn with_reach(mut check: Check, count: usize, thing: &str) -> Check {
    let mut take = |name| check.counts.shift_remove(name).unwrap_or(0) as usize;
    let (proved, bounded) = (take(Exploration::PROVED), Exploration::BOUNDED.map(take));
    let executions = check.count("executions", 0).counts["executions"];
    let is_complete = check.verdict == Verdict::Pass && proved == count;
    let reach = match bounded.iter().take_while(|&&them| proved + them == count).count() {
        _ if check.verdict == Verdict::Fail => "found a fault".to_owned(),
        _ if check.verdict == Verdict::Inconclusive => "could not finish".to_owned(),
        _ if is_complete => {
            format!("{}, of {}", evidence::proved(executions), plural(count, thing))
        }
        bound => {
            let mut reach = format!("sampled: {} executions", grouped(executions));
            if proved > 0 {
                reach += &format!(", which prove {proved} of {}", plural(count, thing));
            }
            reach
                + [
                    "",
                    ", with every schedule of at most 1 preemption",
                    ", with every schedule of at most 2 preemptions",
                ][bound]
        }
    };
    check.summary = format!("{}; {reach}", check.summary);
    check.count(Exploration::PROVED, proved as u64).set_complete(is_complete);
    check
}
