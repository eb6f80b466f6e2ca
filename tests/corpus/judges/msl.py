"""Metal has no compiler to judge it here. It is read from its text, by the rules of its specification."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from ..artifact import Artifact
from ..layout import Layout
from ..reading import (
    Array,
    Field,
    Handle,
    Matrix,
    Port,
    Reading,
    Rejected,
    Resource,
    Slot,
    Struct,
    Type,
    image_shape,
    round_up,
)
from .c_like import Declaration, declarations, numeric
from .text import (
    Sized,
    c_constants,
    closing,
    evaluate,
    find_entry_point,
    generic,
    split,
    struct_bodies,
    without_comments,
)

HANDLE_BYTES = 8
QUALIFIERS = re.compile(r"\b(const|constant|device|volatile|thread|coherent|__restrict|restrict)\b|\bmetal::")
ARRAYS = ("array", "spvUnsafeArray")
PADDING = re.compile(r"_m\d+_(pad|final_padding)")
IMAGE = re.compile(r"(?:texture|depth)(\dd|cube|_buffer)(_ms)?(_array)?")


def read(artifact: Artifact, layout: Layout) -> Reading:
    module = Module(without_comments(artifact.text()), artifact.shader.is_for_slang)
    stage = r"^(?:\[\[.*\]\] *)*(?:\[\[)?(?:kernel|vertex|fragment)(?:\]\])? +(\w+) +"
    entry = find_entry_point(stage, layout.entry_point, module.text)
    listed = module.text[entry.end() : closing(module.text, entry.end() - 1)]
    parameters = declarations(listed, ",", module.constants)
    reading = Reading(module.resources(parameters))
    staged = [found.type for found in parameters if "stage_in" in found.attributes]
    reading.inputs = [port for name in staged for port in module.ports(name)]
    reading.outputs = list(module.ports(entry[1]))
    # The host sets the size, so the code has it only if the shader reads it.
    if size := re.search(r"^constant uint3 gl_WorkGroupSize .*= uint3\((.*)\);", module.text, re.M):
        reading.workgroup_size = [evaluate(part, module.constants) for part in split(size[1])]
    return reading


def bare(spelling: str) -> str:
    return QUALIFIERS.sub("", spelling).strip()


class Module:
    def __init__(self, text: str, is_from_slang: bool) -> None:
        self.text = text
        self.is_from_slang = is_from_slang
        self.structs = struct_bodies(text)
        self.constants = c_constants(text)

    def ports(self, struct: str) -> Iterator[Port]:
        for member in declarations(self.structs.get(struct, ""), ";", self.constants):
            found = numeric(member.type)
            vector = found.vector if found else None
            if place := re.search(r"(?:attribute\(|color\(|user\(locn)(\d+)", member.attributes):
                source = re.search(r"index\((\d)", member.attributes)
                yield Port(member.name, int(place[1]), vector, blend_source=int(source[1]) if source else 0)
            elif semantic := re.search(r"user\((?!clip\d|cull\d)(\w+?)(?:_(\d+))?\)", member.attributes):
                yield Port(member.name, int(semantic[2] or 0), vector, semantic[1])

    def resources(self, parameters: list[Declaration]) -> list[Resource]:
        placed, unplaced = [], []
        for parameter in parameters:
            if index := re.search(r"\b(buffer|texture|sampler)\((\d+)\)", parameter.attributes):
                resource = self.resource(parameter.name, parameter.type)
                placed.append(replace(resource, slot=Slot(index[1], int(index[2]))))
            elif not parameter.attributes:
                unplaced.append(self.resource(parameter.name, parameter.type))
        taken = [slot for resource in placed for slot in slots(resource)]
        if twice := next((slot for slot in taken if taken.count(slot) > 1), None):
            raise Rejected(f"two of the entry point's arguments are at `{twice}`")
        # Metal gives an argument with no index the first that is free.
        for resource in unplaced:
            moves = (replace(resource, slot=Slot(resource.slot.table, index)) for index in itertools.count())
            placed.append(next(moved for moved in moves if not set(slots(moved)) & set(taken)))
            taken += slots(placed[-1])
        return placed

    def resource(self, name: str, spelling: str) -> Resource:
        spelled = generic(bare(spelling))
        if spelled.name == "array":
            count = evaluate(spelled.arguments[1], self.constants)
            return replace(self.resource(name, spelled.arguments[0]), count=count)
        if "spvDescriptor<" in spelling or name.startswith("spvDescriptorSet"):
            return Resource(name, Slot("buffer"), count=0)
        if spelled.name == "sampler":
            return Resource(name, Slot("sampler"), {"sampler", "combined_image_sampler"})
        if shape := IMAGE.fullmatch(spelled.name):
            found = image_shape(shape[1].lstrip("_"), bool(shape[3]), bool(shape[2]))
            return Resource(name, Slot("texture"), image_shape=found)
        return Resource(name, Slot("buffer"), contents=self.pointee(spelling))

    def pointee(self, spelling: str) -> Type | None:
        name = bare(spelling).rstrip("&* ")
        if name == "void" or not re.search(r"[&*]", spelling):
            return None
        target = self.sized(name, [])
        if "*" in spelling and "device" in spelling:
            return Array(target.type, 0, target.size)
        return target.type

    def sized(self, spelling: str, lengths: list[int], follows_pointers: bool = False) -> Sized:
        if lengths:
            element = self.sized(spelling, lengths[1:], follows_pointers)
            # SPIRV-Cross declares a runtime-sized array with one element.
            length = None if lengths[0] == 1 and not self.is_from_slang else lengths[0]
            return Sized(Array(element.type, length, element.size), lengths[0] * element.size, element.alignment)
        name = bare(spelling)
        spelled = generic(name)
        if name.endswith("*") or spelled.name == "sampler" or IMAGE.fullmatch(spelled.name) or "::" in spelled.name:
            return Sized(Handle(self.pointee(spelling) if follows_pointers else None), HANDLE_BYTES, HANDLE_BYTES)
        if spelled.name in ARRAYS:
            return self.sized(spelled.arguments[0], [evaluate(spelled.arguments[1], self.constants)], follows_pointers)
        if spelled.name == "spvPaddedArrayElement":
            return replace(self.sized(spelled.arguments[0], []), size=evaluate(spelled.arguments[1], {}))
        if name in self.structs:
            return self.struct(name)
        return self.numeric(name)

    def numeric(self, name: str) -> Sized:
        found = numeric(re.sub(r"^(packed_rm_|packed_|atomic_)", "", name))
        if found is None:
            raise ValueError(f"the type `{name}` is unknown")
        if name.startswith("packed_rm_") and found.count:
            found = replace(found, vector=replace(found.vector, length=found.count), count=found.vector.length)
        vector, is_packed = found.vector, name.startswith("packed_")
        size = vector.scalar_size * (4 if vector.length == 3 and not is_packed else vector.length)
        alignment = vector.scalar_size if is_packed else size
        if found.count is None:
            return Sized(vector, size, alignment)
        # The order is not in the declaration: code transposes a matrix as it loads it.
        return Sized(Matrix(vector, found.count, size), found.count * size, alignment)

    def struct(self, name: str) -> Sized:
        fields, end, alignment = [], 0, 1
        for member in declarations(self.structs[name], ";", self.constants):
            found = self.sized(member.type, member.lengths, follows_pointers=not self.leads_back(member.type, name))
            offset = round_up(end, found.alignment)
            if not PADDING.fullmatch(member.name):
                fields.append(Field(member.name, offset, found.type))
            end, alignment = offset + found.size, max(alignment, found.alignment)
        return Sized(Struct(name, fields), round_up(max(end, 1), alignment), alignment)

    def leads_back(self, spelling: str, struct: str) -> bool:
        """Whether following a member's type would come to its own struct again."""
        reached, pending = set(), set(re.findall(r"\w+", spelling))
        while pending:
            reached |= pending
            pending = {word for name in pending for word in re.findall(r"\w+", self.structs.get(name, ""))} - reached
        return struct in reached


def slots(resource: Resource) -> list[Slot]:
    return [replace(resource.slot, index=resource.slot.index + step) for step in range(resource.count or 1)]
