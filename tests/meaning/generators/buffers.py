"""Buffers of random shapes, and the code that loads from them and stores to them."""

from dataclasses import dataclass

from ..case import Result, Stated, Steps, Value
from . import rules
from .program import Program
from .shapes import Array, Buffer, Field, Matrix, Shape, Struct, Vector, innermost, leaves, parts, scalars

# The share of indices that are only known at run time.
DYNAMIC = 0.25


@dataclass
class Chooser:
    program: Program
    # The share of matrices among the leaves.
    matrices: float
    is_uniform: bool

    def struct(self, depth: int, row_major: bool | None = None) -> Struct:
        """GLSL gives one order to a whole member of a block, HLSL one to each matrix, and WGSL has only one."""
        rng, family = self.program.rng, self.program.family
        fields = []
        for _ in range(rng.randint(2, 5) if row_major is None else rng.randint(1, 3)):
            order = row_major if family == "glsl" and row_major is not None else family != "wgsl" and rng.random() < 0.5
            fields.append(Field(self.program.fresh("m"), self.shape(depth, order)))
        if family == "wgsl" and self.is_uniform:
            fit_to_uniform(fields)
        return Struct(self.program.fresh("S"), fields)

    def shape(self, depth: int, row_major: bool) -> Shape:
        rng = self.program.rng
        choice = rng.random() if depth else 1
        if choice < 0.18:
            return self.struct(depth - 1, row_major)
        if choice < 0.42:
            array = Array(self.shape(depth - 1, row_major), rng.randint(1, 3))
            if self.program.family == "wgsl" and self.is_uniform and rules.stride(array, "std430") % 16:
                return array.element
            # GL ES 3.0 has no arrays of arrays.
            self.program.case.needs_es31 |= isinstance(array.element, Array)
            return array
        if rng.random() < self.matrices:
            return Matrix(rng.randint(2, 4), rng.randint(2, 4), row_major)
        return Vector(rng.choice(["float", "float", "int", "uint"]), rng.randint(1, 4))


def fit_to_uniform(fields: list[Field]) -> None:
    """WGSL wants an array or a struct in a uniform buffer at a multiple of 16, and so whatever follows a struct."""
    for before, field in zip([None, *fields], fields, strict=False):
        if isinstance(field.shape, Array | Struct) or (before and isinstance(before.shape, Struct)):
            field.align = 16


@dataclass
class Filled:
    """A declared buffer, in which no two numbers are alike."""

    program: Program
    buffer: Buffer
    numbers: dict[Steps, float]

    def at(self, steps: Steps) -> str:
        return self.program.dialect.root(self.buffer)[0] + self.program.path(steps, DYNAMIC)[1:]

    def value(self, steps: Steps, scalar: str, number: float) -> Value:
        return Value(self.buffer.name, (*self.program.dialect.root(self.buffer)[1], *steps), scalar, number)

    def expect_leaf(self, label: str, value: str, steps: Steps, leaf: Vector | Matrix) -> None:
        """Of a matrix, one column or row is looked at."""
        program = self.program
        if isinstance(leaf, Vector):
            program.expect(label, value, leaf, [self.numbers[*steps, index] for index in range(leaf.length)])
            return
        index, line = program.rng.choice(list(enumerate(program.dialect.lines(leaf))))
        numbers = [self.numbers[*steps, *cell] for cell in line]
        program.expect(f"{label}, of a matrix", value + program.path((index,), DYNAMIC), line_of(line), numbers)

    def load(self, count: int) -> None:
        found = leaves(self.buffer.contents)
        for steps, leaf in self.program.rng.sample(found, min(count, len(found))):
            self.expect_leaf("a load", self.at(steps), steps, leaf)

    def load_whole(self) -> None:
        """Copies an array or a struct to a variable."""
        rng = self.program.rng
        if wholes := [part for part in parts(self.buffer.contents) if part[0] and isinstance(part[1], Array | Struct)]:
            steps, shape = rng.choice(wholes)
            copy = self.program.local(shape, self.at(steps))
            inner, leaf = rng.choice(leaves(shape))
            self.expect_leaf("a copy of a whole", copy + self.program.path(inner), (*steps, *inner), leaf)


def line_of(cells: list[tuple[int, int]]) -> Vector:
    return Vector("float", len(cells))


def fill(program: Program, buffer: Buffer) -> Filled:
    program.declare(buffer)
    filled = Filled(program, buffer, {})
    for steps, scalar in scalars(buffer.contents):
        count = len(program.case.inputs) + 1
        filled.numbers[steps] = number = {"float": count / 4, "int": -count, "uint": count}[scalar]
        program.case.inputs.append(filled.value(steps, scalar, number))
    root = program.dialect.root(buffer)[1]
    for steps, leaf in leaves(buffer.contents):
        if isinstance(leaf, Matrix):
            program.case.stated.append(Stated("row_major", buffer.name, int(leaf.row_major), (*root, *steps)))
    return filled


def copy_members(source: Filled, rule: str) -> Filled:
    """Stores parts of `source` to a buffer with the same members in another order. The rest of that must stay."""
    program, rng = source.program, source.program.rng
    names = {field.name: program.fresh("m") for field in source.buffer.contents.fields}
    fields = [Field(names[field.name], reordered(program, field.shape)) for field in source.buffer.contents.fields]
    rng.shuffle(fields)
    stored = fill(program, Buffer("stored", Struct(program.fresh("S"), fields), "write", program.slots.pop(0), rule))
    labels = dict.fromkeys(stored.numbers, "what no store touches")
    for field in source.buffer.contents.fields:
        steps, shape = rng.choice(list(parts(field.shape))) if rng.random() < 0.6 else ((), field.shape)
        inner, cells = piece(program, shape)
        target = (names[field.name], *steps)
        program.add(f"{stored.at((*target, *inner))} = {source.at((field.name, *steps, *inner))};")
        for cell in cells:
            stored.numbers[*target, *cell] = source.numbers[field.name, *steps, *cell]
            labels[*target, *cell] = f"a store {'into' if inner else 'of'} a {type(shape).__name__.lower()}"
    for steps, scalar in scalars(stored.buffer.contents):
        program.case.results.append(Result(labels[steps], stored.value(steps, scalar, stored.numbers[steps])))
    return stored


def reordered(program: Program, shape: Shape) -> Shape:
    """Outside a struct, a matrix may have another order and still be of the same type."""
    if program.family == "wgsl" or not isinstance(innermost(shape), Matrix):
        return shape
    if isinstance(shape, Array):
        return Array(reordered(program, shape.element), shape.length)
    assert isinstance(shape, Matrix)
    return Matrix(shape.columns, shape.rows, program.rng.random() < 0.5)


def piece(program: Program, shape: Shape) -> tuple[Steps, list[Steps]]:
    """The indices of all of it, or of a matrix's line or number; and the numbers that those stand for."""
    rng = program.rng
    if not isinstance(shape, Matrix) or rng.random() < 0.4:
        return (), [steps for steps, _ in scalars(shape)]
    index, line = rng.choice(list(enumerate(program.dialect.lines(shape))))
    if rng.random() < 0.5:
        return (index,), list(line)
    component = rng.randrange(len(line))
    return (index, component), [line[component]]
