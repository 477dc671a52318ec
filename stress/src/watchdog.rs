//! Notices that a run has stopped making progress.
//!
//! Time alone cannot tell a hang from a busy machine. Where the system says what each thread is
//! doing, a run hangs once every thread has spent the hang timeout either asleep or running. A thread
//! that is waiting for a core spends none of it. If it waits for a minute, the process ends with
//! [`STARVED_STATUS`], which is no finding.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use oracle::STARVED_STATUS;

const TICK: Duration = Duration::from_millis(20);
/// The unit of processor time in `/proc`, which Linux fixes at a hundredth of a second.
const JIFFY: Duration = Duration::from_millis(10);
/// With no progress for this long, a thread that has still not spent its hang timeout is starved.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// With no progress for this long, a run hangs on a system that says nothing about threads.
const LONGEST_BLIND_WAIT: Duration = Duration::from_secs(10);

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);

struct Watch {
    hang_timeout: Duration,
    progress: Box<dyn Fn() -> usize + Send>,
    on_hang: Box<dyn Fn() + Send>,
    last_progress: Option<usize>,
    /// Counted in ticks, so that time for which the process was suspended does not count.
    stalled_for: Duration,
    /// For each thread, its processor time at the last tick and the hang timeout that it has spent.
    threads: HashMap<String, (Duration, Duration)>,
}

/// Ends the watch when it is dropped.
#[must_use]
pub struct Guard(());

/// Calls `on_hang`, on another thread, if `progress` stays the same for too long. It replaces any
/// earlier watch.
pub fn watch(
    hang_timeout: Duration,
    progress: impl Fn() -> usize + Send + 'static,
    on_hang: impl Fn() + Send + 'static,
) -> Guard {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(TICK);
                current().iter_mut().for_each(Watch::tick);
            }
        });
    });
    *current() = Some(Watch {
        hang_timeout,
        progress: Box::new(progress),
        on_hang: Box::new(on_hang),
        last_progress: None,
        stalled_for: Duration::ZERO,
        threads: HashMap::new(),
    });
    Guard(())
}

fn current() -> MutexGuard<'static, Option<Watch>> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Guard {
    fn drop(&mut self) {
        *current() = None;
    }
}

impl Watch {
    fn tick(&mut self) {
        let progress = Some((self.progress)());
        if std::mem::replace(&mut self.last_progress, progress) != progress {
            self.stalled_for = Duration::ZERO;
            self.threads.clear();
            return;
        }
        self.stalled_for += TICK;
        let hangs = match self.least_time_stuck() {
            Some(spent) if spent < self.hang_timeout && self.stalled_for >= LONGEST_WAIT => {
                eprintln!("a thread got too little processor time to tell whether it hangs");
                std::process::exit(STARVED_STATUS);
            }
            Some(spent) => spent >= self.hang_timeout,
            None => self.stalled_for >= LONGEST_BLIND_WAIT,
        };
        if hangs {
            (self.on_hang)();
        }
    }

    fn least_time_stuck(&mut self) -> Option<Duration> {
        let own = std::fs::read_link("/proc/thread-self").ok()?;
        let others = std::fs::read_dir("/proc/self/task").ok()?.flatten();
        let others = others.filter(|task| Some(task.file_name().as_os_str()) != own.file_name());
        let spent = others.filter_map(|task| {
            let (is_asleep, used) =
                thread_state(&std::fs::read_to_string(task.path().join("stat")).ok()?)?;
            let name = task.file_name().to_string_lossy().into_owned();
            let (used_before, spent) = self.threads.entry(name).or_insert((used, Duration::ZERO));
            *spent += if is_asleep { TICK } else { used.saturating_sub(*used_before) };
            *used_before = used;
            Some(*spent)
        });
        spent.min()
    }
}

/// Whether a thread sleeps, and its processor time, from fields 3, 14 and 15 of its `stat` file.
fn thread_state(stat: &str) -> Option<(bool, Duration)> {
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let jiffies = |field: usize| fields.get(field - 3)?.parse::<u32>().ok();
    Some((*fields.first()? == "S", JIFFY * (jiffies(14)? + jiffies(15)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_name_may_hold_spaces_and_brackets() {
        let stat = "7 (a) b) R 1 7 7 0 -1 4194304 80 0 0 0 12 3 0 0 20 0 1 0 99";
        assert_eq!(thread_state(stat), Some((false, Duration::from_millis(150))));
    }
}
