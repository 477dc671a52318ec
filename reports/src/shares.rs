//! Joining the shares of an exhaustive search that shards have done.

use evidence::{Check, Share, Verdict};
use serde_json::Value;

/// The checks, with each full set of shares made one. A check's shares must stand together.
pub(crate) fn join(checks: &[Check]) -> Vec<Check> {
    let groups = checks
        .chunk_by(|a, b| Share::whole(&a.id).is_some_and(|it| Some(it) == Share::whole(&b.id)));
    let joined = groups.flat_map(|group| match Share::whole(&group[0].id) {
        Some((id, count)) if count == group.len() => vec![whole(group.to_vec()).named(id)],
        _ => group.to_vec(),
    });
    joined.collect()
}

fn whole(mut shares: Vec<Check>) -> Check {
    // A share that is not all covered speaks for the whole: it failed, or gave up, or did it all alone.
    let uncovered: Vec<bool> =
        shares.iter_mut().map(|share| share.take_share().is_none()).collect();
    let weight = |index: &usize| (shares[*index].verdict, uncovered[*index]);
    let mut whole =
        shares.swap_remove((0..shares.len()).max_by_key(weight).expect("there are shares"));
    if uncovered.contains(&true) || whole.verdict != Verdict::Pass {
        return whole;
    }
    for share in shares {
        share.counts.iter().for_each(|(name, &count)| _ = whole.count(name, count));
        whole.elapsed_ms += share.elapsed_ms;
        let outputs = whole.details.get_mut("outputs").and_then(Value::as_object_mut);
        if let Some((sums, outputs)) =
            outputs.zip(share.details.get("outputs").and_then(Value::as_object))
        {
            for (text, count) in outputs {
                let sum = sums.get(text).and_then(Value::as_u64).unwrap_or(0);
                sums.insert(text.clone(), sum.saturating_add(count.as_u64().unwrap_or(0)).into());
            }
        }
    }
    whole.summary = evidence::proved(whole.counts.get("executions").copied().unwrap_or(0));
    whole.set_complete(true);
    whole
}

#[cfg(test)]
mod tests {
    use evidence::Shard;

    use super::*;

    fn share(index: usize, executions: u64) -> Check {
        let shard = Shard { index, count: 2 };
        let mut check = Check::new("").named(Share::id("test/a/b", shard));
        check.count("executions", executions).set_complete(false).set_share(Share(shard));
        check
    }

    #[test]
    fn a_search_is_proved_only_when_every_share_is_there_and_covered() {
        let [whole] = &join(&[share(1, 3), share(2, 4)])[..] else { panic!() };
        assert_eq!(
            (&*whole.id, whole.is_complete(), whole.counts["executions"]),
            ("test/a/b", Some(true), 7)
        );
        assert_eq!(join(&[share(1, 3)])[0].is_complete(), Some(false));

        let mut stopped = share(2, 4);
        stopped.inconclusive("interrupted").take_share();
        let [whole] = &join(&[share(1, 3), stopped])[..] else { panic!() };
        assert_eq!((whole.verdict, whole.is_complete()), (Verdict::Inconclusive, Some(false)));
    }
}
