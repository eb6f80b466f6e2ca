"""What the sources share."""

import shutil
from pathlib import Path

from ..project import Program, Shader


def copy(folder: Path, destination: Path, suffixes: set[str]) -> None:
    for path in folder.rglob("*"):
        if path.suffix in suffixes and path.is_file():
            copied = destination / path.relative_to(folder)
            copied.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copied)


def pairs(shaders: list[Shader]) -> list[Program]:
    """A file's only vertex stage goes with its only fragment stage."""
    programs = []
    for source in sorted({shader.source for shader in shaders}):
        vertex = [shader for shader in shaders if shader.source == source and shader.stage == "vertex"]
        fragment = [shader for shader in shaders if shader.source == source and shader.stage == "fragment"]
        if len(vertex) == len(fragment) == 1:
            programs.append(Program(vertex[0].name, fragment[0].name))
    return programs
