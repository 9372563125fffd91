"""The changes of changes.toml, and how a record is held against the right answer to one."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

EXITS = {"same": 0, "other": 3}
STATUSES = {"same": "ok", "other": "wrong-output"}


@dataclass
class Change:
    name: str
    old: str
    new: str
    results: str
    passes: list[str] = field(default_factory=list)
    may_have: list[str] = field(default_factory=list)
    rises: list[str] = field(default_factory=list)
    falls: list[str] = field(default_factory=list)

    def faults(self, exit_code: int, case: dict[str, Any]) -> list[str]:
        """Each way in which a run's one case is not the right answer."""
        passes = case.get("applications", {}).get("passes", [])
        statuses = {paired["status"] for paired in passes} - {"same"}

        def growth(figure: str) -> float:
            old, new = (
                sum(paired[side][figure] or 0 for paired in passes if paired[side])
                for side in ("baseline", "candidate")
            )
            return float(new - old)

        is_unchanged = not self.passes and not self.may_have
        demands = {
            f"it exits with {exit_code}": exit_code == EXITS[self.results],
            f"its status is {case['status']}": case["status"] == STATUSES[self.results],
            f"it has findings: {case.get('findings')}": not case.get("findings"),
            "it has no change of time": case["change"] is not None,
            f"its verdict is {case['verdict']}": not (
                is_unchanged and case["verdict"] in ("faster", "slower")
            ),
            f"its passes are {sorted(statuses)}": (
                set(self.passes) <= statuses <= {*self.passes, *self.may_have}
            ),
            **{f"`{figure}` does not rise": growth(figure) > 0 for figure in self.rises},
            **{f"`{figure}` does not fall": growth(figure) < 0 for figure in self.falls},
        }
        return [fault for fault, is_met in demands.items() if not is_met]


def changes() -> list[Change]:
    tables = tomllib.loads(Path(__file__).with_name("changes.toml").read_text())
    return [Change(name, **table) for name, table in tables.items()]
