//! Every consistent execution, each once.
//!
//! The method is that of Kokologiannakis et al., "Truly stateless, optimal dynamic partial order
//! reduction" (POPL 2022). An execution grows one event at a time. A load branches on the stores that
//! it may read, and a store on its place in modification order. A store also *revisits* earlier
//! loads that could have read it, in a graph without the events that came in between. Only one of the
//! graphs that would give the same result makes that revisit, so nothing is remembered and nothing is
//! done twice. The method is right whichever thread runs next, and so a thread that would only wait
//! is left until nothing else can run.

mod revisit;
mod script;

use std::rc::Rc;

pub use script::Script;
use script::{Branch, Fork, Node};

use crate::access::Effect;
use crate::graph::Frontier;
use crate::planted::{self, Fault};
use crate::{
    Access, End, EventId, EventKind, Operation, Pick, Run, Spin, Strategy, ThreadId, Wait,
};

/// How often one thread's weak exchanges may fail spuriously in one execution.
const SPURIOUS_FAILURES: u32 = 1;

/// Visits each execution graph that RC11 allows, once. Its memory depends on the length of an
/// execution, and not on their number.
#[derive(Default)]
pub struct Exhaustive {
    /// The parts of the search that were handed in, and those that executions have left to do.
    given: Vec<Script>,
    pending: Vec<(Rc<[Node]>, Branch)>,
    script: Script,
    /// For each event, when it was first added. A revisited load runs later, but keeps its stamp.
    stamps: Vec<u32>,
    next_stamp: u32,
    /// For each event after the script, where its thread stood before it.
    frontiers: Vec<Frontier>,
    branches: Vec<Branch>,
    /// The thread whose present turn stays in the graph even if it is idle.
    last_turn: Option<ThreadId>,
    /// For each thread, how many of the graph's first events hold all that a store depends on.
    prefix: Vec<u32>,
    /// The work of looking for revisits that the graph's count does not have yet.
    events_examined: u64,
}

impl Exhaustive {
    /// The search of every execution.
    pub fn new() -> Self {
        Self::of(vec![Script::default()])
    }

    /// These parts of a search.
    pub fn of(parts: Vec<Script>) -> Self {
        Self { given: parts, ..Self::default() }
    }

    /// Takes out the parts that are left, which any number of other searches can share.
    pub fn take_rest(&mut self) -> Vec<Script> {
        let pending = self.pending.drain(..).map(|(trace, branch)| branch.script(&trace));
        self.given.drain(..).chain(pending).collect()
    }

    /// At most how many steps the parts that are left hold in all.
    pub fn rest_len(&self) -> usize {
        let given = self.given.iter().map(|script| script.steps.len());
        given.chain(self.pending.iter().map(|(_, branch)| branch.at as usize + 2)).sum()
    }

    /// Whether nothing is left.
    pub fn is_done(&self) -> bool {
        self.given.is_empty() && self.pending.is_empty()
    }

    /// Keeps one of the parts that are left, at random, and gives how many there were. The products
    /// of these numbers down one path add up to an unbiased estimate of the size of the search.
    pub fn keep_one(&mut self, rng: &mut fastrand::Rng) -> usize {
        let count = self.pending.len();
        if count > 0 {
            self.pending.swap(0, rng.usize(..count));
            self.pending.truncate(1);
        }
        count
    }

    /// The part whose first execution is the current one.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// Gives the first outcome that the access can have, and notes the others. A revisited load has
    /// `only` one store to read.
    fn branch(&mut self, run: &mut Run, access: &Access, only: Option<u32>) -> Result<Pick, End> {
        let (thread, graph) = (run.current, &mut run.graph);
        let may_fail = run.threads[thread.index()].spurious_failures < SPURIOUS_FAILURES;
        let ages = match only {
            Some(age) => age..=age,
            None => 0..=graph.oldest_coherent(graph.view(thread), access.location),
        };
        if matches!(access.operation, Operation::Store(_))
            && !planted::is(Fault::StoresDoNotRevisit)
        {
            self.revisit_with_store(graph, thread, access.location, *ages.end());
        }
        let mut first = None;
        for age in ages {
            let found = graph.store_aged(access.location, age).value;
            match access.operation.effect(found, false) {
                // Waiting on a value that has been overwritten leads nowhere.
                Effect::Waits if age > 0 => continue,
                Effect::Updates(_) => self.revisit_with_update(graph, thread, access.location, age),
                _ => {}
            }
            let can_fail = may_fail && access.operation.may_fail_spuriously(found);
            for spurious in [false, true].into_iter().take(1 + usize::from(can_fail)) {
                let pick = Pick { age, spurious };
                let is_consistent = graph.keeps_updates_atomic(access, pick)
                    && match only {
                        Some(_) => graph.is_consistent_with(thread, access, pick),
                        None => graph.seq_cst_allows(thread, access, pick),
                    };
                if is_consistent && *first.get_or_insert(pick) != pick {
                    self.note(thread, Fork::Choice(pick.encode()));
                }
            }
        }
        graph.events_examined += std::mem::take(&mut self.events_examined);
        first.ok_or(End::Redundant)
    }

    /// Notes another way for the event that is being added.
    fn note(&mut self, thread: ThreadId, fork: Fork) {
        let at = self.stamps.len() - 1;
        self.branches.push(Branch { at: at as u32, thread, stamp: self.stamps[at], fork });
    }

    fn scripted_choice(&self) -> Option<u32> {
        self.script.steps.get(self.stamps.len() - 1).map(|step| step.choice)
    }

    /// A thread that only waits, and has not yet done so in the graph. It might not have had to wait
    /// had it read an older value, and a later revisit may wake it.
    fn last_waiter(&mut self, run: &Run) -> Option<ThreadId> {
        self.last_turn = run.live.iter().copied().find(|&id| {
            let thread = &run.threads[id.index()];
            match (thread.spin, thread.wait) {
                (Some(Spin::Stop), _) | (_, Wait::Unblock) => false,
                (_, Wait::Value(location, _)) => !run.has_tried_latest(id, location),
                (spin, _) => spin.is_some() && !planted::is(Fault::WaitersAreNeverTried),
            }
        });
        self.last_turn
    }

    /// Whether no revisit can ever change or remove the event.
    fn is_final(&self, run: &Run, id: EventId) -> bool {
        let event = run.graph.event(id);
        event.is_unusual()
            || event.location.zip(event.wrote.or(event.read)).is_some_and(|(location, store)| {
                let mut later = run.graph.stores_after(location, store).filter_map(|s| s.event);
                later.any(|later| self.stamps[later.index()] < self.stamps[id.index()])
            })
    }
}

impl Strategy for Exhaustive {
    fn begin(&mut self) -> bool {
        self.script = match self.pending.pop() {
            Some((trace, branch)) => branch.script(&trace),
            None if self.given.is_empty() => return false,
            None => self.given.pop().unwrap_or_default(),
        };
        self.stamps.clear();
        self.frontiers.clear();
        self.next_stamp = self.script.steps.iter().map(|step| step.stamp + 1).max().unwrap_or(1);
        self.last_turn = None;
        true
    }

    #[inline]
    fn next_thread(&mut self, run: &Run) -> Option<ThreadId> {
        if let Some(step) = self.script.steps.get(self.stamps.len()) {
            self.stamps.push(step.stamp);
            return Some(step.thread);
        }
        let thread = run.ready_in_turn().next().or_else(|| self.last_waiter(run))?;
        self.stamps.push(self.next_stamp);
        self.next_stamp += 1;
        self.frontiers.push(run.graph.frontiers[thread.index()]);
        Some(thread)
    }

    #[inline]
    fn pick(&mut self, run: &mut Run, access: &Access) -> Result<Pick, End> {
        let Some(pick) = self.scripted_choice().map(Pick::decode) else {
            return self.branch(run, access, None);
        };
        if pick.age as usize >= run.graph.location(access.location).stores.len() {
            Err(End::Diverged)
        } else if self.script.ends_in_revisit && self.stamps.len() == self.script.steps.len() {
            self.branch(run, access, Some(pick.age))
        } else {
            Ok(pick)
        }
    }

    fn choose(&mut self, run: &Run, options: u32) -> u32 {
        self.scripted_choice().unwrap_or_else(|| {
            (1..options).for_each(|choice| self.note(run.current, Fork::Choice(choice)));
            0
        })
    }

    fn name_thread(&mut self, run: &Run) -> ThreadId {
        self.scripted_choice().map_or_else(|| run.first_unborn(), |id| ThreadId(id as u16))
    }

    fn after_idle_turn(&mut self, run: &mut Run, start: u32) -> Result<Spin, End> {
        let thread = run.current;
        let turn: Vec<EventId> = run.graph.events_since(thread, start).collect();
        let Some(first) = turn.last().map(|id| id.index()) else { return Ok(Spin::Stop) };
        let is_alone = first + turn.len() == run.graph.events().len();
        // The plain accesses of the turn stay on record, and would lose what its release gave them.
        let releases = |id: &EventId| {
            let event = run.graph.event(*id);
            event.order.releases() && (event.wrote.is_some() || event.kind == EventKind::Fence)
        };
        let gave_nothing = !turn.iter().any(|id| run.graph.event(*id).wrote.is_some())
            || !turn.iter().any(releases);
        if is_alone
            && gave_nothing
            && first >= self.script.steps.len()
            && self.last_turn != Some(thread)
        {
            // As if the thread had not been run yet. Its time stays ahead of what it did.
            let time = run.graph.view(thread).time() + 1;
            for _ in &turn {
                let mut before = self.frontiers.pop().expect("each free event has a frontier");
                before.view = before.view.at(time);
                run.graph.pop(before);
            }
            self.stamps.truncate(first);
            self.branches.retain(|branch| (branch.at as usize) < first);
            return Ok(Spin::TakenBack);
        }
        let can_be_revisited =
            |id: &EventId| matches!(run.graph.event(*id).kind, EventKind::Load | EventKind::Update);
        match turn.into_iter().find(|id| can_be_revisited(id) || self.is_final(run, *id)) {
            Some(last) if self.is_final(run, last) => Err(End::Redundant),
            _ => Ok(Spin::Stop),
        }
    }

    fn finish(&mut self, run: &Run) {
        if !self.branches.is_empty() {
            let trace = Node::trace(&run.graph, &self.stamps);
            let branches = self.branches.drain(..).map(|branch| branch.ranked(&run.graph));
            self.pending.extend(branches.map(|branch| (Rc::clone(&trace), branch)));
        }
    }

    fn is_exhaustive(&self) -> bool {
        true
    }
}
