//! Calls: intrinsics, inline assembly, and what a function may do through those that it calls.

use runtime::abi::hook;
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Plain, base};
use super::atomics::FULL_FENCE;
use super::table::Fields;
use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};

const PAUSE: &str = "llvm.x86.sse2.pause";
const YIELDS: [&str; 3] = ["sched_yield", "nanosleep", "clock_nanosleep"];

/// Intrinsics whose result differs from run to run, or that reach memory in ways that we do not see.
const UNCONTROLLED: [&str; 9] = [
    "llvm.x86.rdtsc",
    "llvm.x86.rdrand",
    "llvm.x86.rdseed",
    "llvm.x86.xbegin",
    "llvm.x86.avx.mask",
    "llvm.x86.avx2.mask",
    "llvm.x86.avx2.gather",
    "llvm.masked.",
    "llvm.readcyclecounter",
];

/// Makes the execution end here, as one that does something which we cannot control.
pub(super) fn refuse(builder: &Builder<'_>, what: &str) {
    builder.call(hook::FOREIGN, builder.context.void(), &[builder.string(what)]);
}

pub(super) fn instrument(plain: &Plain<'_>, fields: &Fields, call: Value) {
    let (builder, Some(callee)) = (plain.builder, call.callee()) else { return };
    if let Some(text) = callee.assembly() {
        return assembly(builder, fields, call, text);
    }
    match callee.name() {
        name if name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove") => {
            let is_volatile = call.operand(3).as_number() == Some(1);
            plain.read(call, 1, call.operand(2), is_volatile);
            plain.write(call, 0, call.operand(2));
        }
        name if name.starts_with("llvm.memset") => plain.write(call, 0, call.operand(2)),
        name if name.starts_with("llvm.lifetime.end") => {
            call.arguments().for_each(|variable| plain.end_of_variable(call, variable));
        }
        name if name.starts_with("llvm.threadlocal.address") => {
            let own =
                builder.add(builder.widen(call.operand(0)), builder.load_word(fields.tls_offset));
            call.replace_uses(builder.narrow(own, call.of()));
            call.erase();
        }
        PAUSE => hint(builder, fields, call),
        name if UNCONTROLLED.iter().any(|it| name.starts_with(it)) => {
            refuse(builder, &format!("the intrinsic `{name}`"))
        }
        // What the compiler knew of the callee's accesses is no longer true.
        _ => call.remove_call_attribute("memory"),
    }
}

fn hint(builder: &Builder<'_>, fields: &Fields, pause: Value) {
    builder.store(builder.word.constant(1), fields.has_hinted);
    if pause.users().next().is_none()
        && pause.block().is_some_and(|block| block.instructions().last() != Some(pause))
    {
        pause.erase();
    }
}

/// The statements of inline assembly, without comments.
fn statements(text: &str) -> impl Iterator<Item = &str> {
    let lines = text
        .lines()
        .flat_map(|line| line.split("/*").next())
        .flat_map(|line| line.split(['#', ';']).next());
    lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"))
}

fn assembly(builder: &Builder<'_>, fields: &Fields, call: Value, text: &str) {
    let lines: Vec<&str> = statements(text).collect();
    // A locked instruction on a dummy variable is the quickest full fence on x86.
    let is_on_dummy = || {
        let mut pointers =
            call.arguments().filter(|it| it.of().kind() == TypeKind::Pointer).peekable();
        let is_on_stack = pointers.peek().is_some() || text.contains("rsp");
        is_on_stack && pointers.all(|pointer| base(pointer).opcode() == Opcode::Alloca)
    };
    let is_locked = |line: &str| line.starts_with("lock not") || line.starts_with("lock or");
    match lines[..] {
        _ if text.contains(';') => refuse(builder, &format!("the assembly `{}`", text.trim())),
        [] | ["nop" | "sfence" | "lfence"] => {}
        ["pause"] => hint(builder, fields, call),
        [line] if line == "mfence" || (is_locked(line) && is_on_dummy()) => {
            builder.call(
                hook::FENCE,
                builder.context.void(),
                &[builder.word.constant(FULL_FENCE.bits())],
            );
        }
        _ if lines.iter().any(|&line| line == "cpuid" || line == "xgetbv")
            && !text.contains('[') => {}
        _ => refuse(builder, &format!("the assembly `{}`", lines.join("; "))),
    }
}

/// Which functions may, themselves or through others, look at what another thread does, and which may
/// give a spin hint.
pub(super) struct Summary {
    observers: FxHashSet<Value>,
    hinters: FxHashSet<Value>,
}

impl Summary {
    pub(super) fn of(module: &Module) -> Self {
        let mut summary = Self { observers: FxHashSet::default(), hinters: FxHashSet::default() };
        let mut callers: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        let (mut observers, mut hinters) = (Vec::new(), Vec::new());
        for function in module.functions().into_iter().filter(|it| !it.has_attribute("noreturn")) {
            for callee in function.instructions().filter_map(Value::callee) {
                callers.entry(callee).or_default().push(function);
            }
            observers
                .extend(function.instructions().any(|it| summary.observes(it)).then_some(function));
            hinters.extend(function.instructions().any(|it| summary.hints(it)).then_some(function));
        }
        let callers_of = |function| callers.get(&function).into_iter().flatten();
        while let Some(function) = observers.pop() {
            if summary.observers.insert(function) {
                observers.extend(callers_of(function));
            }
        }
        // The spinning in a lock's slow path is no back-off of its caller's.
        while let Some(function) = hinters.pop() {
            if !function.has_attribute("cold") && summary.hinters.insert(function) {
                hinters.extend(callers_of(function));
            }
        }
        summary
    }

    pub(super) fn observes(&self, instruction: Value) -> bool {
        let Some(callee) = instruction.callee().filter(|callee| callee.assembly().is_none()) else {
            return instruction.orderings()[0] != 0 && instruction.opcode() != Opcode::Store;
        };
        !callee.is_function()
            || self.observers.contains(&callee)
            || YIELDS.contains(&callee.name())
            || matches!(callee.name(), "syscall" | "clock_gettime")
    }

    pub(super) fn hints(&self, instruction: Value) -> bool {
        instruction.callee().is_some_and(|callee| {
            self.hinters.contains(&callee)
                || callee.name() == PAUSE
                || YIELDS.contains(&callee.name())
                || callee.assembly().is_some_and(|text| statements(text).eq(["pause"]))
        })
    }
}

/// Whether this `alloc` is not std's default, and leaves Rust only for the C library's allocator.
pub(super) fn is_own_allocator(alloc: Value) -> bool {
    let (mut seen, mut stack) = (FxHashSet::default(), vec![alloc]);
    while let Some(function) = stack.pop() {
        let name = function.name();
        let is_known =
            name.starts_with("llvm.") || matches!(name, "malloc" | "calloc" | "posix_memalign");
        if name.ends_with("___rdl_alloc") || (function.is_declaration() && !is_known) {
            return false;
        }
        let callees =
            function.instructions().filter_map(Value::callee).filter(|it| it.is_function());
        stack.extend(callees.filter(|it| {
            !it.has_attribute("noreturn") && !it.has_attribute("cold") && seen.insert(*it)
        }));
    }
    true
}
