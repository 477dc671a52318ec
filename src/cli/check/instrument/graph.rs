use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

/// What the instrumented build needs to know of a package's dependencies.
pub(super) struct Graph {
    pub(super) target_folder: PathBuf,
    /// The package, and all that it runs other than through qverify.
    pub(super) subjects: Vec<Crate>,
    /// From the version of qverify that the package uses, whose runtime they must match.
    pub(super) facade_sources: PathBuf,
}

pub(super) struct Crate {
    id: String,
    /// `name@version`.
    pub(super) spec: String,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Manifest>,
    resolve: Resolve,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Manifest {
    id: String,
    name: String,
    version: String,
    manifest_path: PathBuf,
    targets: Vec<Value>,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    pkg: String,
    dep_kinds: Vec<Value>,
}

impl Graph {
    /// Reads the output of `cargo metadata` for the package in `folder`.
    pub(super) fn parse(metadata: &str, folder: &Path) -> Option<Self> {
        let Metadata { packages, resolve, target_directory } =
            serde_json::from_str(metadata).ok()?;
        let folder_of = |package: &Manifest| package.manifest_path.parent()?.canonicalize().ok();
        let mut reached =
            vec![packages.iter().find(|package| folder_of(package).as_deref() == Some(folder))?];
        let mut next = 0;
        while let Some(package) = reached.get(next) {
            let is_linked =
                |kind: &Value| kind["kind"].is_null() || next == 0 && kind["kind"] == "dev";
            let edges = &resolve.nodes.iter().find(|node| node.id == package.id)?.deps;
            for edge in edges.iter().filter(|edge| edge.dep_kinds.iter().any(is_linked)) {
                let dependency = packages.iter().find(|package| package.id == edge.pkg)?;
                let is_macro =
                    dependency.targets.iter().any(|target| target["kind"][0] == "proc-macro");
                if dependency.name != "qverify"
                    && !is_macro
                    && reached.iter().all(|known| known.id != edge.pkg)
                {
                    reached.push(dependency);
                }
            }
            next += 1;
        }
        let subjects = reached.iter().map(|package| Crate {
            id: package.id.clone(),
            spec: format!("{}@{}", package.name, package.version),
        });
        let runtime = packages.iter().find(|package| package.name == "qverify-model-check")?;
        Some(Self {
            target_folder: target_directory,
            subjects: subjects.collect(),
            facade_sources: folder_of(runtime)?.join("facade"),
        })
    }

    /// A subject whose build script, by cargo's messages, links a library; and that library.
    pub(super) fn foreign_library<'a>(
        &'a self,
        messages: &'a [Value],
    ) -> Option<(&'a str, &'a str)> {
        messages.iter().find_map(|message| {
            let subject =
                self.subjects.iter().find(|subject| message["package_id"] == *subject.id)?;
            Some((subject.spec.as_str(), message["linked_libs"][0].as_str()?))
        })
    }
}
