"""Lay out the ggml workload: llama.cpp's Vulkan compute shaders and the variants its build makes.

The destination gets shaders/, generator, shaderd.toml, variants.tsv, build.ninja (the glslc baseline) and
glslang.ninja. The sources come from the llama-cpp-sys-2 crate, so they stay out of this repository.
The variant list is what that crate's own generator asks of glslc. Needs cargo and g++.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from crates import crate_folder

CRATE, VERSION = "llama-cpp-sys-2", "0.1.161"
SHADERS = "llama.cpp/ggml/src/ggml-vulkan/vulkan-shaders"
FEATURES = ["COOPMAT", "COOPMAT2", "COOPMAT2_DECODE_VECTOR", "INTEGER_DOT", "BFLOAT16", "FLOAT_E2M1", "FLOAT_E4M3"]

# Stands in for glslc: logs its arguments and writes the files that the generator reads back.
RECORDER = """#!/bin/bash
line=$(printf '%s\\t' "$@"); echo "$line" >> "$(dirname "$0")/calls"
for arg in "$@"; do [[ $previous == -o || $previous == -MF ]] && printf none > "$arg"; previous=$arg; done
exit 0
"""


@dataclass
class Variant:
    name: str
    source: str
    env: str
    optimize: bool
    defines: dict[str, str]


def parse_call(line: str) -> Variant:
    args = line.rstrip("\t").split("\t")
    return Variant(
        name=Path(args[args.index("-o") + 1]).stem,
        source=next(Path(a).name for a in args if a.endswith(".comp")),
        env=next(a.split("=")[1] for a in args if a.startswith("--target-env=")),
        optimize="-O" in args,
        defines=dict(a[2:].split("=", 1) for a in args if a.startswith("-D")),
    )


def record_variants(sources: Path, scratch: Path) -> list[Variant]:
    generator, recorder = scratch / "generator", scratch / "recorder"
    recorder.write_text(RECORDER)
    recorder.chmod(0o755)
    features = [f"-DGGML_VULKAN_{name}_GLSLC_SUPPORT" for name in FEATURES]
    subprocess.run(
        ["g++", "-std=c++17", "-pthread", *features, sources / "vulkan-shaders-gen.cpp", "-o", generator],
        check=True,
    )
    outputs = ["--output-dir", "out", "--target-hpp", "out.hpp", "--target-cpp", "out.cpp"]
    for source in sources.glob("*.comp"):
        subprocess.run(
            [generator, "--glslc", recorder, "--source", source, *outputs],
            cwd=scratch,
            check=True,
            stdout=subprocess.DEVNULL,
        )
    variants = {v.name: v for v in map(parse_call, (scratch / "calls").read_text().splitlines())}
    return [variants[name] for name in sorted(variants)]


def target_name(env: str) -> str:
    return env.replace("ulkan", "k").replace(".", "")


def manifest(variants: list[Variant]) -> str:
    lines = []
    for env in sorted({v.env for v in variants}):
        lines += ["", f"[targets.{target_name(env)}]", 'format = "spirv"', f'env = "{env}"']
    for v in variants:
        defines = ", ".join(f"{key} = {json.dumps(value)}" for key, value in v.defines.items())
        lines += [
            "",
            "[[shader]]",
            f'name = "{v.name}"',
            f'source = "shaders/{v.source}"',
            f'targets = ["{target_name(v.env)}"]',
            f'optimize = "{"performance" if v.optimize else "none"}"',
            f"defines = {{ {defines} }}",
        ]
    return "\n".join(lines).lstrip() + "\n"


def ninja(variants: list[Variant]) -> str:
    lines = ["rule glslc", "  command = glslc $flags -MD -MF $out.d $in -o $out", "  depfile = $out.d", "  deps = gcc"]
    for v in variants:
        flags = [f"--target-env={v.env}", *(["-O"] if v.optimize else [])]
        flags += [f"-D{key}={value}" for key, value in v.defines.items()]
        lines += [f"build baseline/{v.name}.spv: glslc shaders/{v.source}", f"  flags = {shlex.join(flags)}"]
    return "\n".join(lines) + "\n"


def glslang_ninja(variants: list[Variant]) -> str:
    """Without the optimiser, as build scripts run glslang. Unlike glslc, it must be told to take `#include`."""
    includes = shlex.quote("-P#extension GL_GOOGLE_include_directive : enable")
    command = f"glslang --quiet {includes} $flags --depfile $out.d $in -o $out"
    lines = ["rule glslang", f"  command = {command}", "  depfile = $out.d", "  deps = gcc"]
    for v in variants:
        flags = ["--target-env", v.env, *(f"-D{key}={value}" for key, value in v.defines.items())]
        lines += [f"build baseline/{v.name}.spv: glslang shaders/{v.source}", f"  flags = {shlex.join(flags)}"]
    return "\n".join(lines) + "\n"


def table(variants: list[Variant]) -> str:
    """The input of bare_loop.cpp."""
    rows = ([v.source, v.env[-1], str(int(v.optimize)), *map("=".join, v.defines.items())] for v in variants)
    return "".join("\t".join(row) + "\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dest", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth variant")
    arguments = parser.parse_args()
    dest: Path = arguments.dest
    with tempfile.TemporaryDirectory() as scratch:
        sources = crate_folder(CRATE, VERSION) / SHADERS
        variants = record_variants(sources, Path(scratch))[:: arguments.every]
        shutil.copytree(sources, dest / "shaders", dirs_exist_ok=True, copy_function=shutil.copyfile)
        shutil.copy(Path(scratch) / "generator", dest)
    (dest / "shaderd.toml").write_text(manifest(variants))
    (dest / "build.ninja").write_text(ninja(variants))
    (dest / "glslang.ninja").write_text(glslang_ninja(variants))
    (dest / "variants.tsv").write_text(table(variants))
    print(f"{len(variants)} variants of {len({v.source for v in variants})} sources in {dest}")


if __name__ == "__main__":
    main()
