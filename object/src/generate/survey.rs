//! Learns from the model which calls fill the object, which empty it, and which only look.

use oracle::Specification;

use crate::arguments::Domain;
use crate::definition::{CallIndex, Style};
use crate::model::State;
use crate::plan::Part;
use crate::scenario::{Block, Polling, Scenario, Step};
use crate::{Object, Plan};

/// A final drain makes at most this many calls.
const LONGEST_DRAIN: u32 = 160;

pub(super) struct Survey {
    /// The calls that change a new object, such as `push`.
    pub(super) fillers: Vec<Step>,
    /// The calls that change the object only once it has been filled, such as `pop`.
    pub(super) drainers: Vec<Step>,
    /// The calls that do not wait, and change neither, such as `len`.
    observers: Vec<Step>,
}

impl Object {
    /// The call on its role's first handle, with the least arguments.
    pub(crate) fn step(&self, index: CallIndex) -> Step {
        let def = self.call(index);
        let chosen = def.domains.iter().filter(|domain| domain.is_chosen());
        Step {
            role: index.role,
            handle: 0,
            call: def.name.to_string(),
            arguments: chosen.map(|domain| domain.least()).collect(),
            polling: Polling::Await,
            inside: Vec::new(),
        }
    }

    pub(crate) fn def_of(&self, step: &Step) -> &crate::definition::CallDef {
        self.call(self.find(step.role, &step.call).expect("the step is one of this object's"))
    }

    /// The model after these steps, if each has its usual result without waiting.
    fn state_after(&self, steps: &[&Step]) -> Option<State> {
        let setup = vec![Block::once(steps.iter().copied().cloned().collect())];
        let plan = Plan::new(self, &Scenario { setup, ..Scenario::default() }).ok()?;
        let mut state = plan.initial_state();
        let firsts = plan.operations.iter().filter(|operation| operation.part == Part::Phase(0));
        for operation in firsts {
            let call = plan.invocation(operation.instruction.as_ref(), operation.part, false);
            state.apply(&call).is_ready().then_some(())?;
        }
        Some(state)
    }
}

impl Survey {
    pub(super) fn of(object: &Object) -> Self {
        let plain = object.calls().filter(|&index| {
            let def = object.call(index);
            !def.is_last && !def.gives_guard()
        });
        let changes = |before: &[&Step], step: &Step| {
            let after = object.state_after(&[before, &[step]].concat());
            after.is_some() && after != object.state_after(before)
        };
        let (fillers, others): (Vec<Step>, Vec<Step>) =
            plain.map(|index| object.step(index)).partition(|step| changes(&[], step));
        let (drainers, mut observers): (Vec<Step>, Vec<Step>) = (others.into_iter())
            .partition(|step| fillers.iter().any(|filler| changes(&[filler], step)));
        let guards = object.calls().filter(|&index| object.call(index).gives_guard());
        observers.extend(guards.map(|index| object.step(index)));
        observers.retain(|step| object.def_of(step).style == Style::Immediate);
        Self { fillers, drainers, observers }
    }

    /// Ends a scenario with calls that show the state in which its race leaves the object.
    pub(super) fn add_final_calls(&self, object: &Object, scenario: &mut Scenario, drains: bool) {
        let (mut gone, mut keys) = (Vec::new(), Vec::new());
        scenario.visit(&mut |step| {
            gone.extend(object.def_of(step).is_last.then_some((step.role, step.handle)));
        });
        for step in scenario.threads.iter().flatten() {
            keys.extend(key_place(object, step).and_then(|place| step.arguments.get(place)));
        }
        keys.sort_unstable();
        keys.dedup();
        // Only a role's first handle is sure to exist.
        let is_usable = |step: &&Step| {
            !gone.contains(&(step.role, 0)) && object.def_of(step).style == Style::Immediate
        };
        let with_each_key = |step: &Step| match key_place(object, step) {
            None => vec![step.clone()],
            Some(place) => (keys.iter())
                .map(|&key| {
                    let mut step = step.clone();
                    step.arguments[place] = key;
                    step
                })
                .collect(),
        };
        let looks = self.observers.iter().filter(is_usable).flat_map(with_each_key);
        let mut after = vec![Block::once(looks.collect())];
        if let Some(drainer) = self.drainers.iter().find(is_usable).filter(|_| drains) {
            let times = self.most_left(scenario).min(LONGEST_DRAIN) + 1;
            after.push(Block { times, steps: vec![drainer.clone()] });
        }
        scenario.after = after;
        scenario.tidy();
    }

    /// About how many things the scenario leaves in the object, at most.
    fn most_left(&self, scenario: &Scenario) -> u32 {
        let is_among = |kind: &[Step], step: &Step| kind.iter().any(|it| it.call == step.call);
        let mut left: u32 = 0;
        for block in &scenario.setup {
            let count =
                |kind| block.steps.iter().filter(|step| is_among(kind, step)).count() as u32;
            left = (left + block.times * count(&self.fillers))
                .saturating_sub(block.times * count(&self.drainers));
        }
        let racing = scenario.threads.iter().flatten();
        left + racing.filter(|step| is_among(&self.fillers, step)).count() as u32
    }
}

/// Which of a step's arguments is a key.
pub(crate) fn key_place(object: &Object, step: &Step) -> Option<usize> {
    let mut chosen = object.def_of(step).domains.iter().filter(|domain| domain.is_chosen());
    chosen.position(|domain| *domain == Domain::Key)
}
