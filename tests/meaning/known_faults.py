"""Faults that are a driver's, or that docs/workarounds.md lists as not mended. They are counted apart."""

import re
from dataclasses import dataclass

from .case import Case
from .checking import Mismatch
from .targets import Runner


@dataclass
class Fault:
    reason: str
    runners: tuple[str, ...]
    # A pattern for the mismatch's label and detail, with a line break between them.
    symptom: str
    # One for the source.
    cause: str = ""


FAULTS = [
    Fault("vkd3d ignores `noperspective` beside `centroid`, or the reverse", ("hlsl",), "noperspective centroid"),
    Fault(
        "vkd3d mixes up a varying that shares its registers with an array or a matrix, in DXC's own code too",
        ("hlsl", "dxc"),
        r"^(smooth|noperspective|flat) ",
        r"\dx\d p\d+\b|\bp\d+\[\d\]( :|;)",
    ),
    Fault(
        "wgpu panics on a uniform struct that holds a matrix of two rows, or misreads it, and Dawn does neither",
        ("wgpu",),
        "SIGABRT|of a matrix",
        r"(?s)mat\dx2f.*var<uniform> data",
    ),
    Fault("DXC refuses its own code for a row whose index varies", ("hlsl", "dxc"), "out-of-bounds memory"),
    Fault(
        "Slang can't copy matrices to another order", ("cpp", "hlsl"), "unexpected IR opcode", r"row_major|x\d m\d+\["
    ),
    Fault(
        "Slang crashes on a `select` between constants",
        ("hlsl", "wgpu", "dawn"),
        "the compiler crashed",
        r"select\(float\d\(",
    ),
]


def known_fault(case: Case, runner: Runner, mismatch: Mismatch) -> str | None:
    for fault in FAULTS:
        if (
            runner.name in fault.runners
            and re.search(fault.symptom, f"{mismatch.label}\n{mismatch.detail}")
            and re.search(fault.cause, case.source)
        ):
            return fault.reason
    return None
