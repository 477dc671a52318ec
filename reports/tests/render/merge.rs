use evidence::{Report, Settings, Shard, Verdict};
use reports::{baseline, merge};

use crate::sample;

fn shard(index: usize, count: usize) -> (String, Report) {
    let (whole, shard) = (sample::run(), Shard { index, count });
    let owned = whole.checks.iter().enumerate().filter(|(position, _)| shard.owns(*position));
    let mut report = Report::new("run", owned.map(|(_, check)| check.clone()).collect());
    report.shard = Some(shard);
    report.selected = whole.checks.iter().map(|check| check.id.clone()).collect();
    (format!("{index}.json"), report)
}

#[test]
fn any_number_of_shards_in_any_order_give_the_whole_run() {
    for count in 1..=7 {
        let shards = (1..=count).rev().map(|index| shard(index, count)).collect();
        assert_eq!(merge(shards), Ok(sample::run()));
    }
}

#[test]
fn shards_that_passed_are_inconclusive_while_others_are_missing() {
    let merged = merge(vec![shard(1, 4), shard(3, 4)]).unwrap();
    assert_eq!(merged.verdict, Verdict::Inconclusive);
    assert_eq!(merged.checks.last().unwrap().notes, ["shards 2/4, 4/4 are missing"]);
    assert_eq!(merge(vec![shard(2, 4)]).unwrap().verdict, Verdict::Fail);
}

#[test]
fn a_shard_that_lacks_a_check_is_inconclusive() {
    let mut short = shard(2, 2);
    short.1 = Report { verdict: Verdict::Pass, checks: short.1.checks.split_off(1), ..short.1 };
    let merged = merge(vec![shard(1, 2), short]).unwrap();
    assert_eq!(merged.verdict, Verdict::Inconclusive);
    assert!(merged.checks.last().unwrap().notes[0].contains("model-check/ring is missing"));
}

#[test]
fn what_would_be_counted_twice_or_mix_runs_is_refused() {
    let refusal = |other| merge(vec![shard(1, 2), other]).unwrap_err().to_string();
    let (_, mut seeded) = shard(2, 2);
    seeded.settings = Some(Settings { seed: 9, ..Settings::default() });
    let (_, mut filtered) = shard(2, 2);
    filtered.selected.pop();
    assert_eq!(refusal(shard(1, 2)), "shard 1/2 came twice, in 1.json and in 1.json");
    assert!(refusal(shard(2, 3)).ends_with("2 shards against 3 shards"));
    assert!(refusal((String::new(), seeded)).ends_with("seed 0 against seed 9"));
    let longer = Report { deliveries: Some(7), ..shard(2, 2).1 };
    assert!(refusal((String::new(), longer)).ends_with("against 7 deliveries"));
    assert!(refusal((String::new(), filtered)).contains("selected different checks"));
    assert!(refusal((String::new(), sample::run())).contains("stress/ring came twice"));
}

#[test]
fn a_baseline_shows_what_rose_with_losses_first() {
    let (old, mut new) = (sample::run(), sample::run());
    new.checks[0].count("delivered", 5).count("lost", 2).verdict = Verdict::Fail;
    new.checks[1].counts["schedules"] = 1;
    new.checks[4] = sample::check("pipeline", "pipeline/new", &[("sent", 9), ("stale", 1)]);
    let baseline = baseline(&new, &old, "old.json");
    let rose: Vec<_> = baseline.rose.iter().map(|r| (&*r.count, r.before, r.now)).collect();
    assert_eq!(rose, [("lost", Some(0), 2), ("stale", None, 1), ("delivered", Some(10), 15)]);
    let changed: Vec<&str> = baseline.changed.iter().map(|change| &*change.check).collect();
    assert_eq!(changed, ["stress/ring", "pipeline/new", "pipeline/burst"]);
}
