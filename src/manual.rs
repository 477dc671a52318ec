//! The pages of the manual whose Rust examples run as doc tests.

macro_rules! pages {
    ($($name:ident $path:literal;)*) => {
        $(#[doc = include_str!(concat!("../docs/", $path))] mod $name {})*
    };
}

pages! {
    histories "guides/histories.md";
    fan_out "reference/fan-out.md";
    objects "reference/objects.md";
    once_only "reference/once-only.md";
    queue_adapters "reference/queue-adapters.md";
    queues "reference/queues.md";
    relay "reference/relay.md";
}
