//! Serves the `qverify` program: one request on standard input, answers on standard output.

use std::io;
use std::process::ExitCode;

use evidence::{Check, Profile, Settings};
use serde::{Deserialize, Serialize};

use super::package::{Package, run_saved_first};
use crate::Context;
use crate::worker::wire::answer;

/// The argument that makes a package's test program wait for a [`Request`]. Its number changes
/// with the forms of requests and answers.
pub const SERVE_FLAG: &str = "--qverify-serve-1";

/// One line of JSON. The program ends once it has answered, or as soon as its input is closed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Request {
    /// Asks for the [`Ids`](Answer::Ids) of the checks at this profile.
    List(Profile),
    /// Asks for a [`Check`](Answer::Check) for each id, in the order in which they end.
    Run {
        /// Which checks.
        ids: Vec<String>,
        /// The seed and profile.
        settings: Settings,
        /// Messages in each delivery run.
        deliveries: u32,
    },
    /// Asks for the [`Check`](Answer::Check) that replays the saved failure with this text.
    Replay(String),
}

/// What [`answers`](crate::worker::wire::answers) reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// The ids of all checks.
    Ids(Vec<String>),
    /// A check that has ended.
    Check(Box<Check>),
    /// Why the request cannot be met.
    Refused(String),
}

pub(super) fn serve(package: &Package) -> ExitCode {
    let Some(Ok(line)) = io::stdin().lines().next() else { return ExitCode::SUCCESS };
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0);
    });
    match serde_json::from_str(&line) {
        Ok(Request::List(profile)) => {
            let ids = package.entries(profile).into_iter().map(|entry| entry.id);
            answer(&Answer::Ids(ids.collect()));
        }
        Ok(Request::Run { ids, settings, deliveries }) => {
            let mut entries = package.entries(settings.profile);
            entries.retain(|entry| ids.contains(&entry.id));
            run_saved_first(&entries, &Context { settings, deliveries }, |check| {
                answer(&Answer::Check(check.clone().into()));
            });
        }
        Ok(Request::Replay(text)) => {
            match package.saved(&text).and_then(|(saved, target)| saved.replay(&target)) {
                Ok(check) => answer(&Answer::Check(check.into())),
                Err(fault) => answer(&Answer::Refused(fault.to_string())),
            }
        }
        Err(cause) => answer(&Answer::Refused(format!("the request is not understood: {cause}"))),
    }
    ExitCode::SUCCESS
}
