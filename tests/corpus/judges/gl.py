"""GLSL and ESSL meet Mesa's llvmpipe, and are read through its program interface queries."""

import ctypes
import functools
import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

# This comes first, since it tells PyOpenGL to use EGL.
import gl_driver
from OpenGL import GL
from OpenGL.GL.AMD import gpu_shader_half_float
from OpenGL.GL.ARB import gpu_shader_int64

from ..artifact import Artifact
from ..layout import Layout
from ..reading import (
    PUSH_CONSTANTS,
    Array,
    Field,
    Matrix,
    Port,
    Reading,
    Rejected,
    Resource,
    Slot,
    Struct,
    Type,
    Unjudged,
    Vector,
)

SCALARS = {
    "FLOAT": Vector("float", 4),
    "FLOAT16": Vector("float", 2),
    "DOUBLE": Vector("float", 8),
    "INT": Vector("int", 4),
    "INT64": Vector("int", 8),
    "UNSIGNED_INT": Vector("uint", 4),
    "UNSIGNED_INT64": Vector("uint", 8),
    "BOOL": Vector("bool", 4),
}
TYPE_NAME = re.compile(rf"GL_({'|'.join(SCALARS)})(?:_VEC(\d)|_MAT(\d)(?:x(\d))?)?(?:_ARB|_NV|_AMD)?")
IMAGE_NAME = re.compile(r"GL_(?:UNSIGNED_INT_|INT_)?IMAGE_(?:\dD|CUBE|BUFFER)\w*")
CONSTANTS = vars(GL) | vars(gpu_shader_int64) | vars(gpu_shader_half_float)
NUMERIC_TYPES = {int(value): match for name, value in CONSTANTS.items() if (match := TYPE_NAME.fullmatch(name))}
IMAGE_TYPES = {int(value) for name, value in CONSTANTS.items() if IMAGE_NAME.fullmatch(name)}

LACKING_EXTENSION = re.compile(r"error: extension `(\w+)' unsupported|#error (No extension[^\n]*)")
OVER_A_LIMIT = re.compile(r"Too (?:many|much) [^\n]*")

# A slot's index in versions that leave units to the host.
ANY_UNIT = -1


@dataclass
class Variable:
    """A scalar, vector or matrix in a block, or an array of those, as the driver lists it."""

    # Its name in steps: ["lights", "0", "colour"].
    path: list[str]
    offset: int
    type: Type
    top_level_length: int | None = None
    top_level_stride: int | None = None


@functools.cache
def make_context() -> None:
    """A desktop context, which takes ESSL too."""
    # PyOpenGL would remark on the want of numpy.
    logging.getLogger("OpenGL").setLevel(logging.ERROR)
    gl_driver.make_context()


def read(artifact: Artifact, layout: Layout) -> Reading:
    make_context()
    if artifact.partner:
        GL.glDeleteProgram(link([artifact.partner, artifact]))
    program = link([artifact])
    try:
        return Program(program, artifact).reading(layout)
    finally:
        GL.glDeleteProgram(program)


def link(stages: list[Artifact]) -> int:
    program: int = GL.glCreateProgram()
    GL.glProgramParameteri(program, GL.GL_PROGRAM_SEPARABLE, len(stages) == 1)
    for artifact in stages:
        shader = GL.glCreateShader(gl_driver.STAGES[artifact.shader.stage])
        GL.glAttachShader(program, shader)
        GL.glShaderSource(shader, artifact.text())
        GL.glCompileShader(shader)
        is_compiled = GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS)
        log = GL.glGetShaderInfoLog(shader)
        GL.glDeleteShader(shader)
        if not is_compiled:
            GL.glDeleteProgram(program)
            raise complaint(log.decode())
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        log = GL.glGetProgramInfoLog(program)
        GL.glDeleteProgram(program)
        raise complaint(log.decode())
    return program


def complaint(log: str) -> Exception:
    if lacking := LACKING_EXTENSION.search(log):
        return Unjudged(f"Mesa lacks an extension: {lacking[1] or lacking[2]}")
    errors = [line for line in log.splitlines() if "error" in line]
    if errors and all(OVER_A_LIMIT.search(error) for error in errors):
        return Unjudged(f"it is over one of llvmpipe's limits: {errors[0]}")
    return Rejected("Mesa: " + "\n".join(errors or [log]))


class Program:
    def __init__(self, handle: int, artifact: Artifact) -> None:
        self.handle = handle
        self.artifact = artifact
        self.has_units = artifact.configuration.target.version != 300

    def reading(self, layout: Layout) -> Reading:
        reading = Reading([*self.uniforms()])
        reading.resources += self.blocks(GL.GL_UNIFORM_BLOCK, GL.GL_UNIFORM, "uniform buffer")
        reading.resources += self.blocks(GL.GL_SHADER_STORAGE_BLOCK, GL.GL_BUFFER_VARIABLE, "storage buffer")
        if layout.stage == "compute":
            size = (ctypes.c_int * 3)()
            GL.glGetProgramiv(self.handle, GL.GL_COMPUTE_WORK_GROUP_SIZE, size)
            reading.workgroup_size = list(size)
        else:
            reading.inputs = self.ports(GL.GL_PROGRAM_INPUT, "in")
            reading.outputs = self.ports(GL.GL_PROGRAM_OUTPUT, "out")
        return reading

    def names(self, interface: int) -> list[str]:
        count, name = ctypes.c_int(), ctypes.create_string_buffer(1024)
        GL.glGetProgramInterfaceiv(self.handle, interface, GL.GL_ACTIVE_RESOURCES, count)
        names = []
        for index in range(count.value):
            GL.glGetProgramResourceName(self.handle, interface, index, len(name), None, name)
            names.append(name.value.decode())
        return names

    def query(self, interface: int, index: int, key: int) -> int:
        value = ctypes.c_int()
        GL.glGetProgramResourceiv(self.handle, interface, index, 1, ctypes.c_uint(key), 1, None, value)
        return value.value

    def uniforms(self) -> Iterator[Resource]:
        for index, name in enumerate(self.names(GL.GL_UNIFORM)):
            if self.query(GL.GL_UNIFORM, index, GL.GL_BLOCK_INDEX) >= 0 or name.startswith("gl_"):
                continue
            kind = self.query(GL.GL_UNIFORM, index, GL.GL_TYPE)
            if kind in NUMERIC_TYPES:
                yield Resource(name, PUSH_CONSTANTS)
                continue
            unit = ctypes.c_int()
            GL.glGetUniformiv(self.handle, self.query(GL.GL_UNIFORM, index, GL.GL_LOCATION), unit)
            slot = Slot("image" if kind in IMAGE_TYPES else "texture", unit.value if self.has_units else ANY_UNIT)
            # The driver may cut an array short after the last element that is used.
            resource = Resource(name.partition("[")[0], slot, count=None if "[" in name else 1, accessed=True)
            if declared := re.search(rf"uniform .*\b(highp|mediump|lowp) \w+ {resource.name}\b", self.artifact.text()):
                resource.precision = declared[1]
            yield resource

    def blocks(self, interface: int, variable_interface: int, table: str) -> Iterator[Resource]:
        variables: dict[int, list[Variable]] = {}
        for index, name in enumerate(self.names(variable_interface)):
            if (block := self.query(variable_interface, index, GL.GL_BLOCK_INDEX)) >= 0:
                variables.setdefault(block, []).append(self.variable(variable_interface, index, name))
        names = self.names(interface)
        for index, spelled in enumerate(names):
            name = spelled.partition("[")[0]
            if spelled not in (name, f"{name}[0]"):
                continue
            members = sorted(variables.get(index, []), key=lambda variable: variable.offset)
            members = [replace(member, path=member.path[member.path[0] == name :]) for member in members]
            unit = self.query(interface, index, GL.GL_BUFFER_BINDING) if self.has_units else ANY_UNIT
            yield Resource(
                name,
                Slot(table, unit),
                count=sum(other.partition("[")[0] == name for other in names),
                contents=assemble(members, 0),
                binding_size=self.query(interface, index, GL.GL_BUFFER_DATA_SIZE),
            )

    def variable(self, interface: int, index: int, name: str) -> Variable:
        query = functools.partial(self.query, interface, index)
        spelled = NUMERIC_TYPES[query(GL.GL_TYPE)]
        found: Type = replace(SCALARS[spelled[1]], length=int(spelled[2] or 1))
        if spelled[3]:
            columns, rows, by_rows = int(spelled[3]), int(spelled[4] or spelled[3]), bool(query(GL.GL_IS_ROW_MAJOR))
            vector = replace(SCALARS[spelled[1]], length=columns if by_rows else rows)
            # Slang's rows are SPIR-V's columns, and so GLSL's.
            row_major = by_rows != self.artifact.shader.is_for_slang
            found = Matrix(vector, rows if by_rows else columns, query(GL.GL_MATRIX_STRIDE), row_major)
        if name.endswith("[0]"):
            found = Array(found, query(GL.GL_ARRAY_SIZE), query(GL.GL_ARRAY_STRIDE))
        variable = Variable(re.findall(r"\w+", name.removesuffix("[0]")), query(GL.GL_OFFSET), found)
        if interface == GL.GL_BUFFER_VARIABLE:
            variable.top_level_length = query(GL.GL_TOP_LEVEL_ARRAY_SIZE)
            variable.top_level_stride = query(GL.GL_TOP_LEVEL_ARRAY_STRIDE)
        return variable

    def ports(self, interface: int, keyword: str) -> list[Port] | None:
        """None where the stages link by name."""
        located = rf"^layout\(location = (\d+)(?:, index = (\d))?.*\) (?:\w+ )*{keyword} (?:\w+ )+(\w+)"
        declared = re.findall(located, self.artifact.text(), re.M)
        is_between_stages = (self.artifact.shader.stage == "vertex") == (keyword == "out")
        if is_between_stages and not self.has_units:
            return None
        # The driver leaves out what it finds no use for, so the text speaks for those.
        ports = {name: Port(name, int(number), None, blend_source=int(index or 0)) for number, index, name in declared}
        for index, spelled in enumerate(self.names(interface)):
            name = spelled.removesuffix("[0]")
            if not name.startswith("gl_"):
                kind = NUMERIC_TYPES[self.query(interface, index, GL.GL_TYPE)]
                port = ports.setdefault(name, Port(name, 0, None))
                port.number = self.query(interface, index, GL.GL_LOCATION)
                port.vector = replace(SCALARS[kind[1]], length=int(kind[2] or kind[3] or 1))
        return list(ports.values())


def assemble(variables: list[Variable], start: int, depth: int = 0) -> Type:
    """The type at `start` that the driver flattened into `variables`, whose paths agree up to `depth`."""
    first = variables[0]
    if len(first.path) == depth:
        return first.type
    groups = [list(group) for _, group in itertools.groupby(variables, lambda variable: variable.path[depth])]
    if not first.path[depth].isdigit():
        fields = [
            Field(group[0].path[depth], group[0].offset - start, assemble(group, group[0].offset, depth + 1))
            for group in groups
        ]
        return Struct("", fields)
    element = assemble(groups[0], start, depth + 1)
    if depth == 1 and first.top_level_stride:
        # Of a storage block's own array, only the first element is listed.
        return Array(element, first.top_level_length, first.top_level_stride)
    return Array(element, len(groups), groups[1][0].offset - start if len(groups) > 1 else None)
