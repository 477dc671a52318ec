//! Which events must come before which, in real time.

use super::Graph;
use crate::{EventId, EventKind, ThreadId};

/// For each event of a sequentially consistent execution, how many of each thread's events come no
/// later than it in every interleaving. It keeps its memory from one execution to the next.
#[derive(Default)]
pub struct Precedence {
    width: usize,
    /// A row for each event, after one of zeros. Each thread's rows stand together, in order.
    rows: Vec<u32>,
    first_rows: Vec<usize>,
    /// The row of each event.
    row_of: Vec<usize>,
    /// For each location, all that has touched it so far.
    touched: Vec<u32>,
    order: Vec<EventId>,
}

impl Precedence {
    /// Works it out, and says whether the execution is sequentially consistent. With `one_interleaving`
    /// it is for that in which the events ran, if that explains them, and otherwise for some other.
    pub fn find(&mut self, graph: &Graph, one_interleaving: bool) -> bool {
        let width = graph.thread_count();
        self.width = width;
        self.first_rows.clear();
        self.first_rows.push(1);
        for thread in 0..width {
            self.first_rows.push(self.first_rows[thread] + graph.frontiers[thread].events as usize);
        }
        for (table, rows) in [
            (&mut self.rows, graph.events.len() + 1),
            (&mut self.touched, graph.location_count() + 1),
        ] {
            table.clear();
            table.resize(rows * width, 0);
        }
        self.order.clear();
        if graph.ran_in_order() {
            self.order.extend((0..graph.events.len()).map(EventId::new));
        } else {
            let told = graph.interleaving();
            if !told.out_of_order.is_empty() {
                return false;
            }
            self.order = told.order;
        }
        self.row_of.resize(graph.events.len(), 0);
        for &id in &self.order {
            let (event, thread) = (graph.event(id), graph.event(id).thread().index());
            let earlier = |id: Option<EventId>| id.map_or(0, |id| self.row_of[id.index()]);
            let (previous, source) = (earlier(event.previous), earlier(event.source));
            let row = if previous == 0 { self.first_rows[thread] } else { previous + 1 };
            self.row_of[id.index()] = row;
            // In one interleaving, every event is like a write to one more location.
            let location = if one_interleaving {
                Some(graph.location_count())
            } else {
                event.location.map(|it| it.index())
            };
            let follows_all =
                one_interleaving || matches!(event.kind, EventKind::Store | EventKind::Update);
            for other in 0..width {
                let mut count =
                    self.rows[previous * width + other].max(self.rows[source * width + other]);
                if other == thread {
                    count = (row - self.first_rows[thread] + 1) as u32;
                }
                if let Some(touched) =
                    location.map(|location| &mut self.touched[location * width + other])
                {
                    *touched = count.max(*touched);
                    count = if follows_all { *touched } else { count };
                }
                self.rows[row * width + other] = count;
            }
        }
        true
    }

    /// The counts for the last of the thread's first `events` events.
    pub fn counts(&self, thread: ThreadId, events: u32) -> &[u32] {
        let (first, end) = (self.first_rows[thread.index()], self.first_rows[thread.index() + 1]);
        let row = match (events as usize).min(end - first) {
            0 => 0,
            events => first + events - 1,
        };
        &self.rows[row * self.width..][..self.width]
    }
}
