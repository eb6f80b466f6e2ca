"""Decides how one case ends on one runner."""

from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from .build import Built
from .case import Case
from .checking import Mismatch, layout_mismatches, output_mismatches
from .feeding import job_for
from .job import CannotRun, Stage, Wrong
from .known_faults import known_fault
from .targets import Runner
from .worker import Worker


class Outcome(Enum):
    RIGHT = "right"
    REFUSED = "refused"
    NOT_RUN = "known"
    WRONG = "wrong"


@dataclass
class Verdict:
    case: Case
    runner: Runner
    outcome: Outcome
    reasons: list[Mismatch] = field(default_factory=list)


def judge(case: Case, source: Path, built: Built, runner: Runner, worker: Worker) -> Verdict:
    if built.errors:
        faults = [error for error in built.errors if error.code != "unsupported"]
        if runner.is_reference:
            return Verdict(case, runner, Outcome.NOT_RUN, [Mismatch("there is no layout to feed it by", "")])
        reason = Mismatch((faults or built.errors)[0].message, "")
        return weigh(case, runner, [reason]) if faults else Verdict(case, runner, Outcome.REFUSED, [reason])
    try:
        mismatches = run(case, source, built.stages, runner, worker)
    except CannotRun as error:
        return Verdict(case, runner, Outcome.NOT_RUN, [Mismatch(str(error), "")])
    except Wrong as error:
        label, _, detail = str(error).strip().partition("\n")
        mismatches = [Mismatch(label, detail)]
    return weigh(case, runner, mismatches)


def weigh(case: Case, runner: Runner, mismatches: list[Mismatch]) -> Verdict:
    excuses = [known_fault(case, runner, mismatch) for mismatch in mismatches]
    if ours := [mismatch for mismatch, excuse in zip(mismatches, excuses, strict=True) if excuse is None]:
        return Verdict(case, runner, Outcome.WRONG, ours)
    reasons = [Mismatch(excuse, "") for excuse in excuses if excuse]
    return Verdict(case, runner, Outcome.NOT_RUN if reasons else Outcome.RIGHT, reasons)


def run(case: Case, source: Path, stages: list[Stage], runner: Runner, worker: Worker) -> list[Mismatch]:
    if len(stages) != len(case.entries):
        raise Wrong("a stage has neither an artifact nor an error")
    if runner.is_reference:
        stages = [Stage(source, replace(s.layout, entry_point=case.entries[s.layout.stage])) for s in stages]
    job = job_for(case, stages)
    if runner.is_reference and case.keys.get("matrix_order") == "row":
        job.options.append("-Zpr")
    mismatches = layout_mismatches(case, job, runner.target)
    return mismatches + output_mismatches(case, job, worker.run(job), runner)
