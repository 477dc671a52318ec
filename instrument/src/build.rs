//! Running cargo to build guests.

use std::env;
use std::fs;
use std::io::{self, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand};

use crate::wrapper::{CFGS, FLAGS, RACY_READS, SUPPORT, TEST_CRATE, TOOL, WRAPPER};
use crate::{Error, Options, loom};

/// The only target for which guests can be built and run.
const TARGET: &str = "x86_64-unknown-linux-gnu";

const TEST_SOURCE: &str = include_str!("../guest/test.rs");

/// What to build.
pub struct Build<'a> {
    /// Where cargo runs.
    pub folder: &'a Path,
    /// What the user asked for.
    pub options: &'a Options,
}

/// What was built.
pub struct Built {
    /// What `cargo metadata` says of the workspace.
    pub metadata: Metadata,
    /// The test targets.
    pub targets: Vec<TestTarget>,
}

/// A test target that was built.
pub struct TestTarget {
    /// What cargo says of it.
    pub artifact: Artifact,
    /// Its guest. A target with `harness = false` has none, unless it is the adapter `qverify`.
    pub guest: Option<PathBuf>,
}

impl Build<'_> {
    /// Builds in a folder of our own inside the target folder, so the user's builds stay as they are.
    /// Cargo's progress and errors go to standard error.
    pub fn run(&self) -> Result<Built, Error> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::Platform);
        }
        let name = if self.options.loom { "loom" } else { "instrumented" };
        let metadata = MetadataCommand::new().current_dir(self.folder).no_deps().exec()?;
        // A relative path of the user's counts from their folder, and not from the package's.
        let chosen = env::var_os("CARGO_TARGET_DIR").map(std::path::absolute).transpose()?;
        let target = chosen
            .unwrap_or_else(|| metadata.target_directory.clone().into())
            .join("qverify")
            .join(name);
        let mut cfgs = vec!["qverify_guest".to_owned()];
        cfgs.extend(self.options.loom.then(|| loom::cfgs(&metadata)).into_iter().flatten());
        let cfgs = cfgs.join(" ");
        let needs_feature = self.options.loom
            && self.options.cargo.packages.is_empty()
            && loom::needs_feature(&metadata, self.folder);
        let support = self.prepare(&target, &cfgs)?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args([
                "test",
                "--no-run",
                "--message-format=json-render-diagnostics",
                "--target",
                TARGET,
            ])
            .arg("--target-dir")
            .arg(&target)
            .args((!io::stderr().is_terminal()).then_some("--quiet"))
            .args(self.options.cargo.arguments())
            .args(self.options.targets.arguments())
            .args(needs_feature.then_some("--features=loom"))
            .current_dir(self.folder)
            .env("RUSTC_WRAPPER", env::current_exe()?)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env(TOOL, WRAPPER)
            .env(CFGS, cfgs)
            .env(SUPPORT, support)
            .env(RACY_READS, self.options.racy_reads.join("\n"))
            .stdout(Stdio::piped())
            .spawn()?;
        let mut built = Vec::new();
        for message in
            Message::parse_stream(BufReader::new(cargo.stdout.take().expect("it is piped")))
        {
            if let Message::CompilerArtifact(artifact) = message?
                && let Some(path) = artifact.executable.clone().filter(|_| artifact.profile.test)
            {
                let guest = (fs::metadata(&path)?.len() > 0).then(|| path.into_std_path_buf());
                built.push(TestTarget { artifact, guest });
            }
        }
        built.sort_by_cached_key(|it| {
            (it.artifact.package_id.clone(), it.artifact.target.src_path.clone())
        });
        if cargo.wait()?.success() {
            Ok(Built { metadata, targets: built })
        } else {
            Err(Error::Build)
        }
    }

    /// Makes the folder of what goes into each guest. Cargo does not know what our tools do, so the
    /// build starts afresh when they, the compiler or their settings change.
    fn prepare(&self, target: &Path, cfgs: &str) -> Result<PathBuf, Error> {
        let rustc = || {
            let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
            command.current_dir(self.folder);
            command
        };
        let (tool, compiler) =
            (fs::metadata(env::current_exe()?)?, rustc().arg("-V").output()?.stdout);
        let stamp = format!(
            "{:?} {} {compiler:?} {cfgs} {:?}",
            tool.modified()?,
            tool.len(),
            self.options.racy_reads
        );
        let (support, stamp_file) = (target.join("qverify-guest"), target.join("stamp"));
        fs::create_dir_all(target)?;
        let lock = fs::File::create(target.join("lock"))?;
        lock.lock()?;
        if fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp) {
            return Ok(support);
        }
        for stale in [target.join(TARGET), support.clone()].into_iter().filter(|it| it.exists()) {
            fs::remove_dir_all(stale)?;
        }
        // Cargo keeps the compiler's answers here, and those name what is set.
        fs::write(target.join(".rustc_info.json"), [])?;
        fs::create_dir(&support)?;
        if self.options.loom {
            loom::write_source(&support)?;
        }
        let source = support.join("test.rs");
        fs::write(&source, format!("{TEST_SOURCE}#[path = \"lib.rs\"]\nmod guest;\n"))?;
        fs::write(support.join("lib.rs"), guest::SOURCE)?;
        let compiled = rustc()
            .args([
                "--crate-name=qverify_test",
                "--crate-type=rlib",
                "--edition=2024",
                "--target",
                TARGET,
            ])
            .args(FLAGS)
            .args(self.options.loom.then_some("--cfg=loom"))
            .arg(source)
            .arg("-o")
            .arg(support.join(TEST_CRATE))
            .status()?;
        if !compiled.success() {
            return Err(Error::Build);
        }
        fs::write(stamp_file, stamp)?;
        Ok(support)
    }
}
