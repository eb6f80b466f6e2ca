"""Stages in one file, with resources, a function and a global that some of them share."""

import random

from ..case import Case
from . import resources
from .program import Program
from .shapes import INT, Stage, Vector


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, "vertex")
    stages = list(program.stages.values())
    if rng.random() < 0.5:
        resources.scatter_slots(program)
    for users in rng.sample([stages[:1], stages[1:], stages, stages, []], 4):
        use = resources.any_resource(program)
        for program.stage in users:
            use()
    share_global(program, stages)
    pass_varyings(program, *stages)
    if rng.random() < 0.5:
        add_idle_stage(program)
    return program.finish()


def share_global(program: Program, stages: list[Stage]) -> None:
    """Each invocation of each stage has its own."""
    dialect, start = program.dialect, program.rng.randint(1, 50)
    program.globals.append(dialect.private("tally", INT, str(start)))
    program.globals.append(dialect.function("bump", "by", INT, ["tally += by;", "return tally;"]))
    for program.stage in stages:
        total = start
        for step in program.rng.sample(range(1, 20), 2):
            total += step
            program.expect("a global that both stages change", f"bump({program.given(INT, [step])})", INT, [total])


def pass_varyings(program: Program, vertex: Stage, fragment: Stage) -> None:
    """The fragment stage reads only some of them."""
    for number in range(program.rng.randint(2, 4)):
        shape = Vector("float", program.rng.randint(1, 4))
        numbers = [10 * number + index + 1 for index in range(shape.length)]
        varying = program.varying(shape)
        program.stage = vertex
        program.add(f"{program.write(varying)} = {program.dialect.literal(shape, numbers)};")
        program.stage = fragment
        if program.rng.random() < 0.6:
            program.expect("a varying among unread ones", program.read(varying), shape, numbers)


def add_idle_stage(program: Program) -> None:
    """A compute stage that is not built. In WGSL, its buffer may have the binding of another stage's resource."""
    slot = program.slots[0] if program.family == "wgsl" else program.slots.pop(0)
    declaration, items = program.dialect.results("scratch", slot)
    body = [f"{items}[0] = {program.as_bits('bump(1)', INT)};"]
    program.globals += [declaration, program.dialect.entry_point(Stage("compute", "idle", body=body))]
