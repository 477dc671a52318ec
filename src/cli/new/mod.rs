//! `qverify new`: writes an adapter package around a small object, for the user to replace.

mod kind;
mod origin;

use std::path::{Path, PathBuf};

use evidence::Verdict;
use qverify::harness::subject_name;

use super::{Error, output};
use kind::Kind;
use origin::Origin;

const MANIFEST: &str = include_str!("template/manifest.toml");
const OTHER_FILES: [(&str, &str); 2] = [
    (".config/nextest.toml", include_str!("template/nextest.toml")),
    (".gitignore", "/target\n/qverify-out\n"),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of the new package
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// What the package checks
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    kind: Kind,
    /// Depend on qverify's source in this folder [default: where this program came from]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Depend on qverify's git repository at this address
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
}

pub(super) fn run(Args { folder, kind, path, git }: Args) -> Result<Verdict, Error> {
    let origin = match (path, git) {
        (_, Some(url)) => Origin::Git { url, revision: None },
        (Some(path), None) => Origin::folder(&path)?,
        (None, None) => {
            Origin::of_this_program(&installed(), Path::new(env!("CARGO_MANIFEST_DIR")))?
        }
    };
    std::fs::create_dir_all(&folder).map_err(|cause| Error::file(&folder, cause))?;
    let template = kind.template();
    let manifest = MANIFEST
        .replace("@CRATE@", template.crate_name)
        .replace("@NAME@", &package_name(&folder))
        .replace("@ORIGIN@", &origin.entry(&folder));
    let lock = origin.lock();
    let mut files = vec![
        ("Cargo.toml", manifest.as_str()),
        ("src/lib.rs", template.library),
        ("tests/qverify.rs", &template.adapter),
    ];
    files.extend(OTHER_FILES);
    files.extend(lock.as_deref().map(|lock| ("Cargo.lock", lock)));

    if let Some((name, _)) = files.iter().find(|(name, _)| folder.join(name).exists()) {
        return Err(Error::file(&folder.join(name), "this exists already; choose a new folder"));
    }
    for (name, contents) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| std::fs::write(&path, contents))
            .map_err(|cause| Error::file(&path, cause))?;
    }
    if !origin.is_portable(&folder) {
        output::warn(
            "the package finds qverify by a path on this machine; to share it, give --git URL, \
             or keep qverify's source in the same repository",
        );
    }
    let folder = folder.to_string_lossy();
    output::print(&format!(
        "Wrote an adapter package. Put your code behind tests/qverify.rs, then run:\n\n    \
         qverify check {}\n",
        shlex::try_quote(&folder).unwrap_or_default()
    ))?;
    Ok(Verdict::Pass)
}

/// The list that `cargo install` keeps beside the folder of the programs.
fn installed() -> String {
    let program = std::env::current_exe().unwrap_or_default();
    let list = program.ancestors().nth(2).map(|root| root.join(".crates.toml"));
    list.and_then(|list| std::fs::read_to_string(list).ok()).unwrap_or_default()
}

/// A name that cargo accepts for any folder, and that differs from the checked crate's.
fn package_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    subject_name(&format!("check {name}").replace(|letter: char| !letter.is_ascii(), " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_package_name() {
        assert_eq!(package_name(Path::new("a/2 My.Queue")), "check-2-my-queue");
        assert_eq!(package_name(Path::new("큐")), "check");
    }
}
