"""HLSL is read from its text, by Direct3D's packing rules."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from ..artifact import Artifact
from ..layout import Layout
from ..reading import Array, Field, Matrix, Port, Reading, Resource, Slot, Struct, image_shape, round_up
from .c_like import Declaration, declaration, declarations, numeric
from .text import (
    Sized,
    c_constants,
    closing,
    evaluate,
    find,
    find_entry_point,
    generic,
    split,
    struct_bodies,
    without_comments,
)

# A constant buffer is made of these, and no vector lies across two.
REGISTER_BYTES = 16
REGISTER = r"register\((\w)(\d+)(?:, *space(\d+))?\)"
QUALIFIERS = re.compile(
    r"\b(in|out|inout|const|uniform|precise|globallycoherent|row_major|column_major|unorm|snorm"
    r"|nointerpolation|noperspective|linear|centroid|sample)\s+"
)
KINDS = {
    r"ConstantBuffer": {"uniform_buffer"},
    r"\w*(Structured|ByteAddress)Buffer": {"storage_buffer"},
    r"Sampler\w*State": {"sampler", "combined_image_sampler"},
    r"Texture\w+": {"sampled_image", "combined_image_sampler", "input_attachment", "storage_image"},
    r"(RW|RasterizerOrdered)Texture\w+": {"storage_image"},
    r"Buffer": {"uniform_texel_buffer"},
    r"(RW|RasterizerOrdered)Buffer": {"storage_texel_buffer"},
    r"RaytracingAccelerationStructure": {"acceleration_structure"},
}


def read(artifact: Artifact, layout: Layout) -> Reading:
    module = Module(without_comments(artifact.text()), is_transposed=not artifact.shader.is_for_slang)
    entry = find_entry_point(r"^(?:\[.*\])*(\w[\w<>, ]*?)\s+", layout.entry_point, module.text)
    reading = Reading(list(module.resources()))
    if threads := re.search(r"\[numthreads\((.*)\)\]", module.text):
        reading.workgroup_size = [evaluate(size, module.constants) for size in split(threads[1])]
    if layout.stage in ("vertex", "fragment"):
        end = closing(module.text, entry.end() - 1)
        parameters = declarations(module.text[entry.end() : end], ",", module.constants)
        result = module.text[end + 1 : module.text.index("{", end)].strip(": \n")
        outputs = [found for found in parameters if re.search(r"\b(in)?out\b", found.type)]
        outputs = list(module.varyings([*outputs, Declaration(entry[1], "", [], result, "")]))
        inputs = list(module.varyings([found for found in parameters if not re.search(r"\bout\b", found.type)]))
        reading.inputs, reading.outputs = list(ports(inputs)), list(ports(outputs))
        reading.input_signature = [found.semantic for found in inputs]
        reading.output_signature = [found.semantic for found in outputs]
    return reading


def bare(spelling: str) -> str:
    return QUALIFIERS.sub("", spelling).strip()


def ports(varyings: list[Declaration]) -> Iterator[Port]:
    for varying in varyings:
        semantic = find(r"^(.*?)(\d*)$", varying.semantic.upper())
        if semantic[1] == "SV_TARGET" or not semantic[1].startswith("SV_"):
            found = numeric(bare(varying.type))
            yield Port(varying.name, int(semantic[2] or 0), found.vector if found else None, semantic[1])


def slot(register: str) -> Slot:
    match = find(REGISTER, register)
    return Slot(match[1], int(match[2]), int(match[3] or 0))


class Module:
    def __init__(self, text: str, is_transposed: bool) -> None:
        self.text = text
        # SPIRV-Cross writes SPIR-V's columns as rows.
        self.is_transposed = is_transposed
        self.structs = struct_bodies(text)
        self.constants = c_constants(text)
        self.packs_rows = "#pragma pack_matrix(row_major)" in text

    def varyings(self, listed: list[Declaration]) -> Iterator[Declaration]:
        for found in listed:
            if body := self.structs.get(bare(found.type)):
                yield from self.varyings(declarations(body, ";", self.constants))
            elif found.semantic:
                yield found

    def resources(self) -> Iterator[Resource]:
        for name, register, body in re.findall(r"^cbuffer (\w+)\s*(:[^{]*)?\{([^}]*)\}", self.text, re.M):
            contents = self.struct(name, body, in_registers=True).type
            yield Resource(name, slot(register) if register else Slot("any register"), {"uniform_buffer"}, 1, contents)
        for line in re.findall(
            r"^(?!cbuffer|static)(\w[^\n;(){}]*(?:\(\d+\)\])?(?: *: *register\(.*\))?);", self.text, re.M
        ):
            found = declaration(line, self.constants)
            spelled = generic(bare(found.type))
            kinds = next((kinds for pattern, kinds in KINDS.items() if re.fullmatch(pattern, spelled.name)), None)
            if kinds is None and not found.semantic:
                continue
            address = slot(found.semantic) if found.semantic else Slot("any register")
            resource = Resource(found.name, address, kinds or set(), math.prod(found.lengths))
            if spelled.name == "ConstantBuffer":
                resource.contents = self.sized(spelled.arguments[0], [], in_registers=True).type
            elif spelled.name.endswith("StructuredBuffer"):
                resource.contents = self.sized(spelled.arguments[0], [0], in_registers=False).type
            elif spelled.name.startswith("Sampler"):
                resource.comparison = "Comparison" in spelled.name
            elif shape := re.search(r"Texture(\dD|Cube)(MS)?(Array)?", spelled.name):
                resource.image_shape = image_shape(shape[1].lower(), bool(shape[3]), bool(shape[2]))
            yield resource

    def sized(self, spelling: str, lengths: list[int], in_registers: bool) -> Sized:
        if lengths:
            element = self.sized(spelling, lengths[1:], in_registers)
            alignment = REGISTER_BYTES if in_registers else element.alignment
            stride = round_up(element.size, alignment)
            return Sized(Array(element.type, lengths[0], stride), (lengths[0] - 1) * stride + element.size, alignment)
        name = bare(spelling)
        found = numeric(name)
        if found is None:
            return self.struct(name, self.structs[name], in_registers)
        vector = replace(found.vector, scalar_size=4) if found.vector.kind == "bool" else found.vector
        if found.count is None:
            return Sized(vector, vector.scalar_size * vector.length, vector.scalar_size)
        by_rows = "row_major" in spelling or (self.packs_rows and "column_major" not in spelling)
        count = found.count if by_rows else vector.length
        vector = vector if by_rows else replace(vector, length=found.count)
        size = vector.scalar_size * vector.length
        alignment = REGISTER_BYTES if in_registers else vector.scalar_size
        stride = round_up(size, alignment)
        matrix = Matrix(vector, count, stride, by_rows != self.is_transposed)
        return Sized(matrix, (count - 1) * stride + size, alignment)

    def struct(self, name: str, body: str, in_registers: bool) -> Sized:
        fields, end, alignment = [], 0, REGISTER_BYTES if in_registers else 1
        for member in declarations(body, ";", self.constants):
            found = self.sized(member.type, member.lengths, in_registers)
            offset = round_up(end, found.alignment)
            if packed := re.fullmatch(r"packoffset\(c(\d+)(?:\.(\w))?\)", member.semantic):
                offset = int(packed[1]) * REGISTER_BYTES + 4 * "xyzw".index(packed[2] or "x")
            elif in_registers and offset % REGISTER_BYTES + found.size > REGISTER_BYTES:
                offset = round_up(offset, REGISTER_BYTES)
            if not member.name.startswith("padding_at_"):
                fields.append(Field(member.name, offset, found.type))
            end, alignment = offset + found.size, max(alignment, found.alignment)
        return Sized(Struct(name, fields), end if in_registers else round_up(end, alignment), alignment)
