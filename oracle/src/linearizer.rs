//! The search for a linearization, for queues and all other objects.
//!
//! A history is a list of *effects*, each of which happens at one instant of its own interval. The
//! search goes depth first from one end of an interval to the next, lets an effect happen as late as
//! it can, and visits no configuration twice (Lowe, "Testing for linearizability", 2017).

use std::borrow::Cow;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashSet;

/// The visited configurations are forgotten when they have cost this much, which bounds the memory.
const MOST_REMEMBERED: u64 = 1_000_000;

/// What the effects of one history do to a sequential model.
pub trait Effects {
    /// A state of the model.
    type State: Clone + Eq + Hash;

    /// Gives `emit` each state to which a due effect can take this one, if it may come next.
    fn steps(
        &mut self,
        effect: usize,
        state: Cow<'_, Self::State>,
        progress: Progress<'_>,
        emit: &mut dyn FnMut(Step, Self::State),
    );

    /// Whether the effect need not happen at all.
    fn is_optional(&self, _effect: usize) -> bool {
        false
    }

    /// Whether an interval can end in this state. If not, another effect must follow at once.
    fn is_stable(_state: &Self::State) -> bool {
        true
    }

    /// What a copy of the state costs. That of a small one is 1.
    fn cost(_state: &Self::State) -> u64 {
        1
    }
}

/// Whether a step is an effect's last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The effect has now happened.
    Last,
    /// It has changed the state, and is still due.
    Partial,
}

/// Where the search stands.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The effects whose intervals have started and not ended.
    pub open: &'a [usize],
    /// Those of them that have not happened.
    pub due: &'a [usize],
}

/// What came of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The effects have an order.
    Possible,
    /// No order gets past the end of this effect.
    Impossible(usize),
    /// The search was given up.
    OutOfBudget,
}

/// The intervals of a history, ready to be searched.
#[derive(Debug, Default)]
pub struct Linearizer {
    /// Each effect in the order of their ends, with the range of `open` that is open just before.
    ends: Vec<(usize, Range<usize>)>,
    open: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Configuration<S> {
    /// How many intervals have ended.
    ended: usize,
    /// The open effects that have happened, in rising order.
    happened: Vec<usize>,
    state: S,
}

impl Linearizer {
    /// For effects with these starts and ends. Intervals that touch overlap.
    pub fn new(intervals: impl IntoIterator<Item = (u64, u64)>) -> Self {
        let both = |(effect, (start, end))| [(start, false, effect), (end, true, effect)];
        let mut edges: Vec<_> = intervals.into_iter().enumerate().flat_map(both).collect();
        edges.sort_unstable();
        let (mut linearizer, mut open) = (Self::default(), Vec::new());
        for (_, is_end, effect) in edges {
            if is_end {
                let start = linearizer.open.len();
                linearizer.open.extend(&open);
                linearizer.ends.push((effect, start..linearizer.open.len()));
                open.retain(|&other| other != effect);
            } else {
                open.push(effect);
            }
        }
        linearizer
    }

    /// Searches for an order of all effects. Each copy of a state is paid for from `budget`, so a
    /// history gets the same answer on every machine.
    pub fn run<E: Effects>(&self, effects: &mut E, initial: E::State, budget: &mut u64) -> Answer {
        self.reach(self.ends.len(), effects, initial, budget).err().unwrap_or(Answer::Possible)
    }

    /// A state in which a [run](Self::run) came to the effect that it found impossible.
    pub fn state_before<E: Effects>(
        &self,
        effect: usize,
        effects: &mut E,
        initial: E::State,
    ) -> E::State {
        let goal = self.ends.iter().take_while(|end| end.0 != effect).count();
        self.reach(goal, effects, initial, &mut { u64::MAX }).expect("the run got this far")
    }

    fn reach<E: Effects>(
        &self,
        goal: usize,
        effects: &mut E,
        state: E::State,
        budget: &mut u64,
    ) -> Result<E::State, Answer> {
        let mut unexplored = vec![Configuration { ended: 0, happened: Vec::new(), state }];
        let (mut visited, mut remembered, mut furthest) = (FxHashSet::default(), 0, 0);
        let mut successors = Vec::new();
        while let Some(configuration) = unexplored.pop() {
            if configuration.ended == goal {
                return Ok(configuration.state);
            }
            furthest = furthest.max(configuration.ended);
            let cost = E::cost(&configuration.state);
            let before = (configuration.ended, configuration.happened.len());
            let is_further = |next: &Configuration<_>| (next.ended, next.happened.len()) > before;
            let copies = self.expand(configuration, effects, &mut successors);
            // Most of a long history is one call at a time, where nothing is copied or visited twice.
            if copies == 0 && matches!(&successors[..], [only] if is_further(only)) {
                unexplored.append(&mut successors);
                continue;
            }
            let paid = cost * (copies + successors.len() as u64);
            *budget = budget.checked_sub(paid).ok_or(Answer::OutOfBudget)?;
            remembered += cost * successors.len() as u64;
            if remembered > MOST_REMEMBERED {
                (visited, remembered) = (FxHashSet::default(), 0);
            }
            unexplored.extend(successors.drain(..).rev().filter(|it| visited.insert(it.clone())));
        }
        Err(Answer::Impossible(self.ends[furthest].0))
    }

    /// Adds what can follow a configuration, the likeliest first. Gives how often it lent or copied
    /// the state.
    fn expand<E: Effects>(
        &self,
        Configuration { ended, mut happened, state }: Configuration<E::State>,
        effects: &mut E,
        successors: &mut Vec<Configuration<E::State>>,
    ) -> u64 {
        let (ending, open) = (self.ends[ended].0, &self.open[self.ends[ended].1.clone()]);
        let is_stable = E::is_stable(&state);
        if let Some(place) = happened.binary_search(&ending).ok().filter(|_| is_stable) {
            happened.remove(place);
            successors.push(Configuration { ended: ended + 1, happened, state });
            return 0;
        }
        let is_optional = is_stable && effects.is_optional(ending);
        if is_optional {
            let (happened, state) = (happened.clone(), state.clone());
            successors.push(Configuration { ended: ended + 1, happened, state });
        }
        let mut due: Vec<usize> =
            open.iter().copied().filter(|it| happened.binary_search(it).is_err()).collect();
        due.sort_by_key(|&effect| effect != ending);
        let mut take = |effect: usize, state: Cow<'_, E::State>| {
            effects.steps(effect, state, Progress { open, due: &due }, &mut |step, state| {
                let mut happened = happened.clone();
                if step == Step::Last {
                    happened.insert(happened.partition_point(|&other| other < effect), effect);
                }
                successors.push(Configuration { ended, happened, state });
            });
        };
        match due[..] {
            [only] if !is_optional => {
                take(only, Cow::Owned(state));
                0
            }
            _ => {
                due.iter().for_each(|&effect| take(effect, Cow::Borrowed(&state)));
                due.len() as u64
            }
        }
    }
}
