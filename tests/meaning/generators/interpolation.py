"""Varyings with each qualifier, loose and in blocks, structs, arrays and matrices."""

import random
from collections.abc import Iterator

from ..case import HEIGHT, WIDTH, Case, Draw, Pixel, Steps
from .program import ROW, TRIANGLE, Program, clip_x
from .shapes import FLOAT, FLOAT4, Array, Field, Matrix, Port, Shape, Struct, Vector, leaves

# A multisampled triangle ends here. Of the four standard samples of this pixel, that covers one, and not the centre.
EDGE = 20.25


def generate(rng: random.Random, language: str) -> Case:
    return (multisampled if rng.random() < 0.35 else across_triangle)(rng, language)


def any_shape(program: Program, scalar: str) -> Shape:
    rng = program.rng
    vector = Vector(scalar, rng.randint(1, 4))
    choice = 1 if program.family == "wgsl" else rng.random()
    if choice < 0.15:
        return Array(vector, rng.randint(1, 3))
    if choice < 0.3 and scalar == "float":
        return Matrix(rng.randint(2, 3), rng.randint(2, 3))
    if choice < 0.4:
        fields = [Field(program.fresh("m"), shape) for shape in (vector, Vector(scalar, rng.randint(1, 4)))]
        return Struct(program.fresh("S"), fields)
    return vector


def vectors(program: Program, shape: Shape) -> Iterator[tuple[Steps, Vector]]:
    for steps, leaf in leaves(shape):
        if isinstance(leaf, Vector):
            yield steps, leaf
        else:
            lines = program.dialect.lines(leaf)
            yield from (((*steps, index), Vector("float", len(line))) for index, line in enumerate(lines))


def add_varying(program: Program, scalar: str, interpolation: str, sampling: str) -> Port:
    shape = any_shape(program, scalar)
    if sampling and program.case.language == "slang":
        # Slang's own grammar takes only one of the two.
        interpolation = ""
    # HLSL's matrix takes a location for each row or for each column, by its compiler.
    count = max(shape.columns, shape.rows) if isinstance(shape, Matrix) else len(leaves(shape))
    return program.varying(shape, interpolation, sampling, count)


def describe(port: Port) -> str:
    return " ".join(filter(None, [port.interpolation or "smooth", port.sampling, type(port.shape).__name__.lower()]))


def across_triangle(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, "vertex")
    dialect = program.dialect
    ws = rng.sample([1, 2, 4, 0.5], 3)
    program.corners = [[number * w for number in corner] for corner, w in zip(TRIANGLE, ws, strict=True)]
    # GL takes a flat value from the last vertex and the others from the first, so those two are alike.
    seeds = [8.0, rng.choice([72.0, -56.0]), 8.0]
    seed = program.read(program.attribute(FLOAT, [[number] for number in seeds]))
    written: list[tuple[Port, Steps, Vector, list[int]]] = []
    for _ in range(rng.randint(2, 4)):
        interpolation = rng.choice(["", "", "flat", "noperspective"])
        scalar = rng.choice(["float", "int", "uint"]) if interpolation == "flat" else "float"
        port = add_varying(
            program, scalar, interpolation, "centroid" * (interpolation != "flat" and rng.random() < 0.2)
        )
        for steps, vector in vectors(program, port.shape):
            addends = [len(written) * 4 + index for index in range(vector.length)]
            start = dialect.construct(Vector(scalar), [seed])
            program.add(f"{program.write(port)}{program.path(steps)} = {start} + {dialect.literal(vector, addends)};")
            written.append((port, steps, vector, addends))

    program.stage = program.stages["fragment"]
    for port, steps, vector, addends in rng.sample(written, max(1, len(written) - rng.randint(0, 2))):
        value = interpolate(port.interpolation, seeds, ws, program.places)
        text = program.read(port) + program.path(steps)
        program.expect(describe(port), text, vector, [value + addend for addend in addends])
    return program.finish()


def interpolate(interpolation: str, values: list[float], ws: list[float], column: int) -> float:
    if interpolation == "flat":
        return values[0]
    second, third = (column + 0.5) / WIDTH, (ROW + 0.5) / HEIGHT
    shares = [1 - second - third, second, third]
    if interpolation != "noperspective":
        shares = [share / w for share, w in zip(shares, ws, strict=True)]
    return sum(share * value for share, value in zip(shares, values, strict=True)) / sum(shares)


def multisampled(rng: random.Random, language: str) -> Case:
    """Each varying holds x in pixels, so it shows where in a pixel it was evaluated. Each has a channel."""
    program = Program(rng, language, "vertex")
    dialect, sampling = program.dialect, rng.choice(["centroid", "sample"])
    corners = [(EDGE, -1.0), (EDGE, 1.0), (0.0, -0.25)]
    corner = program.read(program.attribute(FLOAT4, [[clip_x(x), y, x, 1] for x, y in corners]))
    program.add(dialect.local("clip", FLOAT4, corner), "clip.z = 0.0;")
    # Once a shader runs for each sample, a varying with no qualifier may be evaluated anywhere.
    samplings = [sampling] + rng.choices([sampling, ""] if sampling == "centroid" else [sampling], k=2)
    ports = [
        add_varying(program, "float", rng.choice(["", "noperspective"]), each) for each in rng.sample(samplings, 3)
    ]
    for port in ports:
        for steps, vector in vectors(program, port.shape):
            value = dialect.construct(vector, [f"{corner}.z"] * vector.length)
            program.add(f"{program.write(port)}{program.path(steps)} = {value};")

    program.stage = stage = program.stages["fragment"]
    channels = []
    for channel, port in enumerate(ports):
        steps, vector = rng.choice(list(vectors(program, port.shape)))
        x = program.read(port) + program.path(steps) + ".x" * (vector.length > 1)
        if sampling == "centroid":
            channels.append(f"step({x}, {EDGE})")
            column, expected = int(EDGE), 0.25 if port.sampling else 0
        else:
            channels.append(f"step(0.05, abs({x} - floor({x}) - 0.5))")
            column, expected = int(EDGE) - 2, 1
        program.case.pixels.append(Pixel(f"multisampled, {describe(port)}", 0, column, ROW, channel, "float", expected))
    stage.outputs.append(Port("colour", FLOAT4, 0))
    program.add(f"{program.write(stage.outputs[0])} = {dialect.construct(FLOAT4, [*channels, '1.0'])};")
    program.draw(Draw({}, {0: "float"}, samples=4))
    return program.finish()
