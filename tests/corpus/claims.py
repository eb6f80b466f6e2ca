"""The slots that a layout gives out, in each target's own terms."""

from collections.abc import Iterator
from dataclasses import dataclass

from .layout import Binding, Block, Layout, NamedBlock
from .reading import PUSH_CONSTANTS, SHADER_RECORD, Slot

BUFFERS = {"uniform_buffer", "storage_buffer"}
GL_TABLES = {
    "uniform_buffer": "uniform buffer",
    "storage_buffer": "storage buffer",
    "storage_image": "image",
    "storage_texel_buffer": "image",
}


@dataclass
class Claim:
    name: str
    slot: Slot
    count: int
    used: bool
    block: Block | None = None
    # None for push constants and the like.
    binding: Binding | None = None

    def overlaps(self, other: "Claim") -> bool:
        if (self.slot.table, self.slot.space) != (other.slot.table, other.slot.space):
            return False
        first, second = sorted([self, other], key=lambda claim: claim.slot.index)
        if first.slot == second.slot:
            return True
        # A descriptor array takes one binding number, and Metal's unbounded array is one buffer.
        if first.slot.table == "binding" or (first.count == 0 and first.slot.table == "buffer"):
            return False
        return first.count == 0 or second.slot.index < first.slot.index + first.count


def claims(layout: Layout, target_format: str) -> list[Claim]:
    found = [
        Claim(binding.name, slot, binding.count, binding.used, binding.block, binding)
        for binding in layout.bindings
        if binding.parent in (None, binding.name)
        for slot in binding_slots(binding, target_format)
    ]
    for block in layout.push_constants:
        found.append(Claim(block.name, push_slot(block, target_format), 1, block.used, block))
    for block in layout.shader_records:
        found.append(Claim(block.name, register(block.register, block.space) or SHADER_RECORD, 1, block.used, block))
    return found


def register(name: str | None, space: int) -> Slot | None:
    return Slot(name[0], int(name[1:]), space) if name else None


def binding_slots(binding: Binding, target_format: str) -> Iterator[Slot]:
    match target_format:
        case "hlsl":
            yield register(binding.register, binding.space) or Slot("no register")
            if sampler := register(binding.sampler_register, binding.space):
                yield sampler
        case "msl":
            if binding.metal_index is not None:
                yield Slot(metal_table(binding), binding.metal_index)
            elif binding.used:
                yield Slot("no index")
            if binding.metal_sampler_index is not None:
                yield Slot("sampler", binding.metal_sampler_index)
        case "cuda" | "cpp":
            yield Slot(binding.name)
        case _:
            yield Slot("binding", binding.binding, binding.set)


def metal_table(binding: Binding) -> str:
    if binding.count == 0 or binding.kind in (*BUFFERS, "acceleration_structure"):
        return "buffer"
    return "sampler" if binding.kind == "sampler" else "texture"


def push_slot(block: NamedBlock, target_format: str) -> Slot:
    if target_format == "msl" and block.metal_index is not None:
        return Slot("buffer", block.metal_index)
    return register(block.register, block.space) or PUSH_CONSTANTS


def gl_claims(layout: Layout) -> list[Claim]:
    """These go by their names in the GLSL. A texture that is paired with samplers is bound through its pairs."""
    paired = {pair.texture for pair in layout.combined_samplers}
    counts = {binding.name: binding.count for binding in layout.bindings}
    found = [
        Claim(pair.name, Slot("texture", pair.unit), counts.get(pair.texture, 1), used=True)
        for pair in layout.combined_samplers
    ]
    for binding in layout.bindings:
        if binding.kind == "sampler" or binding.name in paired:
            continue
        slot = Slot("no unit") if binding.unit is None else Slot(GL_TABLES.get(binding.kind, "texture"), binding.unit)
        found.append(Claim(binding.gl_name or binding.name, slot, binding.count, binding.used, binding.block, binding))
    return found
