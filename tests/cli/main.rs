//! The `qverify` program, driven as its users drive it.

mod batch;
mod compare;
mod history;
mod relay;
mod report;
mod run;
mod sandbox;
mod simulate;
mod tasks;
