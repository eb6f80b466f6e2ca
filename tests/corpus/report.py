"""Counts the verdicts, and prints them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .verdict import Outcome, Verdict

VARIANTS = "variants"
BUILT = "built"
NOT_OPTIMISED = "not optimised"
COLUMNS = [VARIANTS, BUILT, *(outcome.value for outcome in Outcome), NOT_OPTIMISED]
GUARDED = [BUILT, Outcome.RIGHT.value]


@dataclass(frozen=True)
class Row:
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} {self.target}"


@dataclass
class Group:
    """The verdicts of one kind."""

    verdict: Verdict
    example: str
    variants: int = 0
    rows: set[str] = field(default_factory=set)


@dataclass
class Report:
    counts: dict[Row, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    groups: dict[str, Group] = field(default_factory=dict)

    def add(self, row: Row, verdict: Verdict, example: str, variants: int = 1) -> None:
        self.counts[row][verdict.outcome.value] += variants
        if verdict.outcome != Outcome.RIGHT:
            group = self.groups.setdefault(f"{verdict.outcome} {verdict.kind}", Group(verdict, example))
            group.variants += variants
            group.rows.add(str(row))

    def total(self) -> Counter[str]:
        return sum(self.counts.values(), Counter())

    def kinds(self, outcome: Outcome) -> Iterator[str]:
        for group in sorted(self.groups.values(), key=lambda group: -group.variants):
            if group.verdict.outcome == outcome:
                reason = "\n    ".join(line[:300] for line in group.verdict.reason.strip().splitlines()[:4])
                rows = ", ".join(sorted(group.rows))
                yield f"{outcome.value}, {group.variants} variants: {reason}\n  in {rows}\n  such as {group.example}\n"

    def table(self) -> Iterator[str]:
        def line(source: str, target: str, counts: Counter[str]) -> str:
            return f"| {source} | {target} | " + " | ".join(f"{counts[column]:,}" for column in COLUMNS) + " |"

        yield "| source | target | " + " | ".join(COLUMNS) + " |"
        yield "|---|---|" + "--:|" * len(COLUMNS)
        for row, counts in self.counts.items():
            yield line(row.source, row.target, counts)
        yield line("all", "all", self.total())

    def record(self, path: Path) -> None:
        guarded = {str(row): {column: counts[column] for column in GUARDED} for row, counts in self.counts.items()}
        lines = [f"  {json.dumps(row)}: {json.dumps(counts)}" for row, counts in guarded.items()]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def falls(self, path: Path) -> Iterator[str]:
        """The counts that are lower than those recorded."""
        now = {str(row): counts for row, counts in self.counts.items()}
        for row, recorded in json.loads(path.read_text()).items():
            for column, before in recorded.items():
                if (count := now.get(row, Counter())[column]) < before:
                    yield f"{row}: {count} {column}, where {path.name} has {before}"
