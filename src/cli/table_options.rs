use task_model::input::{MostUrgent, Rtos, Settings, TimeScale};
use task_model::{Locks, Policy, Switching};

/// The options that say what a task table's rows do not. Each takes the place of the file's key.
#[derive(clap::Args)]
#[command(next_help_heading = "Options for a task table")]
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
        }
    }
}
