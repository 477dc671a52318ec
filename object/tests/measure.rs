//! Measuring a call takes over the allocator and the panic hook, so it has a program of its own.

use std::sync::{Arc, Mutex};

use evidence::Settings;
use object::kinds::Stack;
use object::{Family, Object, Plan, Scenario, Threads, Value};
use stress::{CountingAllocator, StressBudget};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn races_start_where_a_call_moves_to_a_smaller_buffer() {
    let stack: Object = Stack::new(Arc::<Mutex<Vec<Value>>>::default)
        .push(|stack, value| {
            let mut values = stack.lock().unwrap();
            let room = if values.len() == values.capacity() { 50 } else { 0 };
            values.reserve_exact(room);
            values.push(value);
        })
        .pop(|stack| {
            let mut values = stack.lock().unwrap();
            if values.len() == 30 {
                *values = values.clone();
            }
            values.pop()
        })
        .into();
    let budget = StressBudget { seed: 0, race_us: 0, hang_timeout_ms: 60_000 };
    let threads = Threads { budget, exit: |result| panic!("{result:?}") };
    let bytes = |scenario: &Scenario| {
        threads.measure(&Plan::new(&stack, scenario).unwrap()).counts[Threads::LAST_CALL_BYTES]
    };
    let mut measure = |series: &[Scenario]| series.iter().map(bytes).collect();
    let races = Family::Thresholds.scenarios(&stack, Settings::default(), &mut measure).unwrap();
    drop(std::panic::take_hook());
    let starts_with_30 = |race: &Scenario| {
        let calls = Plan::new(&stack, race).unwrap().outline().spans;
        calls[0].label.ends_with("51 times") && calls[1].label == "h0.pop(), and so on 21 times"
    };
    assert!(races.iter().any(starts_with_30));
}
