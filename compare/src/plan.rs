use std::{fmt, str::FromStr, time::Duration};

use evidence::{Machine, Profile, Report};
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::session::Session;
use crate::{Contestant, Mode, Shape, Workload, cost, latency, overload, throughput, workers};

/// One kind of measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    /// Items a second.
    Throughput,
    /// The time from push to pop, at a steady pace.
    Latency,
    /// The time there and back through two queues.
    RoundTrip,
    /// Memory, and processor time while idle.
    Cost,
    /// What each overflow policy loses to a slow consumer.
    Overload,
}

impl Measure {
    /// Every measure, in the order of the report.
    pub const ALL: [Self; 5] =
        [Self::Throughput, Self::Latency, Self::RoundTrip, Self::Cost, Self::Overload];
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Throughput => "throughput",
            Self::Latency => "latency",
            Self::RoundTrip => "round-trip",
            Self::Cost => "cost",
            Self::Overload => "overload",
        })
    }
}

impl FromStr for Measure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|m| m.to_string().eq_ignore_ascii_case(text));
        let names = || Self::ALL.map(|measure| measure.to_string()).join(", ");
        named.ok_or_else(|| format!("the measures are {}", names()))
    }
}

/// What to measure, and for how long.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The kinds of measurement.
    pub measures: Vec<Measure>,
    /// The calls and threads. Latency is measured from 1 to 1, with those of
    /// their calls that try or block.
    pub shapes: Vec<Shape>,
    /// The capacities. Latency and round trip use the largest.
    pub capacities: Vec<usize>,
    /// Each one of [`ITEM_BYTES`](crate::ITEM_BYTES). They apply to throughput and memory.
    pub item_bytes: Vec<usize>,
    /// How often each figure is measured, from 1. With fewer than 6, every difference is a tie.
    pub repeats: usize,
    /// How long one repeat lasts.
    pub repeat_time: Duration,
    /// Items a second from the paced producer of latency and overload, from 1.
    pub rate_per_s: u32,
}

impl Plan {
    /// The usual workloads, measured as thoroughly as the profile asks.
    pub fn of(profile: Profile) -> Self {
        Self {
            measures: Measure::ALL.to_vec(),
            shapes: vec![
                Shape::pair(Mode::Try),
                Shape::pair(Mode::Blocking),
                Shape { mode: Mode::Blocking, producers: 4, consumers: 4 },
                Shape::pair(Mode::Async),
                Shape::pair(Mode::Batch),
            ],
            capacities: vec![16, 1024],
            item_bytes: vec![8, 64],
            repeats: profile.pick(11, 21, 41),
            repeat_time: Duration::from_millis(profile.pick(3, 10, 60)),
            rate_per_s: 100_000,
        }
    }

    /// Every shape at every capacity and item size.
    pub fn workloads(&self) -> impl Iterator<Item = Workload> {
        self.shapes.iter().flat_map(move |&shape| {
            self.item_bytes.iter().flat_map(move |&item_bytes| {
                self.capacities.iter().map(move |&capacity| Workload {
                    shape,
                    capacity,
                    item_bytes,
                })
            })
        })
    }

    /// How often [`run`](Self::run) reports a step.
    pub fn steps(&self) -> usize {
        let rounds = |measure: &Measure| match measure {
            Measure::Throughput => self.workloads().count() * self.repeats,
            Measure::Latency => self.modes().len() * self.repeats,
            Measure::RoundTrip => self.repeats,
            Measure::Cost => 1,
            Measure::Overload => self.capacities.len(),
        };
        Measure::ALL.iter().filter(|measure| self.measures.contains(measure)).map(rounds).sum()
    }

    /// Measures the contestants. `step` hears what is next, between repeats.
    pub fn run(&self, contestants: &[Contestant], mut step: impl FnMut(&str)) -> Report {
        let mut session = Session::new(self, contestants, &mut step);
        for measure in Measure::ALL.iter().filter(|measure| self.measures.contains(measure)) {
            match measure {
                Measure::Throughput => throughput::measure(&mut session),
                Measure::Latency => latency::one_way(&mut session),
                Measure::RoundTrip => latency::round_trip(&mut session),
                Measure::Cost => cost::measure(&mut session),
                Measure::Overload => overload::measure(&mut session),
            }
        }
        Report { machine: Some(machine()), ..session.finish() }
    }

    /// How much time may go to repeats that have to be made again.
    pub(crate) fn spare_time(&self) -> Duration {
        Duration::from_secs(1) + self.repeat_time * 4 * self.steps() as u32
    }

    pub(crate) fn modes(&self) -> Vec<Mode> {
        let is_used = |mode: &Mode| self.shapes.iter().any(|shape| shape.mode == *mode);
        [Mode::Try, Mode::Blocking].into_iter().filter(is_used).collect()
    }

    pub(crate) fn largest_capacity(&self) -> usize {
        self.capacities.iter().copied().max().unwrap_or(1)
    }

    /// The time between the paced producer's items.
    pub(crate) fn interval(&self) -> Duration {
        Duration::from_secs(1) / self.rate_per_s
    }

    /// How many of them are due in `time`.
    pub(crate) fn items_in(&self, time: Duration) -> u32 {
        ((time.as_secs_f64() * f64::from(self.rate_per_s)).round() as u32).max(1)
    }
}

fn machine() -> Machine {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let cpu = system.as_ref().ok().and_then(|system| system.cpus().first());
    let brand = cpu.map(|cpu| cpu.brand().trim()).filter(|name| !name.is_empty());
    Machine {
        cpu: brand.unwrap_or(std::env::consts::ARCH).to_owned(),
        cores: workers::cores(),
        build: if cfg!(debug_assertions) { "debug" } else { "release" }.to_owned(),
    }
}
