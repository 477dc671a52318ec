use evidence::{Span, TimeUnit, Timeline};

use super::{Call, Outcome};
use crate::{ItemKind, Script};

/// The calls in a column for each thread, those at the indices `marked` marked. Of a long run it
/// shows the calls up to the last marked one.
pub fn timeline(script: &Script, calls: &[Call], marked: &[usize]) -> Timeline {
    const SHOWN: usize = 40;
    let is_long = calls.len() > SHOWN;
    let end = marked.iter().max().filter(|_| is_long).map_or(calls.len(), |last| last + 1);
    let start = end.saturating_sub(SHOWN);
    let shown = calls
        .iter()
        .enumerate()
        .filter(|(index, _)| (start..end).contains(index) || marked.contains(index));
    let spans: Vec<Span> = shown
        .map(|(index, call)| {
            let end = (call.outcome != Outcome::Open).then_some(call.end);
            let span = Span::new(call.lane.thread(), call.start, end, call.to_string());
            Span { marked: marked.contains(&index), ..span }
        })
        .collect();

    let mut timeline = frame(script, spans);
    if start > 0 {
        timeline.title += &format!(", calls {} to {end}", start + 1);
    }
    timeline
}

/// The calls that a script would make, for a run that left no record.
pub fn plan(script: &Script) -> Timeline {
    let mut spans = Vec::new();
    if script.offset > 0 {
        spans.push(Span::new(
            0,
            0,
            Some(0),
            format!("{} times try_push and try_pop", script.offset),
        ));
    }
    for lane in script.lanes() {
        let mut item = script.first_item(lane);
        for (times, steps) in script.blocks(lane) {
            for &step in steps {
                let at = spans.len() as u64;
                let call = Call::open(lane, step, item, at);
                let detail =
                    (times > 1).then(|| format!("in a block that is executed {times} times"));
                spans.push(Span {
                    detail,
                    ..Span::new(lane.thread(), at, Some(at), call.invocation())
                });
                item.0 += step.op.items();
            }
            item.0 +=
                times.saturating_sub(1) * steps.iter().map(|step| step.op.items()).sum::<u32>();
        }
    }
    let mut timeline = frame(script, spans);
    timeline.title += ", the calls of the script";
    timeline
}

fn frame(script: &Script, spans: Vec<Span>) -> Timeline {
    let mut title = format!("capacity {}", script.capacity);
    match script.item {
        ItemKind::Plain => {}
        ItemKind::ZeroSized => title += ", zero-sized items",
        ItemKind::Large => title += ", 256-byte items",
    }
    if let Some(item) = script.panicking_item {
        title += &format!(", item {item} panics when dropped");
    }
    let threads = (1..=script.threads.len()).map(|number| format!("thread {number}"));
    let lanes = ["main".to_owned()].into_iter().chain(threads).collect();
    Timeline { title, unit: TimeUnit::Steps, lanes, spans }
}
