"""Holds the two stages of a program against each other, as the target's linker would."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from .claims import gl_claims
from .layout import Layout
from .reading import Port, Reading


@dataclass
class Stage:
    layout: Layout
    reading: Reading


def faults(target_format: str, vertex: Stage, fragment: Stage) -> Iterator[str]:
    if target_format in ("glsl", "essl"):
        # Mesa has linked them. It does not mind two resources on one unit.
        for first, second in itertools.product(gl_claims(vertex.layout), gl_claims(fragment.layout)):
            if first.used and second.used and first.name != second.name and first.overlaps(second):
                yield f"`{first.name}` of the vertex stage and `{second.name}` overlap at `{second.slot}`"
        return
    written = [place(port) for port in vertex.reading.outputs or []]
    read = [place(port) for port in fragment.reading.inputs or []]
    if target_format == "hlsl":
        # Direct3D gives out registers in the order of declaration.
        if written[: len(read)] != read:
            yield f"the pixel stage's signature `{read}` is not the start of the vertex stage's `{written}`"
    else:
        # Vulkan lets a stage declare an input that it does not read.
        unused = {f"location {varying.location}" for varying in fragment.layout.inputs if not varying.used}
        excused = unused if target_format == "spirv" else set()
        for missing in sorted(set(read) - set(written) - excused):
            yield f"the vertex stage does not write `{missing}`"


def place(port: Port) -> str:
    return f"{port.semantic.upper()}{port.number}" if port.semantic else f"location {port.number}"
