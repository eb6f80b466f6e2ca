"""The types, buffers and stages that a generator describes, in no language's words."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..case import Steps


@dataclass(frozen=True)
class Vector:
    """A scalar is a vector of one."""

    scalar: str
    length: int = 1


@dataclass(frozen=True)
class Matrix:
    columns: int
    rows: int
    row_major: bool = False


@dataclass(frozen=True)
class Array:
    element: "Shape"
    length: int


@dataclass
class Field:
    name: str
    shape: "Shape"
    # What the source says of its place. Only WGSL can state a size.
    offset: int | None = None
    align: int | None = None
    size: int | None = None


@dataclass
class Struct:
    name: str
    fields: list[Field]


type Shape = Vector | Matrix | Array | Struct

FLOAT, INT, UINT = Vector("float"), Vector("int"), Vector("uint")
FLOAT4, UINT4 = Vector("float", 4), Vector("uint", 4)


@dataclass
class Slot:
    set: int
    binding: int
    # For HLSL: `binding` is then given by `vk::binding`, and the register has this number instead.
    register: int | None = None


@dataclass
class Buffer:
    name: str
    contents: Struct
    # "uniform", "push", "read" or "write".
    kind: str
    slot: Slot
    # GLSL's packing qualifier.
    rule: str = ""
    # Whether its members are globals, as in a `cbuffer` or a block with no instance name.
    is_open: bool = False
    # For HLSL: whether offsets are stated by `packoffset`, or else by `vk::offset`.
    has_packoffset: bool = False


@dataclass
class Port:
    """An input or output of a stage."""

    name: str
    shape: Shape
    location: int
    # "flat" or "noperspective", and "centroid" or "sample".
    interpolation: str = ""
    sampling: str = ""
    component: int = 0


@dataclass
class Stage:
    name: str
    entry: str
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    # By WGSL's names. The body has each as a variable of that name.
    built_ins: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    # The numbers or expressions of the workgroup's size.
    size: tuple[str, ...] = ("1", "1", "1")
    # Whether what passes between the stages is in a block or struct, or else in loose variables or parameters.
    is_grouped: bool = True
    # For HLSL: whether locations are stated by `vk::location`.
    states_locations: bool = False


def parts(shape: Shape, steps: Steps = ()) -> Iterator[tuple[Steps, Shape]]:
    """The shape itself and all in it, down to vectors and matrices."""
    yield steps, shape
    if isinstance(shape, Array):
        for index in range(shape.length):
            yield from parts(shape.element, (*steps, index))
    elif isinstance(shape, Struct):
        for member in shape.fields:
            yield from parts(member.shape, (*steps, member.name))


def leaves(shape: Shape) -> list[tuple[Steps, Vector | Matrix]]:
    return [(steps, part) for steps, part in parts(shape) if isinstance(part, Vector | Matrix)]


def scalars(shape: Shape) -> Iterator[tuple[Steps, str]]:
    for steps, leaf in leaves(shape):
        if isinstance(leaf, Matrix):
            yield from (((*steps, column, row), "float") for column in range(leaf.columns) for row in range(leaf.rows))
        else:
            yield from (((*steps, index), leaf.scalar) for index in range(leaf.length))


def innermost(shape: Shape) -> Shape:
    return innermost(shape.element) if isinstance(shape, Array) else shape
