"""What a language must be able to spell. The defaults are for those that look like C."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from ..case import Steps
from .shapes import Array, Buffer, Matrix, Port, Shape, Slot, Stage, Struct, Vector


class Dialect(ABC):
    # "glsl", "hlsl" or "wgsl".
    family: str
    preamble = ""
    # Whether `m[i]` is a row, or else a column.
    indexes_rows = False

    @abstractmethod
    def type(self, shape: Shape) -> str: ...

    @abstractmethod
    def bits(self, value: str, shape: Vector) -> str:
        """The same bits, as unsigned integers."""

    @abstractmethod
    def struct(self, shape: Struct) -> str: ...

    @abstractmethod
    def buffer(self, buffer: Buffer) -> str: ...

    @abstractmethod
    def results(self, name: str, slot: Slot) -> tuple[str, str]:
        """The declaration of a buffer of any number of `uint4`s, and what to index."""

    @abstractmethod
    def texture(self, name: str, slot: Slot) -> str: ...

    @abstractmethod
    def sampler(self, name: str, slot: Slot) -> str: ...

    @abstractmethod
    def sample(self, texture: str, sampler: str, place: str) -> str: ...

    @abstractmethod
    def entry_point(self, stage: Stage) -> str:
        """Its body reads ports by `read`, and writes them by `write`. A vertex stage sets `clip` to its position."""

    @abstractmethod
    def read(self, stage: Stage, port: Port) -> str: ...

    @abstractmethod
    def write(self, stage: Stage, port: Port) -> str: ...

    def root(self, buffer: Buffer) -> tuple[str, Steps]:
        """What stands before a member's name in the code, and in a layout."""
        return "" if buffer.is_open else f"{buffer.name}.", ()

    def declare(self, name: str, shape: Shape) -> str:
        if isinstance(shape, Array):
            return self.declare(f"{name}[{shape.length}]", shape.element)
        return f"{self.type(shape)} {name}"

    def local(self, name: str, shape: Shape, value: str) -> str:
        return f"{self.declare(name, shape)} = {value};"

    def private(self, name: str, shape: Shape, value: str) -> str:
        return self.local(name, shape, value)

    def function(self, name: str, parameter: str, shape: Shape, body: list[str]) -> str:
        """It takes and returns one `shape`."""
        return f"{self.type(shape)} {name}({self.declare(parameter, shape)}) {braced(body)}"

    def construct(self, shape: Vector | Matrix, arguments: Iterable[str]) -> str:
        return f"{self.type(shape)}({', '.join(arguments)})"

    def scalar(self, scalar: str, number: float) -> str:
        if scalar == "bool":
            return "true" if number else "false"
        text = repr(float(number)) if scalar == "float" else f"{int(number)}{'u' if scalar == 'uint' else ''}"
        return f"({text})" if number < 0 else text

    def literal(self, shape: Vector, numbers: Iterable[float]) -> str:
        return self.construct(shape, (self.scalar(shape.scalar, number) for number in numbers))

    def product(self, left: str, right: str) -> str:
        """As in linear algebra."""
        return f"({left} * {right})"

    def lines(self, matrix: Matrix) -> list[list[tuple[int, int]]]:
        """For each `m[i]`, the column and row of each of its components."""
        if self.indexes_rows:
            return [[(column, row) for column in range(matrix.columns)] for row in range(matrix.rows)]
        return [[(column, row) for row in range(matrix.rows)] for column in range(matrix.columns)]


def braced(lines: Iterable[str]) -> str:
    return "{\n" + "".join(f"    {line}\n" for line in lines) + "}"


def words(*parts: str) -> str:
    return " ".join(filter(None, parts))
