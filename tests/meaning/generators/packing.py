"""Buffers under each rule of packing, and with offsets that the source states."""

import random

from corpus.reading import round_up

from ..case import Case, Stated
from . import rules
from .buffers import Chooser, copy_members, fill
from .program import Program, any_stage
from .shapes import Buffer, Field, Struct, Vector, scalars

NOT_FROM_SPIRV = ("hlsl", "wgsl", "cpp")


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, any_stage(rng))
    kind = rng.choice(["uniform", "uniform", "read"])
    contents = Chooser(program, 0.2, kind == "uniform").struct(2)
    buffer = Buffer("data", contents, kind, program.slots.pop(0), is_open=rng.random() < 0.5)
    {"glsl": pack_glsl, "hlsl": pack_hlsl, "wgsl": pack_wgsl}[program.family](program, buffer)
    data = fill(program, buffer)
    data.load(8)
    data.load_whole()
    if program.stage.name == "compute" and rng.random() < 0.7:
        stored = copy_members(data, rng.choice(["std140", "std430", "scalar"])).buffer
        if program.family != "hlsl":
            state(program, stored, stored.rule if program.family == "glsl" else "std430")
    return program.finish()


def state(program: Program, buffer: Buffer, rule: str, except_on: tuple[str, ...] = ()) -> None:
    places = rules.places(buffer.contents, rule)
    program.case.stated += [Stated("offset", buffer.name, offset, steps, except_on) for steps, offset in places]


def spread(rng: random.Random, fields: list[Field], rule: str) -> None:
    """Gives each field an offset, with gaps."""
    end = 0
    for field in fields:
        field.offset = rules.next_offset(end + rng.choice([0, 0, 4, 8, 20]), field.shape, rule)
        end = field.offset + rules.size(field.shape, rule)
        if rule == "d3d" and not isinstance(field.shape, Vector):
            # Only its start is stated, so there must be room for it by Vulkan's rule too.
            end = field.offset + round_up(rules.size(field.shape, "std140"), 16)


def pack_glsl(program: Program, buffer: Buffer) -> None:
    rng = program.rng
    buffer.rule = rng.choice(["std140", "std140", "scalar"] + ["std430"] * (1 if buffer.kind == "uniform" else 3))
    if rng.random() < 0.3:
        spread(rng, buffer.contents.fields, buffer.rule)
    elif rng.random() < 0.2:
        rng.choice(buffer.contents.fields).align = rng.choice([16, 32])
    state(program, buffer, buffer.rule)


def pack_wgsl(program: Program, buffer: Buffer) -> None:
    for field in buffer.contents.fields:
        if program.rng.random() < 0.2:
            field.align = program.rng.choice([16, 32])
        if program.rng.random() < 0.2:
            field.size = rules.size(field.shape, "std430") + program.rng.choice([4, 8, 20])
    state(program, buffer, "std430")


def pack_hlsl(program: Program, buffer: Buffer) -> None:
    """With nothing stated, each target has its own rule, and the layout alone tells the offsets."""
    rng, case, contents = program.rng, program.case, buffer.contents
    is_uniform = buffer.kind == "uniform"
    way = rng.choice(["nothing", "vk::offset", "key"] + ["packoffset", "packoffset"] * is_uniform)
    if way == "packoffset":
        buffer.is_open = buffer.has_packoffset = True
        order = rng.sample(contents.fields, len(contents.fields)) if rng.random() < 0.5 else contents.fields
        spread(rng, order, "d3d")
        state_starts(program, buffer, ())
    elif way == "vk::offset":
        spread(rng, contents.fields, "std140" if is_uniform else "std430")
        state_starts(program, buffer, program.vulkan_only)
    elif way == "key" and is_uniform and rng.random() < 0.7:
        case.keys["buffer_layout"] = "d3d"
        state(program, buffer, "d3d", ("wgsl", "cpp") if case.is_for_slang else ())
    elif way == "key" and case.is_for_slang:
        case.keys["buffer_layout"] = "scalar"
        state(program, buffer, "scalar", NOT_FROM_SPIRV)


def state_starts(program: Program, buffer: Buffer, except_on: tuple[str, ...]) -> None:
    for field in buffer.contents.fields:
        first, _ = next(scalars(Struct("", [field])))
        program.case.stated.append(Stated("offset", buffer.name, field.offset or 0, first, except_on))
