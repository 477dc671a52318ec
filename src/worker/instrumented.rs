use std::path::PathBuf;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// What `qverify check` tells a package's test program of its instrumented twin, which is what
/// the explorer runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Instrumented {
    /// It has not been built, as nothing that was asked for needs it.
    Unneeded,
    /// Its path.
    Built(PathBuf),
    /// Why it cannot be built.
    Unavailable(String),
}

impl Instrumented {
    /// The environment variable that holds it, as JSON.
    pub const VARIABLE: &str = "QVERIFY_INSTRUMENTED";

    /// What this process was told. Under `cargo test` there is no twin.
    pub(crate) fn given() -> Option<&'static Self> {
        static GIVEN: LazyLock<Option<Instrumented>> = LazyLock::new(|| {
            serde_json::from_str(&std::env::var(Instrumented::VARIABLE).ok()?).ok()
        });
        GIVEN.as_ref()
    }

    /// The twin's path, or why there is none.
    pub(crate) fn program() -> Result<&'static PathBuf, &'static str> {
        match Self::given() {
            Some(Self::Built(program)) => Ok(program),
            Some(Self::Unavailable(reason)) => Err(reason),
            Some(Self::Unneeded) | None => {
                Err("there is no instrumented build; `qverify check` makes one")
            }
        }
    }
}
