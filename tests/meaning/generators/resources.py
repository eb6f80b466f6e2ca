"""Small resources, each with contents that no other has, and the code that shows which one was bound."""

from collections.abc import Callable

from ..case import Stated
from .buffers import fill
from .glsl import address
from .program import Program
from .shapes import FLOAT4, Buffer, Field, Slot, Struct, Vector

# Adds a use of the resource to the stage that is being written.
type Use = Callable[[], None]


def take_slot(program: Program, name: str) -> Slot:
    slot = program.slots.pop(0)
    for what, number in (("set", slot.set), ("binding", slot.binding)):
        program.case.stated.append(Stated(what, name, number, except_on=program.vulkan_only))
    return slot


def buffer(program: Program, kind: str) -> Use:
    rng, name = program.rng, program.fresh("b")
    shapes = [Vector(rng.choice(["float", "int", "uint"]), rng.randint(1, 4)) for _ in range(2)]
    contents = Struct(program.fresh("S"), [Field(program.fresh("m"), shape) for shape in shapes])
    slot = program.slots.pop(0) if kind == "push" else take_slot(program, name)
    filled = fill(program, Buffer(name, contents, kind, slot, is_open=rng.random() < 0.5))
    return lambda: filled.load(2)


def texture(program: Program) -> Use:
    """It is sampled beyond its edge, where a sampler that repeats finds one texel and one that clamps the other."""
    rng, dialect, case = program.rng, program.dialect, program.case
    name, repeats = program.fresh("tex"), rng.random() < 0.5
    case.textures[name] = texels = rng.randbytes(8)
    place = dialect.literal(Vector("float", 2), [1.25, 0.5])
    if program.family == "glsl" and rng.random() < 0.5:
        program.globals.append(f"layout({address(take_slot(program, name))}) uniform sampler2D {name};")
        sampler, value = name, f"textureLod({name}, {place}, 0.0)"
    else:
        program.globals.append(dialect.texture(name, take_slot(program, name)))
        if case.samplers.keys() - case.textures.keys() and rng.random() < 0.5:
            sampler = min(case.samplers.keys() - case.textures.keys())
        else:
            sampler = program.fresh("smp")
            program.globals.append(dialect.sampler(sampler, take_slot(program, sampler)))
        value = dialect.sample(name, sampler, place)
    texel = texels[:4] if case.samplers.setdefault(sampler, repeats) else texels[4:]
    return lambda: program.expect("a texture", value, FLOAT4, [channel / 255 for channel in texel])


def any_resource(program: Program) -> Use:
    kind = program.rng.choice(["uniform", "uniform", "read", "texture", "texture"])
    return texture(program) if kind == "texture" else buffer(program, kind)


def scatter_slots(program: Program) -> None:
    rng = program.rng
    free = [Slot(number, binding) for number in range(rng.randint(2, 4)) for binding in range(1, 8)]
    program.slots = rng.sample(free, 12)
    if program.family == "hlsl" and rng.random() < 0.5:
        # The registers that these get in space 0 are beyond all bindings, and so are free.
        for register, slot in enumerate(rng.sample(program.slots, 5), 8):
            slot.register = register
