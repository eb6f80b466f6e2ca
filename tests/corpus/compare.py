"""Holds a layout against a reading of its artifact, and tells each difference."""

import itertools
import re
from collections.abc import Iterator

from .artifact import Artifact
from .claims import BUFFERS, Claim, claims, gl_claims
from .compare_memory import Memory, differs, unwrapped
from .layout import Binding, Layout, Member, Varying, locations_of, vector_of
from .names import only_namesake
from .reading import PUSH_CONSTANTS, Array, Handle, Port, Reading, Resource, Struct, Type, image_shape


def faults(artifact: Artifact, layout: Layout, reading: Reading) -> Iterator[str]:
    target_format = artifact.configuration.target.format
    memory = Memory(layout, may_lack_members=artifact.configuration.level == "size")
    if target_format in ("glsl", "essl"):
        claimed = gl_claims(layout)
        yield from resources_by_name(memory, claimed, reading.resources, artifact.text())
    else:
        claimed = claims(layout, target_format)
        yield from resources_by_slot(memory, claimed, reading)
    yield from overlaps(claimed, artifact)
    yield from ports("input", layout.inputs, reading.inputs)
    yield from ports("output", layout.outputs, reading.outputs)
    yield from signature("inputs", layout.input_signature, reading.input_signature)
    yield from signature("outputs", layout.output_signature, reading.output_signature)
    yield from constants(layout, reading)


def resources_by_slot(memory: Memory, claimed: list[Claim], reading: Reading) -> Iterator[str]:
    resources = reading.resources
    for resource in resources:
        in_table = [claim for claim in claimed if claim.slot.table == resource.slot.table]
        namesake = only_namesake(resource.name, in_table, lambda claim: claim.name)
        is_unique = only_namesake(resource.name, resources, lambda other: other.name) is not None
        if namesake and is_unique:
            yield from differs("the slot", namesake.name, namesake.slot, resource.slot)
            yield from one_resource(memory, namesake, resource)
            continue
        # Of several aliases, any may be the one.
        candidates = [list(one_resource(memory, claim, resource)) for claim in claimed if claim.slot == resource.slot]
        yield from min(candidates, key=len, default=[f"`{resource.name}` at `{resource.slot}` is not in the layout"])
    taken = {resource.slot for resource in resources} | reading.idle_slots
    for claim in claimed:
        if claim.used and claim.slot not in taken:
            yield f"`{claim.name}` is used by the layout's word, and the code has nothing at `{claim.slot}`"


def resources_by_name(memory: Memory, claimed: list[Claim], resources: list[Resource], text: str) -> Iterator[str]:
    """For GL, whose driver lists only what it keeps."""
    pushed = [
        f"{block.gl_name}.{member.gl_name or member.name}"
        for block in memory.layout.push_constants
        for member in block.members
    ]
    pushed += [uniform.name for uniform in memory.layout.uniforms]
    for resource in resources:
        if resource.slot == PUSH_CONSTANTS:
            if not any(re.match(re.escape(name) + r"\b", resource.name) for name in pushed):
                yield f"the uniform `{resource.name}` is not in the layout"
            continue
        namesakes = [claim for claim in claimed if claim.name == resource.name]
        if not namesakes:
            yield f"`{resource.name}` is not in the layout"
            continue
        if resource.slot.index >= 0:
            yield from differs("the unit", resource.name, namesakes[0].slot, resource.slot)
        yield from min((list(one_resource(memory, claim, resource)) for claim in namesakes), key=len)
    words = set(re.findall(r"\w+", text))
    for claim in claimed:
        if claim.used and claim.name not in words:
            yield f"`{claim.name}` is used by the layout's word, and the code does not have that name"


def one_resource(memory: Memory, claim: Claim, resource: Resource) -> Iterator[str]:
    yield from differs("the count", claim.name, claim.count, resource.count)
    if resource.accessed and not claim.used:
        yield f"`{claim.name}` is unused by the layout's word, and the code accesses it"
    if claim.block and resource.contents:
        yield from memory.block(claim.name, claim.block, resource.contents)
    if claim.block and claim.block.min_binding_size is not None and resource.binding_size is not None:
        # GL's driver gives a lower bound, and WebGPU the very number.
        if claim.block.min_binding_size < resource.binding_size or resource.slot.table == "binding":
            yield from differs("the binding size", claim.name, claim.block.min_binding_size, resource.binding_size)
    binding = claim.binding
    if binding is None:
        return
    if resource.kinds and binding.kind not in resource.kinds:
        yield from differs("the kind", claim.name, binding.kind, " or ".join(sorted(resource.kinds)))
    if binding.image:
        shape = image_shape(binding.image.dimension, binding.image.arrayed, binding.image.multisampled)
        yield from differs("the image shape", claim.name, shape, resource.image_shape)
    if binding.precision:
        yield from differs("the precision", claim.name, binding.precision, resource.precision)
    if binding.kind == "sampler":
        yield from differs("the comparison", claim.name, bool(binding.comparison), resource.comparison)
    if resource.contents:
        yield from handles(memory, binding, resource.contents)


def handles(memory: Memory, parent: Binding, contents: Type) -> Iterator[str]:
    """The resources that lie in a block of C++, CUDA or one of Metal's argument buffers."""
    children = [binding for binding in memory.layout.bindings if binding.parent == parent.name]
    # An outermost block is its own parent.
    children = [child for child in children if child is not parent or child.offset]
    found = dict(handles_in(contents, 0))
    for child in children:
        handle = found.get(child.offset)
        if handle is None and child.used:
            yield f"the code has no handle at `{child.offset}` of `{parent.name}`, where the layout has `{child.name}`"
        elif handle and handle.target and child.block:
            yield from memory.block(child.name, child.block, handle.target)
            yield from handles(memory, child, handle.target)
    if parent.block and parent.kind == "uniform_buffer":
        for offset in set(handle_offsets(parent.block.members, 0)) - {child.offset for child in children}:
            yield f"the handle at `{offset}` of `{parent.name}` has no binding in the layout"


def handles_in(code: Type, offset: int) -> Iterator[tuple[int, Handle]]:
    code = unwrapped(code)
    if isinstance(code, Handle):
        yield offset, code
    elif isinstance(code, Array):
        yield from handles_in(code.element, offset)
    elif isinstance(code, Struct):
        for field in code.fields:
            yield from handles_in(field.type, offset + field.offset)


def handle_offsets(members: list[Member], offset: int) -> Iterator[int]:
    for member in members:
        if member.type.startswith("handle"):
            yield offset + member.offset
        yield from handle_offsets(member.members, offset + member.offset)


def overlaps(claimed: list[Claim], artifact: Artifact) -> Iterator[str]:
    for first, second in itertools.combinations(claimed, 2):
        if first.slot.table != "no unit" and first.overlaps(second) and not are_aliases(first, second, artifact):
            yield f"`{first.name}` and `{second.name}` overlap at `{second.slot}`"


def are_aliases(first: Claim, second: Claim, artifact: Artifact) -> bool:
    one, other = first.binding, second.binding
    if not one or not other or (one.set, one.binding) != (other.set, other.binding):
        return False
    if one.slot is not None and {one.kind, other.kind} == {"sampled_image", "sampler"}:
        # SDL binds the two as one combined descriptor, which Vulkan lets the code declare in halves.
        return artifact.configuration.target.format == "spirv"
    if artifact.shader.language == "wgsl":
        # Entry points of one file may each have their own resource at an address.
        return not (one.used and other.used)
    if artifact.shader.language == "glsl":
        # Vulkan lets any two of one kind share a binding. Elsewhere only buffers can.
        return {one.kind, other.kind} <= BUFFERS or artifact.configuration.target.format == "spirv"
    # A descriptor heap is declared once for each type that is taken from it.
    return one.count == other.count == 0


def split_semantic(semantic: str) -> tuple[str, int]:
    name = semantic.rstrip("0123456789")
    return name.upper(), int(semantic.removeprefix(name) or 0)


def ports(direction: str, varyings: list[Varying], found: list[Port] | None) -> Iterator[str]:
    if found is None:
        return
    for port in found:
        place = f"{port.semantic or 'location '}{port.number}"
        there = [varying for varying in varyings if covers(varying, port)]
        namesake = only_namesake(port.name, varyings, lambda varying: varying.gl_name or varying.name)
        if namesake and namesake not in there:
            claimed = namesake.semantic if port.semantic else f"location {namesake.location}"
            yield f"the {direction} `{namesake.name}` is at `{claimed}` in the layout and at `{place}` in the code"
        elif not there:
            yield f"the {direction} `{port.name}` at `{place}` is not in the layout"
        elif not any(fits(varying, port) for varying in there):
            yield from differs(f"the {direction} type", there[0].name, there[0].type, port.vector)
    for varying in varyings:
        if varying.used and not any(covers(varying, port) for port in found):
            yield f"the {direction} `{varying.name}` is used by the layout's word, and is not there in the code"


def covers(varying: Varying, port: Port) -> bool:
    first = varying.location
    if port.semantic:
        name, first = split_semantic(varying.semantic or "")
        if name != port.semantic.upper():
            return False
    elif varying.index != port.blend_source:
        return False
    return first <= port.number < first + locations_of(varying.type)


def fits(varying: Varying, port: Port) -> bool:
    vector = vector_of(varying.type)
    if vector is None or port.vector is None:
        return vector is not None or port.vector is None
    # A matrix may be declared by rows or by columns.
    return vector.kind == port.vector.kind and (vector.length == port.vector.length or locations_of(varying.type) > 1)


def signature(direction: str, in_layout: list[str] | None, in_code: list[str] | None) -> Iterator[str]:
    if in_layout is not None and in_code is not None:
        spelled = [" ".join("{}{}".format(*split_semantic(name)) for name in side) for side in (in_layout, in_code)]
        yield from differs("the signature", direction, *spelled)


def constants(layout: Layout, reading: Reading) -> Iterator[str]:
    if reading.workgroup_size is not None:
        for axis, in_layout, in_code in itertools.zip_longest("xyz", layout.workgroup_size, reading.workgroup_size):
            yield from differs("the workgroup size", axis, in_layout, in_code)
    by_dimension = {constant.dimension: constant.id for constant in layout.workgroup_size_constants}
    yield from differs("the constants", "the workgroup size", by_dimension, reading.workgroup_constants)
    computed = {size.dimension: set(size.constants) for size in layout.computed_workgroup_sizes}
    yield from differs("the computation", "the workgroup size", computed, reading.computed_workgroup_sizes)
    if reading.constant_ids is not None:
        for missing in reading.constant_ids - {constant.id for constant in layout.specialization_constants}:
            yield f"the specialization constant `{missing}` is not in the layout"
        for constant in layout.specialization_constants:
            if constant.used and constant.id not in reading.constant_ids:
                yield f"the specialization constant `{constant.id}` is used by the layout's word, and not in the code"
