//! A comparison checks its items: a broken queue fails it, and is not ranked.

use std::time::Duration;

use compare::{Comparison, Contestant, Measure, Mode, Plan, Shape};
use evidence::{Profile, Verdict};
use oracle::{Adapter, Capabilities, Item, Pop, Push};
use queue::primitives::Std;
use queue::ring::{self, Consumer, Producer};
use stress::adapters::{Channel, InlineRing, Latest, Ring};

const LOSES: u8 = 0;
const REPEATS: u8 = 1;
const BLANKS: u8 = 2;
const PANICS: u8 = 3;
/// No fault of the queue: its thread is off the core, as if other work had taken that.
const DOZES: u8 = 4;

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
        if FAULT == DOZES {
            std::thread::sleep(Duration::from_micros(20));
            return producer.try_push(item).into();
        }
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

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.push_batch(|producer, _room, items| {
            let is_pushed =
                |item: &T| !matches!(Self::try_push(producer, item.clone()), Push::Full);
            items.into_iter().take_while(is_pushed).count()
        });
        can.pop_batch(|consumer, most| consumer.pop_batch(most).collect());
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
        assert_eq!((&broken.details["standing"], ring.lost), (&"failed".into(), 0));
        assert_ne!(ring.details["standing"], "failed");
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

#[test]
fn batches_are_accounted_for_item_by_item() {
    let plan = Plan { shapes: vec![Shape::pair(Mode::Batch)], ..plan(Measure::Throughput) };
    for (broken, kind) in [
        (Contestant::new::<Broken<LOSES>>("broken"), "lost"),
        (Contestant::new::<Broken<REPEATS>>("broken"), "duplicated"),
        (Contestant::new::<Broken<BLANKS>>("broken"), "torn"),
    ] {
        let report = plan.run(&[broken], |_| {});
        assert_eq!((report.verdict, report.checks[0].counts[kind]), (Verdict::Fail, 1));
    }
}

#[test]
fn threads_that_keep_losing_their_cores_are_measured_again_and_never_ranked() {
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return;
    }
    let contestants = [Contestant::new::<Broken<DOZES>>("dozing"), Contestant::new::<Ring>("ring")];
    let report = plan(Measure::Throughput).run(&contestants, |_| {});
    let [check] = &report.checks[..] else { panic!("{:?}", report.checks) };
    assert_eq!(report.verdict, Verdict::Inconclusive);
    assert!(check.exhibits.is_empty() && check.notes[0].contains("idle machine"), "{check:?}");
    for row in &report.rows {
        assert_eq!((row.items_per_s, &row.details["standing"]), (0.0, &"disturbed".into()));
    }
}

#[test]
fn a_package_s_queue_joins_under_a_name_of_its_own_or_is_said_to_be_left_out() {
    let own = vec![
        Contestant::new::<Ring>("ring"),
        Contestant::new::<InlineRing<2>>("two"),
        Contestant::new::<Channel<Std, Latest>>("latest"),
    ];
    let queues = ["Your-Ring", "ring", "two", "latest"].map(str::to_owned).into();
    let comparison =
        Comparison { plan: plan(Measure::Throughput), queues, needs_every_shape: true };
    let report = comparison.run(own, |_| {}).unwrap();
    assert_eq!(report.rows.iter().map(|row| &row.queue).collect::<Vec<_>>(), ["your-ring", "ring"]);
    let [.., two, latest] = &report.checks[..] else { panic!("{:?}", report.checks) };
    assert!(two.notes[0].contains("`--capacity 2`") && latest.notes[0].contains("evict"));
    assert_eq!(report.verdict, Verdict::Inconclusive);
}
