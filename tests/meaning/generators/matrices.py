"""Matrices of each shape and order in buffers, structs and arrays: loaded, computed with and stored."""

import random

from ..case import Case, Steps
from .buffers import DYNAMIC, Chooser, Filled, copy_members, fill, line_of
from .hlsl import Hlsl
from .program import Program, any_stage
from .shapes import FLOAT, Buffer, Matrix, Vector, leaves

# By column and row.
type Cells = dict[tuple[int, int], float]


def generate(rng: random.Random, language: str) -> Case:
    program = Program(rng, language, any_stage(rng))
    if isinstance(program.dialect, Hlsl) and rng.random() < 0.3:
        program.dialect.packs_rows = True
        program.case.keys["matrix_order"] = "row"
    kind = rng.choice(["uniform", "read"])
    contents = Chooser(program, 0.8, kind == "uniform").struct(2)
    data = fill(program, Buffer("data", contents, kind, program.slots.pop(0), is_open=rng.random() < 0.5))
    data.load(3)
    data.load_whole()
    found = [(steps, leaf) for steps, leaf in leaves(contents) if isinstance(leaf, Matrix)]
    for steps, matrix in rng.sample(found, min(3, len(found))):
        compute_with(data, steps, matrix)
    if program.stage.name == "compute":
        copy_members(data, rng.choice(["std140", "std430"]))
    return program.finish()


def compute_with(data: Filled, steps: Steps, matrix: Matrix) -> None:
    program, rng = data.program, data.program.rng
    columns, rows = range(matrix.columns), range(matrix.rows)
    cells = {(column, row): data.numbers[*steps, column, row] for column in columns for row in rows}
    value = data.at(steps)
    if rng.random() < 0.3:
        name = program.fresh("pass")
        plain = Matrix(matrix.columns, matrix.rows)
        program.globals.append(program.dialect.function(name, "m", plain, ["return m * 2.0;"]))
        value, cells = f"{name}({value})", {cell: 2 * number for cell, number in cells.items()}
    rng.choice([times_vector, vector_times, transposed, times_matrix, one_number])(program, value, matrix, cells)


def weights(program: Program, length: int) -> tuple[str, list[int]]:
    numbers = program.rng.sample([-2, -1, 1, 2, 3], length)
    return program.given(Vector("float", length), numbers), numbers


def times_vector(program: Program, value: str, matrix: Matrix, cells: Cells) -> None:
    vector, numbers = weights(program, matrix.columns)
    sums = [sum(cells[column, row] * n for column, n in enumerate(numbers)) for row in range(matrix.rows)]
    program.expect("matrix * vector", program.dialect.product(value, vector), Vector("float", matrix.rows), sums)


def vector_times(program: Program, value: str, matrix: Matrix, cells: Cells) -> None:
    vector, numbers = weights(program, matrix.rows)
    sums = [sum(cells[column, row] * n for row, n in enumerate(numbers)) for column in range(matrix.columns)]
    program.expect("vector * matrix", program.dialect.product(vector, value), Vector("float", matrix.columns), sums)


def transposed(program: Program, value: str, matrix: Matrix, cells: Cells) -> None:
    swapped = {(row, column): number for (column, row), number in cells.items()}
    expect_line(program, "transpose", f"transpose({value})", Matrix(matrix.rows, matrix.columns), swapped)


def times_matrix(program: Program, value: str, matrix: Matrix, cells: Cells) -> None:
    """The other one is made by a constructor, from its columns or rows."""
    other = Matrix(program.rng.randint(2, 4), matrix.columns)
    others: Cells = {}
    arguments = []
    for line in program.dialect.lines(other):
        vector, numbers = weights(program, len(line))
        arguments.append(vector)
        others |= dict(zip(line, numbers, strict=True))
    product = {
        (column, row): sum(cells[inner, row] * others[column, inner] for inner in range(matrix.columns))
        for column in range(other.columns)
        for row in range(matrix.rows)
    }
    text = program.dialect.product(value, program.dialect.construct(other, arguments))
    expect_line(program, "matrix * matrix", text, Matrix(other.columns, matrix.rows), product)


def one_number(program: Program, value: str, matrix: Matrix, cells: Cells) -> None:
    index, line = program.rng.choice(list(enumerate(program.dialect.lines(matrix))))
    component = program.rng.randrange(len(line))
    program.expect("m[i][j]", value + program.path((index, component), DYNAMIC), FLOAT, [cells[line[component]]])


def expect_line(program: Program, label: str, value: str, matrix: Matrix, cells: Cells) -> None:
    index, line = program.rng.choice(list(enumerate(program.dialect.lines(matrix))))
    program.expect(label, f"{program.local(matrix, value)}[{index}]", line_of(line), [cells[cell] for cell in line])
