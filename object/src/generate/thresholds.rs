//! Finds the long set-ups after which a call does something rare, such as a resize.
//!
//! A resize or a new block allocates. So each series of set-ups is run on one thread, and a call
//! that allocates far more than it does elsewhere in its series marks a threshold.

use super::survey::{Survey, key_place};
use crate::Object;
use crate::definition::Style;
use crate::scenario::{Block, Scenario, Step};

/// A drained object keeps up to this many things.
const MOST_KEPT: u32 = 4;
/// The thresholds that are kept of each series.
const MOST_OF_A_SERIES: usize = 4;
/// An allocation is rare if it passes twice the median by this many bytes.
const MARGIN: u64 = 64;

/// A set-up, and the call that is interesting to make next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Threshold {
    pub(super) setup: Vec<Block>,
    pub(super) next: Step,
}

/// Runs scenarios on one thread, and gives for each how many bytes its last call allocated.
pub type Measure<'a> = &'a mut dyn FnMut(&[Scenario]) -> Vec<u64>;

impl Threshold {
    fn new(object: &Object, blocks: &[(u32, &[&Step])], next: &Step, key: u32) -> Self {
        let block = |&(times, steps): &(u32, &[&Step])| Block {
            times,
            steps: steps.iter().copied().cloned().collect(),
        };
        let mut next = next.clone();
        key_place(object, &next).inspect(|&place| next.arguments[place] = key as i32);
        Self { setup: blocks.iter().map(block).collect(), next }
    }

    fn scenario(&self) -> Scenario {
        let mut scenario = Scenario { setup: self.setup.clone(), ..Scenario::default() };
        scenario.setup.push(Block::once(vec![self.next.clone()]));
        scenario.tidy();
        scenario
    }
}

pub(super) fn find(
    object: &Object,
    survey: &Survey,
    longest: u32,
    measure: Measure<'_>,
) -> Vec<Threshold> {
    let is_immediate = |step: &&Step| object.def_of(step).style == Style::Immediate;
    let Some(fill) = survey.fillers.iter().find(is_immediate) else { return Vec::new() };
    let drainers: Vec<&Step> = survey.drainers.iter().filter(is_immediate).collect();
    let at =
        |blocks: &[(u32, &[&Step])], next: &Step, key| Threshold::new(object, blocks, next, key);

    let growth = (1..=longest).map(|size| at(&[(size, &[fill])], fill, size));
    let mut found = rare(growth.collect(), measure);
    let grown = found.iter().map(|threshold| threshold.setup[0].times + 1);
    let mut sizes: Vec<u32> = grown.filter(|&size| size > MOST_KEPT).collect();
    sizes.truncate(MOST_OF_A_SERIES / 2);

    if let Some(&drain) = drainers.first() {
        let laps = (1..=longest).map(|laps| at(&[(laps, &[fill, drain])], fill, laps));
        found.extend(rare(laps.collect(), measure).into_iter().take(MOST_OF_A_SERIES / 2));
    }
    // Shrinking is often left to one call, and then is overdue after a drain by another.
    let Some(&size) = sizes.first() else { return found };
    for drain in
        drainers.iter().filter(|drain| object.def_of(drain).phases[0].alternatives.is_empty())
    {
        for next in &drainers {
            let drained =
                |kept: u32| at(&[(size, &[fill]), (size - kept, &[drain])], next, size - kept);
            let series: Vec<Threshold> = (1..size).map(drained).collect();
            found.extend(rare_among_fewest(series, &at(&[(MOST_KEPT, &[fill])], next, 0), measure));
        }
    }
    found
}

/// The first few of a series at which the call allocates far more than it mostly does.
fn rare(series: Vec<Threshold>, measure: Measure<'_>) -> Vec<Threshold> {
    let bytes = measure(&series.iter().map(Threshold::scenario).collect::<Vec<_>>());
    let mut sorted = bytes.clone();
    sorted.sort_unstable();
    above(series, bytes, sorted.get(sorted.len() / 2).copied().unwrap_or(0))
}

/// The same, by what the call allocates in a small object, since most of this series may be rare.
fn rare_among_fewest(
    series: Vec<Threshold>,
    small: &Threshold,
    measure: Measure<'_>,
) -> Vec<Threshold> {
    let usual = measure(&[small.scenario()]).pop().unwrap_or(0);
    let bytes = measure(&series.iter().map(Threshold::scenario).collect::<Vec<_>>());
    above(series, bytes, usual)
}

fn above(series: Vec<Threshold>, bytes: Vec<u64>, usual: u64) -> Vec<Threshold> {
    let rare = series.into_iter().zip(bytes).filter(|(_, bytes)| *bytes > 2 * usual + MARGIN);
    rare.map(|(threshold, _)| threshold).take(MOST_OF_A_SERIES).collect()
}

/// Set-ups that bring an index to a power of two, where a ring wraps without allocating.
pub(super) fn wraps(object: &Object, survey: &Survey, longest: u32) -> Vec<Threshold> {
    let (Some(fill), Some(drain)) = (survey.fillers.first(), survey.drainers.first()) else {
        return Vec::new();
    };
    let laps = (1..).map(|power| (1 << power) - 1).take_while(|&laps| laps <= longest);
    laps.map(|laps| Threshold::new(object, &[(laps, &[fill, drain])], fill, laps)).collect()
}
