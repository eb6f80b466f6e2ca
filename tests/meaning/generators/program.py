"""Collects one case: its source, and beside each expression the value that it must have.

A compute stage writes each value to one element of a buffer. A draw writes each to one column of pixels.
"""

import itertools
import random
from collections.abc import Sequence

from ..case import RESULTS, WIDTH, Attribute, Case, Draw, Pixel, Result, Steps, Value
from .dialect import Dialect
from .glsl import Glsl
from .hlsl import Hlsl
from .shapes import FLOAT4, UINT, UINT4, Buffer, Field, Port, Shape, Slot, Stage, Struct, Vector, parts
from .wgsl import Wgsl

INPUTS = "inputs"
# The row of pixels that is looked at.
ROW = 1
# It covers the first columns of that row. Nothing needs clipping, which in llvmpipe spoils `noperspective`.
TRIANGLE = [[-1.0, -1.0, 0.0, 1.0], [1.0, -1.0, 0.0, 1.0], [-1.0, 1.0, 0.0, 1.0]]
COLUMNS = WIDTH // 2
# Slang writes these targets by rules of their own, which `vk::` attributes are not for.
NOT_VULKAN = ("hlsl", "cpp")


def any_stage(rng: random.Random) -> str:
    """A draw has two stages to compile, and costs that much more."""
    return rng.choice(["compute", "compute", "compute", "vertex", "fragment"])


class Program:
    def __init__(self, rng: random.Random, language: str, stage: str) -> None:
        self.rng = rng
        self.dialect: Dialect = {"glsl": Glsl, "wgsl": Wgsl}.get(language, Hlsl)()
        self.case = Case(language, "", {})
        self.globals: list[str] = []
        is_grouped = rng.random() < 0.6
        names = ["compute"] if stage == "compute" else ["vertex", "fragment"]
        self.stages = {name: Stage(name, self.entry_name(name), is_grouped=is_grouped) for name in names}
        # Where statements go.
        self.stage = self.stages[stage]
        # In the order that they are given out.
        self.slots = [Slot(number, binding) for number in range(2) for binding in range(8)]
        self.attribute_locations = list(range(8))
        self.varying_locations = list(range(15))
        self.target = 0
        # Positions in clip space, unless the vertex stage has values to show.
        self.corners = TRIANGLE
        self.attributes: dict[str, Attribute] = {}
        self.inputs = Struct("Inputs", [])
        self.structs: set[str] = set()
        self.showing: set[str] = set()
        self.places = 0
        self.numbers = itertools.count()
        if stage == "compute":
            declaration, self.results = self.dialect.results(RESULTS, self.slots.pop(0))
            self.globals.append(declaration)

    @property
    def family(self) -> str:
        return self.dialect.family

    @property
    def vulkan_only(self) -> tuple[str, ...]:
        """The targets on which Vulkan's sets, bindings and locations mean nothing."""
        return NOT_VULKAN if self.case.is_for_slang else ()

    def entry_name(self, stage: str) -> str:
        return "main" if self.family == "glsl" else {"vertex": "place", "fragment": "shade", "compute": "work"}[stage]

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def add(self, *statements: str) -> None:
        self.stage.body += statements

    def local(self, shape: Shape, value: str) -> str:
        name = self.fresh("v")
        self.add(self.dialect.local(name, shape, value))
        return name

    def given(self, shape: Vector, numbers: Sequence[float]) -> str:
        """A value that no compiler can know."""
        name = self.fresh("g")
        self.inputs.fields.append(Field(name, Vector(shape.scalar, 4)))
        self.case.inputs += [Value(INPUTS, (name, i), shape.scalar, number) for i, number in enumerate(numbers)]
        return f"{INPUTS}.{name}.{'xyzw'[: shape.length]}"

    def path(self, steps: Steps, dynamic: float = 0) -> str:
        """`dynamic` is the share of indices that are only known at run time."""
        text = ""
        for step in steps:
            if isinstance(step, str):
                text += f".{step}"
            else:
                text += f"[{self.given(UINT, [step]) if self.rng.random() < dynamic else step}]"
        return text

    def declare_structs(self, shape: Shape) -> None:
        for _, part in reversed(list(parts(shape))):
            if isinstance(part, Struct) and part.name not in self.structs:
                self.structs.add(part.name)
                self.globals.append(self.dialect.struct(part))

    def declare(self, buffer: Buffer) -> None:
        for field in buffer.contents.fields:
            self.declare_structs(field.shape)
        self.globals.append(self.dialect.buffer(buffer))
        self.case.needs_es31 |= buffer.kind in ("read", "write")

    def attribute(self, shape: Vector, vertices: list[list[float]]) -> Port:
        """The values are repeated if there are more vertices."""
        port = Port(self.fresh("a"), shape, self.attribute_locations.pop(0))
        self.stages["vertex"].inputs.append(port)
        self.attributes[port.name] = Attribute(shape.scalar, [(vertex + [0] * 4)[:4] for vertex in vertices])
        return port

    def varying(self, shape: Shape, interpolation: str = "", sampling: str = "", locations: int = 1) -> Port:
        port = Port(self.fresh("p"), shape, self.varying_locations[0], interpolation, sampling)
        del self.varying_locations[:locations]
        self.declare_structs(shape)
        self.stages["vertex"].outputs.append(port)
        self.stages["fragment"].inputs.append(port)
        return port

    def read(self, port: Port) -> str:
        return self.dialect.read(self.stage, port)

    def write(self, port: Port) -> str:
        return self.dialect.write(self.stage, port)

    def as_bits(self, value: str, shape: Vector) -> str:
        return self.dialect.construct(UINT4, [self.dialect.bits(value, shape), *["0u"] * (4 - shape.length)])

    def expect(self, label: str, value: str, shape: Vector, numbers: Sequence[float]) -> None:
        assert len(numbers) == shape.length and self.places < COLUMNS
        bits, place = self.as_bits(self.local(shape, value), shape), self.places
        self.places += 1
        self.showing.add(self.stage.name)
        scalar = "uint" if shape.scalar == "bool" else shape.scalar
        if self.stage.name == "compute":
            self.add(f"{self.results}[{place}] = {bits};")
            self.case.results += [Result(label, Value(RESULTS, (place, i), scalar, n)) for i, n in enumerate(numbers)]
        else:
            self.add(f"if (column == {place}u) {{ found = {bits}; }}")
            self.case.pixels += [Pixel(label, self.target, place, ROW, i, scalar, n) for i, n in enumerate(numbers)]

    def finish(self) -> Case:
        if "vertex" in self.stages and self.case.draw is None:
            self.draw_columns()
        if self.inputs.fields:
            self.globals.insert(0, self.dialect.buffer(Buffer(INPUTS, self.inputs, "uniform", self.slots.pop(0))))
        texts = [self.dialect.preamble, *self.globals, *map(self.dialect.entry_point, self.stages.values())]
        self.case.source = "\n".join(filter(None, texts)) + "\n"
        self.case.entries = {stage.name: stage.entry for stage in self.stages.values()}
        return self.case

    def draw_columns(self) -> None:
        """Where the vertex stage has values, each column gets a triangle whose z tells which to pass on."""
        dialect, vertex, fragment = self.dialect, self.stages["vertex"], self.stages["fragment"]
        found = nothing = dialect.literal(UINT4, [0] * 4)
        corners = self.corners
        if "vertex" in self.showing:
            corners = [corner for place in range(self.places) for corner in column_triangle(place)]
        corner = dialect.read(vertex, self.attribute(FLOAT4, corners))
        start = [dialect.local("clip", FLOAT4, corner)]
        if "vertex" in self.showing:
            carried = self.varying(UINT4, "flat")
            start += [dialect.local("column", UINT, dialect.construct(UINT, ["clip.z"])), "clip.z = 0.0;"]
            start.append(dialect.local("found", UINT4, nothing))
            vertex.body.append(f"{dialect.write(vertex, carried)} = found;")
            found = dialect.read(fragment, carried)
        vertex.body[:0] = start
        colour = Port("colour", UINT4, self.target)
        fragment.outputs.append(colour)
        fragment.body[:0] = [dialect.local("found", UINT4, found)]
        if "fragment" in self.showing:
            fragment.built_ins.append("position")
            fragment.body[:0] = [dialect.local("column", UINT, dialect.construct(UINT, ["position.x"]))]
        fragment.body.append(f"{dialect.write(fragment, colour)} = found;")
        self.draw(Draw({}, {port.location: "uint" for port in fragment.outputs}, len(corners)))

    def draw(self, call: Draw) -> None:
        for name, attribute in self.attributes.items():
            vertices = itertools.islice(itertools.cycle(attribute.vertices), call.first_vertex + call.vertices)
            call.attributes[name] = Attribute(attribute.scalar, list(vertices))
        self.case.draw = call


def clip_x(pixels: float) -> float:
    return pixels * 2 / WIDTH - 1


def column_triangle(column: int) -> list[list[float]]:
    """It covers the centres of that column's lower pixels, and no others."""
    left, right = clip_x(column), clip_x(column + 1)
    return [[left, -1, column, 1], [right, -1, column, 1], [(left + right) / 2, 1, column, 1]]
