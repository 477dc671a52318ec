"""Holds the findings of each build against its row of the table."""

import re
from dataclasses import dataclass

from .builds import VERSIONS, WEAKENED, Build, Row, build_of
from .checker import MODELS, STAGES, Checker, Finding, Result


@dataclass
class Score:
    caught: int = 0
    false_alarms: int = 0
    # Builds that gave no answer, or passed where they should fail.
    errors: int = 0

    def note_error(self, build: Build, error: str) -> None:
        self.errors += 1
        print(f"ERROR        {build}\n{error}")

    def judge_defect(self, checker: Checker, row: Row, is_brief: bool) -> None:
        affected = build_of(row, "affected")
        wanted = MODELS if row.get("race") else ""
        first = row["family"] if is_brief else None
        result = checker.result(affected, lambda result: bool(result.fault(row, wanted)), first)
        if result.error:
            self.note_error(affected, result.error)
        elif result.fault(row, wanted):
            found = [one for stage in STAGES if (one := result.fault(row, stage))]
            self.caught += 1
            how = " and ".join(f"{one.kind} in {one.check}" for one in found)
            print(f"caught       {row['id']}: {how} ({result.times()})")
        else:
            print(f"MISSED       {row['id']}: {row['fault']} ({result.times()})")
        if "fixed" not in row:
            return
        fixed = build_of(row, "fixed")
        stages = result.seconds.keys() & {first, *STAGES}
        result = checker.result(fixed, lambda result: result.seconds.keys() >= stages, first)
        if result.error and not ("refusal" in row and re.search(row["refusal"], result.error)):
            self.note_error(fixed, result.error)
        elif finding := result.fault(row):
            self.false_alarms += 1
            print(f"FALSE ALARM  {row['id']}: {fixed} shows it too, in {finding.check}")

    def judge_current(self, checker: Checker, package: str, known: list[Row]) -> None:
        """A finding in a current version is a false alarm unless it is expected."""
        result = checker.result(Build(package), until=lambda _: False)
        if result.error:
            self.note_error(Build(package), result.error)
            return
        for row in known:
            if MODELS in result.seconds and not result.fault(row) and not row.get("by_chance"):
                self.note_error(Build(package), f"the expected failure {row['id']} did not show")
        alarms = [one for one in result.findings if not any(map(one.is_fault_of, known))]
        self.false_alarms += len(alarms)
        for alarm in alarms:
            print(f"FALSE ALARM  {package}: {alarm.kind} in {alarm.check}")
        if result.inconclusive:
            first, count = result.inconclusive[0], len(result.inconclusive)
            print(f"inconclusive {package}: {count} checks, such as {first}")
        if not alarms:
            seen = ", ".join(row["id"] for row in known if result.fault(row))
            state = f"only the expected {seen}" if seen else "no finding"
            print(f"current      {package}: {state} ({result.times()})")

    def judge_without(
        self, checker: Checker, package: str, name: str, allowance: Row, known: list[Row]
    ) -> None:
        """An allowance that the checks cannot show to be needed may hide what they should find."""

        def proof(result: Result) -> Finding | None:
            new = (one for one in result.findings if not any(map(one.is_fault_of, known)))
            return next((one for one in new if one.is_fault_of(allowance)), None)

        build = Build(package, without=name)
        result = checker.result(build, lambda result: bool(proof(result)), allowance.get("family"))
        if result.error:
            self.note_error(build, result.error)
        elif finding := proof(result):
            print(f"needed       {package}, {name}: {finding.kind} in {finding.check}")
        elif MODELS in result.seconds:
            self.note_error(build, f"{package} does not need {name}")

    def judge_weakened(self, checker: Checker, package: str) -> None:
        """A copy of the crate with Relaxed stores must fail, and name one of them."""
        build = Build(package, is_weakened=True)
        result = checker.result(build, until=lambda _: False)
        if result.error:
            self.note_error(build, result.error)
            return
        for finding in result.findings:
            if place := re.search(rf"Relaxed store at ({WEAKENED}/\S+):(\d+)", finding.text):
                lines = (VERSIONS / str(build) / place[1]).read_text().splitlines()
                if "store(" in lines[int(place[2]) - 1]:
                    print(f"weakened     {package}: {finding.kind} in {finding.check}: {place[0]}")
                    return
        if MODELS in result.seconds:
            self.note_error(build, "no finding names a weakened store")
