"""The JSON of a layout. layout.proto describes each field, and one that does not apply is left out."""

from typing import Any, TypedDict


class ArrayDimension(TypedDict, total=False):
    length: int
    stride: int
    constant: int


class Member(TypedDict, total=False):
    name: str
    offset: int
    size: int
    type: str
    array: list[ArrayDimension]
    array_stride: int
    matrix_stride: int
    row_major: bool
    members: list["Member"]
    reference: str
    columns: int
    rows: int
    gl_name: str


class Block(TypedDict, total=False):
    type: str
    size: int
    members: list[Member]
    stride: int
    min_binding_size: int


class NamedBlock(TypedDict, total=False):
    name: str
    size: int
    members: list[Member]
    used: bool
    register: str
    space: int
    metal_index: int
    gl_name: str
    stages: list[str]
    stride: int


class Binding(TypedDict, total=False):
    name: str
    kind: str
    set: int
    binding: int
    count: int
    count_constant: int
    used: bool
    access: str
    block: Block
    image: dict[str, Any]
    register: str
    space: int
    sampler_register: str
    sampler_space: int
    metal_index: int
    metal_sampler_index: int
    gl_name: str
    unit: int
    slot: int
    parent: str
    offset: int
    stages: list[str]
    comparison: bool
    precision: str


class Varying(TypedDict, total=False):
    name: str
    location: int
    component: int
    type: str
    interpolation: str
    sampling: str
    patch: bool
    per_primitive: bool
    index: int
    used: bool
    semantic: str
    gl_name: str


class Layout(TypedDict, total=False):
    version: int
    stage: str
    stages: list[str]
    entry_point: str
    workgroup_size: list[int]
    workgroup_size_constants: list[dict[str, int]]
    computed_workgroup_sizes: list[dict[str, Any]]
    inputs: list[Varying]
    outputs: list[Varying]
    input_signature: list[str]
    output_signature: list[str]
    bindings: list[Binding]
    push_constants: list[NamedBlock]
    shader_records: list[NamedBlock]
    buffer_references: list[NamedBlock]
    specialization_constants: list[dict[str, Any]]
    combined_samplers: list[dict[str, Any]]
    ray_data: list[dict[str, Any]]
    uniforms: list[dict[str, Any]]
    slot_counts: dict[str, int]
    capabilities: list[str]
    extensions: list[str]
