use evidence::{Baseline, Change, Check, Report, Rise};
use indexmap::IndexMap;

use crate::words::is_loss;

/// How `report` differs from `old`, which was read from `file`. Checks are matched by id.
pub fn baseline(report: &Report, old: &Report, file: &str) -> Baseline {
    let (before, now) = (by_id(old), by_id(report));
    let mut rose = Vec::new();
    for check in &report.checks {
        let earlier = before.get(check.id.as_str());
        // Every count of a new check is new, so only its losses are news.
        for (name, &now) in check.counts.iter().filter(|(n, _)| earlier.is_some() || is_loss(n)) {
            let before = earlier.and_then(|earlier| earlier.counts.get(name)).copied();
            if now > before.unwrap_or(0) {
                rose.push(Rise { check: check.id.clone(), count: name.clone(), before, now });
            }
        }
    }
    rose.sort_by_key(|rise| !is_loss(&rise.count));

    let gone = before.keys().filter(|id| !now.contains_key(*id));
    let changes = now.keys().chain(gone).map(|&id| Change {
        check: id.to_owned(),
        before: before.get(id).map(|check| check.verdict),
        now: now.get(id).map(|check| check.verdict),
    });
    let changed = changes.filter(|change| change.before != change.now).collect();
    Baseline { file: file.to_owned(), rose, changed }
}

fn by_id(report: &Report) -> IndexMap<&str, &Check> {
    report.checks.iter().map(|check| (check.id.as_str(), check)).collect()
}
