"""Vello's compute stages: WGSL behind a small preprocessor of their own, which is expanded here."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crates import crate_folder

from ..project import Project, Shader

CRATE, VERSION = "vello_shaders", "0.12.1"


@dataclass
class Permutation:
    name: str
    defines: list[str]


def lay_out(root: Path, every: int) -> Project:
    folder = crate_folder(CRATE, VERSION) / "shader"
    listed = read_permutations(folder / "permutations")
    shaders = []
    for source in sorted(folder.glob("*.wgsl")):
        for permutation in listed.get(source.stem, [Permutation(source.stem, [])]):
            expanded = root / f"{permutation.name}.wgsl"
            expanded.write_text("".join(expand(source, folder / "shared", permutation.defines)))
            shaders.append(Shader(permutation.name, expanded.name, "wgsl", "compute"))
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


def expand(source: Path, imports: Path, defines: list[str]) -> Iterator[str]:
    taken: list[bool] = []
    for line in source.read_text().splitlines(keepends=True):
        match line.split():
            case ["#ifdef", name, *_]:
                taken.append(name in defines)
            case ["#ifndef", name, *_]:
                taken.append(name not in defines)
            case ["#else", *_]:
                taken[-1] = not taken[-1]
            case ["#endif", *_]:
                taken.pop()
            case ["#import", name, *_] if all(taken):
                yield from expand(imports / f"{name}.wgsl", imports, defines)
            case _ if all(taken):
                yield line
