"""The declarations and scalar types that HLSL, Metal, CUDA and C++ have in common."""

import re
from dataclasses import dataclass, replace

from ..reading import Vector
from .text import evaluate, find, generic, split

SCALARS = {
    "bool": Vector("bool", 1),
    "half": Vector("float", 2),
    "__half": Vector("float", 2),
    "bfloat": Vector("float", 2),
    "float": Vector("float", 4),
    "double": Vector("float", 8),
    **{f"float{8 * size}_t": Vector("float", size) for size in (2, 4, 8)},
    **{f"{kind}{8 * size}_t": Vector(kind, size) for kind in ("int", "uint") for size in (1, 2, 4, 8)},
    **{
        sign + name: Vector(f"{sign}int", size)
        for sign in ("", "u")
        for name, size in {"char": 1, "short": 2, "int": 4, "long": 8, "longlong": 8}.items()
    },
    # HLSL's minimum precisions are stored in full.
    **{f"min16{kind}": Vector(kind, 4) for kind in ("float", "int", "uint")},
}
NUMERIC = re.compile(rf"({'|'.join(SCALARS)})(?:([1-4])(?:x([1-4]))?)?")


@dataclass(frozen=True)
class Numeric:
    """`float3`, or `float4x3`, which is 4 of those."""

    vector: Vector
    count: int | None = None


@dataclass(frozen=True)
class Declaration:
    """`type name[lengths] : semantic [[attributes]]`"""

    type: str
    name: str
    # 0 stands for an empty pair of brackets.
    lengths: list[int]
    semantic: str
    attributes: str


def numeric(spelling: str) -> Numeric | None:
    spelled = generic(spelling)
    if spelled.name in ("vec", "vector", "Vector", "matrix", "Matrix"):
        *count, length = [evaluate(argument, {}) for argument in spelled.arguments[1:]]
        return Numeric(replace(SCALARS[spelled.arguments[0]], length=length), *count)
    match = NUMERIC.fullmatch(spelled.name)
    if match is None:
        return None
    vector = replace(SCALARS[match[1]], length=int(match[3] or match[2] or 1))
    return Numeric(vector, int(match[2]) if match[3] else None)


def declaration(text: str, constants: dict[str, str]) -> Declaration:
    attribute = r"\[\[.*?\]\]"
    declared, *semantic = re.split(r"(?<!:):(?!:)", re.sub(attribute, "", text), maxsplit=1)
    match = find(r"^(.*?)\b(\w+)\s*((?:\[[^\]]*\])*)$", declared.strip())
    lengths = [evaluate(length or "0", constants) for length in re.findall(r"\[([^\]]*)\]", match[3])]
    attributes = " ".join(re.findall(attribute, text))
    return Declaration(match[1].strip(), match[2], lengths, "".join(semantic).strip(), attributes)


def declarations(text: str, separator: str, constants: dict[str, str]) -> list[Declaration]:
    return [declaration(part, constants) for part in split(text, separator)]
