//! The crate through its public interface. The worked examples are its built-in checks, which the
//! `qverify` program's tests run.

mod hub;
mod memory;
mod session;
mod store;
mod tcp;
mod wire;
