//! Specifications that allow several results, or make a call wait.

use std::task::Poll;

use history::spec::{self, Operation, Specification};
use history::{Budget, Judgement};

/// A barrier for two, which says whether a thread came last, and may say so falsely if `lax`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Barrier {
    waiting: Option<u64>,
    released: Option<u64>,
    lax: bool,
}

impl Specification for Barrier {
    type Call = u64;
    type Return = bool;

    fn apply(&mut self, &thread: &u64) -> Poll<bool> {
        if self.released.take_if(|released| *released == thread).is_some() {
            return Poll::Ready(false);
        }
        if *self.waiting.get_or_insert(thread) == thread {
            return Poll::Pending;
        }
        self.released = self.waiting.take();
        Poll::Ready(true)
    }

    fn alternatives(&self, &thread: &u64) -> Vec<(Poll<bool>, Self)> {
        let lie = (Poll::Ready(true), Self { released: None, ..self.clone() });
        Vec::from_iter((self.lax && self.released == Some(thread)).then_some(lie))
    }
}

fn judge(lax: bool, calls: [(u64, Option<(bool, u64)>); 2]) -> Judgement {
    let calls = (0..).zip(calls).map(|(thread, (start, returned))| Operation {
        thread,
        call: thread,
        start,
        returned,
    });
    spec::judge(
        &Barrier { lax, ..Barrier::default() },
        &calls.collect::<Vec<_>>(),
        Budget::default(),
    )
}

#[test]
fn a_call_that_waits_takes_effect_in_several_steps() {
    assert_eq!(
        judge(false, [(0, Some((false, 5))), (2, Some((true, 3)))]),
        Judgement::Linearizable
    );
    assert_eq!(judge(false, [(0, None), (2, Some((true, 3)))]), Judgement::Linearizable);
    let Judgement::Violation(early) = judge(false, [(0, Some((false, 1))), (2, Some((true, 3)))])
    else {
        panic!("a thread left before the other came")
    };
    assert!(
        early.message.contains("0 -> false (call 0)") && early.message.contains("waits"),
        "{early:?}"
    );
}

#[test]
fn any_result_that_the_specification_allows_is_accepted() {
    let both_last = [(0, Some((true, 5))), (2, Some((true, 3)))];
    assert!(matches!(judge(false, both_last), Judgement::Violation(_)));
    assert_eq!(judge(true, both_last), Judgement::Linearizable);
}

#[test]
fn a_search_with_no_budget_is_inconclusive() {
    let calls = [Operation { thread: 0, call: 0, start: 0, returned: Some((true, 1)) }];
    let judgement =
        spec::judge(&Barrier::default(), &calls, Budget { steps: 0, steps_per_call: 0 });
    assert!(matches!(judgement, Judgement::Inconclusive(_)), "{judgement:?}");
}
