"""The projects in examples/, as one."""

import tomllib
from pathlib import Path

from ..project import Program, Project, Shader
from ..tools import REPOSITORY
from .files import copy

STAGES = {".vert": "vertex", ".frag": "fragment", ".comp": "compute"}


def lay_out(root: Path, every: int) -> Project:
    copy(REPOSITORY / "examples", root, {".toml", ".glsl", ".slang", *STAGES})
    project = Project(root, [])
    for manifest in sorted(root.rglob("shaderd.toml")):
        add(project, manifest)
    if every > 1:
        for shader in project.shaders:
            keep_first_axis(shader)
    return project


def add(project: Project, path: Path) -> None:
    manifest = tomllib.loads(path.read_text())
    folder = path.parent.relative_to(project.root)
    include = [(folder / name).as_posix() for name in manifest.get("project", {}).get("include", [])]
    for table in manifest["shader"]:
        shared = {axis: manifest["axes"][axis] for axis in table.get("shared_axes", [])}
        for file in sorted(path.parent.glob(table["source"])):
            is_slang = file.suffix == ".slang"
            shader = Shader(
                name=table["name"].format(stem=file.stem),
                source=file.relative_to(project.root).as_posix(),
                language="slang" if is_slang else "glsl",
                stage=file.read_text().split('[shader("')[1].split('"')[0] if is_slang else STAGES[file.suffix],
                include=include,
                axes=shared | table.get("axes", {}),
                constants=table.get("constants", {}),
                types=table.get("types", {}),
                exclude=table.get("exclude", []),
            )
            project.shaders.append(shader)
    project.programs += [Program(*program["shaders"]) for program in manifest.get("program", [])]


def keep_first_axis(shader: Shader) -> None:
    """The others stay at their last value, which as a rule turns a feature on."""
    shader.exclude = []
    for axes in (shader.axes, shader.constants, shader.types):
        for name in axes:
            if name != next(iter(shader.axes)):
                axes[name] = axes[name][-1:]
