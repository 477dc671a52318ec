//! The guest's table, and the sections that the runtime resets. `runtime::abi` describes them.

use std::mem::offset_of;

use runtime::abi::{self, Table, hook};

use crate::llvm::{Builder, Linkage, Module, Value};

/// The name that the function to run is given.
pub(super) const ENTRY: &str = "qverify.entry";

const STATICS: &str = "qverify_statics";
const THREAD_LOCALS: &str = "qverify_thread_locals";
const CONSTRUCTORS: &str = "qverify_constructors";

/// The fields of the table that the guest's code uses directly.
pub(super) struct Fields {
    pub(super) tls_offset: Value,
    pub(super) has_hinted: Value,
}

impl Fields {
    pub(super) fn declare(builder: &Builder<'_>) -> Self {
        let declare = |name| {
            let field = builder.module.declare_variable(name, builder.word);
            field.hide();
            field
        };
        Self {
            tls_offset: declare("qverify.tls_offset"),
            has_hinted: declare("qverify.has_hinted"),
        }
    }
}

/// Sends every call out of the module through the table, and moves the variables to their sections.
pub(super) fn add(module: &Module) {
    for variable in module.variables().into_iter().filter(|it| !it.name().starts_with("llvm.")) {
        let section = variable.section();
        if variable.is_declaration() {
            if !variable.name().starts_with("qverify.") {
                variable.set_linkage(Linkage::ExternalWeak);
            }
        } else if section.starts_with(".init_array") || section.starts_with(".ctors") {
            variable.move_to(CONSTRUCTORS);
        } else if section.starts_with(".fini_array") || section.starts_with(".dtors") {
            variable.move_to("qverify_unused");
        } else if variable.is_thread_local() {
            variable.move_to(THREAD_LOCALS);
        } else if !variable.is_read_only() && (section.is_empty() || section.starts_with('.')) {
            variable.move_to(STATICS);
        }
    }
    module.declare(hook::FOREIGN, module.context().void().taking(&[]));
    let mut names = Vec::new();
    for function in module.functions() {
        if function.is_declaration() && !function.name().starts_with("llvm.") {
            names.push(
                function
                    .name()
                    .replace(|it: char| !it.is_ascii_graphic() || "\"\\".contains(it), "?"),
            );
            function.rename(&format!("qverify.call.{}", names.len() - 1));
            function.hide();
        }
    }
    module.set_assembly(&assembly(&names));
}

/// Each callee gets a stub that notes its caller and jumps to its slot. At first the slot leads to a
/// second stub, which reports the callee as foreign.
fn assembly(names: &[String]) -> String {
    let field = |offset: usize| format!(".Ltable + {offset}");
    let slot = |index: usize| field(size_of::<Table>() + 8 * index);
    let (sp, fp) = (field(offset_of!(Table, caller_sp)), field(offset_of!(Table, caller_fp)));
    let foreign =
        slot(names.iter().position(|name| name == hook::FOREIGN).expect("it was declared"));
    let (mut stubs, mut slots, mut texts) = (String::new(), String::new(), String::new());
    for (index, name) in names.iter().enumerate() {
        stubs += &format!(
            "qverify.call.{index}: mov %rsp, {sp}(%rip); mov %rbp, {fp}(%rip); jmp *{}(%rip)\n\
             .Lforeign{index}: lea .Lname{index}(%rip), %rdi; jmp *{foreign}(%rip)\n",
            slot(index),
        );
        slots += &format!(".quad .Lforeign{index}\n");
        texts += &format!(".Lname{index}: .asciz \"a call of `{name}`\"\n");
    }
    let (mut sections, mut bounds) = (String::new(), String::new());
    for section in [STATICS, THREAD_LOCALS, CONSTRUCTORS] {
        sections += &format!(".section {section}, \"aw\", @progbits\n");
        bounds += &format!(".quad __start_{section}, __stop_{section}\n");
    }
    let (table, version, names) = (abi::TABLE, abi::VERSION, names.join(" "));
    format!(
        "{sections}.text\n{stubs}.section .rodata\n{texts}.Lnames: .asciz \"{names}\"\n\
         .data\n.balign 64\n.globl {table}\n{table}:\n.Ltable: .quad 0, 0\n\
         qverify.tls_offset: .quad 0\nqverify.has_hinted: .quad 0\n\
         .quad {version}\n{bounds}.quad {ENTRY}, .Lnames\n{slots}.text\n"
    )
}
