"""Brings each distinct artifact before its judges."""

import contextlib
import copy
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field

from . import compare, compare_stages, tools
from .artifact import Artifact
from .corruptions import CORRUPTIONS
from .judges import direct3d, gl, hlsl, msl, native, spirv, wgsl
from .judges.webgl import WebGl
from .layout import Layout
from .reading import Reading, Rejected, Unjudged
from .verdict import Outcome, Verdict

JUDGES: dict[str, Callable[[Artifact, Layout], Reading]] = {
    "spirv": spirv.read,
    "glsl": gl.read,
    "essl": gl.read,
    "msl": msl.read,
    "hlsl": hlsl.read,
    "wgsl": wgsl.read,
    "cuda": native.read_cuda,
    "cpp": native.read_cpp,
}


def judge(artifact: Artifact, tries_corruptions: bool, uses_wine: bool) -> Verdict:
    layout = artifact.layout()
    try:
        reading = JUDGES[artifact.configuration.target.format](artifact, layout)
        if uses_wine and artifact.configuration.target.format == "hlsl":
            reading.unjudged = direct3d.judge(artifact, layout)
    except Rejected as complaint:
        return Verdict(Outcome.WRONG, str(complaint))
    except Unjudged as reason:
        return Verdict(Outcome.UNJUDGED, str(reason))
    except (LookupError, ValueError) as error:
        return Verdict(Outcome.WRONG, f"the corpus can't read this code: {error!r}")
    if faults := list(compare.faults(artifact, layout, reading)):
        return Verdict(Outcome.WRONG, "layout: " + "\n".join(faults))
    if faults := program_faults(artifact, compare_stages.Stage(layout, reading)):
        return Verdict(Outcome.WRONG, "program: " + "\n".join(faults))
    verdict = Verdict(Outcome.UNJUDGED, reading.unjudged) if reading.unjudged else Verdict(Outcome.RIGHT)
    if tries_corruptions:
        for name, corruption in CORRUPTIONS.items():
            spoiled = copy.deepcopy(layout)
            corruption.apply(spoiled)
            if any(compare.faults(artifact, spoiled, reading)):
                verdict.noticed.add(name)
    return verdict


def program_faults(artifact: Artifact, fragment: compare_stages.Stage) -> list[str]:
    if artifact.partner is None:
        return []
    target_format, layout = artifact.configuration.target.format, artifact.partner.layout()
    try:
        vertex = compare_stages.Stage(layout, JUDGES[target_format](artifact.partner, layout))
    except (Rejected, Unjudged, LookupError, ValueError):
        # The vertex stage's own verdict tells of it.
        return []
    return list(compare_stages.faults(target_format, vertex, fragment))


def start_workers() -> ProcessPoolExecutor:
    # They inherit these, and must have them before they load Mesa.
    os.environ.update(tools.SOFTWARE_GL)
    return ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn"))


@dataclass
class Court:
    """Each worker keeps its own GL context and Dawn. A browser is slow to start, so there is one for all."""

    webgl: WebGl
    tries_corruptions: bool
    # Without it, HLSL is only read.
    uses_wine: bool
    workers: ProcessPoolExecutor = field(default_factory=start_workers)
    pending: dict[str, Future[Verdict]] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    def submit(self, artifact: Artifact) -> None:
        if artifact.identity not in self.pending:
            self.pending[artifact.identity] = self.start(artifact)

    def start(self, artifact: Artifact) -> Future[Verdict]:
        try:
            return self.workers.submit(judge, artifact, self.tries_corruptions, self.uses_wine)
        except BrokenProcessPool:
            self.workers = start_workers()
            return self.start(artifact)

    def verdict(self, artifact: Artifact) -> Verdict:
        if artifact.identity not in self.verdicts:
            verdict = self.wait_for(artifact)
            if artifact.configuration.target.version == 300 and verdict.outcome == Outcome.RIGHT:
                if complaint := self.webgl.complaint(artifact):
                    outcome = Outcome.UNJUDGED if "extension is not supported" in complaint else Outcome.WRONG
                    verdict = Verdict(outcome, f"WebGL 2: {complaint}")
            self.verdicts[artifact.identity] = verdict
        return self.verdicts[artifact.identity]

    def wait_for(self, artifact: Artifact) -> Verdict:
        """A crash in Mesa or NVRTC takes all pending work with it, so each artifact gets a second try."""
        with contextlib.suppress(BrokenProcessPool):
            return self.pending[artifact.identity].result()
        with contextlib.suppress(BrokenProcessPool):
            return self.start(artifact).result()
        return Verdict(Outcome.WRONG, "its judge crashed")

    def close(self) -> None:
        self.workers.shutdown(cancel_futures=True)


@contextlib.contextmanager
def court(tries_corruptions: bool, uses_wine: bool = True) -> Iterator[Court]:
    with contextlib.ExitStack() as stack:
        yield stack.enter_context(contextlib.closing(Court(WebGl(stack), tries_corruptions, uses_wine)))
