"""Writes a package for each version of a crate that is checked."""

import json
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parents[1]
ROOT = CORPUS.parent
VERSIONS = CORPUS / "target" / "versions"
CURRENT_ADAPTER = "tests/qverify.rs"
# The folder, in a build's package, of a crate's weakened copy.
WEAKENED = "weakened"
# And that of an unchanged copy.
COPY = "copy"

Row = dict[str, Any]


@dataclass(frozen=True)
class Build:
    """An adapter, the versions that replace the current ones, and an allowance taken away."""

    package: str
    adapter: str = CURRENT_ADAPTER
    pins: tuple[tuple[str, str], ...] = ()
    yanked: tuple[tuple[str, str], ...] = ()
    without: str = ""
    is_weakened: bool = False
    is_copied: bool = False

    def __str__(self) -> str:
        versions = [version for _, version in self.pins]
        parts = [self.package, *versions, self.without, WEAKENED * self.is_weakened]
        return "-".join(filter(None, parts))


def build_of(row: Row, which: str) -> Build:
    """The build of a row's `affected` or `fixed` version."""
    adapter = row.get(f"{which}_adapter", row.get("adapter", CURRENT_ADAPTER))
    pins = {**row.get("under", {}), row.get("crate", row["package"]): row[which]}
    manifest = (CORPUS / row["package"] / "Cargo.toml").read_text()
    older = [pin for pin in pins.items() if f'"={pin[1]}"' not in manifest]
    yanked = tuple(row.get("yanked", {}).items())
    return Build(row["package"], adapter, tuple(older), yanked, is_copied=row.get("copied", False))


def execute(command: list[str | Path], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def write_adapter(build: Build, folder: Path) -> Path:
    """The file of a build's adapter, which is a copy if its contract is made stricter."""
    adapter = CORPUS / build.package / build.adapter
    if not build.without:
        return adapter
    (folder / adapter.name).write_text(adapter.read_text().replace(f".{build.without}()", ""))
    return folder / adapter.name


def write_package(build: Build) -> Path:
    """Writes the package of a build. Two versions of one crate cannot share a workspace."""
    folder = VERSIONS / str(build)
    folder.mkdir(parents=True, exist_ok=True)
    manifest = (CORPUS / build.package / "Cargo.toml").read_text()
    adapter = json.dumps(str(write_adapter(build, folder)))
    manifest = manifest.replace('"../.."', json.dumps(str(ROOT)))
    manifest = manifest.replace("harness = false", f"harness = false\npath = {adapter}")
    manifest = re.sub('name = "corpus-.*"', f'name = "corpus-{build}"'.replace(".", "_"), manifest)
    # Some crates use pin-project, which turns on more of syn. If all do, they share one qverify.
    manifest = manifest.replace("[dev-dependencies]", '[dev-dependencies]\npin-project = "1"')
    pins = () if build.is_copied else build.pins
    for crate, version in build.pins if build.is_copied else ():
        manifest = with_copy(manifest, crate, version, folder)
    for crate, version in pins:
        # Cargo takes a yanked version only from `update --precise`, so the manifest allows others.
        manifest = re.sub(rf'(?m)^({crate} = .*?)"=[^"]*"', rf'\1">={version}"', manifest)
    for crate, version in build.yanked:
        # A dependency that no target has, to bring the crate into the lock file.
        manifest += f'\n[target."cfg(any())".dependencies.{crate}]\nversion = ">={version}"\n'

    (folder / "Cargo.toml").write_text(manifest)
    shutil.copy(ROOT / "Cargo.lock", folder)
    updates = [[crate, "--precise", version] for crate, version in build.yanked + pins]
    for update in [["--workspace"], *updates]:
        execute(["cargo", "update", *update], folder).check_returncode()
    if build.is_weakened:
        weaken(build.package, folder)
    return folder


def copy_crate(crate: str, folder: Path, to: Path) -> Path:
    """Copies the source of a crate that the package in `folder` depends on."""
    metadata = execute(["cargo", "metadata", "--format-version", "1"], folder)
    metadata.check_returncode()
    packages = json.loads(metadata.stdout)["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == crate)
    return shutil.copytree(Path(manifest).parent, to, dirs_exist_ok=True)


def with_copy(manifest: str, crate: str, version: str, folder: Path) -> str:
    """The manifest with a path to a copy of the crate. qverify needs a later version of it, and
    cargo takes only one of a registry's compatible versions."""
    with tempfile.TemporaryDirectory() as name:
        alone = Path(name)
        (alone / "lib.rs").touch()
        (alone / "Cargo.toml").write_text(
            f'package.name = "alone"\nlib.path = "lib.rs"\ndependencies.{crate} = ">={version}"'
        )
        execute(["cargo", "update", crate, "--precise", version], alone).check_returncode()
        theirs = copy_crate(crate, alone, folder / COPY) / "Cargo.toml"
    theirs.write_text(re.sub(r"(?m)^links = .*", "", theirs.read_text()))
    manifest = re.sub(rf'(?m)^{crate} = "=.*"', f'{crate} = {{ path = "{COPY}" }}', manifest)
    manifest = re.sub(rf'(?m)^({crate} = {{ )version = "=[^"]*"', rf'\1path = "{COPY}"', manifest)
    return manifest + f'exclude = ["{COPY}"]\n'


def weaken(crate: str, folder: Path) -> None:
    """Gives the package a copy of the crate in which every Release store is Relaxed."""
    copy = copy_crate(crate, folder, folder / WEAKENED)
    for file in copy.glob("src/**/*.rs"):
        file.write_text(re.sub(r"(\.store\([^;]*?)Release", r"\1Relaxed", file.read_text()))
    with (folder / "Cargo.toml").open("a") as ours:
        ours.write(f'exclude = ["{WEAKENED}"]\n[patch.crates-io]\n{crate}.path = "{WEAKENED}"\n')


def built_qverify() -> Path:
    build = ["cargo", "build", "--release", "--bin", "qverify"]
    build += ["--message-format", "json-render-diagnostics"]
    output = subprocess.run(build, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    messages = map(json.loads, output.splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))
