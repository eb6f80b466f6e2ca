"""The command line of scripts/meaning."""

import argparse
import contextlib
import itertools
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpus.reading import round_up
from corpus.tools import REPOSITORY

from .build import EXTENSIONS, build, source_path
from .case import Case
from .generators import KINDS, generate, named
from .report import print_report
from .targets import NEED_VKD3D, RUNNERS, Runner
from .verdict import Outcome, Verdict, judge
from .worker import Worker

SAMPLE = 120
# Drivers are started afresh for each batch, so nothing that they leak adds up.
BATCH = 250


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/meaning", description="Runs generated shaders on every target.")
    runners = [runner.name for runner in RUNNERS]
    parser.add_argument("--count", type=int, default=2000, help="how many shaders to generate (default: 2000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--languages", nargs="+", choices=list(EXTENSIONS), default=list(EXTENSIONS))
    parser.add_argument("--targets", nargs="+", choices=runners, default=runners)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run only the cases with these names")
    parser.add_argument("--optimize", choices=["performance", "size", "none"], help="passed on to shaderd")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="how many cores to use")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the sources, manifests and outputs in DIR")
    parser.add_argument("--sample", action="store_true", help=f"what CI runs: {SAMPLE} shaders, without vkd3d")
    arguments = parser.parse_args()
    if arguments.sample:
        arguments.count = SAMPLE
        arguments.targets = [name for name in arguments.targets if name not in NEED_VKD3D]
    return arguments


def run_batch(
    folder: Path, cases: list[Case], runners: list[Runner], options: list[str]
) -> tuple[list[Verdict], dict[str, float]]:
    """Also returns the seconds that shaderd and each runner took."""
    folder.mkdir(parents=True, exist_ok=True)
    verdicts = []
    seconds: dict[str, float] = defaultdict(float)
    for target, group in itertools.groupby(runners, lambda runner: runner.target):
        takers = list(group)
        wanted = [case for case in cases if any(runner.takes(case) for runner in takers)]
        if not wanted:
            continue
        start = time.monotonic()
        built = build(folder, wanted, target, options)
        seconds["shaderd"] += time.monotonic() - start
        for runner in takers:
            start = time.monotonic()
            worker = Worker(runner.module, folder / f"{runner.name}.log")
            try:
                for case in filter(runner.takes, wanted):
                    verdicts.append(judge(case, source_path(folder, case), built[case.name], runner, worker))
            finally:
                worker.stop()
            seconds[runner.name] += time.monotonic() - start
    return verdicts, seconds


def install_direct3d() -> None:
    scripts = REPOSITORY / "scripts"
    subprocess.run([scripts / "windows-tools"], check=True)
    subprocess.run([scripts / "vkd3d", "--serve"], stdin=subprocess.DEVNULL, check=True)


def main() -> int:
    arguments = parse_arguments()
    cases = list(map(named, arguments.only or []))
    cases = cases or generate(arguments.kinds, arguments.languages, arguments.seed, arguments.count)
    runners = [runner for runner in RUNNERS if runner.name in arguments.targets]
    options = ["--jobs=1"] + [f"--optimize={arguments.optimize}"] * bool(arguments.optimize)
    count = min(len(cases), round_up(math.ceil(len(cases) / BATCH), arguments.jobs))
    if any(runner.name in NEED_VKD3D for runner in runners):
        install_direct3d()
    verdicts: list[Verdict] = []
    seconds: Counter[str] = Counter()
    with contextlib.ExitStack() as stack:
        root = (arguments.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        pool = stack.enter_context(ThreadPoolExecutor(arguments.jobs))
        batches = [pool.submit(run_batch, root / str(i), cases[i::count], runners, options) for i in range(count)]
        for number, batch in enumerate(batches, 1):
            judged, spent = batch.result()
            verdicts += judged
            seconds.update(spent)
            print(f"{number} of {count} batches", file=sys.stderr)
    print_report(verdicts, seconds)
    return int(any(verdict.outcome == Outcome.WRONG for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
