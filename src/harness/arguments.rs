//! The arguments of libtest that cargo, nextest and editors pass.
//!
//! Neither of the crates that imitate libtest fits. libtest-mimic would bring clap into every
//! user's build. libtest2-mimic refuses the `--format terse` and `--nocapture` that nextest sends,
//! and sorts the tests by name.

use std::num::NonZeroUsize;

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

use super::printer::Printer;

pub(super) const HELP: &str = "\
Usage: cargo test --test qverify -- [OPTIONS] [FILTER]...

      --list              List the checks
      --exact             Match whole ids, not parts of them
      --skip FILTER       Leave out the checks that match
      --test-threads N    Threads for the checks that share the cores
  -q, --format terse      Print one character for each check
      --format json       Print libtest's events

QVERIFY_SEED (a number) and QVERIFY_PROFILE (quick, ci or deep) set the searches.
";

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) wants_help: bool,
    pub(super) wants_list: bool,
    pub(super) printer: Printer,
    pub(super) threads: Option<NonZeroUsize>,
    filters: Vec<String>,
    skipped: Vec<String>,
    is_exact: bool,
    /// Only ignored tests or benchmarks are wanted, and there are none.
    wants_none: bool,
}

impl Arguments {
    pub(super) fn parse(mut parser: lexopt::Parser) -> Result<Self, lexopt::Error> {
        let mut arguments = Self::default();
        while let Some(argument) = parser.next()? {
            match argument {
                Value(filter) => arguments.filters.push(filter.string()?),
                Long("skip") => arguments.skipped.push(parser.value()?.string()?),
                Long("exact") => arguments.is_exact = true,
                Long("list") => arguments.wants_list = true,
                Long("ignored" | "bench") => arguments.wants_none = true,
                Long("test-threads") => arguments.threads = Some(parser.value()?.parse()?),
                Short('h') | Long("help") => arguments.wants_help = true,
                Short('q') | Long("quiet") => arguments.printer = Printer::Terse,
                Long("format") => {
                    match parser.value()?.string()?.as_str() {
                        "terse" => arguments.printer = Printer::Terse,
                        "pretty" => arguments.printer = Printer::Pretty,
                        "json" => arguments.printer = Printer::Json,
                        _ => return Err(
                            "the formats are pretty, terse and json; `qverify check` writes JUnit"
                                .into(),
                        ),
                    }
                }
                // These are meant for the package's other test targets, and change nothing here.
                Short('Z') | Long("color" | "shuffle-seed" | "logfile") => _ = parser.value()?,
                Long(
                    "nocapture"
                    | "no-capture"
                    | "show-output"
                    | "include-ignored"
                    | "test"
                    | "report-time"
                    | "ensure-time"
                    | "shuffle"
                    | "exclude-should-panic"
                    | "force-run-in-process"
                    | "fail-fast",
                ) => {}
                _ => return Err(argument.unexpected()),
            }
        }
        Ok(arguments)
    }

    pub(super) fn selects(&self, id: &str) -> bool {
        let matches =
            |filter: &String| if self.is_exact { id == filter } else { id.contains(filter) };
        !self.wants_none
            && (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skipped.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(arguments: &[&str]) -> Vec<&'static str> {
        let arguments = Arguments::parse(lexopt::Parser::from_args(arguments)).unwrap();
        ["a/b", "a/bc", "d"].into_iter().filter(|id| arguments.selects(id)).collect()
    }

    #[test]
    fn filters_select_as_libtests_do() {
        assert_eq!(selected(&["--nocapture"]), ["a/b", "a/bc", "d"]);
        assert_eq!(selected(&["a/b"]), ["a/b", "a/bc"]);
        assert_eq!(selected(&["--exact", "a/b", "d"]), ["a/b", "d"]);
        assert_eq!(selected(&["a/", "--skip=bc"]), ["a/b"]);
        let editor = ["d", "--format=json", "-Z", "unstable-options", "--show-output", "--shuffle"];
        assert_eq!(selected(&editor), ["d"]);
        assert!(selected(&["--list", "--format", "terse", "--ignored"]).is_empty());
    }
}
