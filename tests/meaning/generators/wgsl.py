"""WGSL."""

from ..case import Steps
from .dialect import Dialect, braced, words
from .shapes import Array, Buffer, Field, Matrix, Port, Shape, Slot, Stage, Struct, Vector

SCALARS = {"float": "f32", "int": "i32", "uint": "u32", "bool": "bool"}
SPACES = {"uniform": "uniform", "push": "immediate", "read": "storage, read", "write": "storage, read_write"}
BUILT_INS = {
    "vertex_index": "u32",
    "instance_index": "u32",
    "front_facing": "bool",
    "position": "vec4f",
    "global_invocation_id": "vec3u",
    "local_invocation_id": "vec3u",
    "local_invocation_index": "u32",
    "workgroup_id": "vec3u",
    "num_workgroups": "vec3u",
}
INTERPOLATIONS = {"": "perspective", "noperspective": "linear", "flat": "flat"}


class Wgsl(Dialect):
    family = "wgsl"

    def type(self, shape: Shape) -> str:
        match shape:
            case Vector(scalar, length):
                return SCALARS[scalar] if length == 1 else f"vec{length}<{SCALARS[scalar]}>"
            case Matrix(columns, rows):
                return f"mat{columns}x{rows}f"
            case Array(element, length):
                return f"array<{self.type(element)}, {length}>"
        return shape.name

    def declare(self, name: str, shape: Shape) -> str:
        return f"{name}: {self.type(shape)}"

    def local(self, name: str, shape: Shape, value: str) -> str:
        return f"var {super().local(name, shape, value)}"

    def private(self, name: str, shape: Shape, value: str) -> str:
        return f"var<private> {super().local(name, shape, value)}"

    def function(self, name: str, parameter: str, shape: Shape, body: list[str]) -> str:
        return f"fn {name}({self.declare(parameter, shape)}) -> {self.type(shape)} {braced(body)}"

    def bits(self, value: str, shape: Vector) -> str:
        unsigned = self.type(Vector("uint", shape.length))
        return f"bitcast<{unsigned}>({value})" if shape.scalar == "float" else f"{unsigned}({value})"

    def struct(self, shape: Struct) -> str:
        return f"struct {shape.name} {braced(map(self.member, shape.fields))}"

    def member(self, field: Field) -> str:
        align, size = f"@align({field.align})" if field.align else "", f"@size({field.size})" if field.size else ""
        return words(align, size, self.declare(field.name, field.shape)) + ","

    def buffer(self, buffer: Buffer) -> str:
        place = "" if buffer.kind == "push" else address(buffer.slot)
        variable = words(place, f"var<{SPACES[buffer.kind]}>", self.declare(buffer.name, buffer.contents))
        return f"{self.struct(buffer.contents)}\n{variable};"

    def root(self, buffer: Buffer) -> tuple[str, Steps]:
        return f"{buffer.name}.", ()

    def results(self, name: str, slot: Slot) -> tuple[str, str]:
        return f"{address(slot)} var<storage, read_write> {name}: array<vec4u>;", name

    def texture(self, name: str, slot: Slot) -> str:
        return f"{address(slot)} var {name}: texture_2d<f32>;"

    def sampler(self, name: str, slot: Slot) -> str:
        return f"{address(slot)} var {name}: sampler;"

    def sample(self, texture: str, sampler: str, place: str) -> str:
        return f"textureSampleLevel({texture}, {sampler}, {place}, 0.0)"

    def entry_point(self, stage: Stage) -> str:
        parameters = [f"@builtin({name}) {name}: {BUILT_INS[name]}" for name in stage.built_ins]
        if stage.name == "compute":
            heading = f"@compute @workgroup_size({', '.join(stage.size)})\nfn {stage.entry}({', '.join(parameters)})"
            return f"{heading} {braced(stage.body)}"
        is_vertex, name = stage.name == "vertex", stage.entry.title()
        inputs = list(map(self.port, stage.inputs))
        outputs = ["@builtin(position) position: vec4f"] * is_vertex + list(map(self.port, stage.outputs))
        structs = [f"struct {name}Out {braced(f'{line},' for line in outputs)}"]
        if stage.is_grouped and inputs:
            structs.append(f"struct {name}In {braced(f'{line},' for line in inputs)}")
            inputs = [f"taken: {name}In"]
        body = [f"var made: {name}Out;", *stage.body] + ["made.position = clip;"] * is_vertex + ["return made;"]
        heading = f"@{stage.name} fn {stage.entry}({', '.join(inputs + parameters)}) -> {name}Out"
        return "\n".join([*structs, f"{heading} {braced(body)}"])

    def port(self, port: Port) -> str:
        modes = ", ".join(filter(None, [INTERPOLATIONS[port.interpolation], port.sampling]))
        interpolate = f"@interpolate({modes})" if port.interpolation or port.sampling else ""
        return words(f"@location({port.location})", interpolate, self.declare(port.name, port.shape))

    def read(self, stage: Stage, port: Port) -> str:
        return f"taken.{port.name}" if stage.is_grouped else port.name

    def write(self, stage: Stage, port: Port) -> str:
        return f"made.{port.name}"


def address(slot: Slot) -> str:
    return f"@group({slot.set}) @binding({slot.binding})"
