//! What a package needs to be built for its loom tests.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use cargo_metadata::{Dependency, Metadata};

/// The root of the crate that stands in for loom, in the folder of what goes into each guest.
pub(crate) const SOURCE: &str = "loom/lib.rs";

const FILES: [(&str, &str); 5] = [
    (SOURCE, include_str!("../guest/loom/lib.rs")),
    ("loom/cell.rs", include_str!("../guest/loom/cell.rs")),
    ("loom/future.rs", include_str!("../guest/loom/future.rs")),
    ("loom/qverify_unwatched.rs", include_str!("../guest/loom/qverify_unwatched.rs")),
    ("loom/sync.rs", include_str!("../guest/loom/sync.rs")),
];

pub(crate) fn write_source(support: &Path) -> io::Result<()> {
    fs::create_dir(support.join("loom"))?;
    FILES.iter().try_for_each(|(name, text)| fs::write(support.join(name), text))
}

fn is_loom(dependency: &&Dependency) -> bool {
    dependency.name == "loom"
}

/// The names under which the workspace depends on loom, such as `crossbeam_loom`, or else `loom`.
pub(crate) fn cfgs(metadata: &Metadata) -> BTreeSet<String> {
    let dependencies = metadata.packages.iter().flat_map(|package| &package.dependencies);
    let platforms =
        dependencies.filter(is_loom).filter_map(|it| it.target.as_ref()).map(ToString::to_string);
    let conditions = platforms.collect::<Vec<_>>().join(" ");
    let words = conditions.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '"');
    let names = words.filter(|word| word.contains("loom") && !word.contains('"'));
    let names: BTreeSet<String> = names.map(str::to_owned).collect();
    if names.is_empty() { ["loom".to_owned()].into() } else { names }
}

/// Whether the package in this folder has loom only behind a feature of that name.
pub(crate) fn needs_feature(metadata: &Metadata, folder: &Path) -> bool {
    let is_here = |manifest: &Path| {
        manifest.parent().and_then(|it| it.canonicalize().ok()) == folder.canonicalize().ok()
    };
    let mut own =
        metadata.packages.iter().filter(|package| is_here(package.manifest_path.as_ref()));
    own.any(|it| {
        it.features.contains_key("loom")
            && it.dependencies.iter().filter(is_loom).any(|loom| loom.optional)
    })
}
