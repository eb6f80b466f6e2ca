"""Says why variants did not build."""

import functools
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .build import Build, Diagnostic, Summary
from .project import Shader, Value
from .tools import BIN, SLANG
from .verdict import Outcome, Verdict

# These mean nothing to the author of a shader.
SPIRV_ID = re.compile(r"%\d|\bID \d")
# As HLSL, slangc refuses two loops that name their variables alike.
HLSL_2021 = ["-lang", "slang", "-D__HLSL__=1", "-D__SLANG__=0"]
GLSLC_LEVELS = {"none": "-O0", "size": "-Os", "performance": "-O"}
SLANG_STAGES = {"ray_generation": "raygeneration", "closest_hit": "closesthit", "any_hit": "anyhit"}


@dataclass
class Failure:
    verdict: Verdict
    variants: int
    example: str


def failures(build: Build, summary: Summary, shaders: list[Shader]) -> Iterator[Failure]:
    """shaderd counts the variants of each error, and a variant may have several. `shaders` holds all that failed."""
    if not summary.failed:
        return
    found = [
        Failure(explain(build, error), error.variants, f"{build.manifest}: {error.example}")
        for error in summary.errors()
    ]
    if sum(failure.variants for failure in found) == summary.failed:
        yield from found
    elif len(shaders) > 1 and len({failure.verdict.outcome for failure in found}) != 1:
        middle = len(shaders) // 2
        for half in (shaders[:middle], shaders[middle:]):
            yield from failures(build, build.run(half), half)
    else:
        # The worst errors take their variants first, until all are accounted for.
        left = summary.failed
        for failure in sorted(found, key=lambda failure: failure.verdict.outcome != Outcome.WRONG):
            if left:
                yield Failure(failure.verdict, min(left, failure.variants), failure.example)
            left -= min(left, failure.variants)
        if left:
            yield Failure(Verdict(Outcome.WRONG, "it failed, and no error says why"), left, str(build.manifest))


def explain(build: Build, error: Diagnostic) -> Verdict:
    if error.code == "unsupported":
        if SPIRV_ID.search(error.message):
            return Verdict(Outcome.WRONG, f"a refusal in SPIR-V's ids: {error.message}")
        return Verdict(Outcome.REFUSED, error.message)
    name = re.split("[ :]", error.example)[0]
    shader = next((shader for shader in build.shaders if shader.name == name), None)
    if shader is None or "crashed" in error.message:
        is_confirmed = False
    elif shader.language == "wgsl":
        # No compiler of WESL is at hand, so an error that points into the source is taken at its word.
        is_confirmed = error.line > 0
    else:
        permutation = dict(re.findall(r" (\w+)=(\S+)", error.example))
        complaints = (by_hand(build.project.root, tuple(line)) for line in commands(build, shader, permutation))
        is_confirmed = any(tells_of(error, complaint) for complaint in complaints)
    if is_confirmed:
        return Verdict(Outcome.FAILS, error.message)
    return Verdict(Outcome.WRONG, f"shaderd: {error.message}")


def tells_of(error: Diagnostic, complaint: str) -> bool:
    """A compiler that fails for another reason confirms nothing."""
    return error.message.partition("\n")[0] in complaint or bool(error.code and error.code in complaint)


def commands(build: Build, shader: Shader, permutation: dict[str, str]) -> list[list[str]]:
    """The ways in which a person would compile this variant."""
    defines: dict[str, Value] = dict(shader.defines)
    for axis, values in shader.axes.items():
        value = next((value for value in values if str(value).lower() == permutation.get(axis, "").lower()), values[0])
        defines[axis] = value
        if isinstance(value, str):
            defines[f"{axis}_{value}"] = 1
    arguments = [f"-D{name}={1 if value is True else value}" for name, value in defines.items() if value is not False]
    arguments += [f"-I{folder}" for folder in shader.include]
    if shader.is_for_slang:
        languages = [[], HLSL_2021] if shader.language == "hlsl" else [[]]
        arguments += [shader.source, *slang_options(build, shader)]
        return [[str(SLANG / "slangc"), *language, *arguments] for language in languages]
    arguments += [f"-fshader-stage={shader.stage}", f"--target-env={shader.env}"]
    return [[str(BIN / "glslc"), *arguments, GLSLC_LEVELS[build.configuration.level or "none"], shader.source]]


def slang_options(build: Build, shader: Shader) -> list[str]:
    target = build.configuration.target
    options = ["-entry", shader.entry, "-stage", SLANG_STAGES.get(shader.stage, shader.stage)]
    options.append("-matrix-layout-column-major")
    if shader.goes_through_spirv(target):
        options += ["-target", "spirv", "-O0", *(["-g2"] if build.configuration.debug else [])]
    else:
        options += ["-target", "metal" if target.format == "msl" else target.format]
    if target.format == "hlsl":
        options += ["-profile", f"sm_{target.version}".replace(".", "_")]
    for register, shift in shader.register_shifts.items():
        options += [f"-fvk-{register}-shift", str(shift), "all"]
    return options


@functools.cache
def by_hand(root: Path, arguments: tuple[str, ...]) -> str:
    """What the compiler says if it fails, and nothing if it does not."""
    with tempfile.TemporaryDirectory() as scratch:
        output = os.path.join(scratch, "output")
        done = subprocess.run([*arguments, "-o", output], cwd=root, capture_output=True, text=True, errors="replace")
    return done.stderr if done.returncode else ""
