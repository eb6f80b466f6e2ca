"""Prints the counts, and each distinct reason with an example."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from .checking import Mismatch
from .verdict import Outcome, Verdict

LONGEST_LINE = 260


def print_report(verdicts: list[Verdict], seconds: Mapping[str, float]) -> None:
    for outcome in (Outcome.NOT_RUN, Outcome.REFUSED, Outcome.WRONG):
        print_reasons(outcome, [verdict for verdict in verdicts if verdict.outcome == outcome])
    print(f"\n{'':10}" + "".join(f"{outcome.value:>9}" for outcome in Outcome) + f"{'seconds':>9}")
    for name, spent in [*seconds.items(), ("all", sum(seconds.values()))]:
        counts = Counter(verdict.outcome for verdict in verdicts if name in (verdict.runner.name, "all"))
        print(f"{name:10}" + "".join(f"{counts[outcome] or '':>9}" for outcome in Outcome) + f"{spent:9.0f}")


def print_reasons(outcome: Outcome, verdicts: list[Verdict]) -> None:
    groups: dict[str, list[tuple[Verdict, Mismatch]]] = defaultdict(list)
    for verdict in verdicts:
        for label, reason in {general(reason.label): reason for reason in reversed(verdict.reasons)}.items():
            groups[label].append((verdict, reason))
    for label, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        runners: dict[str, set[str]] = defaultdict(set)
        for verdict, _ in members:
            runners[verdict.case.language].add(verdict.runner.name)
        routes = "; ".join(f"{language} on {' '.join(sorted(names))}" for language, names in sorted(runners.items()))
        example, reason = min(members, key=lambda member: len(member[0].case.source))
        print(f"{outcome.value} {len(members)}: {label}"[:LONGEST_LINE])
        print(f"    {routes}")
        print(f"    {example.case.name} on {example.runner.name}: {' '.join(reason.detail.split())}"[:LONGEST_LINE])


def general(label: str) -> str:
    """Without the numbers of lines, ids and generated names, so that one cause is one group."""
    return re.sub(r"(?:\b|(?<=_)|(?<=\b[a-zS]))\d+\b", "N", label.partition("\n")[0])
