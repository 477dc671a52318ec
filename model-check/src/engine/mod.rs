//! The two engines: the few operations that the runtime needs of each, and its search loop.

pub(crate) mod loom;
pub(crate) mod shuttle;

/// What the main thread of each execution does.
pub(crate) type Body = std::sync::Arc<dyn Fn() + Send + Sync>;
