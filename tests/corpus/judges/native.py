"""CUDA meets NVRTC, and C++ meets g++. The compiler also says where it puts each member of each struct."""

import re
import subprocess
from dataclasses import dataclass

from ..artifact import Artifact
from ..layout import Layout
from ..reading import Array, Field, Handle, Matrix, Reading, Rejected, Resource, Slot, Struct, Type
from . import nvrtc
from .c_like import Declaration, declarations, numeric
from .text import closing, evaluate, find, find_entry_point, generic, split, struct_bodies, without_comments

PROBE = "corpus_probe"
ENTRY = "EntryPointParams_0"
ROOTS = {"globalParams": "GlobalParams_0", "entryPointParams": ENTRY}


def read_cuda(artifact: Artifact, layout: Layout) -> Reading:
    text = artifact.text()
    code = without_comments(after_prelude(text))
    # OptiX knows a program's kind by the start of its name.
    entry = find_entry_point(r'^extern "C" __global__ void (?:__\w+?__)?', layout.entry_point, code)
    parameters = split(code[entry.end() : closing(code, entry.end() - 1)])
    # A kernel's arguments are laid out as a struct's members are.
    added = f"struct {ENTRY} {{ {'; '.join(parameters)}; }};\n" if parameters else ""
    probe = Probe(code + added)
    ptx = nvrtc.compile_to_ptx(f"{text}\n{added}__device__ {probe.definition()}", nvrtc.options(code))
    data = bytes(map(int, find(rf"\.b8 {PROBE}\[\d+\] = \{{([^}}]*)", ptx)[1].split(",")))
    return probe.reading([int.from_bytes(data[start : start + 4], "little") for start in range(0, len(data), 4)])


def read_cpp(artifact: Artifact, layout: Layout) -> Reading:
    text = artifact.text()
    code = after_prelude(text)
    find_entry_point(r"^void ", layout.entry_point, code)
    probe = Probe(without_comments(code))
    command = ["g++", "-std=c++17", "-w", "-S", "-x", "c++", "-", "-o", "-"]
    done = subprocess.run(command, input=f"{text}\n{probe.definition()}", capture_output=True, text=True)
    if done.returncode:
        raise Rejected("g++: " + "\n".join(line for line in done.stderr.splitlines() if "error" in line))
    data = find(rf"\n{PROBE}:((?:\s+\.long\s+\d+)+)", done.stdout)[1]
    reading = probe.reading([int(number) for number in re.findall(r"\d+", data)])
    reading.idle_slots = {Slot(name) for name in ROOTS if f"*>({name}_" not in code}
    group = find(rf"void {re.escape(layout.entry_point)}_Group\(.*?\n}}", code)[0]
    loops = dict(re.findall(r"for \(uint32_t (\w) = 0; \w < (\d+);", group))
    reading.workgroup_size = [int(loops.get(axis, 1)) for axis in "xyz"]
    return reading


def after_prelude(text: str) -> str:
    """Slang's prelude ends with its include guard, and the shader's own code has no conditions."""
    return text.rpartition("\n#endif")[2]


@dataclass
class Member:
    declaration: Declaration
    # The compiler's answers.
    offset: int = 0
    size: int = 0


class Probe:
    """An array of offsets and sizes, to append to the code and find again in the compiler's output."""

    def __init__(self, code: str) -> None:
        self.structs = {
            name: [Member(found) for found in declarations(body, ";", {})] for name, body in struct_bodies(code).items()
        }
        self.elements = sorted({spelled for name in self.structs for spelled in self.buffer_elements(name)})
        self.element_sizes: dict[str, int] = {}

    def buffer_elements(self, struct: str) -> list[str]:
        found = []
        for member in self.structs[struct]:
            spelled = generic(member.declaration.type)
            while spelled.name == "FixedArray":
                spelled = generic(spelled.arguments[0])
            if spelled.name.endswith("StructuredBuffer"):
                found.append(spelled.arguments[0])
        return found

    def definition(self) -> str:
        questions = [f"sizeof({element})" for element in self.elements]
        for name, members in self.structs.items():
            for member in members:
                field = member.declaration.name
                questions += [f"__builtin_offsetof({name}, {field})", f"sizeof({name}::{field})"]
        # The last number keeps the compiler from leaving out zeros at the end.
        return f"unsigned {PROBE}[] = {{ {', '.join([*questions, '1'])} }};\n"

    def reading(self, numbers: list[int]) -> Reading:
        answers = iter(numbers)
        self.element_sizes = {element: next(answers) for element in self.elements}
        for members in self.structs.values():
            for member in members:
                member.offset, member.size = next(answers), next(answers)
        # Slang puts the rules of its layout into the name of a struct that has matrices.
        spellings = {name: [struct, struct.replace("_0", "_natural_0")] for name, struct in ROOTS.items()}
        present = {name: struct for name, structs in spellings.items() for struct in structs if struct in self.structs}
        return Reading([Resource(name, Slot(name), contents=self.type(root, 0, [])) for name, root in present.items()])

    def type(self, spelling: str, size: int, enclosing: list[str]) -> Type:
        spelled = generic(spelling)
        if spelling.endswith("*"):
            target = spelling.removesuffix("*").strip()
            return Handle(self.type(target, 0, enclosing) if target in self.structs else None)
        if spelled.name == "FixedArray":
            length = evaluate(spelled.arguments[1], {})
            return Array(self.type(spelled.arguments[0], size // length, enclosing), length, size // length)
        if spelled.name.endswith("StructuredBuffer"):
            stride = self.element_sizes[spelled.arguments[0]]
            return Handle(Array(self.type(spelled.arguments[0], stride, enclosing), 0, stride))
        if spelling in self.structs and spelling not in enclosing:
            fields = [
                Field(member.declaration.name, member.offset, self.member_type(member, [*enclosing, spelling]))
                for member in self.structs[spelling]
            ]
            return Struct(spelling, fields)
        found = numeric(spelling)
        if found is None:
            return Handle()
        if found.count is None:
            return found.vector
        return Matrix(found.vector, found.count, size // found.count, row_major=True)

    def member_type(self, member: Member, enclosing: list[str]) -> Type:
        return self.type(member.declaration.type, member.size, enclosing)
