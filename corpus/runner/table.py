"""Reads the tables of defects, expected failures and allowances."""

import tomllib
from dataclasses import dataclass
from typing import Any

from .builds import CORPUS, CURRENT_ADAPTER, Row


def load(name: str) -> dict[str, Any]:
    return tomllib.loads((CORPUS / name).read_text())


@dataclass(frozen=True)
class Table:
    defects: list[Row]
    confirmed: list[Row]
    allowances: dict[str, Row]
    weakened: list[str]

    @staticmethod
    def read() -> "Table":
        defects, current = load("defects.toml")["defect"], load("current.toml")
        table = Table(defects, current["confirmed"], current["allowances"], current["weakened"])
        for row in table.expected():
            if not row.get("kinds") or not row.get("shows"):
                raise ValueError(f"{row['id']} needs `kinds` and `shows`, or it hides other faults")
        return table

    def expected(self) -> list[Row]:
        """The faults of current versions."""
        return [row for row in self.defects if "fixed" not in row] + self.confirmed

    def expected_in(self, package: str) -> list[Row]:
        return [row for row in self.expected() if row["package"] == package]

    def allowances_of(self, package: str) -> dict[str, Row]:
        source = (CORPUS / package / CURRENT_ADAPTER).read_text()
        return {name: row for name, row in self.allowances.items() if f".{name}()" in source}
