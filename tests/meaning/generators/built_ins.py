"""Built-in inputs: the ids of an invocation, the indices of a draw, and a fragment's position and side."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

from ..case import HEIGHT, RESULTS, Case, Draw, Pixel, Result, Stated, Value
from .program import Program, clip_x
from .shapes import FLOAT, FLOAT4, UINT, UINT4, Port, Vector

IDS = ["local_invocation_id", "local_invocation_index", "workgroup_id", "num_workgroups"]
# The columns from one triangle to the next.
SPACING = 16


def generate(rng: random.Random, language: str) -> Case:
    return (invocations if rng.random() < 0.3 else indices)(rng, language)


def invocations(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, "compute")
    case, stage = program.case, program.stage
    size = [rng.randint(1, 3) for _ in "xyz"]
    case.groups = (rng.randint(1, 3), rng.randint(1, 2), rng.randint(1, 2))
    case.stated += [Stated("workgroup_size", axis, number) for axis, number in zip("xyz", size, strict=True)]
    # HLSL can't ask for the number of workgroups.
    names = rng.sample(IDS[:-1] if program.family == "hlsl" else IDS, rng.randint(1, 3))
    stage.size, stage.built_ins = tuple(map(str, size)), ["global_invocation_id", *names]
    width, height, depth = (count * groups for count, groups in zip(size, case.groups, strict=True))
    where = program.local(Vector("uint", 3), "global_invocation_id")
    first = program.local(UINT, f"(({where}.z * {height}u + {where}.y) * {width}u + {where}.x) * {len(names)}u")
    for number, name in enumerate(names):
        shape = UINT if name == "local_invocation_index" else Vector("uint", 3)
        program.add(f"{program.results}[{first} + {number}u] = {program.as_bits(name, shape)};")

    for index, (z, y, x) in enumerate(itertools.product(range(depth), range(height), range(width))):
        group, local = zip(*map(divmod, (x, y, z), size), strict=True)
        flattened = (local[2] * size[1] + local[1]) * size[0] + local[0]
        expected = dict(zip(IDS, [local, (flattened,), group, case.groups], strict=True))
        for number, name in enumerate(names):
            values = [Value(RESULTS, (index * len(names) + number, i), "uint", n) for i, n in enumerate(expected[name])]
            case.results += [Result(name, value) for value in values]
    return program.finish()


def indices(rng: random.Random, language: str) -> Case:
    """Draws a triangle that faces the front and one that faces away. An instance's index picks its row."""
    program = Program(rng, language, "vertex")
    call = Draw({}, {0: "uint", 1: "float"}, 6, rng.choice([0, 3, 5]), 1, rng.choice([0, 1, 6]))
    names = rng.sample(["vertex_index", "instance_index"], rng.randint(1, 2))
    call.instances = 2 if "instance_index" in names else 1
    if rng.random() < 0.15:
        call.first_vertex = call.first_instance = 0
        program.case.keys["draws_start_at_zero"] = True
    w = rng.choice([1, 2, 0.5])
    shown = {"position.w": rng.random() < 0.5, "front_facing": rng.random() < 0.7}
    shown |= {name: name in names for name in ("vertex_index", "instance_index")}
    link = place_triangles(program, call, names, w)
    show(program, link, shown)

    for on_direct3d in (False, True):
        # HLSL's indices count from 0. On other targets, glslang's are Vulkan's, as DXC's are in SPIR-V.
        counts_from_zero = program.case.is_for_slang or (program.family == "hlsl" and on_direct3d)
        bases = (0, 0) if counts_from_zero else (call.first_vertex, call.first_instance)
        for pixel in pixels(call, *bases, "instance_index" in names, w if program.family == "hlsl" else 1 / w):
            if shown.get(pixel.label, True):
                program.case.pixels.append(replace(pixel, on_direct3d=on_direct3d))
    program.draw(call)
    return program.finish()


def pixels(call: Draw, first_vertex: int, first_instance: int, has_rows: bool, w: float) -> Iterator[Pixel]:
    for triangle, instance in itertools.product(range(2), range(first_instance, first_instance + call.instances)):
        x, y = triangle * SPACING + 1, instance % HEIGHT if has_rows else 0
        yield Pixel("vertex_index", 0, x, y, 0, "uint", 100 + first_vertex)
        yield Pixel("instance_index", 0, x, y, 1, "uint", 100 + instance)
        yield Pixel("front_facing", 0, x, y, 2, "uint", 100 + (triangle == 0))
        yield Pixel("position.x", 1, x, y, 0, "float", x + 0.5)
        yield Pixel("position.y", 1, x, y, 1, "float", abs(y + 0.5 - HEIGHT / 2))
        yield Pixel("position.w", 1, x, y, 2, "float", w)


def place_triangles(program: Program, call: Draw, names: list[str], w: float) -> Port:
    dialect = program.dialect
    front = [[clip_x(0), -1], [clip_x(SPACING), -1], [clip_x(0), -1 + 2 / HEIGHT]]
    back = [[x + clip_x(SPACING) + 1, y] for x, y in reversed(front)]
    corners = [[0.0, 0.0]] * call.first_vertex + [[x, y, number] for number, (x, y) in enumerate(front + back)]
    corner = program.read(program.attribute(Vector("float", 3), corners))
    program.stage.built_ins = names
    # Less the vertex's own number, the index is the same at each corner.
    vertex = f"vertex_index - {dialect.construct(UINT, [f'{corner}.z'])}" if "vertex_index" in names else "0u"
    instance = "instance_index" if "instance_index" in names else "0u"
    y = f"{corner}.y + {dialect.construct(FLOAT, [f'{instance} % {HEIGHT}u'])} * {2 / HEIGHT}"
    link = program.varying(Vector("uint", 2), "flat")
    program.add(
        dialect.local("clip", FLOAT4, f"{dialect.construct(FLOAT4, [f'{corner}.x', y, '0.0', '1.0'])} * {w:.1f}")
    )
    program.add(f"{program.write(link)} = {dialect.construct(Vector('uint', 2), [vertex, instance])};")
    return link


def show(program: Program, link: Port, shown: dict[str, bool]) -> None:
    """A hundred is added, to tell a 0 from a pixel that was not drawn. The APIs count y from either edge."""
    dialect = program.dialect
    program.stage = stage = program.stages["fragment"]
    stage.built_ins = ["position"] + ["front_facing"] * shown["front_facing"]
    stage.outputs = [Port("numbers", UINT4, 0), Port("spot", FLOAT4, 1)]
    side = dialect.construct(UINT, ["front_facing"]) if shown["front_facing"] else "0u"
    program.add(
        f"{program.write(stage.outputs[0])} = {dialect.construct(UINT4, [program.read(link), side, '0u'])} + 100u;"
    )
    spot = ["position.x", f"abs(position.y - {HEIGHT / 2})", "position.w" if shown["position.w"] else "0.0", "0.0"]
    program.add(f"{program.write(stage.outputs[1])} = {dialect.construct(FLOAT4, spot)};")
