//! Plants a fault of each kind that one thread can show, and finds it with generated scenarios.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use evidence::{Finding, FindingKind, Settings};
use object::kinds::{Lock, Map, Register, Semaphore, Stack};
use object::{
    Blocking, CallRecord, Family, Judge, Object, OwnScenario, Plan, Probe, Record, Rejection,
    Scenario, Value, execute,
};

#[derive(Default)]
struct Log(Mutex<(u64, Vec<CallRecord>)>);

impl Probe for Log {
    fn call_started(&self, id: u32) {
        let (clock, calls) = &mut *self.0.lock().unwrap();
        *clock += 1;
        calls.push(CallRecord { id, start: *clock, ..CallRecord::default() });
    }

    fn call_returned(&self, id: u32, result: &[u8]) {
        let (clock, calls) = &mut *self.0.lock().unwrap();
        *clock += 1;
        let call = calls.iter_mut().find(|call| call.id == id).unwrap();
        (call.end, call.result) = (Some(*clock), result.to_vec());
    }
}

fn run(object: &Object, scenario: &Scenario) -> Option<Finding> {
    let (plan, log) = (Plan::new(object, scenario).unwrap(), Log::default());
    execute(object, &plan.to_bytes(), &log);
    let calls = log.0.into_inner().unwrap().1;
    match Judge::new(&plan).judge(Record { calls: &calls, happens_before: None }).err()? {
        Rejection::Violation(finding) => Some(*finding),
        Rejection::Undecided(reason) => panic!("{reason}"),
    }
}

fn scenarios(object: &Object, family: Family) -> Vec<Scenario> {
    family.scenarios(object, Settings::default(), &mut |_| Vec::new()).unwrap()
}

/// The kind and the calls of the first failure, shrunk.
fn failure(object: impl Into<Object>) -> Option<(FindingKind, Vec<String>)> {
    let object = object.into();
    let mut scenarios = scenarios(&object, Family::Sequential).into_iter();
    let failing = scenarios.find(|scenario| run(&object, scenario).is_some())?;
    let smallest = failing.shrink(&object, 400, |scenario| run(&object, scenario).is_some());
    let Finding { kind, timeline, .. } = run(&object, &smallest)?;
    Some((kind, timeline?.spans.into_iter().map(|span| span.label).collect()))
}

fn stack(pop: fn(&mut Vec<Value>) -> Option<Value>) -> Object {
    Stack::new(Arc::<Mutex<Vec<Value>>>::default)
        .push(|stack, value| stack.lock().unwrap().push(value))
        .pop(move |stack| pop(&mut stack.lock().unwrap()))
        .into()
}

#[test]
fn a_correct_stack_passes_and_a_queue_shrinks_to_three_calls() {
    assert_eq!(failure(stack(Vec::pop)), None);
    let (kind, calls) =
        failure(stack(|values| values.drain(..values.len().min(1)).next())).unwrap();
    assert_eq!(kind, FindingKind::NotLinearizable);
    assert_eq!(calls.len(), 3, "{calls:?}");
    assert!(calls[2].ends_with("pop() -> Some(1)"), "{calls:?}");
}

#[test]
fn a_map_that_confuses_two_keys_fails() {
    let map = Map::new(Arc::<Mutex<BTreeMap<u32, Value>>>::default)
        .insert(|map, key, value| map.lock().unwrap().insert(key % 4, value));
    assert_eq!(failure(map).unwrap().1.len(), 2);
}

#[test]
fn a_lock_that_excludes_nobody_fails_while_it_is_held() {
    let lock = Lock::new(|| ()).try_read(|(), access| access.read(&0)).try_lock(|(), access| {
        access.write(&mut 0);
    });
    assert_eq!(failure(lock).unwrap().0, FindingKind::NotLinearizable);
}

#[test]
fn a_guard_whose_value_changes_fails() {
    #[derive(Default)]
    struct Fickle(std::cell::Cell<u32>);
    impl std::fmt::Debug for Fickle {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.replace(1).fmt(f)
        }
    }
    let mut role = object::Role::shared(|| (), ());
    let show = |(): &mut (), (), hold: object::Hold<'_, Fickle>| hold.with(&Fickle::default());
    role.try_guard("peek", (), show, |(), ()| Some(Fickle::default()), |(), ()| {});
    assert_eq!(failure(role).unwrap().0, FindingKind::ChangedWhileHeld);
}

#[test]
fn a_future_that_loses_a_permit_when_it_is_cancelled_fails() {
    let semaphore = Semaphore::new(0, |permits| Arc::new(Mutex::new(i64::from(permits))))
        // It takes its permit on credit, and only a finished call pays that back.
        .acquire_async(async |permits, _, hold| {
            *permits.lock().unwrap() -= 1;
            poll_fn(|context| {
                context.waker().wake_by_ref();
                if *permits.lock().unwrap() >= 0 { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
            hold.with(&());
            *permits.lock().unwrap() += 1;
        })
        .available(|permits| *permits.lock().unwrap() as usize);
    let (_, calls) = failure(semaphore).unwrap();
    assert!(calls.iter().any(|call| call.ends_with("-> cancelled")), "{calls:?}");
}

#[test]
fn races_start_where_a_call_allocates_unusually() {
    let mut asked = 0;
    let mut measure = |series: &[Scenario]| {
        asked += 1;
        (1..=series.len()).map(|size| if (asked, size) == (1, 37) { 4096 } else { 8 }).collect()
    };
    let register = Register::shared(|_| ()).store(|(), _| {}).load(|()| Value::new(0)).into();
    let scenarios = Family::Thresholds.scenarios(&register, Settings::default(), &mut measure);
    let outline = Plan::new(&register, &scenarios.unwrap()[0]).unwrap().outline();
    assert_eq!(outline.spans[0].label, "writer0.store(1), and so on 37 times");
}

fn waiting_stack(own: OwnScenario) -> Object {
    let stack = Stack::new(|| ()).push(|(), _| {}).pop_blocking(|()| Value::new(0));
    Object::from(stack).scenario(own)
}

#[test]
fn the_model_says_which_races_may_block() {
    let blocking = |pops: &[&'static str]| {
        let object = waiting_stack(OwnScenario::named("").thread(["push"]).thread(pops.to_vec()));
        Plan::new(&object, &scenarios(&object, Family::Own(0))[0]).unwrap().blocking()
    };
    assert_eq!(blocking(&["pop_blocking"]), Blocking::Never);
    assert_eq!(blocking(&["pop_blocking", "pop_blocking"]), Blocking::InRace);
}

#[test]
fn a_scenario_that_cannot_run_is_refused_with_its_cause() {
    for (step, cause) in [
        ("psuh", "'psuh' is none of push, pop_blocking"),
        ("push 1", "'push' does not take the arguments [1]"),
        ("push x", "the arguments of 'push x' are not numbers"),
        ("cancel push", "'push' is no future"),
        ("pop_blocking()", "its set-up would block at h0.pop_blocking()"),
    ] {
        let object = waiting_stack(OwnScenario::named("").setup([step]));
        let refusal = Family::Own(0).scenarios(&object, Settings::default(), &mut |_| Vec::new());
        assert_eq!(refusal.unwrap_err().to_string(), cause);
    }
}
