use evidence::Check;
use rayon::prelude::*;

use crate::{CheckDef, Context, Cores};

/// Runs the entries that share the cores on rayon, then the others one by one, and returns the
/// checks in the entries' order. `done` hears of each as it ends.
pub fn run_checks(
    entries: &[CheckDef],
    context: &Context,
    done: impl Fn(&Check) + Sync,
) -> Vec<Check> {
    let run = |entry: &CheckDef| {
        let check = entry.run(context);
        done(&check);
        check
    };
    let shared: Vec<Option<Check>> = entries
        .par_iter()
        .with_max_len(1)
        .map(|entry| (entry.cores == Cores::Shared).then(|| run(entry)))
        .collect();
    entries.iter().zip(shared).map(|(entry, check)| check.unwrap_or_else(|| run(entry))).collect()
}
