//! Checks each object that `qverify new --kind` writes, and so each ready-made specification.

#![allow(missing_docs, unreachable_pub, reason = "the templates are crates of their own")]

extern crate self as my_object;

use qverify::object::Object;

macro_rules! templates {
    ($($name:ident $library:ident $library_path:literal $adapter_path:literal;)*) => {
        $(
            #[path = $library_path]
            mod $library;
            pub use $library::*;

            #[path = $adapter_path]
            mod $name;
        )*

        mod kind {
            $(pub fn $name() -> super::Object {
                crate::$name::$name().into().budget(0.1)
            })*
        }

        qverify::main!(objects: $(kind::$name),*);
    };
}

templates! {
    stack stack_library "../src/cli/new/template/stack/lib.rs" "../src/cli/new/template/stack/adapter.rs";
    deque deque_library "../src/cli/new/template/deque/lib.rs" "../src/cli/new/template/deque/adapter.rs";
    priority_queue priority_queue_library "../src/cli/new/template/priority-queue/lib.rs" "../src/cli/new/template/priority-queue/adapter.rs";
    map map_library "../src/cli/new/template/map/lib.rs" "../src/cli/new/template/map/adapter.rs";
    set set_library "../src/cli/new/template/set/lib.rs" "../src/cli/new/template/set/adapter.rs";
    register register_library "../src/cli/new/template/register/lib.rs" "../src/cli/new/template/register/adapter.rs";
    lock lock_library "../src/cli/new/template/lock/lib.rs" "../src/cli/new/template/lock/adapter.rs";
    rw_lock rw_lock_library "../src/cli/new/template/rw-lock/lib.rs" "../src/cli/new/template/rw-lock/adapter.rs";
    semaphore semaphore_library "../src/cli/new/template/semaphore/lib.rs" "../src/cli/new/template/semaphore/adapter.rs";
    once once_library "../src/cli/new/template/once/lib.rs" "../src/cli/new/template/once/adapter.rs";
    oneshot oneshot_library "../src/cli/new/template/oneshot/lib.rs" "../src/cli/new/template/oneshot/adapter.rs";
    broadcast broadcast_library "../src/cli/new/template/broadcast/lib.rs" "../src/cli/new/template/broadcast/adapter.rs";
    watch watch_library "../src/cli/new/template/watch/lib.rs" "../src/cli/new/template/watch/adapter.rs";
    notify notify_library "../src/cli/new/template/notify/lib.rs" "../src/cli/new/template/notify/adapter.rs";
    custom custom_library "../src/cli/new/template/custom/lib.rs" "../src/cli/new/template/custom/adapter.rs";
}
