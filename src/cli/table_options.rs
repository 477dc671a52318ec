use std::path::Path;

use task_model::input::{BitRate, MostUrgent, Rtos, Settings, TimeScale, TimeText};
use task_model::{Locks, Policy, Switching};

use super::Error;
use super::source::Source;

/// The most that a file of measured times may hold.
const SAMPLES_LIMIT_MIB: u64 = 256;

/// The options that say what a task table's rows do not. Each takes the place of the file's key.
#[derive(clap::Args)]
#[command(next_help_heading = "Options for a task table or a system")]
pub(super) struct TableOptions {
    /// Take preemption, the order of priorities and locks from: freertos, zephyr, rtic or osek
    #[arg(long, value_name = "NAME")]
    rtos: Option<Rtos>,
    /// Which priority number runs first: lowest or highest
    #[arg(long, value_name = "END")]
    most_urgent: Option<MostUrgent>,
    /// The same for interrupt handlers, if they are numbered the other way round
    #[arg(long, value_name = "END")]
    most_urgent_interrupt: Option<MostUrgent>,
    /// How locks work: ceiling, inheritance or plain
    #[arg(long, value_name = "PROTOCOL")]
    locks: Option<Locks>,
    /// fixed-priority, edf or superloop [default: the file's, or fixed-priority]
    #[arg(long)]
    policy: Option<Policy>,
    /// Let a more urgent task preempt a running one
    #[arg(long)]
    preemptive: bool,
    /// The unit of times that have none: ns, us, ms, s, or a tick's length such as 125us
    #[arg(long)]
    unit: Option<TimeScale>,
    /// Pass over a column that does not bear on the answer; may be given again
    #[arg(long, value_name = "HEADING")]
    ignore_column: Vec<String>,
    /// What it takes to switch from one task to another, such as 2us
    #[arg(long, value_name = "TIME")]
    switch_time: Option<TimeText>,
    /// What it takes to enter an interrupt handler and return from it
    #[arg(long, value_name = "TIME")]
    interrupt_entry: Option<TimeText>,
    /// The speed of a CAN bus, such as 500k [default: the DBC file's Baudrate]
    #[arg(long, value_name = "RATE")]
    bit_rate: Option<BitRate>,
    /// The least time between two of a CAN frame for which the DBC file gives none
    #[arg(long, value_name = "TIME")]
    min_gap: Option<TimeText>,
}

impl TableOptions {
    pub(super) fn settings(&self) -> Settings {
        Settings {
            policy: self.policy,
            switching: self.preemptive.then_some(Switching::Preemptive),
            most_urgent: self.most_urgent,
            most_urgent_interrupt: self.most_urgent_interrupt,
            locks: self.locks,
            rtos: self.rtos,
            unit: self.unit,
            ignored_columns: self.ignore_column.clone(),
            switch_time: self.switch_time.clone(),
            interrupt_entry: self.interrupt_entry.clone(),
            bit_rate: self.bit_rate,
            min_gap: self.min_gap.clone(),
            ..Settings::default()
        }
    }
}

/// Opens the files of samples that the system in `file` names, from that file's folder.
pub(super) fn samples_beside(file: &Path) -> impl Fn(&str) -> Result<String, String> {
    move |name| {
        let path = file.parent().unwrap_or(Path::new("")).join(name);
        match Source::read_table(&path, SAMPLES_LIMIT_MIB) {
            Ok(source) => Ok(source.text),
            Err(Error::Usage(cause)) => Err(cause),
            Err(_) => Err(format!("{name} is not text")),
        }
    }
}
