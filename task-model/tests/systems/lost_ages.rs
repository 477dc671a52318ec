//! The limit on age, for messages that grow old in a queue and never reach a sink.

use evidence::Verdict;

use crate::bounds::analyse_briefly;
use crate::sketch::Sketch;
use crate::{analysed, seeds, simulated, system};

/// Messages are born every 50 us. The taker comes for every other one, 2 us after its birth.
fn seldom_polled(queue: &str, age_us: u32) -> String {
    format!(
        "unit = 'us'\nlimits = {{ drop_old = 'any', stale = 'any', age = {age_us} }}\n\
         queue.q = {{ {queue} }}\n\
         task.send = {{ period = 50, offset = 0, cost = 1, sends = 'q' }}\n\
         task.take = {{ period = 100, offset = 2, cost = 1, takes = 'q' }}"
    )
}

#[test]
fn a_message_that_is_evicted_or_goes_stale_is_held_to_the_limit_until_then() {
    // The message of 50 us is evicted at 101 us, or found stale at 102 us.
    for (queue, age_us) in
        [("capacity = 1, policy = 'latest'", 51), ("capacity = 2, freshness = 5", 52)]
    {
        let (too_low, enough) = (seldom_polled(queue, age_us - 1), seldom_polled(queue, age_us));
        assert_eq!(simulated(&too_low, i64::from(50 + age_us)).verdict, Verdict::Fail, "{queue}");
        assert_eq!(analysed(&too_low).verdict, Verdict::Fail, "{queue}");
        assert_eq!(analysed(&enough).verdict, Verdict::Pass, "{queue}");
    }
}

#[test]
fn a_limit_on_age_that_is_proved_holds_wherever_a_run_ends() {
    let mut proved = 0;
    for mut rng in seeds(60) {
        let mut sketch = Sketch::random(&mut rng, 2, true);
        sketch.more = format!(
            "limits = {{ missed = 'any', drop_new = 'any', drop_old = 'any', stale = 'any', \
             age = {} }}",
            rng.u32(4..30)
        );
        let text = sketch.toml();
        if analyse_briefly(&text).verdict == Verdict::Pass {
            proved += 1;
            let system = system(&text);
            for duration in 48..72 {
                let verdict = system.simulate(duration, 1).unwrap().check.verdict;
                assert_eq!(verdict, Verdict::Pass, "in {duration} ns of\n{text}");
            }
        }
    }
    assert!(proved >= 10, "{proved} were proved");
}
