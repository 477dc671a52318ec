//! `qverify new`: writes an adapter package around a small object, for the user to replace.

mod kind;

use std::path::{Path, PathBuf};

use evidence::Verdict;
use qverify::harness::subject_name;

use super::{Error, output};
use kind::Kind;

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
    /// Depend on qverify's source in this folder [default: the one this program was built from]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Depend on qverify's git repository at this address
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
}

/// Where the package gets qverify from.
#[derive(Debug)]
enum Origin {
    Path(PathBuf),
    Git(String),
}

impl Origin {
    fn choose(path: Option<PathBuf>, git: Option<String>, own: &Path) -> Result<Self, Error> {
        match (path, git) {
            (_, Some(url)) => Ok(Self::Git(url)),
            (Some(path), None) => Self::source(&path)
                .ok_or_else(|| Error::file(&path, "this folder does not hold qverify's source")),
            (None, None) => Self::source(own).ok_or_else(|| {
                let advice = "the source of this program is gone; say where the package \
                              gets qverify from with --path DIR or --git URL";
                Error::file(own, advice)
            }),
        }
    }

    fn source(folder: &Path) -> Option<Self> {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let name = manifest.lines().find(|line| line.starts_with("name ="))?;
        let folder = (name == r#"name = "qverify""#).then_some(folder)?;
        folder.canonicalize().ok().map(Self::Path)
    }

    /// Its key and value in a manifest. A JSON string is a TOML string too.
    fn entry(&self) -> String {
        match self {
            Self::Path(path) => format!("path = {}", serde_json::json!(path.to_string_lossy())),
            Self::Git(url) => format!("git = {}", serde_json::json!(url)),
        }
    }

    /// Its lock file, which starts the package on versions that are known to work.
    fn lock(&self) -> Option<String> {
        let Self::Path(path) = self else { return None };
        std::fs::read_to_string(path.join("Cargo.lock")).ok()
    }
}

pub(super) fn run(Args { folder, kind, path, git }: Args) -> Result<Verdict, Error> {
    let origin = Origin::choose(path, git, Path::new(env!("CARGO_MANIFEST_DIR")))?;
    let template = kind.template();
    let manifest = MANIFEST
        .replace("@CRATE@", template.crate_name)
        .replace("@NAME@", &package_name(&folder))
        .replace("@ORIGIN@", &origin.entry());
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
    let folder = folder.to_string_lossy();
    output::print(&format!(
        "Wrote an adapter package. Put your code behind tests/qverify.rs, then run:\n\n    \
         qverify check {}\n",
        shlex::try_quote(&folder).unwrap_or_default()
    ))?;
    Ok(Verdict::Pass)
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
    fn without_its_source_it_names_the_flags() {
        let error = Origin::choose(None, None, Path::new("no such folder")).unwrap_err();
        assert!(matches!(error, Error::Usage(text) if text.contains("--path DIR or --git URL")));
    }

    #[test]
    fn any_folder_gives_a_package_name() {
        assert_eq!(package_name(Path::new("a/2 My.Queue")), "check-2-my-queue");
        assert_eq!(package_name(Path::new("큐")), "check");
    }
}
