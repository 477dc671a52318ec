//! What the user can say about a build.

use serde::{Deserialize, Serialize};

/// Cargo's options for choosing packages and features. Saved failures hold these, so none of them may
/// name a program to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Cargo's options")]
pub struct CargoOptions {
    /// A package of the workspace to take
    #[arg(short, long = "package", value_name = "SPEC")]
    pub packages: Vec<String>,
    /// Take every package of the workspace
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// With --workspace, a package to leave out
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub exclude: Vec<String>,
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    #[serde(skip)]
    pub locked: bool,
    /// Build without the network
    #[arg(long)]
    #[serde(skip)]
    pub offline: bool,
}

/// Cargo's options for choosing test targets and their profile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Cargo's options")]
pub struct Targets {
    /// Take the library's unit tests
    #[arg(long)]
    pub lib: bool,
    /// Take this program's unit tests
    #[arg(long, value_name = "NAME")]
    pub bin: Vec<String>,
    /// Take every program's unit tests
    #[arg(long)]
    pub bins: bool,
    /// Take this integration test
    #[arg(long, value_name = "NAME")]
    pub test: Vec<String>,
    /// Take all unit and integration tests, as by default
    #[arg(long)]
    pub tests: bool,
    /// Use the release profile, which has no debug assertions
    #[arg(short, long)]
    pub release: bool,
}

/// What to build, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[group(skip)]
pub struct Options {
    /// Build with `--cfg loom`, and run loom's tests on this scheduler in place of loom's
    #[arg(long)]
    pub loom: bool,
    /// A function, or part of a file's path, whose volatile reads and writes race on purpose, as a seqlock's do
    #[arg(long = "racy-read", value_name = "NAME", value_parser = function_or_file)]
    pub racy_reads: Vec<String>,
    /// The packages and features.
    #[command(flatten)]
    pub cargo: CargoOptions,
    /// The targets.
    #[command(flatten)]
    pub targets: Targets,
}

fn arguments(flags: &[(&str, bool)], lists: &[(&str, &Vec<String>)]) -> Vec<String> {
    let flags = flags.iter().filter(|flag| flag.1).map(|flag| format!("--{}", flag.0));
    let lists = lists
        .iter()
        .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
    flags.chain(lists).collect()
}

impl CargoOptions {
    /// These options, as cargo takes them.
    pub fn arguments(&self) -> Vec<String> {
        let flags = [
            ("workspace", self.workspace),
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
            ("locked", self.locked),
            ("offline", self.offline),
        ];
        arguments(
            &flags,
            &[
                ("package", &self.packages),
                ("exclude", &self.exclude),
                ("features", &self.features),
            ],
        )
    }
}

impl Targets {
    pub(crate) fn arguments(&self) -> Vec<String> {
        let names_any = self.lib || self.bins || !self.bin.is_empty() || !self.test.is_empty();
        let flags = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("tests", self.tests || !names_any),
            ("release", self.release),
        ];
        arguments(&flags, &[("bin", &self.bin), ("test", &self.test)])
    }
}

/// The debug information has a function's own name, and not its type's or its module's.
fn function_or_file(name: &str) -> Result<String, String> {
    match name.rsplit_once("::") {
        Some((_, own)) => Err(format!("give the function's own name, `{own}`, or its file")),
        None => Ok(name.to_owned()),
    }
}
