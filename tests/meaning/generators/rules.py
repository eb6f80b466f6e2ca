"""Where each rule of packing puts a value: "std140", "std430", "scalar" or "d3d". WGSL's rule is std430."""

from collections.abc import Iterator

from corpus.reading import round_up

from ..case import Steps
from .shapes import Array, Matrix, Shape, Struct, Vector

REGISTER = 16


def as_array(matrix: Matrix) -> Array:
    count, length = (matrix.rows, matrix.columns) if matrix.row_major else (matrix.columns, matrix.rows)
    return Array(Vector("float", length), count)


def alignment(shape: Shape, rule: str) -> int:
    match shape:
        case Vector(_, length):
            return 4 if rule in ("scalar", "d3d") else {1: 4, 2: 8}.get(length, 16)
        case Matrix():
            inner = alignment(as_array(shape), rule)
        case Array(element):
            inner = alignment(element, rule)
        case Struct(_, fields):
            inner = max(field.align or alignment(field.shape, rule) for field in fields)
    return max(inner, REGISTER) if rule in ("std140", "d3d") else inner


def stride(array: Array, rule: str) -> int:
    return round_up(size(array.element, rule), alignment(array, rule))


def size(shape: Shape, rule: str) -> int:
    match shape:
        case Vector(_, length):
            return 4 * length
        case Matrix():
            return size(as_array(shape), rule)
        case Array(element, length):
            unpadded = stride(shape, rule) * (length - 1) + size(element, rule)
        case Struct(_, fields):
            unpadded = offsets(shape, rule)[-1] + (fields[-1].size or size(fields[-1].shape, rule))
    return unpadded if rule == "d3d" else round_up(unpadded, alignment(shape, rule))


def next_offset(end: int, shape: Shape, rule: str) -> int:
    offset = round_up(end, alignment(shape, rule))
    straddles = offset % REGISTER + size(shape, rule) > REGISTER
    return round_up(offset, REGISTER) if rule == "d3d" and straddles else offset


def offsets(struct: Struct, rule: str) -> list[int]:
    found, end = [], 0
    for field in struct.fields:
        offset = next_offset(end, field.shape, rule) if field.offset is None else field.offset
        found.append(round_up(offset, field.align or 1))
        end = found[-1] + (field.size or size(field.shape, rule))
    return found


def places(shape: Shape, rule: str, steps: Steps = (), start: int = 0) -> Iterator[tuple[Steps, int]]:
    """The offset of each vector, and of each matrix's first and last number."""
    match shape:
        case Vector():
            yield (*steps, 0), start
        case Matrix(columns, rows):
            vectors = as_array(shape)
            last = stride(vectors, rule) * (vectors.length - 1) + size(vectors.element, rule) - 4
            yield from [((*steps, 0, 0), start), ((*steps, columns - 1, rows - 1), start + last)]
        case Array(element, length):
            for index in range(length):
                yield from places(element, rule, (*steps, index), start + index * stride(shape, rule))
        case Struct(_, fields):
            for field, offset in zip(fields, offsets(shape, rule), strict=True):
                yield from places(field.shape, rule, (*steps, field.name), start + offset)
