//! Adapters for the queues that are only measured.

mod channels;
mod rings;

use channels::*;
use rings::{Ringbuf, Rtrb};

use crate::Contestant;
use crate::contestant::blocking;

pub(crate) fn contestants() -> Vec<Contestant> {
    // As crossfire's documentation advises; on one core it then does not spin.
    crossfire::detect_backoff_cfg();
    vec![
        blocking::<StdChannel>("std"),
        Contestant::trying::<Rtrb>("rtrb").with_slices::<Rtrb>(),
        Contestant::trying::<Ringbuf>("ringbuf").with_slices::<Ringbuf>(),
        blocking::<Flume>("flume").with_async::<Flume>(),
        blocking::<Crossfire>("crossfire").with_async::<CrossfireAsync>(),
        blocking::<CrossfireMpsc>("crossfire-mpsc").with_async::<CrossfireMpscAsync>(),
        blocking::<CrossfireSpsc>("crossfire-spsc").with_async::<CrossfireSpscAsync>(),
        blocking::<Kanal>("kanal").with_async::<Kanal>(),
        Contestant::trying::<Thingbuf>("thingbuf"),
        blocking::<Tokio>("tokio").with_async::<Tokio>(),
    ]
}
