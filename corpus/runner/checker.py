"""Runs `qverify check` on builds, and reads their findings."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .builds import Build, Row, execute, write_package

THREADS = "stress/"
MODELS = "model-check/"
# Together these filters select every check, and each needs a build of its own.
STAGES = [THREADS, MODELS]


@dataclass(frozen=True)
class Finding:
    check: str
    kind: str
    # The message, the timeline's title and its calls, one to a line.
    text: str

    def is_fault_of(self, row: Row) -> bool:
        return (
            self.kind in row.get("kinds", [self.kind])
            and re.search(row.get("check", ""), self.check) is not None
            and all(re.search(pattern, self.text) for pattern in row.get("shows", []))
        )


@dataclass
class Result:
    findings: list[Finding] = field(default_factory=list)
    inconclusive: list[str] = field(default_factory=list)
    # How long each stage that has run took, by its filter.
    seconds: dict[str, float] = field(default_factory=dict)
    # What cargo or qverify said, if there is no report.
    error: str | None = None

    def fault(self, row: Row, stage: str = "") -> Finding | None:
        found = (finding for finding in self.findings if finding.check.startswith(stage))
        return next((finding for finding in found if finding.is_fault_of(row)), None)

    def times(self) -> str:
        return ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in self.seconds.items())


def findings_of(check: dict[str, Any]) -> list[Finding]:
    def text(finding: dict[str, Any]) -> str:
        timeline = finding.get("timeline", {"title": "", "spans": []})
        calls = [span["label"] for span in timeline["spans"]]
        return "\n".join([finding["message"], timeline["title"], *calls])

    return [Finding(check["id"], one["kind"], text(one)) for one in check.get("findings", [])]


class Checker:
    """Runs `qverify check` at its default profile, each stage at most once for each build."""

    def __init__(self, qverify: Path, seed: str, stages: list[str]) -> None:
        self.command: list[str | Path] = [qverify, "check", ".", "--seed", seed]
        self.stages = stages
        self.results: dict[Build, Result] = {}

    def result(
        self, build: Build, until: Callable[[Result], bool], first: str | None = None
    ) -> Result:
        """Runs the stages until the result is enough, after the checks that `first` selects."""
        result = self.results.setdefault(build, Result())
        try:
            for stage in filter(None, [first, *self.stages]):
                if stage not in result.seconds and not result.error and not until(result):
                    self.run_stage(stage, write_package(build), result)
        except subprocess.CalledProcessError as failure:
            result.error = failure.stderr
        return result

    def run_stage(self, stage: str, folder: Path, result: Result) -> None:
        out = folder / "qverify-out" / stage.strip("/")
        shutil.rmtree(out, ignore_errors=True)
        start = time.monotonic()
        run = execute([*self.command, stage, "--out", out], folder)
        if run.returncode not in (0, 1, 3):
            run.check_returncode()
        result.seconds[stage] = time.monotonic() - start
        for check in json.loads((out / "report.json").read_text())["checks"]:
            result.findings += findings_of(check)
            if check["verdict"] == "inconclusive":
                result.inconclusive.append(check["id"])
