//! The definition of linearizability, written out with no pruning.

use history::{Call, History, Op, Relaxation};
use rustc_hash::FxHashSet;

use crate::simulation::Model;

/// Whether some order of the calls explains them, unless that takes too many states to tell.
pub(crate) fn linearizable(history: &History, relaxation: Relaxation) -> Option<bool> {
    let mut by_thread = history.calls().to_vec();
    by_thread.sort_by_key(|call| call.thread);
    let threads: Vec<&[Call]> = by_thread.chunk_by(|a, b| a.thread == b.thread).collect();
    let mut seen = FxHashSet::default();
    let mut states = vec![(vec![0; threads.len()], Model::default())];
    while let Some((done, queue)) = states.pop() {
        let next = || (0..threads.len()).filter_map(|at| Some((at, threads[at].get(done[at])?)));
        if next().all(|(_, call)| call.op.is_pending()) {
            return Some(true);
        }
        for (thread, call) in next() {
            let mut queue = queue.clone();
            let explained = match call.op {
                _ if next().any(|(_, other)| other.end < call.start) => false,
                Op::Full(_) if relaxation.spurious_full => true,
                Op::Empty if relaxation.spurious_empty => true,
                op => {
                    let result = queue.call(op.request(), history.capacity(), history.overflow());
                    result == op || op.is_pending()
                }
            };
            if explained {
                let mut state = (done.clone(), queue);
                state.0[thread] += 1;
                if seen.insert(state.clone()) {
                    states.push(state);
                }
            }
        }
        if seen.len() > 50_000 {
            return None;
        }
    }
    Some(false)
}
