//! Every format, on reports that hold one of everything.

mod brief;
mod faults;
mod formats;
mod merge;
mod page;
mod sample;
mod saved;
mod text;
