"""Lay out FSR 2 as its own build for Direct3D 12 has it: six axes, with and without 16-bit floats and waves of 64.

The destination gets shaders/, shaderd.toml and build.ninja. That runs the command in $DXC with an output, a source and
dxc's options, and gives each output the path under baseline/ that shaderd gives it. Needs cargo.
"""

import argparse
import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from fsr2 import AXES, DEFINES, ENTRY, LANGUAGE_DEFINES, copy_sources

COMMON_DEFINES = DEFINES | LANGUAGE_DEFINES["hlsl"]


@dataclass(frozen=True)
class Target:
    has_halves: bool
    has_wide_waves: bool

    def name(self) -> str:
        return ("wave64" if self.has_wide_waves else "wave32") + ("_16bit" if self.has_halves else "")

    def model(self) -> str:
        return "6_6" if self.has_wide_waves else "6_2"

    def arguments(self) -> list[str]:
        return ["-Wno-for-redefinition", "-Wno-ambig-lit-shift"] + (["-enable-16bit-types"] if self.has_halves else [])

    def defines(self) -> dict[str, int | str]:
        defines: dict[str, int | str] = {"FFX_HALF": int(self.has_halves)}
        if self.has_wide_waves:
            defines["FFX_FSR2_PREFER_WAVE64"] = "[WaveSize(64)]"
        return defines


TARGETS = [Target(halves, waves) for halves in (False, True) for waves in (False, True)]


def targets_of(source: Path) -> list[Target]:
    return [target for target in TARGETS if not (target.has_halves and "pyramid" in source.name)]


def manifest(sources: list[Path], axes: list[str]) -> str:
    lines = ["[project.defines]"] + [f"{name} = {value}" for name, value in COMMON_DEFINES.items()]
    for target in TARGETS:
        lines += ["", f"[targets.{target.name()}]", 'format = "dxil"', f'version = "{target.model()}"']
        lines += [f"args = {json.dumps(target.arguments())}"]
        lines += [f"defines.{name} = {json.dumps(value)}" for name, value in target.defines().items()]
    digits = "".join(f"{{{axis}}}" for axis in axes)
    for source in sources:
        lines += ["", "[[shader]]", f'name = "{source.stem}"', f'source = "shaders/{source.name}"']
        lines += ['stage = "compute"', f'entry = "{ENTRY["hlsl"]}"', f'output = "{{target}}/{{name}}-{digits}.dxil"']
        lines += [f"targets = {json.dumps([target.name() for target in targets_of(source)])}"]
        lines += [f"axes.{axis} = [0, 1]" for axis in axes]
    return "\n".join(lines) + "\n"


def ninja(sources: list[Path], axes: list[str]) -> str:
    # DXC writes no depfile beside its code. Every pass includes the header that the benchmark edits.
    lines = ["rule peer", f"  command = $$DXC $out $in -E {ENTRY['hlsl']} $options"]
    for source in sources:
        for target, values in itertools.product(targets_of(source), itertools.product("01", repeat=len(axes))):
            defines = {**COMMON_DEFINES, **target.defines(), **dict(zip(axes, values, strict=True))}
            options = ["-T", f"cs_{target.model()}", *target.arguments()]
            options += [f"-D{name}={value}" for name, value in defines.items()]
            output = f"baseline/{target.name()}/{source.stem}-{''.join(values)}.dxil"
            lines.append(f"build {output}: peer shaders/{source.name} | shaders/ffx_fsr2_common.h")
            lines.append(f"  options = {shlex.join(options)}")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dest", type=Path)
    parser.add_argument("--axes", type=int, default=len(AXES), metavar="N", help="keep only the first N axes")
    arguments = parser.parse_args()
    sources = copy_sources(arguments.dest, "hlsl")
    for name, write in [("shaderd.toml", manifest), ("build.ninja", ninja)]:
        (arguments.dest / name).write_text(write(sources, AXES[: arguments.axes]))
    print(f"{len(sources)} sources in {arguments.dest}")


if __name__ == "__main__":
    main()
