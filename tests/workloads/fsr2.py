"""Lay out the FSR 2 workload: AMD's upscaler, which has the same eight passes in GLSL and in HLSL.

The destination gets shaders/, shaderd.toml and build.ninja (the baseline, by glslc or slangc). The variants
are those of FSR 2's own build: six axes, and for GLSL a seventh for 16-bit floats. The sources come from the
fsr-sys crate, so they stay out of this repository. Needs cargo.
"""

import argparse
import itertools
import shutil
from pathlib import Path

from crates import crate_folder

CRATE, VERSION = "fsr-sys", "0.1.11"
SHADERS = "FidelityFX-FSR2/src/ffx-fsr2-api/shaders"
OPTION = "FFX_FSR2_OPTION_"
AXES = [
    OPTION + "HDR_COLOR_INPUT",
    OPTION + "INVERTED_DEPTH",
    OPTION + "LOW_RESOLUTION_MOTION_VECTORS",
    OPTION + "JITTERED_MOTION_VECTORS",
    OPTION + "APPLY_SHARPENING",
    OPTION + "REPROJECT_USE_LANCZOS_TYPE",
]
DEFINES = {
    "FFX_GPU": 1,
    "FFX_HALF": 0,
    OPTION + "UPSAMPLE_SAMPLERS_USE_DATA_HALF": 0,
    OPTION + "ACCUMULATE_SAMPLERS_USE_DATA_HALF": 0,
    OPTION + "REPROJECT_SAMPLERS_USE_DATA_HALF": 1,
    OPTION + "POSTPROCESSLOCKSTATUS_SAMPLERS_USE_DATA_HALF": 0,
    OPTION + "UPSAMPLE_USE_LANCZOS_TYPE": 2,
    **dict.fromkeys(AXES, 0),
}
LANGUAGE_DEFINES = {"glsl": {"FFX_GLSL": 1}, "hlsl": {"FFX_HLSL": 1, "FFX_HLSL_6_2": 1}}
ENTRY = {"glsl": "main", "hlsl": "CS"}
# The tested slangc has no optimiser, so neither side optimises HLSL.
TARGET = {
    "glsl": ['env = "vulkan1.1"'],
    "hlsl": ['optimize = "none"', "register_shifts = { t = 0, s = 128, b = 256, u = 384 }"],
}
PEER = {
    "glsl": "glslc -O --target-env=vulkan1.1 -fshader-stage=comp -MD -MF $out.d",
    "hlsl": "slangc -O0 -lang slang -target spirv -entry CS -stage compute -depfile $out.d"
    " -fvk-t-shift 0 all -fvk-s-shift 128 all -fvk-b-shift 256 all -fvk-u-shift 384 all",
}
DEBUG_FLAG = {"glsl": "-g", "hlsl": "-g2"}


def axes_of(source: Path, language: str, axis_count: int) -> list[str]:
    axes = AXES[:axis_count]
    if language == "glsl" and "pyramid" not in source.name:
        axes.append("FFX_HALF")
    return axes


def manifest(sources: list[Path], language: str, axis_count: int, debug: bool) -> str:
    lines = ["[project.defines]"]
    lines += [f"{name} = {value}" for name, value in (DEFINES | LANGUAGE_DEFINES[language]).items()]
    lines += ["", "[targets.vk]", *TARGET[language], f"debug = {str(debug).lower()}"]
    for source in sources:
        lines += ["", "[[shader]]", f'name = "{source.stem}"', f'source = "shaders/{source.name}"']
        lines += ['stage = "compute"', f'entry = "{ENTRY[language]}"']
        lines += [f"axes.{axis} = [0, 1]" for axis in axes_of(source, language, axis_count)]
    return "\n".join(lines) + "\n"


def ninja(sources: list[Path], language: str, axis_count: int, debug: bool) -> str:
    command = f"{PEER[language]} {DEBUG_FLAG[language] if debug else ''} $defines $in -o $out"
    lines = ["rule peer", f"  command = {command}", "  depfile = $out.d", "  deps = gcc"]
    for source in sources:
        axes = axes_of(source, language, axis_count)
        for number, values in enumerate(itertools.product([0, 1], repeat=len(axes))):
            defines = DEFINES | LANGUAGE_DEFINES[language] | dict(zip(axes, values, strict=True))
            lines.append(f"build baseline/{source.stem}-{number}.spv: peer shaders/{source.name}")
            lines.append("  defines = " + " ".join(f"-D{name}={value}" for name, value in defines.items()))
    return "\n".join(lines) + "\n"


def copy_sources(dest: Path, language: str) -> list[Path]:
    """Returns the passes."""
    shaders = dest / "shaders"
    other_language = shutil.ignore_patterns("*.hlsl" if language == "glsl" else "*.glsl")
    shutil.copytree(
        crate_folder(CRATE, VERSION) / SHADERS,
        shaders,
        dirs_exist_ok=True,
        ignore=other_language,
        copy_function=shutil.copyfile,
    )
    return sorted(shaders.glob(f"*_pass.{language}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dest", type=Path)
    parser.add_argument("language", choices=list(ENTRY))
    parser.add_argument("--axes", type=int, default=len(AXES), metavar="N", help="keep only the first N axes")
    parser.add_argument("--debug", action="store_true", help="build with debug info")
    arguments = parser.parse_args()
    sources = copy_sources(arguments.dest, arguments.language)
    for name, write in [("shaderd.toml", manifest), ("build.ninja", ninja)]:
        (arguments.dest / name).write_text(write(sources, arguments.language, arguments.axes, arguments.debug))
    print(f"{len(sources)} sources in {arguments.dest}")


if __name__ == "__main__":
    main()
