//! Random systems whose times are a few nanoseconds, as plain data and as TOML.

use std::fmt::Write;

use fastrand::Rng;

#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    pub(crate) is_handler: bool,
    pub(crate) core: usize,
    pub(crate) priority: usize,
    pub(crate) period: Option<u32>,
    pub(crate) offset: Option<u32>,
    pub(crate) jitter: u32,
    pub(crate) burst: u32,
    pub(crate) burst_gap: u32,
    pub(crate) deadline: Option<u32>,
    pub(crate) skips: bool,
    pub(crate) cost: u32,
    pub(crate) min_cost: u32,
    pub(crate) cost_per_message: u32,
    pub(crate) takes: Option<usize>,
    pub(crate) batch: usize,
    pub(crate) sends: Vec<usize>,
    /// Keys that the brute force does not follow.
    pub(crate) more: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Queue {
    pub(crate) capacity: usize,
    pub(crate) policy: &'static str,
    pub(crate) freshness: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub(crate) policy: &'static str,
    pub(crate) is_preemptive: bool,
    pub(crate) rows: Vec<Row>,
    pub(crate) queues: Vec<Queue>,
    pub(crate) more: String,
}

fn one_in(rng: &mut Rng, count: u8) -> bool {
    rng.u8(..count) == 0
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

impl Sketch {
    /// Up to `size` queues and `size + 2` rows or so. Periods are a multiple of `size` too.
    pub(crate) fn random(rng: &mut Rng, size: usize, has_offsets: bool) -> Self {
        let queue = |rng: &mut Rng| Queue {
            capacity: pick(rng, &[1, 2, 3, 8]),
            policy: pick(rng, &["drop-new", "drop-new", "latest", "wait"]),
            freshness: one_in(rng, 4).then(|| rng.u32(3..12 * size as u32)),
        };
        let queues: Vec<Queue> = (0..rng.usize(1..=size)).map(|_| queue(rng)).collect();
        let mut ends = vec![(None, vec![0])];
        for queue in 0..queues.len() {
            if queue > 0 {
                let sender = rng.usize(..=ends.len());
                ends.extend((sender == ends.len()).then_some((None, Vec::new())));
                ends[sender].1.push(queue);
            }
            ends.push((Some(queue), Vec::new()));
        }
        for _ in 0..rng.usize(..size) {
            let queue = rng.usize(..queues.len());
            ends.push(match rng.u8(..6) {
                0 => (None, vec![queue]),
                1 => (Some(queue), Vec::new()),
                _ => (None, Vec::new()),
            });
        }
        rng.shuffle(&mut ends);
        let (cores, has_ties) = (1 + usize::from(one_in(rng, 3)), one_in(rng, 5));
        let row = |(index, (takes, sends)): (usize, (Option<usize>, Vec<usize>))| {
            let may_wait = sends.iter().any(|&queue| queues[queue].policy == "wait");
            let cost = rng.u32(1..=if takes.is_none() && sends.is_empty() { 5 } else { 2 });
            let mut row = Row {
                is_handler: !may_wait && one_in(rng, if takes.is_some() { 8 } else { 3 }),
                core: rng.usize(..cores),
                priority: if has_ties { rng.usize(..2) } else { index },
                cost,
                min_cost: pick(rng, &[0, 1, cost, cost]),
                cost_per_message: takes.map_or(0, |_| one_in(rng, 3).into()),
                batch: takes.map_or(1, |_| pick(rng, &[1, 1, 2, 4])),
                deadline: one_in(rng, 4).then(|| rng.u32(2..10 * size as u32)),
                burst: 1,
                takes,
                sends,
                ..Row::default()
            };
            if takes.is_none() || one_in(rng, 3) {
                let period = size as u32 * pick(rng, &[3, 4, 6, 12]);
                (row.period, row.deadline) = (Some(period), row.deadline.or(Some(period)));
                row.offset = has_offsets.then(|| rng.u32(..period));
                row.jitter = if one_in(rng, 8) { rng.u32(1..4) } else { 0 };
                (row.burst, row.burst_gap) = (1 + u32::from(one_in(rng, 5)), rng.u32(..3));
                row.skips = one_in(rng, 5);
            }
            row
        };
        let rows = ends.into_iter().enumerate().map(row).collect();
        let policy = pick(rng, &["fp", "fp", "fp", "fp", "superloop", "edf"]);
        let is_preemptive = policy != "superloop" && rng.bool();
        Self { policy, is_preemptive, rows, queues, more: String::new() }
    }

    /// Makes common what turns on the order of events within an instant: jobs that take no time,
    /// skipped overruns, tight deadlines, and rows that compete for a queue's messages.
    pub(crate) fn with_close_calls(mut self, rng: &mut Rng) -> Self {
        let taker = self.rows.iter().find(|row| row.takes.is_some() && row.period.is_none());
        if let Some(taker) = taker.filter(|_| rng.bool()) {
            let priority = rng.usize(..=self.rows.len());
            self.rows.push(Row { priority, deadline: Some(rng.u32(1..6)), ..taker.clone() });
        }
        for row in &mut self.rows {
            if one_in(rng, 3) {
                (row.cost, row.min_cost) = (0, 0);
            }
            if row.period.is_some() && rng.bool() {
                (row.skips, row.burst) = (true, rng.u32(1..=2));
            }
        }
        self
    }

    /// Adds overheads, sections, locks, blocking and random draws.
    pub(crate) fn enriched(mut self, rng: &mut Rng) -> Self {
        let locks = pick(rng, &["ceiling", "inheritance"]);
        let [switch, entry] = [(); 2].map(|()| u8::from(one_in(rng, 5)));
        self.more = format!("locks = '{locks}'\nswitch_time = {switch}\ninterrupt_entry = {entry}");
        for row in &mut self.rows {
            let (part, core) = (rng.u32(1..=row.cost), row.core);
            row.more = match rng.u8(..10) {
                0 => format!("critical = {part}\n"),
                1 | 2 => format!("steps = 'lock l{core} {part}; unlock l{core}'\n"),
                3 if !row.is_handler => {
                    format!("steps = 'work {part}; yield; work {}'\n", row.cost - part)
                }
                4 if row.period.is_some() => format!("blocking = {part}\n"),
                _ => String::new(),
            };
            row.more += pick(rng, &["", "costs = 'uniform'\n"]);
            if row.jitter > 0 {
                row.more += "arrivals = 'uniform'\n";
            } else if let (Some(period), None, true) = (row.period, row.takes, one_in(rng, 6)) {
                row.more += &format!("arrivals = 'poisson'\nmin_gap = {}\n", period - 2);
            }
        }
        self
    }

    /// The rows are called `r0`, `r1` and so on, and the queues `q0`, `q1`.
    pub(crate) fn toml(&self) -> String {
        let Self { policy, is_preemptive, more, .. } = self;
        let mut text = format!(
            "unit = 'ns'\nmost_urgent = 'lowest'\npolicy = '{policy}'\n\
             preemptive = {is_preemptive}\n{more}\n"
        );
        for (index, Queue { capacity, policy, freshness }) in self.queues.iter().enumerate() {
            writeln!(text, "[queue.q{index}]\ncapacity = {capacity}\npolicy = '{policy}'").unwrap();
            freshness.iter().for_each(|age| writeln!(text, "freshness = {age}").unwrap());
        }
        for (index, row) in self.rows.iter().enumerate() {
            let kind = if row.is_handler { "interrupt" } else { "task" };
            let sends: Vec<String> = row.sends.iter().map(|queue| format!("q{queue}")).collect();
            write!(text, "[{kind}.r{index}]\nsends = {sends:?}\n{}", row.more).unwrap();
            row.takes.iter().for_each(|queue| writeln!(text, "takes = 'q{queue}'").unwrap());
            text += if row.skips { "overrun = 'skip'\n" } else { "" };
            let numbers = [
                ("core", Some(row.core as u32)),
                ("priority", Some(row.priority as u32)),
                ("period", row.period),
                ("offset", row.offset),
                ("jitter", row.period.map(|_| row.jitter)),
                ("burst", row.period.map(|_| row.burst)),
                ("burst_gap", row.period.map(|_| row.burst_gap)),
                ("deadline", row.deadline),
                ("cost", Some(row.cost)),
                ("min_cost", Some(row.min_cost)),
                ("cost_per_message", row.takes.map(|_| row.cost_per_message)),
                ("batch", row.takes.map(|_| row.batch as u32)),
            ];
            for (key, number) in numbers {
                number.iter().for_each(|number| writeln!(text, "{key} = {number}").unwrap());
            }
        }
        text
    }
}
