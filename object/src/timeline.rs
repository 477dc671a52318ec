//! Draws the calls of a plan.

use evidence::{Span, TimeUnit, Timeline};

use crate::plan::Part;
use crate::record::Ending;
use crate::{CallRecord, Plan};

/// A block with more laps than this is drawn as its first lap and a count.
const MOST_LAPS_SHOWN: u32 = 3;

impl Plan<'_> {
    /// A call as a timeline shows it, with its result if it has returned.
    pub fn label(&self, call: &CallRecord) -> String {
        format!("{}{}", self.describe(call.id), call.ending())
    }

    /// The calls of one execution in a column for each thread, with these ids marked.
    pub fn timeline(&self, calls: &[CallRecord], marked: &[u32]) -> Timeline {
        let mut calls: Vec<&CallRecord> = calls.iter().collect();
        calls.sort_by_key(|call| call.start);
        let span = |call: &CallRecord| {
            let operation = self.operations[call.id as usize];
            let is_marked = marked.contains(&call.id);
            let mut label = self.label(call);
            match operation.lap {
                _ if is_marked || call.ending() == Ending::Never => {}
                _ if operation.instruction.is_none() => return None,
                (_, ..=MOST_LAPS_SHOWN) => {}
                (0, laps) => label += &format!(", and so on {laps} times"),
                _ => return None,
            }
            let span = Span::new(operation.thread, call.start, call.end, label);
            Some(Span { marked: is_marked, ..span })
        };
        self.frame("the calls", calls.into_iter().filter_map(span).collect())
    }

    /// The calls that it would make, for an execution that left no record.
    pub fn outline(&self) -> Timeline {
        let firsts = (0..self.ids() as u32).filter(|&id| {
            let operation = self.operations[id as usize];
            operation.part == Part::Phase(0)
        });
        let call = |id: u32| {
            let (start, result) = (u64::from(id), crate::record::Tag::UNIT.to_vec());
            CallRecord { id, start, end: Some(start), result }
        };
        let spans = self.timeline(&firsts.map(call).collect::<Vec<_>>(), &[]).spans;
        self.frame("the calls of the scenario", spans)
    }

    fn frame(&self, title: &str, spans: Vec<Span>) -> Timeline {
        let threads = (1..=self.program.threads.len()).map(|number| format!("thread {number}"));
        let lanes = ["main".to_owned()].into_iter().chain(threads).collect();
        Timeline { title: title.to_owned(), unit: TimeUnit::Steps, lanes, spans }
    }
}
