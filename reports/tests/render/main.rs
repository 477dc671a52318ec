//! Every format, on reports that hold one of everything.

mod sample;
mod text;
