"""Vello's compute stages: WGSL with the directives of their own preprocessor."""

from dataclasses import dataclass
from pathlib import Path

from crates import crate_folder

from ..project import Project, Shader, Value
from .files import copy

CRATE, VERSION = "vello_shaders", "0.12.1"


@dataclass
class Permutation:
    name: str
    defines: list[str]


def lay_out(root: Path, every: int) -> Project:
    folder = crate_folder(CRATE, VERSION) / "shader"
    listed = read_permutations(folder / "permutations")
    copy(folder, root, {".wgsl"})
    shaders = []
    for source in sorted(folder.glob("*.wgsl")):
        for permutation in listed.get(source.stem, [Permutation(source.stem, [])]):
            defines: dict[str, Value] = dict.fromkeys(permutation.defines, True)
            shaders.append(
                Shader(permutation.name, source.name, "wgsl", "compute", include=["shared"], defines=defines)
            )
    return Project(root, shaders[::every])


def read_permutations(path: Path) -> dict[str, list[Permutation]]:
    """A file's stem stands on a line, and each `+ NAME: DEFINE...` after it is one of its permutations."""
    listed: dict[str, list[Permutation]] = {}
    current: list[Permutation] = []
    for line in path.read_text().splitlines():
        if line.startswith("+"):
            name, _, defines = line[1:].partition(":")
            current.append(Permutation(name.strip(), defines.split()))
        else:
            current = listed.setdefault(line.strip(), [])
    return listed
