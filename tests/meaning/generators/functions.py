"""Built-in functions, on values that are known only at run time and on constants."""

import math
import random
from collections.abc import Callable, Sequence

from ..case import Case
from . import domains as d
from .componentwise import FLOATS, INTEGERS, clamp, from_half, half_bits, signed
from .program import Program, any_stage
from .shapes import FLOAT, UINT, Matrix, Vector

# The share of arguments that a compiler may fold.
LITERALS = 0.2


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, any_stage(rng))
    for _ in range(7):
        componentwise(program)
    others: list[Callable[[Program], None]] = [geometric, geometric, two_results, of_matrix]
    others += [packed] if program.family != "hlsl" else []
    others += [derivative] if program.stage.name == "fragment" else []
    for other in rng.sample(others, 2):
        other(program)
    return program.finish()


def argument(program: Program, domain: d.Domain, length: int, is_literal: bool = False) -> tuple[str, list[float]]:
    numbers = domain.draw(program.rng, length)
    shape = Vector(domain.scalar, 1 if domain.is_single else length)
    spell = program.dialect.literal if is_literal else program.given
    return spell(shape, numbers[: shape.length]), numbers


def componentwise(program: Program) -> None:
    rng, spelling = program.rng, ""
    while not spelling:
        function = rng.choice(FLOATS + INTEGERS)
        keys = (program.case.language, program.family, "")
        spelling = next(function.spellings[key] for key in keys if key in function.spellings)
    length, is_literal = rng.randint(1, 4), not function.needs_run_time and rng.random() < LITERALS
    texts, numbers = zip(*(argument(program, domain, length, is_literal) for domain in function.arguments), strict=True)
    types = {name[0].upper(): program.dialect.type(Vector(name, length)) for name in ("float", "int", "uint", "bool")}
    value = spelling.format(*texts, **types) if "{" in spelling else f"{spelling}({', '.join(texts)})"
    scalar = function.arguments[0].scalar
    label = f"{spelling} of {'a constant ' * is_literal}{scalar}"
    program.expect(label, value, Vector(function.result or scalar, length), list(map(function.meaning, *numbers)))


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return math.sumprod(left, right)


def geometric(program: Program) -> None:
    name = program.rng.choice("dot length distance normalize cross reflect refract faceforward any all".split())
    length = 3 if name == "cross" else program.rng.randint(2, 4)
    (first, a), (second, b) = argument(program, d.DIVIDEND, length), argument(program, d.DIVISOR, length)
    arguments = [first, second]
    match name:
        case "dot":
            expected = [dot(a, b)]
        case "distance":
            expected = [math.dist(a, b)]
        case "length":
            arguments, expected = [first], [math.hypot(*a)]
        case "normalize":
            arguments, expected = [first], [x / math.hypot(*a) for x in a]
        case "cross":
            expected = [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]
        case "reflect":
            expected = [x - 2 * dot(a, b) * n for x, n in zip(a, b, strict=True)]
        case "refract":
            root = math.sqrt(1 - 0.25 * (1 - dot(a, b) ** 2))
            arguments.append("0.5")
            expected = [0.5 * x - (0.5 * dot(a, b) + root) * n for x, n in zip(a, b, strict=True)]
        case "faceforward":
            name = "faceForward" if program.family == "wgsl" else name
            arguments, expected = [first, first, second], [x if dot(a, b) < 0 else -x for x in a]
        case _:
            less = f"lessThan({first}, {second})" if program.family == "glsl" else f"({first}) < ({second})"
            holds = (any if name == "any" else all)(x < y for x, y in zip(a, b, strict=True))
            program.expect(name, f"{name}({less})", Vector("bool"), [holds])
            return
    program.expect(name, f"{name}({', '.join(arguments)})", Vector("float", len(expected)), expected)


def two_results(program: Program) -> None:
    name, length = program.rng.choice(["modf", "frexp"]), program.rng.randint(1, 4)
    # DXC's frexp drops the sign, unlike the one in HLSL's manual.
    text, numbers = argument(program, d.POSITIVE if (name, program.family) == ("frexp", "hlsl") else d.DIVIDEND, length)
    fractions, wholes = zip(*map(getattr(math, name), numbers), strict=True)
    shape = Vector("float", length)
    # HLSL's exponent is a float, which Slang refuses. DXC takes either.
    second = Vector("int", length) if name == "frexp" and program.case.language != "hlsl-glslang" else shape
    if program.family == "wgsl":
        first, other = f"{name}({text}).fract", f"{name}({text}).{'whole' if name == 'modf' else 'exp'}"
    else:
        other = program.local(second, program.dialect.literal(second, [0] * length))
        first = f"{name}({text}, {other})"
    program.expect(f"{name}, first result", first, shape, fractions)
    program.expect(f"{name}, second result", other, second, wholes)


def determinant(lines: list[list[float]]) -> float:
    if not lines:
        return 1
    return sum(x * cofactor(lines, 0, j) for j, x in enumerate(lines[0]))


def cofactor(lines: list[list[float]], i: int, j: int) -> float:
    minor = [line[:j] + line[j + 1 :] for line in lines[:i] + lines[i + 1 :]]
    return (-1 if (i + j) % 2 else 1) * determinant(minor)


def of_matrix(program: Program) -> None:
    side = program.rng.randint(2, 4)
    texts, drawn = zip(*(argument(program, d.HALVES, side) for _ in range(side)), strict=True)
    lines, line = list(drawn), Vector("float", side)
    matrix = program.local(Matrix(side, side), program.dialect.construct(Matrix(side, side), texts))
    whole = determinant(lines)
    program.expect("determinant", f"determinant({matrix})", FLOAT, [whole])
    if program.family == "hlsl":
        program.expect("m * m", f"({matrix} * {matrix})[1]", line, [x * x for x in lines[1]])
    if program.family != "glsl":
        return
    name = program.rng.choice(["matrixCompMult", "outerProduct"] + ["inverse"] * 2 * (abs(whole) > 1))
    if name == "inverse":
        program.expect(name, f"inverse({matrix})[1]", line, [cofactor(lines, j, 1) / whole for j in range(side)])
    elif name == "outerProduct":
        program.expect(name, f"outerProduct({texts[0]}, {texts[1]})[1]", line, [x * lines[1][1] for x in lines[0]])
    else:
        program.expect(name, f"matrixCompMult({matrix}, {matrix})[1]", line, [x * x for x in lines[1]])


def packed(program: Program) -> None:
    kind, count = program.rng.choice([("unorm", 4), ("snorm", 4), ("unorm", 2), ("snorm", 2), ("float", 2)])
    bits = 32 // count
    name = f"pack{kind.replace('float', 'half').title()}{count}x{bits}"
    name = name if program.family == "glsl" else f"pack{count}x{bits}{kind}"
    largest = (1 << (bits - (kind == "snorm"))) - 1
    text, numbers = argument(program, d.NORMAL, count)
    fields = [half_bits(x) if kind == "float" else round(clamp(x, -(kind == "snorm"), 1) * largest) for x in numbers]
    program.expect(name, f"{name}({text})", UINT, [sum(x % (1 << bits) << (bits * i) for i, x in enumerate(fields))])

    text, (word,) = argument(program, d.HALF_PAIRS if kind == "float" else d.WORD, 1)
    fields = [(int(word) >> (bits * i)) % (1 << bits) for i in range(count)]
    if kind == "float":
        numbers = list(map(from_half, fields))
    else:
        numbers = [max((signed(x, bits) if kind == "snorm" else x) / largest, -1) for x in fields]
    program.expect(f"un{name}", f"un{name}({text})", Vector("float", count), numbers)


def derivative(program: Program) -> None:
    """Which way y runs is the API's convention, so only the size of that slope is looked at."""
    across, down = {"glsl": ("dFdx", "dFdy"), "hlsl": ("ddx", "ddy"), "wgsl": ("dpdx", "dpdy")}[program.family]
    text, (a, b) = argument(program, d.DIVISOR, 2)
    plane = program.local(FLOAT, f"dot(position.xy, {text})")
    slopes = program.dialect.construct(
        Vector("float", 3), [f"{across}({plane})", f"abs({down}({plane}))", f"fwidth({plane})"]
    )
    program.expect("derivatives", slopes, Vector("float", 3), [a, abs(b), abs(a) + abs(b)])
