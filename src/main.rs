//! The `qverify` program.

mod catalogue;
mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
