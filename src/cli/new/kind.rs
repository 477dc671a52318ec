//! The kinds of object that there is a template for.

/// A small correct object, and the adapter that checks it.
pub(super) struct Template {
    /// The name by which the adapter imports the object's crate.
    pub(super) crate_name: &'static str,
    pub(super) library: &'static str,
    pub(super) adapter: String,
}

macro_rules! kinds {
    ($($(#[$help:meta])* $kind:ident $folder:literal;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
        pub(super) enum Kind {
            $($(#[$help])* #[value(name = $folder)] $kind,)*
        }

        impl Kind {
            /// Its name, its `src/lib.rs` and its adapter.
            fn sources(self) -> [&'static str; 3] {
                match self {
                    $(Self::$kind => [
                        $folder,
                        include_str!(concat!("template/", $folder, "/lib.rs")),
                        include_str!(concat!("template/", $folder, "/adapter.rs")),
                    ],)*
                }
            }
        }
    };
}

kinds! {
    /// A queue or a channel
    #[default]
    Queue "queue";
    /// Last in, first out
    Stack "stack";
    /// A work-stealing deque
    Deque "deque";
    /// The greatest value comes out first
    PriorityQueue "priority-queue";
    /// Keys with values
    Map "map";
    /// Keys alone
    Set "set";
    /// One value that is replaced, as in arc-swap or a triple buffer
    Register "register";
    /// A mutex
    Lock "lock";
    /// A read-write lock
    RwLock "rw-lock";
    /// A counting semaphore
    Semaphore "semaphore";
    /// A cell that is set once
    Once "once";
    /// A channel for one value
    Oneshot "oneshot";
    /// Every receiver gets every value
    Broadcast "broadcast";
    /// Receivers see the latest value
    Watch "watch";
    /// A signal that wakes waiters
    Notify "notify";
    /// Any other object, with a model of your own
    Custom "custom";
}

impl Kind {
    pub(super) fn template(self) -> Template {
        let [name, library, adapter] = self.sources();
        if self == Self::Queue {
            return Template { crate_name: "my_queue", library, adapter: adapter.to_owned() };
        }
        // These adapters lack their `main!`, so that one test program can hold them all.
        let function = name.replace('-', "_");
        let adapter = format!("{adapter}\nqverify::main!(objects: {function});\n");
        Template { crate_name: "my_object", library, adapter }
    }
}
