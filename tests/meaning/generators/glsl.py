"""Vulkan's GLSL. The stages of a file are told apart by a macro."""

from .dialect import Dialect, braced, words
from .shapes import UINT, Buffer, Field, Matrix, Port, Shape, Slot, Stage, Struct, Vector, leaves

UINT3 = Vector("uint", 3)
BUILT_INS = {
    "vertex_index": (UINT, "uint(gl_VertexIndex)"),
    "instance_index": (UINT, "uint(gl_InstanceIndex)"),
    "front_facing": (Vector("bool"), "gl_FrontFacing"),
    "position": (Vector("float", 4), "gl_FragCoord"),
    "global_invocation_id": (UINT3, "gl_GlobalInvocationID"),
    "local_invocation_id": (UINT3, "gl_LocalInvocationID"),
    "local_invocation_index": (UINT, "gl_LocalInvocationIndex"),
    "workgroup_id": (UINT3, "gl_WorkGroupID"),
    "num_workgroups": (UINT3, "gl_NumWorkGroups"),
}
STORAGE = {"uniform": "uniform", "push": "uniform", "read": "readonly buffer", "write": "buffer"}


class Glsl(Dialect):
    family = "glsl"
    preamble = "#version 450\n#extension GL_EXT_scalar_block_layout : enable"

    def type(self, shape: Shape) -> str:
        if isinstance(shape, Vector):
            return shape.scalar if shape.length == 1 else f"{shape.scalar[0].strip('f')}vec{shape.length}"
        if isinstance(shape, Matrix):
            return f"mat{shape.columns}x{shape.rows}"
        assert isinstance(shape, Struct)
        return shape.name

    def bits(self, value: str, shape: Vector) -> str:
        if shape.scalar == "float":
            return f"floatBitsToUint({value})"
        return self.construct(Vector("uint", shape.length), [value])

    def struct(self, shape: Struct) -> str:
        return f"struct {shape.name} {braced(self.declare(field.name, field.shape) + ';' for field in shape.fields)};"

    def buffer(self, buffer: Buffer) -> str:
        qualifiers = layout(buffer.rule, "push_constant" if buffer.kind == "push" else address(buffer.slot))
        members = braced(map(self.member, buffer.contents.fields))
        block, instance = (buffer.name, "") if buffer.is_open else (buffer.contents.name, buffer.name)
        return words(qualifiers, STORAGE[buffer.kind], block, members, instance) + ";"

    def member(self, field: Field) -> str:
        by_rows = any(isinstance(leaf, Matrix) and leaf.row_major for _, leaf in leaves(field.shape))
        offset = "" if field.offset is None else f"offset = {field.offset}"
        qualifiers = layout("row_major" if by_rows else "", offset, f"align = {field.align}" if field.align else "")
        return words(qualifiers, self.declare(field.name, field.shape)) + ";"

    def results(self, name: str, slot: Slot) -> tuple[str, str]:
        return f"{layout(address(slot))} buffer Results {{ uvec4 items[]; }} {name};", f"{name}.items"

    def texture(self, name: str, slot: Slot) -> str:
        return f"{layout(address(slot))} uniform texture2D {name};"

    def sampler(self, name: str, slot: Slot) -> str:
        return f"{layout(address(slot))} uniform sampler {name};"

    def sample(self, texture: str, sampler: str, place: str) -> str:
        return f"textureLod(sampler2D({texture}, {sampler}), {place}, 0.0)"

    def entry_point(self, stage: Stage) -> str:
        lines = [f"#ifdef {stage.name.upper()}"]
        if stage.name == "compute":
            sizes = (f"local_size_{axis} = {size}" for axis, size in zip("xyz", stage.size, strict=True))
            lines.append(f"{layout(*sizes)} in;")
        lines += self.ports("in", stage.inputs, stage.is_grouped and stage.name == "fragment")
        lines += self.ports("out", stage.outputs, stage.is_grouped and stage.name == "vertex")
        body = [self.local(name, *BUILT_INS[name]) for name in stage.built_ins] + stage.body
        body += ["gl_Position = clip;"] if stage.name == "vertex" else []
        return "\n".join([*lines, f"void main() {braced(body)}", "#endif"])

    def ports(self, direction: str, ports: list[Port], is_block: bool) -> list[str]:
        lines = []
        for port in ports:
            place = layout(f"location = {port.location}", f"component = {port.component}" if port.component else "")
            qualifiers = words(place, port.interpolation, port.sampling, "" if is_block else direction)
            lines.append(f"{qualifiers} {self.declare(port.name, port.shape)};")
        return [f"{direction} Link {braced(lines)} link;"] if is_block and lines else lines

    def read(self, stage: Stage, port: Port) -> str:
        return f"link.{port.name}" if stage.is_grouped and stage.name == "fragment" else port.name

    def write(self, stage: Stage, port: Port) -> str:
        return f"link.{port.name}" if stage.is_grouped and stage.name == "vertex" else port.name


def layout(*qualifiers: str) -> str:
    return f"layout({', '.join(filter(None, qualifiers))})" if any(qualifiers) else ""


def address(slot: Slot) -> str:
    return f"set = {slot.set}, binding = {slot.binding}"
