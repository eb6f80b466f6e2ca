"""Builds real shaders for every target and level, and has outside tools judge each result and its layout."""

import argparse
import contextlib
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .artifact import Artifact
from .build import Build
from .corruptions import CORRUPTIONS
from .failures import failures
from .judging import Court, court
from .project import CONFIGURATIONS, LEVELS, TARGETS, Configuration, Project
from .report import BUILT, NOT_OPTIMISED, VARIANTS, Report, Row
from .sources import SOURCES
from .verdict import Outcome

SAMPLE_COUNTS = Path(__file__).with_name("sample.json")


@dataclass
class Options:
    sample: bool
    record: bool
    every: int
    only: list[str] | None
    targets: list[str] | None
    keep: Path | None
    verbose: bool


@dataclass
class Built:
    row: Row
    artifact: Artifact


def names_from(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(known)}")
        return text.split(",")

    return parse


def parse_options() -> Options:
    parser = argparse.ArgumentParser(prog="scripts/corpus", description=__doc__)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--sample", action="store_true", help="a little of everything, held against the recorded counts")
    size.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth variant of ggml and FSR 2")
    parser.add_argument("--record", action="store_true", help="with --sample: record its counts")
    parser.add_argument("--only", type=names_from([source.name for source in SOURCES]), metavar="SOURCE,..")
    parser.add_argument("--targets", type=names_from([target.name for target in TARGETS]), metavar="TARGET,..")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it there")
    parser.add_argument("-v", "--verbose", action="store_true", help="show progress, and all that is not right")
    options = Options(**vars(parser.parse_args()))
    if options.record and not is_whole_sample(options):
        parser.error("--record needs --sample, without --only or --targets")
    if options.every < 1:
        parser.error("--every must be at least 1")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    return options


def is_whole_sample(options: Options) -> bool:
    return options.sample and not options.only and not options.targets


def build_all(options: Options, folder: Path, report: Report, judges: Court) -> Iterator[Built]:
    for turn, source in enumerate(SOURCES):
        if options.only and source.name not in options.only:
            continue
        root = folder / source.name
        root.mkdir(parents=True)
        every = source.every_in_sample if options.sample else options.every if source.is_large else 1
        for build in builds(source.lay_out(root, every), options, turn, folder / "cache"):
            started = time.monotonic()
            row = Row(source.name, build.configuration.target.name)
            for artifact in run(build, row, report):
                judges.submit(artifact)
                yield Built(row, artifact)
            if options.verbose:
                print(f"{source.name} {build.configuration.name}: {time.monotonic() - started:.1f} s", file=sys.stderr)


def builds(project: Project, options: Options, turn: int, cache: Path) -> Iterator[Build]:
    for configuration in CONFIGURATIONS:
        if options.targets and configuration.target.name not in options.targets:
            continue
        if options.sample and configuration.level not in (None, level_in_sample(configuration, turn)):
            continue
        if shaders := [shader for shader in project.shaders if shader.reaches(configuration)]:
            yield Build(project, configuration, shaders, cache)


def level_in_sample(configuration: Configuration, turn: int) -> str:
    """The sample builds a source at one level for each target, and the sources take turns."""
    return LEVELS[(turn + TARGETS.index(configuration.target) + configuration.debug) % len(LEVELS)]


def run(build: Build, row: Row, report: Report) -> list[Artifact]:
    """Reports the variants that fail, and returns those that do not."""
    summary = build.run()
    artifacts = build.artifacts()
    report.counts[row].update(
        {VARIANTS: summary.variants, BUILT: len(artifacts), NOT_OPTIMISED: summary.not_optimised()}
    )
    built = {artifact.shader.name for artifact in artifacts}
    # Asking again about the shaders that failed is cheaper than asking about all.
    suspects = [shader for shader in build.shaders if shader.axes or shader.name not in built]
    if len(artifacts) + summary.failed != summary.variants:
        # A stage that does not fit its program fails, and has its files all the same.
        suspects = build.shaders
    for failure in failures(build, summary, suspects):
        report.add(row, failure.verdict, failure.example, failure.variants)
    return artifacts


def blind_spots(noticed: dict[str, set[str]]) -> Iterator[str]:
    for name, corruption in CORRUPTIONS.items():
        for target_format in sorted(corruption.formats):
            if name not in noticed[target_format]:
                yield f"{name} was not noticed in any layout for {target_format}"


def main() -> int:
    options = parse_options()
    report = Report()
    noticed: dict[str, set[str]] = defaultdict(set)
    with contextlib.ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="corpus-")))
        judges = stack.enter_context(court(tries_corruptions=options.sample))
        for built in list(build_all(options, folder.resolve(), report, judges)):
            verdict = judges.verdict(built.artifact)
            report.add(built.row, verdict, str(built.artifact.path))
            noticed[built.artifact.configuration.target.format] |= verdict.noticed

    for outcome in Outcome if options.verbose else [Outcome.WRONG]:
        for kind in report.kinds(outcome):
            print(kind)
    print("\n".join(report.table()))

    errors = []
    if wrong := report.total()[Outcome.WRONG.value]:
        errors.append(f"{wrong} variants are wrong" + ("" if options.keep else "; --keep DIR keeps their files"))
    if options.record:
        report.record(SAMPLE_COUNTS)
    if is_whole_sample(options):
        errors += [*report.falls(SAMPLE_COUNTS), *blind_spots(noticed)]
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
