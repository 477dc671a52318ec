//! Running cargo to build guests.

use std::env;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message, Metadata};

use crate::wrapper::{FLAGS, LOOM_SOURCE, RACY_READS, SUPPORT, TEST_CRATE, TOOL, WRAPPER};
use crate::{Error, Options};

/// The only target for which guests can be built and run.
const TARGET: &str = "x86_64-unknown-linux-gnu";

const TEST_SOURCE: &str = include_str!("../guest/test.rs");
const LOOM_FILES: [(&str, &str); 5] = [
    (LOOM_SOURCE, include_str!("../guest/loom/lib.rs")),
    ("loom/cell.rs", include_str!("../guest/loom/cell.rs")),
    ("loom/future.rs", include_str!("../guest/loom/future.rs")),
    ("loom/model.rs", include_str!("../guest/loom/model.rs")),
    ("loom/sync.rs", include_str!("../guest/loom/sync.rs")),
];

/// What to build.
pub struct Build<'a> {
    /// Where cargo runs.
    pub folder: &'a Path,
    /// What `cargo metadata` says there.
    pub metadata: &'a Metadata,
    /// What the user asked for.
    pub options: &'a Options,
}

/// A test target that was built.
pub struct Built {
    /// What cargo says of it.
    pub artifact: Artifact,
    /// Its guest. A target with `harness = false` and no entry for us has none.
    pub guest: Option<PathBuf>,
}

impl Build<'_> {
    /// Builds in a folder of our own inside the target folder, so the user's builds stay as they are.
    /// Cargo's progress and errors go to standard error.
    pub fn run(&self) -> Result<Vec<Built>, Error> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::Platform);
        }
        let name = if self.options.loom { "loom" } else { "instrumented" };
        let target = self.metadata.target_directory.as_std_path().join("qverify").join(name);
        let support = self.prepare(&target)?;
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
            .args(self.options.cargo.arguments())
            .args(self.options.targets.arguments())
            .current_dir(self.folder)
            .env("RUSTC_WRAPPER", env::current_exe()?)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env(TOOL, WRAPPER)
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
                built.push(Built { artifact, guest });
            }
        }
        built.sort_by_cached_key(|it| {
            (it.artifact.package_id.clone(), it.artifact.target.src_path.clone())
        });
        if cargo.wait()?.success() { Ok(built) } else { Err(Error::Build) }
    }

    /// Makes the folder of what goes into each guest. Cargo does not know what our tools do, so the
    /// build starts afresh when they, the compiler or their settings change.
    fn prepare(&self, target: &Path) -> Result<PathBuf, Error> {
        let rustc = || {
            let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
            command.current_dir(self.folder);
            command
        };
        let (tool, compiler) =
            (fs::metadata(env::current_exe()?)?, rustc().arg("-V").output()?.stdout);
        let stamp = format!(
            "{:?} {} {compiler:?} {:?}",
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
        fs::create_dir(&support)?;
        if self.options.loom {
            fs::create_dir(support.join("loom"))?;
            LOOM_FILES.iter().try_for_each(|(name, text)| fs::write(support.join(name), text))?;
        }
        let source = support.join("test.rs");
        fs::write(&source, TEST_SOURCE)?;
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
