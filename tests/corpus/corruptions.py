"""Ways to spoil a right layout. A judge that lets one of them through on every artifact proves nothing about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .layout import Block, Layout, Member

ALL = frozenset({"spirv", "glsl", "essl", "msl", "hlsl", "wgsl", "cuda", "cpp"})
NATIVE = frozenset({"cuda", "cpp"})


@dataclass(frozen=True)
class Corruption:
    apply: Callable[[Layout], None]
    # The formats whose code tells what it spoils.
    formats: frozenset[str] = ALL


def members(layout: Layout) -> Iterator[Member]:
    def walk(listed: list[Member]) -> Iterator[Member]:
        for member in listed:
            yield member
            yield from walk(member.members)

    for block in blocks(layout):
        yield from walk(block.members)


def blocks(layout: Layout) -> list[Block]:
    return [*(binding.block for binding in layout.bindings if binding.block), *layout.push_constants]


def move_slots(layout: Layout) -> None:
    for binding in layout.bindings:
        binding.binding += 1
        binding.space += 1
        binding.offset += 4
        if binding.unit is not None:
            binding.unit += 1
        if binding.metal_index is not None:
            binding.metal_index += 1


def lose_a_binding(layout: Layout) -> None:
    layout.bindings = layout.bindings[:-1]


def lower_offsets(layout: Layout) -> None:
    """Lower, so that the block's size still holds them."""
    for member in members(layout):
        member.offset //= 2


def widen_strides(layout: Layout) -> None:
    for block in blocks(layout):
        if block.stride:
            block.stride *= 2
    for member in members(layout):
        for dimension in member.array:
            dimension.stride *= 2


def widen_matrices(layout: Layout) -> None:
    for member in members(layout):
        if member.matrix_stride:
            member.matrix_stride *= 2


def turn_matrices(layout: Layout) -> None:
    for member in members(layout):
        member.row_major = not member.row_major


def move_varyings(layout: Layout) -> None:
    for varying in layout.inputs + layout.outputs:
        varying.location += 1
        if varying.semantic:
            varying.semantic += "1"


def widen_workgroup(layout: Layout) -> None:
    layout.workgroup_size = [size + 1 for size in layout.workgroup_size]


CORRUPTIONS = {
    "a moved slot": Corruption(move_slots),
    "a lost binding": Corruption(lose_a_binding),
    "a wrong offset": Corruption(lower_offsets),
    "a wrong array stride": Corruption(widen_strides),
    "a wrong matrix stride": Corruption(widen_matrices, ALL - NATIVE),
    "a wrong matrix order": Corruption(turn_matrices, ALL - NATIVE - {"msl"}),
    "a moved varying": Corruption(move_varyings, ALL - NATIVE),
    "a wrong workgroup size": Corruption(widen_workgroup, ALL - {"cuda"}),
}
