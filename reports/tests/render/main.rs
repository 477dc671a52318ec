//! Every format, on reports that hold one of everything.

mod formats;
mod merge;
mod sample;
mod saved;
mod text;
