//! From the module of a whole program to a guest.

mod accesses;
mod atomics;
mod calls;
mod counters;
mod liveness;
mod loops;
mod roles;
mod table;
mod unwatched;

use runtime::abi::hook;

use crate::Error;
use crate::llvm::{Builder, Context, Module, Opcode, Value};

/// Inlining puts an atomic's ordering, a loop's body and a back-off's counter in plain view. None of
/// these passes adds, moves or widens an access to shared memory, which would make races that the
/// source does not have.
const SIMPLIFY: &str = "globaldce,function(sroa,instsimplify,simplifycfg),always-inline,\
    cgscc(inline,function(sroa,early-cse,sccp,instsimplify,simplifycfg,adce)),globaldce";

/// Functions of std that print backtraces. They are most of its code, and read files.
const BACKTRACE_PRINTERS: [&str; 2] = ["BacktraceLock5print", "symbolize5gimli7resolve"];

const ALLOCATOR: [(&str, &str); 4] = [
    ("___rust_alloc", hook::ALLOCATE),
    ("___rust_alloc_zeroed", hook::ALLOCATE_ZEROED),
    ("___rust_realloc", hook::REALLOCATE),
    ("___rust_dealloc", hook::DEALLOCATE),
];

/// Instruments the program. `racy_reads` are the user's names for [`roles::racing`].
pub(crate) fn instrument(
    module: &Module,
    is_adapter: bool,
    racy_reads: &[String],
) -> Result<(), Error> {
    let entry = rust_main(module).ok_or(Error::NoMain)?;
    replace_functions(module, is_adapter);
    let (context, unwatched_folders) = (module.context(), unwatched::folders(module));
    module.definitions().for_each(Value::internalise);
    entry.rename(table::ENTRY);
    entry.hide();
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        // With this, no pass loads ahead of the test that guards the load.
        function.add_attribute(context, "sanitize_thread");
        function.set_option("frame-pointer", "all");
        function.set_option("disable-tail-calls", "true");
        if roles::is_atomic_wrapper(&function.source_file()) && !function.has_attribute("noinline")
        {
            function.add_attribute(context, "alwaysinline");
        }
    }
    module.run_passes(SIMPLIFY)?;

    let builder = Builder::new(module);
    let fields = table::Fields::declare(&builder);
    let summary = calls::Summary::of(module);
    let unwatched = unwatched::functions(module, &unwatched_folders, &summary);
    let uses_membarrier = atomics::uses_membarrier(module);
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        function.remove_attribute("memory");
        let instructions: Vec<Value> = function.instructions().collect();
        let private = accesses::private_variables(&instructions);
        let is_unwatched = unwatched.contains(&function);
        let loops =
            if is_unwatched { Vec::new() } else { loops::instrument(&builder, function, &summary) };
        let carried = liveness::carried_writes(module, function, &private, &loops);
        let plain = accesses::Plain {
            builder: &builder,
            private: &private,
            loops: &loops,
            carried: &carried,
            racy_reads,
            is_unwatched,
        };
        for instruction in instructions {
            builder.before(instruction, instruction);
            match instruction.opcode() {
                _ if instruction.orderings()[0] != 0 => {
                    atomics::instrument(&builder, instruction, uses_membarrier)
                }
                Opcode::Load | Opcode::Store => plain.load_or_store(instruction),
                Opcode::Call => calls::instrument(&plain, &fields, instruction),
                _ => {}
            }
        }
        keep_places_apart(context, function);
    }
    table::add(module);
    Ok(())
}

/// The runtime knows a call by its return address and a variable by its address, so the code generator
/// must not merge two calls, or give two variables the same bytes.
fn keep_places_apart(context: Context, function: Value) {
    for call in function.instructions().collect::<Vec<_>>() {
        match call.callee() {
            Some(callee) if callee.name().starts_with("llvm.lifetime") => call.erase(),
            Some(_) => call.add_call_attribute(context, "nomerge"),
            None => {}
        }
    }
}

/// The function that C's `main` hands to std's runtime, whose start-up a guest does without.
fn rust_main(module: &Module) -> Option<Value> {
    let mut calls = module.function("main")?.instructions().filter(|it| it.callee().is_some());
    calls.find_map(|call| call.arguments().find(|argument| argument.is_function()))
}

/// Takes out the printing of backtraces, and puts our allocator in place of the program's, unless
/// that is the program's own, is written in Rust alone, and may be what its tests are about.
fn replace_functions(module: &Module, is_adapter: bool) {
    let functions = module.functions();
    let named = |suffix: &str| functions.iter().copied().find(|it| it.name().ends_with(suffix));
    let keeps_allocator = !is_adapter && named(ALLOCATOR[0].0).is_some_and(calls::is_own_allocator);
    let allocator = ALLOCATOR.into_iter().filter(|_| !keeps_allocator);
    let printers = BACKTRACE_PRINTERS.map(|suffix| (suffix, "std::backtrace"));
    for (suffix, replacement) in allocator.chain(printers) {
        if let Some(function) = named(suffix) {
            function.replace_uses(module.declare(replacement, function.content_type()));
        }
    }
}
