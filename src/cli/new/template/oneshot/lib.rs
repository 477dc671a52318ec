//! A channel for one value to start from. Replace it with yours.

use std::sync::mpsc::{self, Receiver, SyncSender};

pub fn oneshot<T>() -> (SyncSender<T>, Receiver<T>) {
    mpsc::sync_channel(1)
}
