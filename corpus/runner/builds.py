"""Writes a package for each version of a crate that is checked."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parents[1]
ROOT = CORPUS.parent
VERSIONS = CORPUS / "target" / "versions"
CURRENT_ADAPTER = "tests/qverify.rs"
# The folder, in a build's package, of a crate's weakened copy.
WEAKENED = "weakened"

Row = dict[str, Any]


@dataclass(frozen=True)
class Build:
    """An adapter, the versions that replace the current ones, and the allowances taken away."""

    package: str
    adapter: str = CURRENT_ADAPTER
    pins: tuple[tuple[str, str], ...] = ()
    yanked: tuple[tuple[str, str], ...] = ()
    without: tuple[str, ...] = ()
    is_weakened: bool = False

    def __str__(self) -> str:
        versions = [version for _, version in self.pins]
        return "-".join([self.package, *versions, *self.without, *[WEAKENED] * self.is_weakened])


def build_of(row: Row, which: str) -> Build:
    """The build of a row's `affected` or `fixed` version."""
    adapter = row.get(f"{which}_adapter", row.get("adapter", CURRENT_ADAPTER))
    pins = {**row.get("under", {}), row.get("crate", row["package"]): row[which]}
    manifest = (CORPUS / row["package"] / "Cargo.toml").read_text()
    older = [pin for pin in pins.items() if f'"={pin[1]}"' not in manifest]
    return Build(row["package"], adapter, tuple(older), tuple(row.get("yanked", {}).items()))


def execute(command: list[str | Path], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def write_adapter(build: Build, folder: Path) -> Path:
    """The file of a build's adapter, which is a copy if its contract is made stricter."""
    adapter = CORPUS / build.package / build.adapter
    if not build.without:
        return adapter
    source = adapter.read_text()
    for allowance in build.without:
        source = source.replace(f".{allowance}()", "")
    (folder / adapter.name).write_text(source)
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
    for crate, version in build.pins:
        # Cargo takes a yanked version only from `update --precise`, so the manifest allows others.
        manifest = re.sub(rf'(?m)^({crate} = .*?)"=[^"]*"', rf'\1">={version}"', manifest)
    for crate, version in build.yanked:
        # A dependency that no target has, to bring the crate into the lock file.
        manifest += f'\n[target."cfg(any())".dependencies.{crate}]\nversion = ">={version}"\n'

    (folder / "Cargo.toml").write_text(manifest)
    shutil.copy(ROOT / "Cargo.lock", folder)
    updates = [[crate, "--precise", version] for crate, version in build.yanked + build.pins]
    for update in [["--workspace"], *updates]:
        execute(["cargo", "update", *update], folder).check_returncode()
    if build.is_weakened:
        weaken(build.package, folder)
    return folder


def weaken(crate: str, folder: Path) -> None:
    """Gives the package a copy of the crate in which every Release store is Relaxed."""
    metadata = execute(["cargo", "metadata", "--format-version", "1"], folder)
    metadata.check_returncode()
    packages = json.loads(metadata.stdout)["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == crate)
    copy = shutil.copytree(Path(manifest).parent, folder / WEAKENED, dirs_exist_ok=True)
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
