"""What an artifact itself declares, in terms that all targets share. `None` stands for what its code does not tell."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vector:
    """A scalar is a vector of one."""

    # "float", "int", "uint" or "bool".
    kind: str
    scalar_size: int
    length: int = 1

    def __str__(self) -> str:
        return f"{self.length} of {self.kind}{self.scalar_size * 8}"


@dataclass(frozen=True)
class Matrix:
    """So many vectors, one after another. Targets differ on whether to call those rows or columns."""

    vector: Vector
    count: int
    stride: int | None
    # In the terms of the source's language.
    row_major: bool | None = None


@dataclass(frozen=True)
class Array:
    element: "Type"
    # 0 if it is runtime-sized.
    length: int | None
    stride: int | None


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    type: "Type"


@dataclass(frozen=True)
class Struct:
    name: str
    fields: list[Field]


@dataclass(frozen=True)
class Handle:
    """A pointer, or a resource that takes bytes."""

    target: "Type | None" = None
    stride: int | None = None


type Type = Vector | Matrix | Array | Struct | Handle


@dataclass(frozen=True)
class Slot:
    """An address: a descriptor, a register, one of Metal's indices or a GL unit."""

    table: str
    index: int = 0
    space: int = 0

    def __str__(self) -> str:
        return f"{self.table} {self.index} of space {self.space}"


PUSH_CONSTANTS = Slot("push constants")
SHADER_RECORD = Slot("shader record")


@dataclass
class Resource:
    name: str
    slot: Slot
    # The kinds that a layout may call it; any if this is empty.
    kinds: set[str] = field(default_factory=set)
    count: int | None = 1
    contents: Type | None = None
    # Whether the entry point is known to access it.
    accessed: bool = False
    comparison: bool | None = None
    precision: str | None = None
    # As a layout names it, with " array" and " multisampled" added.
    image_shape: str | None = None
    # The least that a host must bind.
    binding_size: int | None = None


@dataclass
class Port:
    """An input or output of a stage."""

    name: str
    # A location, or the index of `semantic`.
    number: int
    vector: Vector | None
    semantic: str | None = None
    blend_source: int = 0


@dataclass
class Reading:
    resources: list[Resource] = field(default_factory=list)
    # Those that the code is always given, and here takes no notice of.
    idle_slots: set[Slot] = field(default_factory=set)
    inputs: list[Port] | None = None
    outputs: list[Port] | None = None
    input_signature: list[str] | None = None
    output_signature: list[str] | None = None
    workgroup_size: list[int | None] | None = None
    # The id of the specialization constant that is each dimension, where one is.
    workgroup_constants: dict[int, int] | None = None
    # The ids of those that each other dimension is computed from, where it is.
    computed_workgroup_sizes: dict[int, set[int]] | None = None
    constant_ids: set[int] | None = None
    # Why the judge could not give its verdict on the code. The layout is compared all the same.
    unjudged: str | None = None


class Rejected(Exception):
    """A judge finds fault with an artifact."""


class Unjudged(Exception):
    """An artifact needs something that its judge lacks, and can't be read without the judge."""


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def image_shape(dimension: str, arrayed: bool, multisampled: bool) -> str:
    return dimension + (" array" if arrayed else "") + (" multisampled" if multisampled else "")
