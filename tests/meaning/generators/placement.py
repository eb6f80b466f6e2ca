"""Sets, bindings and locations with gaps and out of order, and push constants."""

import random

from ..case import Case, Pixel, Stated
from . import resources
from .program import ROW, Program
from .shapes import UINT4, Port, Vector


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, rng.choice(["compute", "vertex", "vertex"]))
    resources.scatter_slots(program)
    uses = [resources.any_resource(program) for _ in range(rng.randint(2, 4))]
    uses += [resources.buffer(program, "push")] if rng.random() < 0.4 else []
    if rng.random() < 0.3:
        # One that nothing uses must move no other.
        uses.pop(0)
    if program.stage.name == "vertex":
        place_ports(program)
    for use in uses:
        program.stage = rng.choice(list(program.stages.values()))
        use()
    return program.finish()


def place_ports(program: Program) -> None:
    rng, case, (vertex, fragment) = program.rng, program.case, program.stages.values()
    rng.shuffle(program.attribute_locations)
    rng.shuffle(program.varying_locations)
    program.target, other_target = rng.sample(range(4), 2)
    is_stated = program.family != "hlsl" or rng.random() < 0.7
    vertex.states_locations = fragment.states_locations = is_stated
    for number in range(rng.randint(2, 4)):
        shape = Vector(rng.choice(["float", "int", "uint"]), rng.randint(1, 4))
        numbers: list[float] = [10 * number + index + 1 for index in range(shape.length)]
        attribute = program.attribute(shape, [numbers])
        varying = program.varying(shape, "" if shape.scalar == "float" else "flat")
        if program.family == "glsl" and rng.random() < 0.15:
            varying.component = rng.randint(0, 4 - shape.length)
        program.stage = vertex
        program.add(f"{program.write(varying)} = {program.read(attribute)};")
        program.stage = fragment
        program.expect("an attribute, by way of a varying", program.read(varying), shape, numbers)
        if is_stated:
            case.stated.append(Stated("input", attribute.name, attribute.location, except_on=program.vulkan_only))
            case.stated.append(Stated("varying", varying.name, varying.location, except_on=program.vulkan_only))
    if program.family == "wgsl" or (program.family == "glsl" and not fragment.is_grouped):
        # A block's members, like D3D's signatures, must be in one order in both stages.
        rng.shuffle(fragment.inputs)

    other = Port("other", UINT4, other_target)
    fragment.outputs.append(other)
    program.add(f"{program.write(other)} = {program.dialect.literal(UINT4, [7, 8, 9, 10])};")
    case.pixels.append(Pixel("a second target", other_target, 0, ROW, 2, "uint", 9))
