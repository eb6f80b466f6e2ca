"""What the readers of source text share. The text is a compiler's output or has passed one, so it is well formed."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from ..reading import Rejected, Type

OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
CASTS = {"int", "uint", "i32", "u32"}


@dataclass(frozen=True)
class Sized:
    """A type, with the room that its language gives it."""

    type: Type
    size: int
    alignment: int


@dataclass(frozen=True)
class Generic:
    """`name<arguments>`"""

    name: str
    arguments: list[str]


def without_comments(text: str) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.S)


def split(text: str, separator: str = ",") -> list[str]:
    """At the separators that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "([{<") - (character in ")]}>")
        if character == separator and depth == 0:
            parts.append(text[start:position])
            start = position + 1
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def closing(text: str, opening: int) -> int:
    """The position of the parenthesis that closes the one at `opening`."""
    depth = 0
    for position in range(opening, len(text)):
        depth += (text[position] == "(") - (text[position] == ")")
        if depth == 0:
            return position
    raise ValueError("an unclosed parenthesis")


def generic(spelling: str) -> Generic:
    name, _, rest = spelling.partition("<")
    return Generic(name.strip(), split(rest.rpartition(">")[0]))


def struct_bodies(text: str) -> dict[str, str]:
    return dict(re.findall(r"\bstruct\s+(\w+)\s*\{([^{}]*)\}", text))


def find(pattern: str, text: str) -> re.Match[str]:
    match = re.search(pattern, text, re.S)
    if match is None:
        raise ValueError(f"nothing like {pattern} in `{text[:80]}`")
    return match


def find_entry_point(pattern: str, name: str, text: str) -> re.Match[str]:
    """`pattern` is what comes before the name. The match ends with the opening parenthesis."""
    match = re.search(rf"{pattern}{re.escape(name)}\s*\(", text, re.M)
    if match is None:
        raise Rejected(f"layout: the code has no entry point `{name}`")
    return match


def evaluate(expression: str, constants: dict[str, str]) -> int:
    """The value of an integer expression over named constants."""

    def value(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name):
                return evaluate(constants[name], constants)
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](value(left), value(right))
            case ast.Call(func=ast.Name(id=name), args=[argument]) if name in CASTS:
                return value(argument)
        raise ValueError(f"`{expression}` is no plain integer")

    try:
        return value(ast.parse(re.sub(r"\b(\d+|0x[\da-fA-F]+)[uUi]\b", r"\1", expression.strip()), mode="eval").body)
    except SyntaxError as error:
        raise ValueError(f"`{expression}` is no plain integer") from error


def c_constants(text: str) -> dict[str, str]:
    """The macros and integer constants of HLSL or Metal, with each specialization constant at its default."""
    # Each macro is guarded, so its first definition counts.
    constants = dict(reversed(re.findall(r"^#define (\w+) (.+)$", text, re.M)))
    for name, value in re.findall(r"^(?:static const|constant) u?int (\w+) = (.+);$", text, re.M):
        constants[name] = re.sub(r"^is_function_constant_defined.* : ", "", value)
    return constants
