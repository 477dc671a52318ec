//! A check's counts in words. Their names, such as `late_tasks`, are for scripts.

use evidence::{Check, LOSS_CAUSES, Verdict, grouped};

use crate::words::is_loss;

/// Each count's name, and its phrase. `#` is the figure, and `[a|b]` is `a` for one and `b` for more.
/// An empty phrase leaves out a count that a table of the check shows, or that only qverify reads.
const PHRASES: &[(&str, &str)] = &[
    // Searches and races.
    ("scripts", "# script[|s]"),
    ("scenarios", "# scenario[|s]"),
    ("executions", "# execution[|s]"),
    ("schedules", "# schedule[|s]"),
    ("rounds", "# round[|s] on real threads"),
    ("histories", "# distinct histor[y|ies] judged"),
    ("proved", "# proved"),
    ("stale_reads", "# stale load[|s]"),
    ("injections", "# injected timeout[|s] or spurious event[|s]"),
    ("sleeps", "# wait[|s] that slept"),
    ("pruned", "# schedule[|s] cut short in a spin loop"),
    ("complete_one_deeper", "# searched with one more preemption"),
    ("left_to_the_explorer", "# that can block left to the explorer"),
    ("last_call_bytes", ""),
    ("races_tried", "# race[|s] tried"),
    ("atomics_raced", "# atomic operation[|s] reached in a race"),
    ("atomics_not_raced", "# reached only outside a race"),
    ("weakenings", "# weaker ordering[|s] tried"),
    ("needed", "# shown to be too weak"),
    ("unnecessary", "# proved enough for these scripts"),
    ("not_shown", "# undecided"),
    ("declared", "# kind[|s] of call declared"),
    ("undeclared", "# not declared"),
    ("delivered", "# item[|s] delivered"),
    ("calls_judged", "# call[|s] judged as a history"),
    ("rounds_made_again", "# round[|s] measured again because other work took a core"),
    // Histories.
    ("calls", "# call[|s]"),
    ("keys", "# key[|s]"),
    ("pushed", "# value[|s] pushed"),
    ("popped", "# popped"),
    ("full", "# push[|es] that found the queue full"),
    ("empty", "# pop[|s] that found the queue empty"),
    ("pending", "# call[|s] that never returned"),
    ("no_effect", "# failed call[|s] taken to have no effect"),
    // Tasks, systems and the device.
    ("tasks", "# task[|s]"),
    ("late_tasks", "# of which can be late"),
    ("queues", "# queue[|s]"),
    ("counters", "# shared counter[|s]"),
    ("interleavings", "# interleaving[|s]"),
    ("unprotected", "a least final value of # without a lock"),
    ("protected", "a least final value of # with a lock"),
    ("jobs", "# job[|s]"),
    ("states", "# state[|s] searched"),
    ("missed", "# deadline[|s] missed"),
    ("offered", "# message[|s] offered"),
    ("taken", "# taken"),
    ("sent", "# sent"),
    ("queued", "# still queued at the end"),
    ("peak_depth", "at most # queued at once"),
    ("errors", "# entr[y|ies] into ERROR"),
    ("cancel", "# cancelled while queued (cancel)"),
    ("failed", "# that could not be sent (failed)"),
    ("ticks_off", "# reading[|s] not taken while the device was stopped or detached"),
    ("age_p50_ms", ""),
    ("age_p90_ms", ""),
    ("age_p99_ms", ""),
    ("age_max_ms", ""),
    ("cases", "# case[|s]"),
    ("runs", "# run[|s]"),
    ("passes", "# pass[|es] of the loop"),
    ("readings", "# reading[|s]"),
    // The relay.
    ("events", "# event[|s]"),
    ("effects", "# effect[|s] applied"),
    ("doubled", "# applied more than once"),
    ("replays", "# repeat[|s] answered from the store"),
    ("conflicts", "# conflicting call[|s] refused"),
    ("policies", "# polic[y|ies]"),
    ("cuts", "# connection[|s] cut"),
    ("kills", "# consumer[|s] killed"),
    ("resent", "# sent again"),
    ("in_doubt", "# sent and never acknowledged"),
    ("expired", "# event[|s] no longer in the log"),
    ("fast_received", "# event[|s] received by the fast subscriber"),
    ("slow_acked", "# acknowledged by the slow one"),
    ("never_offered", "# never offered to the slow one"),
    ("waits", "# wait[|s] of the publisher"),
    ("disconnects", "# disconnect[|s]"),
    ("races", "# race[|s]"),
    ("takeovers", "# lease[|s] taken over"),
    ("golden", "# known digest[|s] compared"),
    ("transitions", "# transition[|s]"),
    ("full_queue", "# cut[|s] for a full queue"),
    ("ack_timeout", "# cut[|s] for a late ACK"),
    ("remote_eof", "# connection[|s] closed by the peer"),
    ("removed", "# subscriber[|s] removed"),
    ("oversized", "# cut[|s] for an oversized frame"),
    ("malformed", "# cut[|s] for a malformed frame"),
    ("unsent_ack", "# cut[|s] for an ACK of an unsent event"),
    ("no_hello", "# cut[|s] for a missing greeting"),
    ("version", "# cut[|s] for another version of the protocol"),
];

/// `6,000 messages offered, 5,900 sent. 100 refused by a full queue (drop_new).`
pub(crate) fn counts(check: &Check) -> String {
    let of = |is_lost: bool| {
        let counted = check.counts.iter().filter(move |(name, _)| is_loss(name) == is_lost);
        counted.map(|(name, &count)| (name.as_str(), count))
    };
    let phrases = |is_lost: bool| -> Vec<String> {
        let shown = of(is_lost).filter(|&(_, count)| count > 0);
        shown.map(|(name, count)| phrase(name, count)).filter(|it| !it.is_empty()).collect()
    };
    let mut losses = phrases(true);
    // An analysis covers every run, and counts only the losses of the one that it shows.
    let is_an_analysis = ["tasks", "states"].iter().any(|&name| check.counts.contains_key(name));
    if is_an_analysis && let Some(first) = losses.first_mut() {
        first.insert_str(0, "in the schedule shown, ");
    }
    // A check that did not pass may have stopped before it counted a loss.
    if check.verdict == Verdict::Pass && losses.is_empty() {
        let counts_misses = of(true).any(|(name, _)| name == "missed");
        let counts_messages = of(true).any(|(name, _)| name != "missed");
        losses.extend(counts_misses.then(|| "no deadline missed".to_owned()));
        losses.extend(counts_messages.then(|| "nothing lost".to_owned()));
    }
    [phrases(false), losses].iter().filter_map(|it| sentence(it)).collect::<Vec<_>>().join(" ")
}

fn phrase(name: &str, count: u64) -> String {
    let find = |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == name).map(|it| it.1);
    let figure = grouped(count);
    match (find(PHRASES), find(&LOSS_CAUSES)) {
        (Some(phrase), _) => inflected(phrase, count).replace('#', &figure),
        // Tables and limits call a cause of loss by its name, so this is where that is explained.
        (None, Some(meaning)) => format!("{figure} {meaning} ({name})"),
        (None, None) => format!("{figure} {}", name.replace('_', " ")),
    }
}

fn inflected(phrase: &str, count: u64) -> String {
    let choose = |part| match str::split_once(part, '|') {
        Some((one, more)) => [more, one][usize::from(count == 1)],
        None => part,
    };
    phrase.split(['[', ']']).map(choose).collect()
}

fn sentence(phrases: &[String]) -> Option<String> {
    let mut sentence = format!("{}.", phrases.join(", "));
    sentence[..1].make_ascii_uppercase();
    (!phrases.is_empty()).then_some(sentence)
}

#[cfg(test)]
mod tests {
    use evidence::{Finding, FindingKind};

    use super::*;

    fn counting(figures: &[(&str, u64)]) -> Check {
        let mut check = Check::new("");
        figures.iter().for_each(|&(name, count)| _ = check.count(name, count));
        check
    }

    #[test]
    fn counts_are_a_sentence_and_losses_another() {
        let check = counting(&[("offered", 6000), ("drop_new", 99), ("stale", 0), ("errors", 1)]);
        let expected = "6,000 messages offered, 1 entry into ERROR. \
                        99 refused by a full queue (drop_new).";
        assert_eq!(counts(&check), expected);
        assert_eq!(counts(&counting(&[("from_a_later_release", 2)])), "2 from a later release.");
    }

    #[test]
    fn only_a_pass_says_that_nothing_was_missed_or_lost() {
        let mut check = counting(&[("tasks", 1), ("missed", 0), ("drop_new", 0)]);
        assert_eq!(counts(&check), "1 task. No deadline missed, nothing lost.");
        check.fail(Finding::new(FindingKind::Overload, ""));
        assert_eq!(counts(&check), "1 task.");
        check.count("missed", 2);
        assert_eq!(counts(&check), "1 task. In the schedule shown, 2 deadlines missed.");
    }
}
