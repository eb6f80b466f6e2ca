"""The parts of a layout file that are checked. proto/shaderd/v1/layout.proto describes them."""

import re
from dataclasses import dataclass, field

from .reading import Vector

NUMERIC = re.compile(r"(float|half|double|bool|u?int(?:8|16|64)?)(?:x?([234])(?:x([234]))?)?((?:\[\d*\])*)")
FLOAT_SIZES = {"half": 2, "float": 4, "double": 8}


@dataclass
class Dimension:
    length: int = 0
    stride: int = 0


@dataclass
class Member:
    name: str = ""
    offset: int = 0
    size: int = 0
    type: str = ""
    array: list[Dimension] = field(default_factory=list)
    matrix_stride: int | None = None
    row_major: bool = False
    columns: int | None = None
    rows: int | None = None
    members: list["Member"] = field(default_factory=list)
    reference: str | None = None
    gl_name: str | None = None


@dataclass
class Block:
    size: int = 0
    members: list[Member] = field(default_factory=list)
    stride: int | None = None
    min_binding_size: int | None = None


@dataclass
class NamedBlock(Block):
    name: str = ""
    used: bool = False
    register: str | None = None
    space: int = 0
    metal_index: int | None = None
    gl_name: str | None = None


@dataclass
class Image:
    dimension: str = ""
    sampled_type: str = ""
    arrayed: bool = False
    multisampled: bool = False
    depth: bool = False
    external: bool = False
    format: str | None = None


@dataclass
class Binding:
    name: str = ""
    kind: str = ""
    set: int = 0
    binding: int = 0
    count: int = 0
    used: bool = False
    access: str | None = None
    comparison: bool | None = None
    precision: str | None = None
    block: Block | None = None
    image: Image | None = None
    register: str | None = None
    space: int = 0
    sampler_register: str | None = None
    sampler_space: int | None = None
    metal_index: int | None = None
    metal_sampler_index: int | None = None
    gl_name: str | None = None
    unit: int | None = None
    slot: int | None = None
    parent: str | None = None
    offset: int = 0


@dataclass
class Varying:
    name: str = ""
    location: int = 0
    component: int = 0
    index: int = 0
    type: str = ""
    used: bool = False
    semantic: str | None = None
    gl_name: str | None = None


@dataclass
class Constant:
    name: str = ""
    id: int = 0
    type: str = ""
    used: bool = False


@dataclass
class WorkgroupConstant:
    dimension: int = 0
    id: int = 0


@dataclass
class ComputedSize:
    dimension: int = 0
    constants: list[int] = field(default_factory=list)


@dataclass
class CombinedSampler:
    name: str = ""
    texture: str = ""
    sampler: str = ""
    unit: int = 0


@dataclass
class Uniform:
    name: str = ""
    type: str = ""


@dataclass
class Layout:
    stage: str = ""
    entry_point: str = ""
    workgroup_size: list[int] = field(default_factory=list)
    workgroup_size_constants: list[WorkgroupConstant] = field(default_factory=list)
    computed_workgroup_sizes: list[ComputedSize] = field(default_factory=list)
    inputs: list[Varying] = field(default_factory=list)
    outputs: list[Varying] = field(default_factory=list)
    input_signature: list[str] | None = None
    output_signature: list[str] | None = None
    bindings: list[Binding] = field(default_factory=list)
    push_constants: list[NamedBlock] = field(default_factory=list)
    shader_records: list[NamedBlock] = field(default_factory=list)
    buffer_references: list[NamedBlock] = field(default_factory=list)
    specialization_constants: list[Constant] = field(default_factory=list)
    combined_samplers: list[CombinedSampler] = field(default_factory=list)
    uniforms: list[Uniform] = field(default_factory=list)


def vector_of(type_name: str) -> Vector | None:
    """A scalar or vector; or a matrix's column; or an array's element of those."""
    match = NUMERIC.fullmatch(type_name)
    if not match:
        return None
    scalar, length = match[1], int(match[3] or match[2] or 1)
    if scalar in FLOAT_SIZES:
        return Vector("float", FLOAT_SIZES[scalar], length)
    kind = scalar.rstrip("0123456789")
    return Vector(kind, int(scalar.removeprefix(kind) or 32) // 8, length)


def locations_of(type_name: str) -> int:
    """How many locations a varying of this type takes."""
    match = NUMERIC.fullmatch(type_name)
    count = int(match[2]) if match and match[3] else 1
    for length in re.findall(r"\[(\d+)\]", type_name):
        count *= int(length)
    return count
