//! The `qverify` program.

mod catalogue;
mod cli;

#[global_allocator]
static ALLOCATOR: qverify::CountingAllocator = qverify::CountingAllocator;

fn main() -> std::process::ExitCode {
    qverify::worker::serve_if_asked(catalogue::find);
    cli::main()
}
