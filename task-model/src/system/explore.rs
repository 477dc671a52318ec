//! Every schedule of a system whose arrivals are all known.
//!
//! Costs may be anything up to the longest, so there are countless schedules. But between two
//! boundaries (a release, or a message going stale) only the order of events matters, and of all
//! schedules with one order the worst is that in which each event comes as late as it can. So a
//! running piece ends at its longest, or just as something else happens, or just before a boundary.
//! The search ends when every state is no worse than one a whole number of hyperperiods earlier.

use rustc_hash::FxHashMap;

use super::arrivals::UNBOUNDED;
use super::figures::{Figure, Figures, Peaks};
use super::machine::{CoreSet, Machine, members};
use super::pieces::OPEN;
use super::plan::Plan;
use super::script::{PieceId, Script};
use super::ties::Ties;
use crate::budget::{Budget, Exhausted};
use crate::{Policy, Time};

/// A search is given up once so many cores run at once, since any subset may end together.
const MOST_BUSY_CORES: u32 = 4;

pub(super) struct Exploration {
    /// What no run passes, if the search came to an end and left nothing out.
    pub(super) bounds: Option<Figures>,
    /// For the figures that rose, the script of the greatest value seen.
    pub(super) scripts: Vec<Script>,
}

/// Whether [`explore`] can cover all that the system does.
pub(super) fn applies(plan: &Plan<'_>) -> bool {
    let is_known = plan.rows.iter().all(|planned| {
        let (row, core) = (planned.row, &plan.system.cores[planned.row.core]);
        let arrivals = match &row.arrivals {
            Some(own) => own.offset.is_some() && own.jitter == 0 && !own.has_random_gaps(),
            None => core.policy != Policy::Edf || row.deadline.is_none(),
        };
        // A time slice may end at any instant, and not only when something else happens.
        let is_sliced = planned.is_tied
            && planned.base == OPEN
            && core.policy == Policy::FixedPriority
            && !plan.system.no_time_slicing;
        arrivals && !is_sliced && row.blocking == 0 && row.critical == 0 && core.bit_time.is_none()
    });
    is_known && plan.hyperperiod() < UNBOUNDED
}

/// A choice on the way to a state.
#[derive(Clone, Copy)]
enum Choice {
    Saving(PieceId, Time),
    Winner(Time, usize),
}

#[derive(Clone)]
struct State<'a> {
    machine: Machine<'a>,
    /// The latest boundary, which is the earliest that the machine's time can stand for.
    boundary: Time,
    /// The last choice on the way here, as a place in [`Search::choices`].
    trail: Option<usize>,
}

/// States by their shape. Of two with one shape, that which is nowhere greater is left out.
#[derive(Default)]
struct Frontier(FxHashMap<Vec<i64>, Vec<Vec<i64>>>);

impl Frontier {
    /// Adds a state, unless one that is at least as bad is there already.
    fn admits(&mut self, state: &State<'_>, origin: Time) -> bool {
        let (shape, extent) = state.machine.summary(origin, state.boundary);
        let covers =
            |high: &[i64], low: &[i64]| high.iter().zip(low).all(|(high, low)| high >= low);
        let known = self.0.entry(shape).or_default();
        if known.iter().any(|other| covers(other, &extent)) {
            return false;
        }
        known.retain(|other| !covers(&extent, other));
        known.push(extent);
        true
    }

    /// Whether a state that was admitted has not been outdone since.
    fn still_holds(&self, state: &State<'_>, origin: Time) -> bool {
        let (shape, extent) = state.machine.summary(origin, state.boundary);
        self.0.get(&shape).is_some_and(|known| known.contains(&extent))
    }
}

struct Search<'a> {
    plan: &'a Plan<'a>,
    budget: &'a mut Budget,
    /// Whether no job can run shorter than its longest.
    has_fixed_costs: bool,
    /// Whether time slices among equal deadlines, which are not followed, could do worse.
    needs_slices: bool,
    peaks: Peaks<'a>,
    /// Each choice that was made, with the place of the one before it.
    choices: Vec<(Option<usize>, Choice)>,
    /// For each figure, the trail to its greatest value and the instant of that.
    best: FxHashMap<Figure, (Option<usize>, Time)>,
}

pub(super) fn explore(plan: &Plan<'_>, budget: &mut Budget) -> Exploration {
    let has_fixed_costs = plan.rows.iter().all(|row| row.min_cost == row.full_cost());
    let (choices, best) = Default::default();
    let peaks = Peaks::new(plan);
    let mut search =
        Search { plan, budget, has_fixed_costs, needs_slices: false, peaks, choices, best };
    let is_complete = search.run().is_ok() && !search.needs_slices;
    let mut ends: Vec<_> = search.best.values().copied().collect();
    ends.sort_unstable();
    ends.dedup();
    let scripts = ends.into_iter().map(|(trail, at)| search.script(trail, at)).collect();
    let mut bounds = search.peaks.values;
    // A job that its queue triggers is at its worst when it arrives early, which is not followed.
    for (index, planned) in
        plan.rows.iter().enumerate().filter(|(_, own)| own.row.arrivals.is_none())
    {
        bounds[Figure::Response(index)] = UNBOUNDED;
        bounds[Figure::Streak(index)] = planned.row.deadline.map_or(0, |_| UNBOUNDED);
    }
    Exploration { bounds: is_complete.then_some(bounds), scripts }
}

impl<'a> Search<'a> {
    fn run(&mut self) -> Result<(), Exhausted> {
        let (hyperperiod, steady) = (self.plan.hyperperiod(), self.plan.last_offset());
        let jobs =
            self.plan.arrivals().map(|own| own.pattern.most_in(hyperperiod)).max().unwrap_or(0);
        let machine = Machine::new(self.plan, &super::machine::OnTime);
        let mut layer = vec![State { machine, boundary: 0, trail: None }];
        let mut seen = Frontier::default();
        while let Some(first) = layer.first() {
            let release = first.machine.next_release();
            layer = self.reach(layer, release)?;
            if release >= steady && (release - steady) % hyperperiod == 0 {
                layer.retain(|state| seen.admits(state, release));
            }
            // A row that is so far behind is not going to catch up.
            if layer.iter().any(|state| state.machine.furthest_behind() as i64 > 2 * jobs + 8) {
                return Err(Exhausted);
            }
        }
        Ok(())
    }

    /// The states just after the next release, from those just after the last.
    fn reach(
        &mut self,
        mut open: Vec<State<'a>>,
        release: Time,
    ) -> Result<Vec<State<'a>>, Exhausted> {
        let (mut within, mut after, mut reached) =
            (Frontier::default(), Frontier::default(), Vec::new());
        // The latest states come first, since they tend to outdo the others.
        while let Some(state) = open.pop() {
            for (instant, ending) in self.moves(&state.machine)? {
                for next in self.step(&state, instant, ending)? {
                    let (frontier, states) = if instant == release {
                        (&mut after, &mut reached)
                    } else {
                        (&mut within, &mut open)
                    };
                    if frontier.admits(&next, release) {
                        states.push(next);
                    }
                }
            }
        }
        reached.retain(|state| after.still_holds(state, release));
        Ok(reached)
    }

    /// What can happen next, as an instant and the cores whose pieces end at it.
    fn moves(&self, machine: &Machine<'_>) -> Result<Vec<(Time, CoreSet)>, Exhausted> {
        let (end, boundary) = (machine.next_end(), machine.next_boundary());
        if self.has_fixed_costs {
            return Ok(vec![(end.min(boundary), machine.ending_at(end.min(boundary)))]);
        }
        let busy = machine.ending_at(UNBOUNDED - 1);
        if busy.count_ones() > MOST_BUSY_CORES {
            return Err(Exhausted);
        }
        let subsets =
            std::iter::successors(Some(busy), |&set| (set != 0).then(|| (set - 1) & busy));
        let before =
            subsets.clone().filter(|&set| set != 0).map(|set| (end.min(boundary - 1), set));
        let due = machine.ending_at(boundary);
        let at =
            subsets.filter(|&set| end >= boundary && set & due == due).map(|set| (boundary, set));
        Ok(at.chain(before).collect())
    }

    /// The states after a move, one for each way of settling its ties.
    fn step(
        &mut self,
        state: &State<'a>,
        instant: Time,
        ending: CoreSet,
    ) -> Result<Vec<State<'a>>, Exhausted> {
        let is_boundary = self.has_fixed_costs || instant == state.machine.next_boundary();
        let boundary = if is_boundary { instant } else { state.boundary };
        let mut trail = state.trail;
        for (piece, saving) in
            members(ending).filter_map(|core| state.machine.cut_short(core, instant))
        {
            trail = self.note(trail, Choice::Saving(piece, saving));
        }
        let mut ties = Ties::new(self.plan, boundary);
        let mut states = Vec::new();
        loop {
            self.budget.spend(state.machine.size())?;
            let mut machine = state.machine.clone();
            machine.step(instant, ending, &mut ties, &mut self.peaks);
            let winners = ties.winners.iter();
            let trail =
                winners.fold(trail, |trail, &row| self.note(trail, Choice::Winner(instant, row)));
            self.best.extend(self.peaks.risen.drain(..).map(|figure| (figure, (trail, instant))));
            states.push(State { machine, boundary, trail });
            if !ties.advance() {
                self.needs_slices |= ties.needs_slices;
                return Ok(states);
            }
        }
    }

    fn note(&mut self, trail: Option<usize>, choice: Choice) -> Option<usize> {
        self.choices.push((trail, choice));
        Some(self.choices.len() - 1)
    }

    fn script(&self, trail: Option<usize>, instant: Time) -> Script {
        let mut script = Script { end: instant + 1, ..Script::default() };
        for at in std::iter::successors(trail, |&at| self.choices[at].0) {
            match self.choices[at].1 {
                Choice::Saving(piece, saving) => drop(script.savings.insert(piece, saving)),
                Choice::Winner(instant, row) => script.winners.push((instant, row)),
            }
        }
        script.winners.reverse();
        script
    }
}
