"""Holds a layout's blocks against the types that the code declares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .layout import Block, Dimension, Layout, Member, vector_of
from .names import only_namesake
from .reading import Array, Field, Handle, Matrix, Struct, Type, Vector


def differs(what: str, path: str, in_layout: object, in_code: object) -> Iterator[str]:
    if in_code is not None and in_layout != in_code:
        yield f"{what} of `{path}` is `{in_layout}` in the layout and `{in_code}` in the code"


def only_field(code: Type) -> Type | None:
    if isinstance(code, Struct) and len(code.fields) == 1 and code.fields[0].offset == 0:
        return code.fields[0].type
    return None


def unwrapped(code: Type) -> Type:
    """Slang and naga put arrays, matrices and whole buffers into structs of one member."""
    inner = only_field(code)
    return code if inner is None else unwrapped(inner)


def is_words(code: Type) -> bool:
    """A buffer that the target can't declare with the source's offsets."""
    return isinstance(code, Struct) and any("shaderd_words" in field.name for field in code.fields)


@dataclass
class Memory:
    layout: Layout
    # Optimising for size takes unused members out of the code.
    may_lack_members: bool

    def block(self, path: str, block: Block, code: Type) -> Iterator[str]:
        if is_words(code):
            # Only running such code shows its offsets, which scripts/meaning does.
            return
        elements = unwrapped(code)
        if block.stride is not None and isinstance(elements, Array) and not elements.length:
            yield from differs("the element stride", path, block.stride, elements.stride)
            code = elements.element
        yield from self.struct(path, block.members, code)
        end = max((member.offset + member.size for member in block.members), default=0)
        if block.size < end:
            yield f"the size of `{path}` is `{block.size}`, and its members end at `{end}`"

    def struct(self, path: str, members: list[Member], code: Type) -> list[str]:
        fields = code.fields if isinstance(code, Struct) else [Field("", 0, code)]
        faults = list(self.fields(path, members, fields))
        inner = only_field(code)
        if faults and isinstance(inner, Struct):
            # Without names, a wrapper looks like any other struct of one member.
            inner_faults = self.struct(path, members, inner)
            if len(inner_faults) <= len(faults):
                return inner_faults
        return faults

    def fields(self, path: str, members: list[Member], fields: list[Field]) -> Iterator[str]:
        unmatched = list(members)
        for position, code in enumerate(fields):
            member = only_namesake(code.name, members, lambda member: member.name)
            if member is None and len(fields) == len(members):
                member = members[position]
            if member is None:
                member = max((m for m in members if m.offset == code.offset), key=lambda m: m.size, default=None)
            if member is None:
                yield f"the member `{path}.{code.name}` at `{code.offset}` is missing from the layout"
                continue
            unmatched = [other for other in unmatched if other is not member]
            yield from differs("the offset", f"{path}.{member.name}", member.offset, code.offset)
            yield from self.member(f"{path}.{member.name}", member, member.array, code.type)
        for member in unmatched:
            if member.size and not self.may_lack_members:
                yield f"the member `{path}.{member.name}` is missing from the code"

    def member(self, path: str, member: Member, dimensions: list[Dimension], code: Type) -> Iterator[str]:
        if dimensions:
            array = unwrapped(code)
            if not isinstance(array, Array):
                yield f"`{path}` is an array only in the layout"
                return
            yield from differs("the length", path, dimensions[0].length, array.length)
            yield from differs("the array stride", path, dimensions[0].stride, array.stride)
            yield from self.member(path, member, dimensions[1:], array.element)
        elif member.members:
            yield from self.struct(path, member.members, code)
        elif member.columns and member.rows:
            yield from self.matrix(path, member, code)
        elif member.type.startswith(("pointer", "handle")):
            yield from self.reference(path, member, unwrapped(code))
        elif member.size or member.array:
            yield from self.vector(path, member, unwrapped(code))

    def matrix(self, path: str, member: Member, wrapped: Type) -> Iterator[str]:
        code = unwrapped(wrapped)
        count, length = (member.rows, member.columns) if member.row_major else (member.columns, member.rows)
        if isinstance(code, Array) and isinstance(code.element, Vector) and code.length:
            # An array of vectors stands in for it, and those may be padded. Slang names the order.
            name = wrapped.name if isinstance(wrapped, Struct) else ""
            row_major = "ColMajor" not in name if name.startswith("_MatrixStorage") else None
            vector = replace(code.element, length=min(code.element.length, length or 0))
            code = Matrix(vector, code.length, code.stride, row_major)
        if not isinstance(code, Matrix):
            yield f"`{path}` is a matrix only in the layout"
            return
        yield from differs("the matrix order (row-major)", path, member.row_major, code.row_major)
        yield from differs("the matrix shape", path, [count, length], [code.count, code.vector.length])
        yield from differs("the matrix stride", path, member.matrix_stride, code.stride)

    def vector(self, path: str, member: Member, code: Type) -> Iterator[str]:
        vector = vector_of(member.type)
        if vector is None or not isinstance(code, Vector):
            yield f"the type of `{path}` is `{member.type}` in the layout and a {type(code).__name__} in the code"
            return
        if member.array and code.length > vector.length:
            # Where a language can't state a stride, elements are widened to it.
            code = replace(code, length=vector.length)
        if "bool" in (vector.kind, code.kind):
            # Its size depends on the target, and most store it as an integer.
            vector = replace(code, length=vector.length)
        yield from differs("the type", path, vector, code)
        if not member.array and member.size < code.scalar_size * code.length:
            yield from differs("the size", path, member.size, code.scalar_size * code.length)

    def reference(self, path: str, member: Member, code: Type) -> Iterator[str]:
        if member.reference is None or not isinstance(code, Handle) or code.target is None:
            return
        target = next((block for block in self.layout.buffer_references if block.name == member.reference), None)
        if target is None:
            yield f"what `{path}` points to is missing from the layout"
        else:
            if target.stride is not None:
                yield from differs("the element stride", f"*{path}", target.stride, code.stride)
            yield from self.block(f"*{path}", target, code.target)
