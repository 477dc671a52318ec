//! A comparison checks its items: a broken queue fails it, and is not ranked.

use std::time::Duration;

use compare::{Contestant, Measure, Mode, Plan, Shape};
use evidence::{Profile, Verdict};
use oracle::{Adapter, Item, Pop, Push};
use queue::ring::{self, Consumer, Producer};
use stress::adapters::Ring;

const LOSES: u8 = 0;
const REPEATS: u8 = 1;
const BLANKS: u8 = 2;
const PANICS: u8 = 3;

/// A ring that mistreats the third item that it is given.
struct Broken<const FAULT: u8>;

impl<T: Item, const FAULT: u8> Adapter<T> for Broken<FAULT> {
    type Producer = (Producer<'static, T>, u64);
    type Consumer = Consumer<'static, T>;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let (producer, consumer) = ring::bounded(capacity);
        ((producer, 0), consumer)
    }

    fn try_push((producer, calls): &mut Self::Producer, item: T) -> Push<T> {
        *calls += 1;
        match (*calls, FAULT) {
            (3, LOSES) => return Push::Done,
            (3, REPEATS) => producer.try_push(item.clone()).unwrap(),
            (3, BLANKS) => producer.try_push(T::default()).unwrap(),
            (3, _) => panic!("planted"),
            _ => {}
        }
        producer.try_push(item).into()
    }

    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        consumer.try_pop().into()
    }
}

fn plan(measure: Measure) -> Plan {
    Plan {
        measures: vec![measure],
        shapes: vec![Shape::pair(Mode::Try)],
        capacities: vec![64],
        item_bytes: vec![64],
        repeats: 2,
        repeat_time: Duration::from_millis(1),
        ..Plan::of(Profile::Quick)
    }
}

#[test]
fn a_broken_queue_fails_under_the_name_of_its_fault_and_has_no_speed() {
    for (broken, kind) in [
        (Contestant::new::<Broken<LOSES>>("broken"), "lost"),
        (Contestant::new::<Broken<REPEATS>>("broken"), "duplicated"),
        (Contestant::new::<Broken<BLANKS>>("broken"), "torn"),
        (Contestant::new::<Broken<PANICS>>("broken"), "panic"),
    ] {
        let contestants = [broken, Contestant::new::<Ring>("ring")];
        let report = plan(Measure::Throughput).run(&contestants, |_| {});
        let findings = report.checks.iter().flat_map(|check| &check.findings);
        assert_eq!(findings.map(|finding| finding.kind.name()).collect::<Vec<_>>(), [kind]);
        assert_eq!(report.verdict, Verdict::Fail);
        let [broken, ring] = &report.rows[..] else { panic!("{:?}", report.rows) };
        assert_eq!((broken.items_per_s, broken.lost), (0.0, u64::from(kind == "lost")));
        assert_eq!((&ring.details["standing"], ring.lost), (&"fastest".into(), 0));
    }
}

#[test]
fn the_other_measures_notice_a_lost_item_too() {
    for measure in [Measure::Latency, Measure::Cost, Measure::Overload] {
        let report = plan(measure).run(&[Contestant::new::<Broken<LOSES>>("broken")], |_| {});
        assert_eq!((report.verdict, report.checks[0].counts["lost"]), (Verdict::Fail, 1));
    }
}

#[test]
fn a_workload_that_no_queue_can_run_is_not_a_pass() {
    let plan = Plan { shapes: vec![Shape::pair(Mode::Blocking)], ..plan(Measure::Throughput) };
    let mut steps = 0;
    let report = plan.run(&[Contestant::new::<Ring>("ring")], |_| steps += 1);
    assert_eq!((report.verdict, steps), (Verdict::Inconclusive, plan.steps()));
}
