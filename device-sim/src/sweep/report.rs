use std::fmt;

use device::Loss;
use evidence::{Check, Table, grouped};
use serde_json::{Value, json};

use super::{Advice, Obstacle, Sweep};
use crate::scenario::{Keyword, Measure};

/// What the table shows of the run at each smallest capacity.
const SHOWN: [Measure; 6] = [
    Measure::Lost(Loss::DropNew),
    Measure::Lost(Loss::DropOld),
    Measure::Lost(Loss::Stale),
    Measure::Lost(Loss::Cancel),
    Measure::Lost(Loss::Failed),
    Measure::Missed,
];

impl Sweep {
    /// Adds the advice to a scenario's check. The verdict stays that of the scenario's own queue.
    pub fn add_to(&self, check: &mut Check) {
        let columns = [&["policy", "capacity"][..], &SHOWN.map(Measure::name)].concat();
        let mut table = Table::new("The smallest queues that meet the limits", &columns);
        for advice in &self.0 {
            check.note(advice.to_string());
            if let Ok((capacity, totals)) = &advice.smallest {
                let queue = [advice.policy.name().to_owned(), capacity.to_string()];
                let counts = SHOWN.map(|measure| grouped(measure.of(totals)));
                table.rows.push(queue.into_iter().chain(counts).collect());
            }
        }
        if !table.rows.is_empty() {
            check.exhibit(table);
        }
        check.details.insert("sweep".to_owned(), self.0.iter().map(Advice::json).collect());
    }
}

impl Advice {
    fn json(&self) -> Value {
        let obstacle = self.smallest.as_ref().err().map(|obstacle| match obstacle {
            Obstacle::SlowConsumer { .. } => "slow-consumer",
            Obstacle::StaleAnyway => "stale-anyway",
            Obstacle::Limit(_) => "limit",
        });
        json!({
            "policy": self.policy.name(),
            "capacity": self.smallest.as_ref().ok().map(|(capacity, _)| capacity),
            "obstacle": obstacle,
            "exhaustive": self.exhaustive_to.is_none(),
        })
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "With {}, ", self.policy.name())?;
        match &self.smallest {
            Ok((capacity, _)) => {
                write!(f, "the smallest capacity that meets the limits is {capacity}.")
            }
            Err(obstacle) => write!(f, "no capacity meets the limits: {obstacle}."),
        }?;
        self.exhaustive_to.map_or(Ok(()), |capacity| {
            write!(f, " Above {capacity}, not every capacity was tried.")
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SlowConsumer { readings, carried } => write!(
                f,
                "the consumer is slower on average, with time for {carried} of {readings} readings"
            ),
            Self::StaleAnyway => {
                f.write_str("given room to wait, the readings would go stale anyway")
            }
            Self::Limit(breach) => write!(f, "even in the largest queue, {breach}"),
        }
    }
}
