//! A scenario that has been checked against its object, with every lap written out.

use std::collections::{HashMap, HashSet};

use crate::Object;
use crate::arguments::{Domain, MOST_ARGUMENTS, Numbers};
use crate::definition::{CallDef, CallIndex, MOST_ROLES, Style};
use crate::execute::{CREATE_ID, Instruction, Program};
use crate::model::{Invocation, Phase, State};
use crate::scenario::{Block, Polling, Scenario, Step};

/// The judge keeps a set of the operations that may overlap in one integer.
pub(crate) const MOST_OVERLAPPING: usize = u128::BITS as usize;
const MOST_OPERATIONS: usize = 10_000;
const MOST_HANDLES: usize = 32;

/// Why a scenario cannot run on an object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsuitable(pub(crate) String);

/// A [`Scenario`] on one [`Object`], ready to be executed and judged.
pub struct Plan<'a> {
    pub(crate) object: &'a Object,
    pub(crate) program: Program,
    /// By the id that the probe is told.
    pub(crate) operations: Vec<Operation>,
}

/// What one id stands for: a phase of a call, or the wait that follows a pending first poll.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    /// None for the making of the object, and for the dropping of its handles at the end.
    pub(crate) instruction: Option<Instruction>,
    pub(crate) part: Part,
    /// 0 for the main thread.
    pub(crate) thread: usize,
    /// Every operation of a segment ends before any of the next starts.
    pub(crate) segment: usize,
    /// Which lap of its block it is in, from 0, and of how many.
    pub(crate) lap: (u32, u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Phase(usize),
    Wait,
}

impl<'a> Plan<'a> {
    /// Checks that the object offers what the scenario asks for.
    pub fn new(object: &'a Object, scenario: &Scenario) -> Result<Self, Unsuitable> {
        let mut planner = Planner {
            object,
            operations: Vec::new(),
            handles: [1; MOST_ROLES],
            fresh_values: 0,
            thread: 0,
            segment: 0,
            lap: (0, 1),
            unusable: HashSet::new(),
            owners: HashMap::new(),
        };
        planner.add(None, Part::Phase(0));
        let setup = planner.blocks(&scenario.setup)?;
        planner.segment += 1;
        let mut threads = Vec::new();
        for steps in &scenario.threads {
            planner.thread += 1;
            let instructions = threads.push_mut(Vec::new());
            steps.iter().try_for_each(|step| planner.step(step, instructions))?;
        }
        planner.thread = 0;
        let after = planner.blocks(&scenario.after)?;
        planner.segment += 1;
        let final_id = planner.add(None, Part::Phase(0));

        let Planner { operations, handles, .. } = planner;
        let mut segments = operations.chunk_by(|one, next| one.segment == next.segment);
        if segments.any(|segment| segment.len() > MOST_OVERLAPPING) {
            return Err(Unsuitable(format!("over {MOST_OVERLAPPING} calls and releases race")));
        }
        let program = Program { handles, final_id, setup, threads, after };
        Ok(Self { object, program, operations })
    }

    /// What [`execute`](crate::execute) takes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.program.to_bytes()
    }

    /// How many ids its calls have. They count from 0.
    pub fn ids(&self) -> usize {
        self.operations.len()
    }

    /// The thread that makes the call with this id: 0 for the main thread, and from 1 in the race.
    pub fn thread_of(&self, id: u32) -> usize {
        self.operations[id as usize].thread
    }

    /// The model of the new object, with its handles cloned.
    pub(crate) fn initial_state(&self) -> State {
        let mut state = self.object.model.clone();
        for (role, &handles) in self.object.roles.iter().zip(&self.program.handles) {
            (1..handles).filter_map(|_| role.on_clone.as_ref()).for_each(|tell| tell(&mut state));
        }
        state
    }

    pub(crate) fn def(&self, instruction: &Instruction) -> &'a CallDef {
        self.object.call(instruction.call)
    }

    pub(crate) fn invocation(
        &self,
        instruction: Option<&Instruction>,
        part: Part,
        is_contended: bool,
    ) -> Invocation {
        let index = if let Part::Phase(index) = part { index } else { 0 };
        let phase = instruction.map(|instruction| self.def(instruction).phases[index].clone());
        let numbers = instruction.map(|instruction| instruction.numbers).unwrap_or_default();
        let phase = phase.unwrap_or_else(|| Phase::idle(""));
        Invocation { phase, numbers: Numbers::for_model(numbers), is_contended }
    }

    /// The call with this id, as in `thief1.steal()`.
    pub fn describe(&self, id: u32) -> String {
        let Operation { instruction, part, .. } = self.operations[id as usize];
        let Some(instruction) = instruction else {
            return if id == CREATE_ID { "create the object" } else { "drop every handle" }.into();
        };
        let def = self.def(&instruction);
        let handle = self.object.handle_name(instruction.call.role, instruction.handle);
        let arguments = (def.show_arguments)(Numbers::for_model(instruction.numbers));
        let call = format!("{handle}.{}({arguments})", def.name);
        match part {
            Part::Phase(0) => call,
            Part::Phase(index) => format!("{call}: {}", def.phases[index].name),
            Part::Wait if instruction.polling == Polling::Move => format!("{call}: new waker"),
            Part::Wait => format!("{call}: go on"),
        }
    }
}

impl Object {
    fn handle_name(&self, role: usize, handle: usize) -> String {
        let role = &self.roles[role];
        if role.clone.is_some() { format!("{}{handle}", role.name) } else { role.name.to_owned() }
    }
}

struct Planner<'a> {
    object: &'a Object,
    operations: Vec<Operation>,
    handles: [usize; MOST_ROLES],
    fresh_values: i32,
    thread: usize,
    segment: usize,
    lap: (u32, u32),
    /// The handles that are gone, or busy with an enclosing call.
    unusable: HashSet<(usize, usize)>,
    /// The racing thread that has each handle.
    owners: HashMap<(usize, usize), usize>,
}

impl Planner<'_> {
    fn add(&mut self, instruction: Option<Instruction>, part: Part) -> u32 {
        let Self { thread, segment, lap, .. } = *self;
        self.operations.push(Operation { instruction, part, thread, segment, lap });
        self.operations.len() as u32 - 1
    }

    fn blocks(&mut self, blocks: &[Block]) -> Result<Vec<Instruction>, Unsuitable> {
        let mut instructions = Vec::new();
        for block in blocks.iter().filter(|block| !block.steps.is_empty()) {
            for lap in 0..block.times {
                self.lap = (lap, block.times);
                for step in &block.steps {
                    self.segment += 1;
                    self.step(step, &mut instructions)?;
                }
            }
        }
        self.lap = (0, 1);
        Ok(instructions)
    }

    fn step(&mut self, step: &Step, out: &mut Vec<Instruction>) -> Result<(), Unsuitable> {
        let call = self.admit(step)?;
        let def = self.object.call(call);
        let instruction = Instruction {
            call,
            handle: step.handle,
            polling: step.polling,
            inside: 0,
            id: self.operations.len() as u32,
            numbers: self.numbers(step, def)?,
        };
        let wait = (!step.polling.is_await()).then_some(Part::Wait);
        for part in (0..def.phases.len()).map(Part::Phase).chain(wait) {
            self.add(Some(instruction), part);
        }
        let place = out.len();
        out.push(instruction);
        self.unusable.insert((step.role, step.handle));
        for inner in &step.inside {
            if self.object.find(inner.role, &inner.call).is_some_and(|inner_call| {
                self.object.call(inner_call).style != Style::Immediate
                    && inner.polling != Polling::Cancel
            }) {
                return Err(Unsuitable(format!("'{}' waits inside '{}'", inner.call, step.call)));
            }
            self.step(inner, out)?;
        }
        out[place].inside = out.len() - place - 1;
        if !def.is_last {
            self.unusable.remove(&(step.role, step.handle));
        }
        Ok(())
    }

    fn admit(&mut self, step: &Step) -> Result<CallIndex, Unsuitable> {
        let refuse = |why: &str| Err(Unsuitable(format!("'{}' {why}", step.call)));
        let Some(call) = self.object.find(step.role, &step.call) else {
            return refuse(&format!("is none of {}", self.object.call_names().join(", ")));
        };
        let (def, handle) = (self.object.call(call), (step.role, step.handle));
        let most_handles =
            if self.object.roles[step.role].clone.is_some() { MOST_HANDLES } else { 1 };
        if self.operations.len() > MOST_OPERATIONS {
            return refuse(&format!("makes the scenario longer than {MOST_OPERATIONS} calls"));
        }
        if step.handle >= most_handles {
            return refuse("needs more handles than its role can have");
        }
        if self.unusable.contains(&handle) {
            return refuse("needs a handle that has been dropped or is busy");
        }
        if self.thread > 0 && *self.owners.entry(handle).or_insert(self.thread) != self.thread {
            return refuse("needs a handle that another thread has");
        }
        if !step.polling.is_await() && def.style != Style::Future {
            return refuse("is no future");
        }
        if !step.inside.is_empty() && !def.takes_calls_inside(step.polling) {
            return refuse("allows no calls inside it");
        }
        self.handles[step.role] = self.handles[step.role].max(step.handle + 1);
        Ok(call)
    }

    fn numbers(&mut self, step: &Step, def: &CallDef) -> Result<[i32; MOST_ARGUMENTS], Unsuitable> {
        let refusal = || {
            Unsuitable(format!("'{}' does not take the arguments {:?}", step.call, step.arguments))
        };
        let mut chosen = step.arguments.iter().copied();
        let mut numbers = [0; MOST_ARGUMENTS];
        for (number, domain) in numbers.iter_mut().zip(&def.domains) {
            let found = match *domain {
                Domain::Between(least, most) => {
                    chosen.next().filter(|it| (least..=most).contains(it))
                }
                Domain::Key => chosen.next().and_then(|key| key.checked_add_unsigned(self.lap.0)),
                Domain::Fresh => {
                    self.fresh_values += 1;
                    Some(self.fresh_values)
                }
                Domain::Caller => Some(step.handle as i32),
                Domain::Thread => Some(self.thread as i32),
            };
            *number = found.ok_or_else(refusal)?;
        }
        chosen.next().map_or(Ok(numbers), |_| Err(refusal()))
    }
}

impl CallDef {
    pub(crate) fn takes_calls_inside(&self, polling: Polling) -> bool {
        if self.gives_guard() { self.allows_calls_while_held } else { !polling.is_await() }
    }
}
