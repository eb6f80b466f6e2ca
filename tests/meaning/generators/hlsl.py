"""HLSL, which is also Slang."""

from ..case import Steps
from .dialect import Dialect, braced, words
from .shapes import Buffer, Field, Matrix, Port, Shape, Slot, Stage, Struct, Vector, innermost

BUILT_INS = {
    "vertex_index": "uint vertex_index : SV_VertexID",
    "instance_index": "uint instance_index : SV_InstanceID",
    "front_facing": "bool front_facing : SV_IsFrontFace",
    "global_invocation_id": "uint3 global_invocation_id : SV_DispatchThreadID",
    "local_invocation_id": "uint3 local_invocation_id : SV_GroupThreadID",
    "local_invocation_index": "uint local_invocation_index : SV_GroupIndex",
    "workgroup_id": "uint3 workgroup_id : SV_GroupID",
}
POSITION = "float4 position : SV_Position"
STRUCTURED = {"read": ("StructuredBuffer", "t"), "write": ("RWStructuredBuffer", "u")}
# Not the first, so that a structured buffer's stride matters.
ELEMENT = 1


class Hlsl(Dialect):
    family = "hlsl"
    indexes_rows = True
    # The manifest's `matrix_order`.
    packs_rows = False

    def type(self, shape: Shape) -> str:
        if isinstance(shape, Vector):
            return shape.scalar + (str(shape.length) if shape.length > 1 else "")
        if isinstance(shape, Matrix):
            return f"float{shape.rows}x{shape.columns}"
        assert isinstance(shape, Struct)
        return shape.name

    def bits(self, value: str, shape: Vector) -> str:
        return f"asuint({value})" if shape.scalar == "float" else self.construct(Vector("uint", shape.length), [value])

    def struct(self, shape: Struct) -> str:
        return f"struct {shape.name} {braced(self.member(field, False) for field in shape.fields)};"

    def member(self, field: Field, has_packoffset: bool) -> str:
        element, order = innermost(field.shape), ""
        if isinstance(element, Matrix) and element.row_major != self.packs_rows:
            order = "row_major" if element.row_major else "column_major"
        text = words(order, self.declare(field.name, field.shape))
        if field.offset is None:
            return f"{text};"
        if has_packoffset:
            return f"{text} : packoffset(c{field.offset // 16}{['', '.y', '.z', '.w'][field.offset % 16 // 4]});"
        return f"[[vk::offset({field.offset})]] {text};"

    def buffer(self, buffer: Buffer) -> str:
        contents = buffer.contents
        if buffer.is_open and buffer.kind == "uniform":
            members = braced(self.member(field, buffer.has_packoffset) for field in contents.fields)
            return f"{placed(f'cbuffer {buffer.name}', 'b', buffer.slot)} {members};"
        kind, letter = STRUCTURED.get(buffer.kind, ("ConstantBuffer", "b"))
        push = "[[vk::push_constant]]" if buffer.kind == "push" else ""
        declaration = words(push, placed(f"{kind}<{contents.name}> {buffer.name}", letter, buffer.slot))
        return f"{self.struct(contents)}\n{declaration};"

    def root(self, buffer: Buffer) -> tuple[str, Steps]:
        if buffer.kind in STRUCTURED:
            return f"{buffer.name}[{ELEMENT}].", (ELEMENT,)
        return "" if buffer.is_open and buffer.kind == "uniform" else f"{buffer.name}.", ()

    def results(self, name: str, slot: Slot) -> tuple[str, str]:
        return placed(f"RWStructuredBuffer<uint4> {name}", "u", slot) + ";", name

    def texture(self, name: str, slot: Slot) -> str:
        return placed(f"Texture2D<float4> {name}", "t", slot) + ";"

    def sampler(self, name: str, slot: Slot) -> str:
        return placed(f"SamplerState {name}", "s", slot) + ";"

    def sample(self, texture: str, sampler: str, place: str) -> str:
        return f"{texture}.SampleLevel({sampler}, {place}, 0.0)"

    def private(self, name: str, shape: Shape, value: str) -> str:
        return f"static {self.local(name, shape, value)}"

    def product(self, left: str, right: str) -> str:
        return f"mul({left}, {right})"

    def entry_point(self, stage: Stage) -> str:
        built_ins = [BUILT_INS[name] for name in stage.built_ins if name != "position"]
        if stage.name == "compute":
            heading = f"[numthreads({', '.join(stage.size)})]\nvoid {stage.entry}({', '.join(built_ins)})"
            return f"{heading} {braced(stage.body)}"
        is_vertex = stage.name == "vertex"
        inputs = [POSITION] * (not is_vertex) + [self.port(stage, port, False) for port in stage.inputs]
        outputs = [POSITION] * is_vertex + [self.port(stage, port, not is_vertex) for port in stage.outputs]
        if not stage.is_grouped:
            parameters = inputs + built_ins + [as_output(output) for output in outputs]
            body = stage.body + ["position = clip;"] * is_vertex
            return f"void {stage.entry}(\n    {',\n    '.join(parameters)}\n) {braced(body)}"
        name = stage.entry.title()
        structs = [f"struct {name}In {braced(f'{line};' for line in inputs)};"]
        structs.append(f"struct {name}Out {braced(f'{line};' for line in outputs)};")
        start = [f"{name}Out made;"] + ["float4 position = taken.position;"] * (not is_vertex)
        body = start + stage.body + ["made.position = clip;"] * is_vertex + ["return made;"]
        parameters = [f"{name}In taken", *built_ins]
        return "\n".join([*structs, f"{name}Out {stage.entry}({', '.join(parameters)}) {braced(body)}"])

    def port(self, stage: Stage, port: Port, is_target: bool) -> str:
        location = f"[[vk::location({port.location})]]" if stage.states_locations and not is_target else ""
        interpolation = port.interpolation.replace("flat", "nointerpolation")
        # A semantic's digits are its index, and an array takes several.
        semantic = f"SV_Target{port.location}" if is_target else f"{port.name.upper()}X"
        return words(location, interpolation, port.sampling, self.declare(port.name, port.shape), ":", semantic)

    def read(self, stage: Stage, port: Port) -> str:
        return f"taken.{port.name}" if stage.is_grouped else port.name

    def write(self, stage: Stage, port: Port) -> str:
        return f"made.{port.name}" if stage.is_grouped else port.name


def as_output(parameter: str) -> str:
    attribute, end, rest = parameter.rpartition("]] ")
    return f"{attribute}{end}out {rest}"


def placed(declaration: str, letter: str, slot: Slot) -> str:
    if slot.register is None:
        return f"{declaration} : register({letter}{slot.binding}, space{slot.set})"
    return f"[[vk::binding({slot.binding}, {slot.set})]] {declaration} : register({letter}{slot.register})"
