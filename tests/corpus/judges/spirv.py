"""SPIR-V meets spirv-val, and is read from its binary."""

import array
import operator
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from ..artifact import Artifact
from ..layout import Layout
from ..reading import (
    PUSH_CONSTANTS,
    SHADER_RECORD,
    Array,
    Field,
    Handle,
    Matrix,
    Port,
    Reading,
    Rejected,
    Resource,
    Slot,
    Struct,
    Type,
    Vector,
    image_shape,
)
from ..tools import BIN

HEADER_WORDS = 5
WHOLE = -1


class Op(IntEnum):
    NAME = 5
    MEMBER_NAME = 6
    ENTRY_POINT = 15
    EXECUTION_MODE = 16
    BOOL = 20
    INT = 21
    FLOAT = 22
    VECTOR = 23
    MATRIX = 24
    IMAGE = 25
    SAMPLER = 26
    SAMPLED_IMAGE = 27
    ARRAY = 28
    RUNTIME_ARRAY = 29
    STRUCT = 30
    POINTER = 32
    CONSTANT = 43
    COMPOSITE = 44
    SPEC_CONSTANT = 50
    SPEC_COMPOSITE = 51
    SPEC_OPERATION = 52
    FUNCTION = 54
    CALL = 57
    VARIABLE = 59
    TEXEL_POINTER = 60
    LOAD = 61
    ACCESS_CHAIN = 65
    ARRAY_LENGTH = 68
    DECORATE = 71
    MEMBER_DECORATE = 72
    EXECUTION_MODE_ID = 331
    ACCELERATION_STRUCTURE = 5341


class Decoration(IntEnum):
    SPEC_ID = 1
    BUFFER_BLOCK = 3
    ROW_MAJOR = 4
    ARRAY_STRIDE = 6
    MATRIX_STRIDE = 7
    BUILT_IN = 11
    LOCATION = 30
    INDEX = 32
    BINDING = 33
    SET = 34
    OFFSET = 35


class Storage(IntEnum):
    INPUT = 1
    UNIFORM = 2
    OUTPUT = 3
    PUSH_CONSTANT = 9
    STORAGE_BUFFER = 12
    SHADER_RECORD = 5343


LOCAL_SIZE, LOCAL_SIZE_ID, BUILT_IN_WORKGROUP_SIZE = 17, 38, 25
TYPES = {*range(Op.BOOL, Op.POINTER + 1), Op.ACCELERATION_STRUCTURE}
VALUES = {Op.CONSTANT, Op.COMPOSITE, Op.SPEC_CONSTANT, Op.SPEC_COMPOSITE, Op.SPEC_OPERATION}
ACCESSES = {Op.TEXEL_POINTER, Op.LOAD, Op.ACCESS_CHAIN, Op.ARRAY_LENGTH}
DIMENSIONS = ["1d", "2d", "3d", "cube", "rect", "buffer", "subpass"]

# OpIAdd, OpISub, OpIMul, OpUDiv and OpSDiv.
ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    134: operator.floordiv,
    135: operator.floordiv,
}


@dataclass
class Instruction:
    op: int
    # Those after its result.
    operands: list[int]


@dataclass
class Variable:
    id: int
    pointer: int
    storage: int


def read(artifact: Artifact, layout: Layout) -> Reading:
    # As on a device with every optional feature.
    features = ["--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid"]
    command = [str(BIN / "spirv-val"), "--target-env", artifact.shader.env, *features, str(artifact.path)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Rejected(f"spirv-val: {done.stderr}")
    module = Module(artifact.path.read_bytes(), is_transposed=artifact.shader.is_for_slang)
    if layout.entry_point not in module.entry_points:
        raise Rejected(f"layout: the code has no entry point `{layout.entry_point}`")
    return module.reading(module.entry_points[layout.entry_point])


def string(words: list[int]) -> str:
    return array.array("I", words).tobytes().partition(b"\0")[0].decode()


class Module:
    def __init__(self, code: bytes, is_transposed: bool) -> None:
        # Slang's rows are SPIR-V's columns.
        self.is_transposed = is_transposed
        self.entry_points: dict[str, int] = {}
        self.definitions: dict[int, Instruction] = {}
        self.variables: list[Variable] = []
        self.modes: dict[int, list[int]] = {}
        # These two go by id, and then by member or WHOLE.
        self.names: dict[int, dict[int, str]] = defaultdict(dict)
        self.decorations: dict[int, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
        # The functions that each function calls, and the pointers that it follows.
        self.uses: dict[int, set[int]] = defaultdict(set)
        self.function = 0
        words = array.array("I", code).tolist()
        position = HEADER_WORDS
        while position < len(words):
            end = position + (words[position] >> 16)
            self.add(words[position] & 0xFFFF, words[position + 1 : end])
            position = end

    def add(self, op: int, operands: list[int]) -> None:
        if op in ACCESSES or op == Op.CALL:
            self.uses[self.function].add(operands[2])
        elif op == Op.FUNCTION:
            self.function = operands[1]
        elif self.function:
            return
        elif op in TYPES:
            self.definitions[operands[0]] = Instruction(op, operands[1:])
        elif op in VALUES:
            self.definitions[operands[1]] = Instruction(op, operands[2:])
        elif op == Op.VARIABLE:
            self.variables.append(Variable(id=operands[1], pointer=operands[0], storage=operands[2]))
        elif op == Op.NAME:
            self.names[operands[0]][WHOLE] = string(operands[1:])
        elif op == Op.MEMBER_NAME:
            self.names[operands[0]][operands[1]] = string(operands[2:])
        elif op == Op.DECORATE:
            self.decorations[operands[0]][WHOLE][operands[1]] = next(iter(operands[2:]), 0)
        elif op == Op.MEMBER_DECORATE:
            self.decorations[operands[0]][operands[1]][operands[2]] = next(iter(operands[3:]), 0)
        elif op == Op.ENTRY_POINT:
            self.entry_points[string(operands[2:])] = operands[1]
        elif op in (Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID):
            self.modes[operands[1]] = operands[2:]

    def reading(self, entry_point: int) -> Reading:
        accessed = self.reached_from(entry_point)
        ids = {id: by_member[WHOLE].get(Decoration.SPEC_ID) for id, by_member in self.decorations.items()}
        reading = Reading(
            resources=[found for variable in self.variables if (found := self.resource(variable, accessed))],
            inputs=list(self.ports(Storage.INPUT)),
            outputs=list(self.ports(Storage.OUTPUT)),
            constant_ids={number for number in ids.values() if number is not None},
        )
        if sizes := self.workgroup_size_ids():
            reading.workgroup_size = [self.value(size) for size in sizes]
            numbers = [ids.get(size) for size in sizes]
            reading.workgroup_constants = {axis: number for axis, number in enumerate(numbers) if number is not None}
            reading.computed_workgroup_sizes = {
                axis: self.constants_behind(size) for axis, size in enumerate(sizes) if self.is_computed(size)
            }
        elif LOCAL_SIZE in self.modes:
            reading.workgroup_size = [*self.modes[LOCAL_SIZE]]
            reading.workgroup_constants = {}
        return reading

    def reached_from(self, function: int) -> set[int]:
        reached, pending = set(), {function}
        while pending:
            reached |= pending
            pending = {used for id in pending for used in self.uses.get(id, ())} - reached
        return reached

    def workgroup_size_ids(self) -> list[int] | None:
        """The built-in constant wins over the execution mode."""
        for id, by_member in self.decorations.items():
            if by_member[WHOLE].get(Decoration.BUILT_IN) == BUILT_IN_WORKGROUP_SIZE and id in self.definitions:
                return self.definitions[id].operands
        return self.modes.get(LOCAL_SIZE_ID)

    def value(self, id: int) -> int | None:
        match self.definitions.get(id):
            case Instruction(Op.CONSTANT | Op.SPEC_CONSTANT, [number, *_]):
                return number
            case Instruction(Op.SPEC_OPERATION, [operation, first, second]) if operation in ARITHMETIC:
                left, right = self.value(first), self.value(second)
                return None if left is None or right is None else ARITHMETIC[operation](left, right)
        return None

    def is_computed(self, id: int) -> bool:
        return id in self.definitions and self.definitions[id].op == Op.SPEC_OPERATION

    def constants_behind(self, id: int) -> set[int]:
        if self.is_computed(id):
            return {
                number for operand in self.definitions[id].operands[1:] for number in self.constants_behind(operand)
            }
        number = self.decorations[id][WHOLE].get(Decoration.SPEC_ID)
        return set() if number is None else {number}

    def pointee(self, variable: Variable) -> int:
        return self.definitions[variable.pointer].operands[1]

    def resource(self, variable: Variable, accessed: set[int]) -> Resource | None:
        decorations = self.decorations[variable.id][WHOLE]
        if variable.storage == Storage.PUSH_CONSTANT:
            slot = PUSH_CONSTANTS
        elif variable.storage == Storage.SHADER_RECORD:
            slot = SHADER_RECORD
        elif Decoration.BINDING in decorations:
            slot = Slot("binding", decorations[Decoration.BINDING], decorations[Decoration.SET])
        else:
            return None
        resource = Resource(self.names[variable.id].get(WHOLE, ""), slot, accessed=variable.id in accessed)
        id = self.pointee(variable)
        while (outer := self.definitions.get(id)) and outer.op in (Op.ARRAY, Op.RUNTIME_ARRAY):
            length = self.value(outer.operands[1]) if outer.op == Op.ARRAY else 0
            resource.count = None if length is None or resource.count is None else resource.count * length
            id = outer.operands[0]
        match self.definitions.get(id):
            case Instruction(Op.STRUCT):
                is_storage = Decoration.BUFFER_BLOCK in self.decorations[id][WHOLE]
                is_storage |= variable.storage == Storage.STORAGE_BUFFER
                resource.kinds = {"storage_buffer" if is_storage else "uniform_buffer"}
                resource.contents = self.type(id, {})
            case Instruction(Op.SAMPLER):
                resource.kinds = {"sampler"}
            case Instruction(Op.ACCELERATION_STRUCTURE):
                resource.kinds = {"acceleration_structure"}
            case Instruction(Op.SAMPLED_IMAGE, [image]):
                self.describe_image(resource, image, "combined_image_sampler")
            case Instruction(Op.IMAGE):
                self.describe_image(resource, id, "sampled_image")
        return resource

    def describe_image(self, resource: Resource, id: int, kind_if_sampled: str) -> None:
        _, dimension, _, arrayed, multisampled, sampled, *_ = self.definitions[id].operands
        name = DIMENSIONS[dimension]
        resource.image_shape = image_shape(name, bool(arrayed), bool(multisampled))
        if name == "subpass":
            resource.kinds = {"input_attachment"}
        elif name == "buffer":
            resource.kinds = {"uniform_texel_buffer" if sampled == 1 else "storage_texel_buffer"}
        else:
            resource.kinds = {kind_if_sampled if sampled == 1 else "storage_image"}

    def vector(self, id: int) -> Vector | None:
        match self.definitions[id]:
            case Instruction(Op.BOOL):
                return Vector("bool", 4)
            case Instruction(Op.INT, [bits, is_signed]):
                return Vector("int" if is_signed else "uint", bits // 8)
            case Instruction(Op.FLOAT, [bits, *_]):
                return Vector("float", bits // 8)
            case Instruction(Op.VECTOR, [element, length]) if scalar := self.vector(element):
                return replace(scalar, length=length)
        return None

    def type(self, id: int, member: dict[int, int], follows_pointers: bool = True) -> Type:
        """`member` is the decorations of the struct member that has this type."""
        stride = self.decorations[id][WHOLE].get(Decoration.ARRAY_STRIDE)
        match self.definitions[id]:
            case Instruction(Op.MATRIX, [column, columns]) if vector := self.vector(column):
                by_rows = Decoration.ROW_MAJOR in member
                count = vector.length if by_rows else columns
                vector = replace(vector, length=columns) if by_rows else vector
                return Matrix(vector, count, member.get(Decoration.MATRIX_STRIDE), by_rows != self.is_transposed)
            case Instruction(Op.ARRAY, [element, length]):
                return Array(self.type(element, member, follows_pointers), self.value(length), stride)
            case Instruction(Op.RUNTIME_ARRAY, [element]):
                return Array(self.type(element, member, follows_pointers), 0, stride)
            case Instruction(Op.STRUCT, members):
                fields = []
                for index, inner in enumerate(members):
                    decorations = self.decorations[id][index]
                    found = self.type(inner, decorations, follows_pointers)
                    fields.append(Field(self.names[id].get(index, ""), decorations.get(Decoration.OFFSET, 0), found))
                return Struct(self.names[id].get(WHOLE, ""), fields)
            case Instruction(Op.POINTER, [_, target]) if follows_pointers:
                # Only one step, since a list's nodes point to their own type.
                return Handle(self.type(target, {}, follows_pointers=False), stride)
        return self.vector(id) or Handle()

    def ports(self, storage: Storage) -> Iterator[Port]:
        for variable in self.variables:
            if variable.storage != storage:
                continue
            id, decorations = self.pointee(variable), self.decorations[variable.id][WHOLE]
            if Decoration.LOCATION in decorations:
                name, source = self.names[variable.id].get(WHOLE, ""), decorations.get(Decoration.INDEX, 0)
                yield Port(name, decorations[Decoration.LOCATION], self.vector(id), blend_source=source)
            if self.definitions[id].op == Op.STRUCT:
                yield from self.block_ports(id, decorations.get(Decoration.LOCATION))

    def block_ports(self, id: int, location: int | None) -> Iterator[Port]:
        """A member without a location of its own follows the one before it."""
        for index, member in enumerate(self.definitions[id].operands):
            location = self.decorations[id][index].get(Decoration.LOCATION, location)
            if location is not None:
                yield Port(self.names[id].get(index, ""), location, self.vector(member))
                location += self.locations(member)

    def locations(self, id: int) -> int:
        match self.definitions[id]:
            case Instruction(Op.MATRIX, [_, columns]):
                return columns
            case Instruction(Op.ARRAY, [element, length]):
                return self.locations(element) * (self.value(length) or 1)
        return 1
