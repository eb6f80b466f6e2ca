"""Keeps each driver in a process of its own, so that a crash or a hang costs one job."""

import contextlib
import importlib
import os
import pickle
import select
import signal
import subprocess
import sys
from pathlib import Path

from corpus import tools

from .job import CannotRun, Job, Output, Wrong

# The first job may have to start Wine.
SECONDS = 180
DRIVERS = {
    **tools.SOFTWARE_GL,
    "VK_DRIVER_FILES": str(tools.PREFIX / "share/vulkan/icd.d"),
    # A shader runs for a few pixels, so threads and LLVM's optimiser only cost time.
    "LP_NUM_THREADS": "0",
    "GALLIVM_PERF": "nopt",
}


class Worker:
    def __init__(self, module: str, log: Path) -> None:
        self.module = module
        self.log = log
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job) -> Output:
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            if not select.select([process.stdout], [], [], SECONDS)[0]:
                self.stop()
                raise Wrong("the driver hangs")
            answer: Output | Exception = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            status = process.wait()
            self.stop()
            if status > 0:
                raise SystemExit(f"error: {self.module} failed\n{self.log.read_text()[-3000:]}") from None
            raise Wrong(f"the driver crashes with {signal.Signals(-status).name}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", __name__, self.module]
        environment, pipe = tools.environment(**DRIVERS), subprocess.PIPE
        with self.log.open("ab") as log:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=environment, process_group=0)

    def stop(self) -> None:
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


def serve(module: str) -> None:
    # What a driver prints must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    run = importlib.import_module(f"meaning.runners.{module}").run
    jobs = open(0, "rb")
    while jobs.peek(1):
        try:
            answer = run(pickle.load(jobs))
        except (Wrong, CannotRun) as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
