"""Builds, by way of the command line's JSON."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from ._native import Error, executable, without_severity

T = TypeVar("T", "Diagnostic", "BuildSummary")

SHADER_FAILED = 1


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. One that several variants share stands once."""

    severity: str
    message: str
    file: str = ""
    """From the project's root. It is empty, and `line` is 0, if the diagnostic has no place."""
    line: int = 0
    column: int | None = None
    hint: str | None = None
    example: str | None = None
    """One of the variants that have it."""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        hint = f" (hint: {self.hint})" if self.hint else ""
        return f"{place}{self.severity}: {self.message}{hint}"


@dataclass(frozen=True)
class BuildSummary:
    """How many variants a build had, and what became of them."""

    variants: int
    compiled: int
    remote_hits: int
    """Those that came from the team cache."""
    changed: int
    """Those whose output was written."""
    failed: int
    diagnostics: list[Diagnostic]


class BuildError(Error):
    """A variant has failed. The others were still built."""

    def __init__(self, summary: BuildSummary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        return "\n".join(str(each) for each in self.summary.diagnostics if each.severity == "error")


def from_json(kind: type[T], values: dict[str, Any]) -> T:
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})


def run(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [executable(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
    except OSError as error:
        raise Error(f"cannot run `{executable()}`: {error}") from error


def build(arguments: Sequence[str], check: bool) -> BuildSummary:
    result = run(["build", "--json", *arguments])
    if not result.stdout:
        raise Error(without_severity(result.stderr))
    printed = json.loads(result.stdout)
    diagnostics = [from_json(Diagnostic, each) for each in printed["diagnostics"]]
    summary = from_json(BuildSummary, printed | {"diagnostics": diagnostics})
    if result.returncode not in (0, SHADER_FAILED):
        raise Error(without_severity("\n".join(map(str, diagnostics))))
    if check and result.returncode == SHADER_FAILED:
        raise BuildError(summary)
    return summary


def output_of(arguments: Sequence[str]) -> Any:  # noqa: ANN401
    """The JSON that another command prints."""
    result = run([arguments[0], "--json", "--message-format=gcc", *arguments[1:]])
    if result.returncode != 0:
        raise Error(without_severity(result.stderr))
    return json.loads(result.stdout)
