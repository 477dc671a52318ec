use evidence::{Finding, FindingKind, LOSS_CAUSES};
use oracle::{Audit, End, ItemId, SearchResult};

use super::{Delivery, run::share};

/// How often one kind of fault was seen, and the first item that showed it.
#[derive(Clone, Copy, Default)]
struct Fault {
    count: u64,
    first: Option<ItemId>,
}

impl Fault {
    fn add(&mut self, item: ItemId) {
        self.count += 1;
        self.first.get_or_insert(item);
    }
}

/// Accounts for every message, from what each consumer received and from the ledger.
pub(super) fn tally(delivery: Delivery, received: &[Vec<ItemId>], audit: Audit) -> SearchResult {
    let ends: Vec<u32> =
        (0..delivery.producers).map(|producer| share(delivery, producer).end).collect();
    let mut has_arrived = vec![false; delivery.messages as usize];
    let [mut lost, mut duplicated, mut reordered, mut torn] = [Fault::default(); 4];
    for items in received {
        // Order holds between one producer and one consumer.
        let mut latest = vec![ItemId::BLANK; delivery.producers];
        for &item in items {
            match (item.0 as usize).checked_sub(1).and_then(|index| has_arrived.get_mut(index)) {
                None => torn.add(item),
                Some(true) => duplicated.add(item),
                Some(has_arrived) => {
                    *has_arrived = true;
                    let latest = &mut latest[ends.partition_point(|&end| end <= item.0)];
                    if item < *latest { reordered.add(item) } else { *latest = item }
                }
            }
        }
    }
    (1..)
        .zip(has_arrived)
        .filter(|(_, has_arrived)| !has_arrived)
        .for_each(|(item, _)| lost.add(ItemId(item)));
    torn.count += audit.torn_drops;

    let faults = [
        ("lost", FindingKind::Lost, lost),
        ("duplicated", FindingKind::Duplicated, duplicated),
        ("reordered", FindingKind::Reordered, reordered),
        ("torn", FindingKind::Torn, torn),
        ("leaked", FindingKind::Leaked, Fault { count: audit.leaked, first: audit.first_leaked }),
        (
            "dropped_twice",
            FindingKind::DroppedTwice,
            Fault { count: audit.dropped_twice, first: audit.first_dropped_twice },
        ),
    ];
    let end = faults
        .iter()
        .find(|(_, _, fault)| fault.count > 0)
        .map_or(End::Passed, |(name, kind, fault)| finding(name, kind.clone(), *fault).into());
    let delivered = ("delivered", u64::from(delivery.messages) - lost.count);
    SearchResult::new(
        [delivered].into_iter().chain(faults.map(|(name, _, fault)| (name, fault.count))),
        end,
    )
}

fn finding(name: &str, kind: FindingKind, fault: Fault) -> Finding {
    let meaning =
        LOSS_CAUSES.iter().find(|(cause, _)| *cause == name).map_or(name, |(_, meaning)| meaning);
    let first = fault.first.map_or_else(String::new, |item| format!("; the first: {item}"));
    Finding::new(kind, format!("items {meaning}: {}{first}", fault.count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_has_its_own_count() {
        let delivery = Delivery {
            capacity: 1,
            producers: 2,
            consumers: 2,
            blocking: false,
            messages: 8,
            hang_timeout_ms: 0,
        };
        // The producers send 1 to 4 and 5 to 8.
        let received = [vec![5, 2, 1, 6, u32::MAX], vec![3, 6, 0, 8]]
            .map(|items| items.into_iter().map(ItemId).collect());
        let result = tally(delivery, &received, Audit { leaked: 3, ..Audit::default() });
        let counts: Vec<u64> = result.counts.values().copied().collect();
        assert_eq!(counts, [6, 2, 1, 1, 2, 3, 0], "{:?}", result.counts);
        assert!(matches!(result.end, End::Failed(finding) if finding.kind == FindingKind::Lost));
    }
}
