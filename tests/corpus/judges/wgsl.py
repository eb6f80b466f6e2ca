"""WGSL meets Chrome's compiler, and is read from its text by the rules of its specification."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..artifact import Artifact
from ..layout import Layout
from ..reading import (
    PUSH_CONSTANTS,
    Array,
    Field,
    Matrix,
    Port,
    Reading,
    Rejected,
    Resource,
    Slot,
    Struct,
    Vector,
    image_shape,
    round_up,
)
from . import dawn
from .text import Sized, closing, evaluate, find, find_entry_point, generic, split, struct_bodies, without_comments

ATTRIBUTE = r"@\w+\s*(?:\((?:[^()]|\([^()]*\))*\))?"
ATTRIBUTES = rf"((?:{ATTRIBUTE}\s*)*)"
KINDS = {"f": "float", "i": "int", "u": "uint"}
SUFFIXES = {"f": "f32", "h": "f16", "i": "i32", "u": "u32"}

# What wgpu takes and browsers do not. It also takes subgroup operations that were never enabled.
WGPU_ONLY = re.compile(r"\b(binding_array|push_constant|[iuf]64|r64uint|textureAtomic\w+|wgpu_\w+|early_depth_test)\b")
NOT_ENABLED = re.compile(r"without extension '(subgroups)'")
BEYOND_THE_DEVICE = re.compile(
    r"exceeds the maximum|larger than the maximum|exceeds the limit|does not support storage texture"
)


@dataclass
class Declaration:
    """A struct's member, a parameter or a result."""

    attributes: dict[str, str]
    name: str
    type: str


def read(artifact: Artifact, layout: Layout) -> Reading:
    module = Module(without_comments(artifact.text()), is_as_written=artifact.shader.language == "wgsl")
    entry = find_entry_point(rf"((?:{ATTRIBUTE}\s*)+)fn\s+", layout.entry_point, module.text)
    end = closing(module.text, entry.end() - 1)
    inputs = list(module.varyings(declarations(module.text[entry.end() : end])))
    result = module.text[end + 1 : module.text.index("{", end)].strip().removeprefix("->")
    outputs = list(module.varyings(declarations(re.sub(rf"^\s*{ATTRIBUTES}(?=\w)", r"\1 result: ", result))))

    interpolations = {
        module.number(found.attributes["location"]): f"@interpolate({found.attributes['interpolate']})"
        for found in inputs
        if "interpolate" in found.attributes
    }
    answer = dawn.ask(artifact.text(), layout, interpolations, module.overrides_without_default())
    reading = Reading(unjudged=weigh(answer, module))
    reading.resources = list(module.resources())
    reading.inputs = [module.port(found) for found in inputs]
    reading.outputs = [module.port(found) for found in outputs]
    if size := attributes(entry[1]).get("workgroup_size"):
        reading.workgroup_size = [module.number(part) for part in [*split(size), "1", "1"][:3]]
    return reading


def weigh(answer: dawn.Answer, module: "Module") -> str | None:
    """Raises Dawn's complaint, unless it is none of shaderd's doing; then it returns why."""
    if answer.module:
        feature = WGPU_ONLY.search(module.text) or NOT_ENABLED.search(answer.module)
        if feature and module.is_as_written:
            return f"the source uses what only wgpu has: {feature[1]}"
        raise Rejected("Tint: " + re.sub(r"^Error while parsing WGSL: ", "", answer.module))
    if answer.pipeline:
        if BEYOND_THE_DEVICE.search(answer.pipeline):
            return f"its pipeline needs more than Dawn's null device has: {answer.pipeline}"
        raise Rejected(f"Dawn, on the layout's pipeline: {answer.pipeline}")
    return None


def attributes(text: str) -> dict[str, str]:
    found = (find(r"@(\w+)\s*(?:\((.*)\))?", one) for one in re.findall(ATTRIBUTE, text))
    return {match[1]: match[2] or "" for match in found}


def declarations(text: str) -> list[Declaration]:
    found = (find(rf"^{ATTRIBUTES}(\w+)\s*:\s*(.*)", part) for part in split(text))
    return [Declaration(attributes(match[1]), match[2], match[3].strip()) for match in found]


class Module:
    def __init__(self, text: str, is_as_written: bool) -> None:
        self.text = text
        self.is_as_written = is_as_written
        self.structs = struct_bodies(text)
        self.aliases = dict(re.findall(r"\balias\s+(\w+)\s*=\s*([^;]+);", text))
        self.constants = dict(re.findall(r"\b(?:const|override)\s+(\w+)\s*(?::[^=;]+)?=\s*([^;]+);", text))

    def number(self, expression: str) -> int:
        return evaluate(expression, self.constants)

    def overrides_without_default(self) -> dict[str, int]:
        found = re.findall(r"(?:@id\((\d+)\)\s*)?\boverride\s+(\w+)\s*:[^=;]+;", self.text)
        return {number or name: 1 for number, name in found}

    def varyings(self, listed: list[Declaration]) -> Iterator[Declaration]:
        for declaration in listed:
            if "location" in declaration.attributes:
                yield declaration
            elif body := self.structs.get(self.aliases.get(declaration.type, declaration.type)):
                yield from self.varyings(declarations(body))

    def port(self, declaration: Declaration) -> Port:
        found = self.sized(declaration.type).type
        return Port(
            declaration.name,
            self.number(declaration.attributes["location"]),
            found if isinstance(found, Vector) else None,
            blend_source=self.number(declaration.attributes.get("blend_src", "0")),
        )

    def resources(self) -> Iterator[Resource]:
        pattern = rf"{ATTRIBUTES}\bvar\s*(?:<\s*(\w+)[^>]*>)?\s*(\w+)\s*:\s*([^;=]+);"
        for listed, space, name, spelling in re.findall(pattern, self.text):
            given = attributes(listed)
            if space in ("immediate", "push_constant"):
                yield Resource(name, PUSH_CONSTANTS, contents=self.sized(spelling).type)
            elif "binding" in given:
                slot = Slot("binding", self.number(given["binding"]), self.number(given["group"]))
                yield self.resource(Resource(name, slot), space, spelling.strip())

    def resource(self, resource: Resource, space: str, spelling: str) -> Resource:
        spelled = generic(self.aliases.get(spelling, spelling))
        if spelled.name == "binding_array":
            resource.count = self.number(spelled.arguments[1]) if spelled.arguments[1:] else 0
            return self.resource(resource, space, spelled.arguments[0])
        if space:
            contents = self.sized(spelling)
            resource.kinds, resource.contents, resource.binding_size = {f"{space}_buffer"}, contents.type, contents.size
        elif spelled.name.startswith("sampler"):
            resource.kinds, resource.comparison = {"sampler"}, spelled.name == "sampler_comparison"
        elif dimension := re.search(r"\dd|cube", spelled.name):
            resource.kinds = {"storage_image" if "storage" in spelled.name else "sampled_image"}
            resource.image_shape = image_shape(dimension[0], "array" in spelled.name, "multisampled" in spelled.name)
        return resource

    def sized(self, spelling: str) -> Sized:
        """A runtime-sized array counts as one element, as it does in a binding's minimum size."""
        spelled = generic(spelling)
        name, arguments = spelled.name, spelled.arguments
        if name in self.aliases:
            return self.sized(self.aliases[name])
        if name in self.structs:
            return self.struct(name)
        if name == "atomic":
            return self.sized(arguments[0])
        if name == "array":
            element = self.sized(arguments[0])
            length = self.number(arguments[1]) if arguments[1:] else 0
            stride = round_up(element.size, element.alignment)
            return Sized(Array(element.type, length, stride), max(length, 1) * stride, element.alignment)
        if name == "bool":
            return Sized(Vector("bool", 4), 4, 4)
        if scalar := re.fullmatch(r"([fiu])(\d\d)", name):
            size = int(scalar[2]) // 8
            return Sized(Vector(KINDS[scalar[1]], size), size, size)
        shape = find(r"^(?:vec|mat(\d)x)(\d)([fhiu])?$", name)
        element = self.sized(SUFFIXES[shape[3]] if shape[3] else arguments[0])
        assert isinstance(element.type, Vector)
        vector = replace(element.type, length=int(shape[2]))
        alignment = element.size * (2 if vector.length == 2 else 4)
        if not shape[1]:
            return Sized(vector, element.size * vector.length, alignment)
        # Translated code may transpose a matrix as it loads it.
        matrix = Matrix(vector, int(shape[1]), alignment, False if self.is_as_written else None)
        return Sized(matrix, matrix.count * alignment, alignment)

    def struct(self, name: str) -> Sized:
        fields, end, struct_alignment = [], 0, 1
        for member in declarations(self.structs[name]):
            found = self.sized(member.type)
            alignment = self.number(member.attributes.get("align", str(found.alignment)))
            offset = round_up(end, alignment)
            fields.append(Field(member.name, offset, found.type))
            end = offset + self.number(member.attributes.get("size", str(found.size)))
            struct_alignment = max(struct_alignment, alignment)
        return Sized(Struct(name, fields), round_up(end, struct_alignment), struct_alignment)
