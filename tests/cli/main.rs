//! The `qverify` program, driven as its users drive it.

mod batch;
mod check;
mod compare;
mod files;
mod history;
mod relay;
mod released;
mod report;
mod run;
mod sandbox;
mod simulate;
mod systems;
mod tasks;
mod test;
