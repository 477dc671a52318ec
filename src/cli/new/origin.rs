//! Where a new package gets qverify from.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::Error;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Path(PathBuf),
    Git { url: String, revision: Option<String> },
    Registry,
}

impl Origin {
    /// The source in a folder that the user has named.
    pub(super) fn folder(folder: &Path) -> Result<Self, Error> {
        Self::source(folder)
            .ok_or_else(|| Error::file(folder, "this folder does not hold qverify's source"))
    }

    /// Where this program came from. `installed` is cargo's list of what it has installed beside the
    /// program, and `built_in` the folder that it was compiled in.
    pub(super) fn of_this_program(installed: &str, built_in: &Path) -> Result<Self, Error> {
        let parts: Vec<_> = built_in.iter().collect();
        let is_cached = |pair: &[_]| pair == ["git", "checkouts"] || pair == ["registry", "src"];
        let origin = if parts.windows(2).any(is_cached) {
            Self::installed(installed)
        } else {
            Self::source(built_in)
        };
        origin.ok_or_else(|| {
            let advice = "the source of this program is gone, or is in cargo's cache; say where the \
                          package gets qverify from with --path DIR or --git URL";
            Error::file(built_in, advice)
        })
    }

    /// Reads a line such as `"qverify 0.1.0 (git+URL?branch=main#COMMIT)" = ["qverify"]`.
    fn installed(list: &str) -> Option<Self> {
        let start = concat!("\"qverify ", env!("CARGO_PKG_VERSION"), " (");
        let (source, _) =
            list.lines().find_map(|line| line.strip_prefix(start))?.split_once(")\"")?;
        match source.split_once('+')? {
            ("git", address) => {
                let (url, revision) = address.rsplit_once('#')?;
                let url = url.split('?').next()?.to_owned();
                Some(Self::Git { url, revision: Some(revision.to_owned()) })
            }
            ("registry", _) => Some(Self::Registry),
            _ => None,
        }
    }

    fn source(folder: &Path) -> Option<Self> {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let name = manifest.lines().find(|line| line.starts_with("name ="))?;
        let folder = (name == r#"name = "qverify""#).then_some(folder)?;
        folder.canonicalize().ok().map(Self::Path)
    }

    /// Its keys in the manifest of the package in `folder`. A JSON string is a TOML string too.
    pub(super) fn entry(&self, folder: &Path) -> String {
        match self {
            Self::Path(path) => {
                let path = self.within_repository(folder).unwrap_or_else(|| path.clone());
                format!("path = {}", json!(path.to_string_lossy()))
            }
            Self::Git { url, revision: None } => format!("git = {}", json!(url)),
            Self::Git { url, revision } => {
                format!("git = {}, rev = {}", json!(url), json!(revision))
            }
            Self::Registry => format!("version = \"={}\"", env!("CARGO_PKG_VERSION")),
        }
    }

    /// Whether the package in `folder` builds on another machine.
    pub(super) fn is_portable(&self, folder: &Path) -> bool {
        !matches!(self, Self::Path(_)) || self.within_repository(folder).is_some()
    }

    /// The way from `folder` to the source, if one git repository holds both.
    fn within_repository(&self, folder: &Path) -> Option<PathBuf> {
        let (Self::Path(source), folder) = (self, folder.canonicalize().ok()?) else { return None };
        let repository = folder.ancestors().find(|above| above.join(".git").exists())?;
        pathdiff::diff_paths(source, &folder).filter(|_| source.starts_with(repository))
    }

    /// Its lock file, which starts the package on versions that are known to work.
    pub(super) fn lock(&self) -> Option<String> {
        let Self::Path(path) = self else { return None };
        std::fs::read_to_string(path.join("Cargo.lock")).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(source: &str, built_in: &str) -> Result<String, Error> {
        let list = format!("[v1]\n\"qverify {} ({source})\" = []", env!("CARGO_PKG_VERSION"));
        Origin::of_this_program(&list, Path::new(built_in)).map(|it| it.entry(Path::new(".")))
    }

    #[test]
    fn an_installed_program_names_where_cargo_got_it_and_not_the_cache() {
        let git = entry("git+file:///q?branch=main#abc", "/h/.cargo/git/checkouts/q-1/abc");
        assert_eq!(git.unwrap(), r#"git = "file:///q", rev = "abc""#);
        let registry = entry("registry+file:///index", "/h/.cargo/registry/src/i/qverify");
        assert!(registry.unwrap().starts_with("version = \"="));
    }

    #[test]
    fn without_its_source_it_names_the_flags() {
        for built_in in ["no such folder", "/h/.cargo/git/checkouts/q-1/abc"] {
            let error = entry("path+file:///q", built_in).unwrap_err();
            assert!(
                matches!(error, Error::Usage(text) if text.contains("--path DIR or --git URL"))
            );
        }
    }

    #[test]
    fn a_source_in_the_same_repository_gets_a_relative_path() {
        let root = tempfile::tempdir().unwrap();
        let [_, source, package] = [".git", "tools/qverify", "checks"].map(|name| {
            std::fs::create_dir_all(root.path().join(name)).unwrap();
            root.path().join(name).canonicalize().unwrap()
        });
        assert_eq!(Origin::Path(source).entry(&package), r#"path = "../tools/qverify""#);
        assert!(!Origin::Path("/elsewhere".into()).is_portable(&package));
    }
}
