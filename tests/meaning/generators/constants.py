"""Specialization constants and overrides: at their defaults, set by the host, and set by an axis."""

import random

from ..case import Case, Specialized, Stated
from .program import Program, any_stage
from .shapes import UINT, Vector

NUMBERS: dict[str, list[float]] = {
    "float": [0.5, -2.25, 3, 1000.125],
    "int": [-7, 0, 12, 100000],
    "uint": [0, 3, 4321, 0x80000001],
    "bool": [0, 1],
}
# What is computed from a constant, and how.
DERIVED = {"float": "{} * 2.0", "int": "{} * 2", "uint": "{} / 2u", "bool": "!{}"}


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, any_stage(rng))
    program.case.needs_vulkan_hlsl = True
    ids = rng.sample(range(20), 5)
    for _ in range(rng.randint(2, 4)):
        constant(program, ids.pop())
    if language in ("glsl", "slang", "wgsl") and rng.random() < 0.4:
        by_axis(program, ids.pop())
    elif program.stage.name == "compute" and language in ("glsl", "slang", "wgsl") and rng.random() < 0.6:
        workgroup_size(program, ids.pop())
    return program.finish()


def declare(program: Program, number: int, scalar: str, default: float) -> str:
    name = program.fresh("K")
    text = f"{program.dialect.declare(name, Vector(scalar))} = {program.dialect.scalar(scalar, default)};"
    heads = {
        "glsl": "layout(constant_id = {}) const",
        "hlsl": "[[vk::constant_id({})]] const",
        "wgsl": "@id({}) override",
    }
    program.globals.append(f"{heads[program.family].format(number)} {text}")
    return name


def derive(scalar: str, number: float) -> float:
    return {"bool": not number, "uint": number // 2}.get(scalar, number * 2)


def constant(program: Program, number: int) -> None:
    rng = program.rng
    scalar = rng.choice(list(NUMBERS))
    default, other = rng.sample(NUMBERS[scalar], 2)
    shape, name = Vector(scalar), declare(program, number, scalar, default)
    derived = DERIVED[scalar].format(name)
    if rng.random() < 0.5:
        head = {"glsl": "const", "hlsl": "static", "wgsl": "override"}[program.family]
        # Vulkan has no operations on specialization constants that are floats.
        head = "" if (head, scalar) == ("const", "float") else head
        value, derived = derived, program.fresh("D")
        program.globals.append(f"{head} {program.dialect.declare(derived, shape)} = {value};")
    is_set = rng.random() < 0.5
    label = f"the {scalar} constant {number}{', set by the host' * is_set}"
    program.expect(label, name, shape, [default])
    program.expect(f"what follows from {label}", derived, shape, [derive(scalar, default)])
    if is_set:
        results = {label: other, f"what follows from {label}": derive(scalar, other)}
        program.case.specialized.append(Specialized(number, scalar, other, results))


def by_axis(program: Program, number: int) -> None:
    case, values = program.case, program.rng.sample(range(2, 50), 2)
    if case.language == "slang":
        name = program.fresh("K")
        program.globals.append(f"extern static const uint {name};")
    else:
        name = declare(program, number, "uint", 1)
    case.keys["axes" if case.language == "wgsl" else "constants"] = {name: values}
    case.permutation = {name: str(values[1])}
    program.expect("a constant that an axis sets", name, UINT, [values[1]])


def workgroup_size(program: Program, number: int) -> None:
    """The last invocation alone writes the results."""
    stage, width = program.stage, program.rng.randint(2, 5)
    name = declare(program, number, "uint", width)
    if program.family == "glsl":
        program.globals.append(f"layout(local_size_x_id = {number}) in;")
    stage.size = (str(width) if program.family == "glsl" else name, "1", "1")
    stage.built_ins.append("local_invocation_index")
    stage.body.insert(0, f"if (local_invocation_index + 1u != {name}) {{ return; }}")
    program.expect("a workgroup size that a constant sets", "local_invocation_index", UINT, [width - 1])
    program.case.stated.append(Stated("workgroup_size", "x", width))
