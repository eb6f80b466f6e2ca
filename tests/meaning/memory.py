"""Finds a value's bytes by a layout."""

import struct
from dataclasses import dataclass

from corpus.layout import Block, Member, vector_of

from .case import RESULTS, Steps, Value
from .job import Wrong

CODES = {"float": "<f", "int": "<i", "uint": "<I"}
# Where no value is put. As a float or an integer, it is far from any that a case uses.
FILLER = b"\xcd"


@dataclass
class Place:
    offset: int
    member: Member
    # The end of the outermost array element that holds it, so that a runtime-sized array gets whole elements.
    end: int


def encode(scalar: str, number: float) -> bytes:
    return struct.pack("<f", number) if scalar == "float" else struct.pack("<I", int(number) & 0xFFFFFFFF)


def decode(scalar: str, data: bytes, offset: int = 0) -> float:
    number: float = struct.unpack_from(CODES[scalar], data, offset)[0]
    return number


def locate(block: Block, steps: Steps) -> Place:
    """Steps that start with an index are for a structured buffer, or for a block that has only an array."""
    rest, members = list(steps), block.members
    offset = end = 0
    if isinstance(rest[0], int) and block.stride is not None:
        offset = int(rest.pop(0)) * block.stride
        end = offset + block.stride
    while True:
        member = take_member(members, rest)
        offset += member.offset
        for dimension in member.array:
            if rest and isinstance(rest[0], int):
                offset += int(rest.pop(0)) * dimension.stride
                end = max(end, offset + dimension.stride if dimension.length == 0 else 0)
        if not member.members or not rest:
            break
        members = member.members
    if member.matrix_stride is not None and rest:
        column, row = map(int, rest)
        major, minor = (row, column) if member.row_major else (column, row)
        offset += major * member.matrix_stride + minor * 4
    elif rest:
        offset += int(rest[0]) * 4
    return Place(offset, member, max(end, offset + 4))


def take_member(members: list[Member], rest: list[str | int]) -> Member:
    if rest and isinstance(rest[0], str):
        for member in members:
            if member.name == rest[0]:
                rest.pop(0)
                return member
    # A block may wrap the whole of what the source declares.
    if len(members) == 1 and (members[0].members or not rest or isinstance(rest[0], int)):
        return members[0]
    raise Wrong(f"layout: no member for {rest} among {[member.name for member in members]}")


def place_of(block: Block, value: Value) -> Place:
    place = locate(block, value.steps)
    vector = vector_of(place.member.type)
    is_float = value.scalar == "float" and value.buffer != RESULTS
    if vector is None or vector.scalar_size != 4 or (vector.kind == "float") != is_float:
        raise Wrong(f"layout: a `{value.scalar}` of 32 bits is listed as `{place.member.type}`")
    return place


def pack(block: Block, values: list[Value], results: list[Value]) -> bytes:
    """A buffer that holds `values`, and has room for `results`."""
    ends = [place_of(block, value).end for value in values + results]
    data = bytearray(FILLER * max([block.min_binding_size or block.size, *ends]))
    for value in values:
        offset = place_of(block, value).offset
        if data[offset : offset + 4] != FILLER * 4:
            raise Wrong("layout: two members overlap")
        data[offset : offset + 4] = encode(value.scalar, value.number)
    return bytes(data)
