//! The parts of a search that are still to do.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::revisit::{find_prefix, is_in};
use crate::{EventId, EventKind, Graph, LocationId, Pick, StoreId, ThreadId};

/// One part of an exhaustive search: the first steps of an execution, and so all executions that the
/// search derives from it. It names no address, so another process can take it on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    pub(super) steps: Vec<ScriptStep>,
    pub(super) ends_in_revisit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u16, u32, u32)", into = "(u16, u32, u32)")]
pub(super) struct ScriptStep {
    pub(super) thread: ThreadId,
    pub(super) choice: u32,
    pub(super) stamp: u32,
}

impl From<(u16, u32, u32)> for ScriptStep {
    fn from((thread, choice, stamp): (u16, u32, u32)) -> Self {
        Self { thread: ThreadId(thread), choice, stamp }
    }
}

impl From<ScriptStep> for (u16, u32, u32) {
    fn from(step: ScriptStep) -> Self {
        (step.thread.0, step.choice, step.stamp)
    }
}

/// What is remembered of an event while branches of its execution are left.
pub(super) struct Node {
    step: ScriptStep,
    source: Option<EventId>,
    location: Option<LocationId>,
    /// The final rank of the store that it wrote, or else of the one that it read.
    rank: u32,
    kind: EventKind,
}

impl Node {
    pub(super) fn trace(graph: &Graph, stamps: &[u32]) -> Rc<[Self]> {
        let nodes = graph.events().iter().zip(stamps).map(|(event, &stamp)| Self {
            step: ScriptStep { thread: event.thread(), choice: event.choice, stamp },
            source: event.source,
            location: event.location,
            rank: event.wrote.or(event.read).map_or(0, |store| graph.store(store).rank),
            kind: event.kind,
        });
        nodes.collect()
    }
}

/// Another way for the event at position `at` of an execution.
pub(super) struct Branch {
    pub(super) at: u32,
    pub(super) thread: ThreadId,
    pub(super) stamp: u32,
    pub(super) fork: Fork,
}

pub(super) enum Fork {
    /// It has this outcome.
    Choice(u32),
    /// It writes, and `load` reads from it.
    Revisit {
        load: EventId,
        /// The store that it follows: its number during the execution, and its rank afterwards.
        follows: u32,
        /// If it is an update, the event that it reads from.
        source: Option<EventId>,
    },
}

impl Branch {
    /// The branch once its execution is over and the order of the stores is final.
    pub(super) fn ranked(mut self, graph: &Graph) -> Self {
        if let Fork::Revisit { follows, .. } = &mut self.fork {
            *follows = graph.store(StoreId::new(*follows as usize)).rank;
        }
        self
    }

    pub(super) fn script(&self, trace: &[Node]) -> Script {
        let before = &trace[..self.at as usize];
        let own = |choice| ScriptStep { thread: self.thread, choice, stamp: self.stamp };
        let (load, follows, source) = match self.fork {
            Fork::Choice(choice) => {
                let steps = before.iter().map(|node| node.step).chain([own(choice)]).collect();
                return Script { steps, ends_in_revisit: false };
            }
            Fork::Revisit { load, follows, source } => (&before[load.index()], follows, source),
        };
        let mut prefix = Vec::new();
        let depends = before.iter().map(|node| (node.step.thread, node.source));
        find_prefix(&mut prefix, depends, |id| before[id.index()].step.thread, self.thread, source);

        // With stores gone, each access has another age.
        let mut placed = Placed::default();
        let mut steps = Vec::with_capacity(before.len() + 2);
        for (index, node) in before.iter().enumerate() {
            if node.step.stamp >= load.step.stamp && !is_in(&prefix, node.step.thread, index) {
                continue;
            }
            let mut step = node.step;
            if let Some(location) = node.location {
                let age = placed.later_than(location, node.rank);
                step.choice = Pick { age, ..Pick::decode(step.choice) }.encode();
                if matches!(node.kind, EventKind::Store | EventKind::Update) {
                    placed.add(location, node.rank);
                }
            }
            steps.push(step);
        }
        let location = load.location.expect("a load has a location");
        let choice = Pick::aged(placed.later_than(location, follows)).encode();
        steps.extend([own(choice), ScriptStep { choice, ..load.step }]);
        Script { steps, ends_in_revisit: true }
    }
}

/// The ranks of the stores in a script so far, sorted by location and rank.
#[derive(Default)]
struct Placed(Vec<(LocationId, u32)>);

impl Placed {
    fn position(&self, location: LocationId, rank: u32) -> usize {
        self.0.partition_point(|&store| store <= (location, rank))
    }

    fn later_than(&self, location: LocationId, rank: u32) -> u32 {
        let later = &self.0[self.position(location, rank)..];
        later.iter().take_while(|store| store.0 == location).count() as u32
    }

    fn add(&mut self, location: LocationId, rank: u32) {
        self.0.insert(self.position(location, rank), (location, rank));
    }
}
