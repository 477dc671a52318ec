//! A seeded search for a miss, for blocks whose graph is large.

use fastrand::Rng;

use super::Draw;
use super::block::Times;
use super::simulator::play_block;
use crate::Time;

/// How many small changes are tried on each fresh start.
const CLIMB: usize = 24;

/// Tries about `rounds` schedules in the hope that one makes one of the `suspects` late.
pub(super) fn find_miss(
    jobs: &[Times],
    suspects: &[usize],
    rounds: usize,
    rng: &mut Rng,
) -> Option<Vec<Draw>> {
    for _ in 0..rounds.div_ceil(CLIMB) {
        let victim = *rng.choice(suspects)?;
        let mut best = ambush(jobs, victim, rng);
        let (mut draws, mut latest) = (best.clone(), 0);
        let near = neighbours(jobs, &jobs[victim]);
        for _ in 0..CLIMB {
            for turn in play_block(&draws) {
                if turn.finish > jobs[turn.job].deadline {
                    return Some(draws.clone());
                }
                if turn.job == victim && turn.finish >= latest {
                    latest = turn.finish;
                    best.clone_from(&draws);
                }
            }
            draws.clone_from(&best);
            for _ in 0..rng.usize(1..=1 + near.len() / 4) {
                let changed = near[rng.usize(..near.len())];
                let job = &jobs[changed];
                if rng.bool() {
                    draws[changed].cost = within(job.cost_min, job.cost_max, rng);
                } else {
                    draws[changed].release = within(job.arrival_min, job.arrival_max, rng);
                }
            }
        }
    }
    None
}

/// Starts a long, less urgent job just before the victim and all that outranks it are released.
fn ambush(jobs: &[Times], victim: usize, rng: &mut Rng) -> Vec<Draw> {
    let target = &jobs[victim];
    let opening = match rng.choice(neighbours(&jobs[..victim], target)) {
        Some(other) if rng.bool() => jobs[other].arrival_max.min(target.arrival_max),
        _ => target.arrival_max,
    };
    let lesser = (victim + 1..jobs.len()).filter(|&job| jobs[job].arrival_min < opening);
    let blocker = lesser.max_by_key(|&job| {
        let Times { arrival_max, cost_max, .. } = jobs[job];
        arrival_max.min(opening) + cost_max
    });
    let draw = |(index, job): (usize, &Times)| {
        let release = match index {
            _ if Some(index) == blocker => opening - 1,
            _ if index > victim => job.arrival_max,
            _ => opening,
        };
        Draw { release: release.clamp(job.arrival_min, job.arrival_max), cost: job.cost_max }
    };
    jobs.iter().enumerate().map(draw).collect()
}

/// The jobs whose time from release to deadline meets that of `target`.
fn neighbours(jobs: &[Times], target: &Times) -> Vec<usize> {
    let end = |job: &Times| job.deadline.max(job.arrival_max + job.cost_max);
    let meets = |job: &Times| job.arrival_min <= end(target) && target.arrival_min <= end(job);
    (0..jobs.len()).filter(|&job| meets(&jobs[job])).collect()
}

/// Either end of a range, or anything in it.
fn within(least: Time, most: Time, rng: &mut Rng) -> Time {
    [least, most, rng.i64(least..=most)][rng.usize(..3)]
}
