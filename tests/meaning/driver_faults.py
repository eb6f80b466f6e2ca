"""Wrong results that are the driver's, although it was given the right code."""

import re
from dataclasses import dataclass

from .case import Case
from .checking import Mismatch
from .targets import Runner


@dataclass
class Fault:
    runners: tuple[str, ...]
    # A pattern for the mismatch's label and detail, with a line break between them.
    pattern: str
    reason: str


FAULTS: list[Fault] = []


def driver_fault(case: Case, runner: Runner, mismatch: Mismatch) -> str | None:
    for fault in FAULTS:
        if runner.name in fault.runners and re.search(fault.pattern, f"{mismatch.label}\n{mismatch.detail}"):
            return fault.reason
    return None
