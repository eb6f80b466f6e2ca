"""What HLSL's compilers differ on: the scope of a loop's variable, and the bits of `half`.

In HLSL 2021, as in the other languages, the variable ends with its loop.
"""

import functools
import random

from ..case import Case, Value
from .hlsl import placed
from .program import Program, any_stage
from .shapes import FLOAT, INT, Vector


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, any_stage(rng))
    for _ in range(rng.randint(1, 2)):
        loops(program)
    if language in ("hlsl", "hlsl-glslang"):
        halves(program)
    return program.finish()


def loops(program: Program) -> None:
    rng, dialect = program.rng, program.dialect
    name, function, outer, bound = program.fresh("i"), program.fresh("count"), rng.randint(100, 200), rng.randint(2, 6)
    loop = f"for ({dialect.local(name, INT, '0')} {name} < n; {name}++) {{ total = total * 2 + {name}; }}"
    where, repeats = rng.choice(["global", "local", "enclosing"]), rng.randint(1, 2)
    body = [dialect.local("total", INT, "0")]
    if where == "global":
        program.globals.append(dialect.private(name, INT, str(outer)))
    else:
        body.append(dialect.local(name, INT, str(outer)))
    inner = [loop] * repeats + [f"total += {name} * 100;"]
    body += ["if (n > 0) {", *inner, "}"] if where == "enclosing" else inner
    program.globals.append(dialect.function(function, "n", INT, [*body, "return total;"]))
    if rng.random() < 0.3:
        # Nothing calls this one, so it must change nothing.
        program.globals.append(
            dialect.function(program.fresh("idle"), "n", INT, [body[0], loop, loop, "return total;"])
        )
    expected = functools.reduce(lambda total, i: total * 2 + i, [*range(bound)] * repeats) + outer * 100
    program.expect(
        f"a loop that hides a {where} variable", f"{function}({program.given(INT, [bound])})", INT, [expected]
    )


def halves(program: Program) -> None:
    """16 bits can hold neither these odd numbers nor their squares."""
    rng = program.rng
    length = rng.randint(1, 4)
    half, numbers = f"half{length if length > 1 else ''}", [rng.randrange(2049, 4000, 2) for _ in range(length)]
    shape = Vector("float", length)
    program.add(f"{half} narrow = ({half}){program.given(shape, numbers)};")
    program.expect("a variable of `half`", "narrow", shape, numbers)
    program.expect("a product of `half`s", "narrow * narrow", shape, [number**2 for number in numbers])
    if rng.random() < 0.3:
        program.expect("a literal of `half`", "2049.0h", FLOAT, [2049])
    if rng.random() < 0.6:
        members = f"half first; {half} second; float third;"
        program.globals.append(f"{placed('cbuffer Halves', 'b', program.slots.pop(0))} {{ {members} }};")
        program.case.inputs += [Value("Halves", ("second", i), "float", number) for i, number in enumerate(numbers)]
        program.case.inputs.append(Value("Halves", ("third", 0), "float", 5))
        program.expect("a member of `half`", "second + third", shape, [number + 5 for number in numbers])
