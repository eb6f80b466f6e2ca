"""What a runner is given, and what it answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from corpus.layout import Binding, Layout

from .case import Attribute, Draw, Specialized
from .generators.glsl import Glsl


class Wrong(Exception):
    """The code or its layout is at fault."""


class CannotRun(Exception):
    """The driver lacks something, or is at fault."""


@dataclass
class Stage:
    path: Path
    layout: Layout


@dataclass
class Input:
    """A vertex buffer, with four 32-bit numbers for each vertex."""

    location: int
    semantic: str
    gl_name: str
    attribute: Attribute
    data: bytes


@dataclass
class Job:
    """Resources go by their names in the layouts."""

    stages: list[Stage]
    groups: tuple[int, int, int]
    draw: Draw | None
    inputs: list[Input] = field(default_factory=list)
    # Push constants are among these.
    buffers: dict[str, bytes] = field(default_factory=dict)
    textures: dict[str, bytes] = field(default_factory=dict)
    samplers: dict[str, bool] = field(default_factory=dict)
    specialized: list[Specialized] = field(default_factory=list)
    # For DXC.
    options: list[str] = field(default_factory=list)

    def bindings(self) -> Iterator[tuple[str, Binding]]:
        """Each stage's name with each binding that it uses."""
        for stage in self.stages:
            yield from ((stage.layout.stage, binding) for binding in stage.layout.bindings if binding.used)

    def descriptors(self) -> dict[tuple[int, int], Binding]:
        """By set and binding, for an API in which the stages share those."""
        found: dict[tuple[int, int], Binding] = {}
        for _, binding in self.bindings():
            other = found.setdefault((binding.set, binding.binding), binding)
            if other.name != binding.name:
                raise Wrong(f"layout: `{other.name}` and `{binding.name}` have one binding")
        return found

    def push_constants(self) -> bytes:
        blocks = [block for stage in self.stages for block in stage.layout.push_constants if block.used]
        return self.buffers[blocks[0].name] if blocks else b""

    def constant_macros(self) -> str:
        """What sets the specialization constants in GLSL and HLSL."""
        lines = []
        for constant in self.specialized:
            literal = Glsl().scalar(constant.scalar, constant.number)
            lines.append(f"#define SPIRV_CROSS_CONSTANT_ID_{constant.id} {literal}\n")
        return "".join(lines)


@dataclass
class Output:
    buffers: dict[str, bytes] = field(default_factory=dict)
    # By location, with the rows in the order that the API keeps them.
    images: dict[int, bytes] = field(default_factory=dict)


def is_written(binding: Binding) -> bool:
    return binding.kind == "storage_buffer" and binding.access != "read"


def texel_bytes(draw: Draw) -> int:
    return 4 if draw.samples > 1 else 16
