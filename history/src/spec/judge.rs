use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;
use std::task::Poll;

use evidence::{Finding, FindingKind, Span};
use oracle::Specification;
use rustc_hash::FxHashMap;

use crate::parts::judge_parts;
use crate::search::{ByKey, Model, NEVER, Outcome, Step, ThreadOrder, Timed, search};
use crate::{Budget, Judgement, timeline};

/// One call by one thread.
///
/// A call precedes another if it ends strictly before the other starts, or if it starts earlier in
/// the same thread. One thread's calls with equal times keep their order in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation<C, R> {
    /// Who made it.
    pub thread: u64,
    /// What it asked.
    pub call: C,
    /// A time no later than its start.
    pub start: u64,
    /// Its result, and a time no earlier than its return. A call that never returned may or may not
    /// have taken effect.
    pub returned: Option<(R, u64)>,
}

type OperationOf<S> = Operation<<S as Specification>::Call, <S as Specification>::Return>;

/// Decides whether an object that begins as `initial` could have given the results.
///
/// # Panics
///
/// If a call ends before it starts.
pub fn judge<S>(initial: &S, operations: &[OperationOf<S>], budget: Budget) -> Judgement
where
    S: Specification<Call: Debug, Return: Debug>,
{
    judge_part(initial, &by_start(operations), operations.len(), budget)
}

/// Like [`judge`] for an object, such as a map, in which calls with different keys never affect
/// each other. Each key is judged by itself from `initial`, in parallel, which is much faster.
///
/// # Panics
///
/// If a call ends before it starts.
pub fn judge_by_key<S, K: Eq + Hash>(
    initial: &S,
    operations: &[OperationOf<S>],
    key: impl Fn(&S::Call) -> K,
    budget: Budget,
) -> Judgement
where
    S: Specification<Call: Debug + Sync, Return: Debug + Sync> + Sync,
{
    let (mut calls, total) = (by_start(operations), operations.len());
    let mut parts = FxHashMap::default();
    for call in &mut calls {
        let next = parts.len() as u32;
        call.part = *parts.entry(key(&call.operation.call)).or_insert(next);
    }
    let order = thread_order(&calls);
    let mut split: Vec<_> = calls.iter().map(|call| Numbered { ..*call }).collect();
    split.sort_by_key(|call| call.part);
    let judge = |part: &[_], share| judge_part(initial, part, total, share);
    match judge_parts(&split, |a, b| a.part == b.part, budget, judge) {
        // Where one thread's calls share a time, the keys' orders may not fit together.
        Judgement::Linearizable if parts.len() > 1 && !order.is_empty() => {
            let (model, key) = (&Specified(PhantomData), |call: &Numbered<S>| call.part);
            let (all, steps) = (ByKey { model, initial, key }, &mut budget.total(total));
            let outcome = search(&all, &Default::default(), &calls, &order, steps);
            conclude(outcome, &calls, total, |states, call| {
                states.get(&call.part).unwrap_or(initial).clone()
            })
        }
        judgement => judgement,
    }
}

/// An operation, with its place in the caller's list and the number of its key.
struct Numbered<'a, S: Specification> {
    operation: &'a OperationOf<S>,
    index: u32,
    part: u32,
}

impl<S: Specification> Timed for Numbered<'_, S> {
    fn start(&self) -> u64 {
        self.operation.start
    }

    fn end(&self) -> u64 {
        self.operation.returned.as_ref().map_or(NEVER, |(_, end)| (*end).min(NEVER - 1))
    }
}

impl<S: Specification<Call: Debug, Return: Debug>> Numbered<'_, S> {
    fn label(&self) -> String {
        match &self.operation.returned {
            Some((result, _)) => format!("{:?} -> {result:?}", self.operation.call),
            None => format!("{:?} -> pending", self.operation.call),
        }
    }

    fn place(&self) -> String {
        format!("call {}", self.index)
    }
}

struct Specified<'a, S>(PhantomData<&'a S>);

impl<'a, S: Specification> Model for Specified<'a, S> {
    type Call = Numbered<'a, S>;
    type State = S;
    type Class = ();

    fn steps(&self, state: &S, call: &Self::Call) -> impl Iterator<Item = Step<S>> {
        let Operation { call, returned, .. } = call.operation;
        state.outcomes(call).filter_map(move |(result, state)| match (result, returned) {
            (Poll::Pending, _) => Some(Step { state, returns: false }),
            (Poll::Ready(result), Some((recorded, _))) if result != *recorded => None,
            (Poll::Ready(_), _) => Some(Step::to(state)),
        })
    }
}

fn by_start<S: Specification>(operations: &[OperationOf<S>]) -> Vec<Numbered<'_, S>> {
    let number = |(index, operation)| Numbered { operation, index, part: 0 };
    let mut calls: Vec<_> = (0..).zip(operations).map(number).collect();
    assert!(calls.iter().all(|call| call.start() <= call.end()), "a call ends before it starts");
    calls.sort_by_key(|call| (call.start(), call.end()));
    calls
}

fn thread_order<S: Specification>(calls: &[Numbered<S>]) -> ThreadOrder {
    ThreadOrder::new(calls, |call| Some(call.operation.thread))
}

fn judge_part<S>(initial: &S, calls: &[Numbered<S>], total: usize, budget: Budget) -> Judgement
where
    S: Specification<Call: Debug, Return: Debug>,
{
    let steps = &mut budget.total(calls.len());
    let outcome = search(&Specified(PhantomData), initial, calls, &thread_order(calls), steps);
    conclude(outcome, calls, total, |state, _| state)
}

/// `object_of` picks from a state of the search the object that a call is made on.
fn conclude<S, T>(
    outcome: Outcome<T>,
    calls: &[Numbered<S>],
    total: usize,
    object_of: impl FnOnce(T, &Numbered<S>) -> S,
) -> Judgement
where
    S: Specification<Call: Debug, Return: Debug>,
{
    let (culprit, state) = match outcome {
        Outcome::Found(_) => return Judgement::Linearizable,
        Outcome::GaveUp { call, lacking } => {
            return Judgement::Inconclusive(lacking.near(&calls[call as usize].place()));
        }
        Outcome::Refuted { call, state } => (call, state),
    };
    let stuck = &calls[culprit as usize];
    let instead = match object_of(state, stuck).apply(&stuck.operation.call) {
        Poll::Ready(result) => format!("gives {result:?}"),
        Poll::Pending => "waits".to_owned(),
    };
    let message = format!(
        "no order of the calls gives their results; every order fails at or before {} ({}), and in the \
         one that gets furthest the specification {instead} there",
        stuck.label(),
        stuck.place(),
    );
    let shown = timeline::neighbours(calls, culprit).into_iter().map(|index| {
        let call = &calls[index as usize];
        let span =
            Span::new(0, call.start(), (!call.is_pending()).then(|| call.end()), call.label());
        let span = Span { detail: Some(call.place()), marked: index == culprit, ..span };
        (Some(call.operation.thread.to_string()), span)
    });
    let finding = Finding::new(FindingKind::NotLinearizable, message);
    Judgement::Violation(Box::new(finding.with_timeline(timeline::draw(shown.collect(), total))))
}
