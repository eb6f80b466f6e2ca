"""Turns a case's inputs into a job, as a host would that knows the source's names and reads the layouts."""

from corpus.layout import Block, Layout

from .case import Case, Draw, Value
from .job import Input, Job, Stage, Wrong
from .memory import encode, pack

DRAW_BUFFERS = ("SPIRV_Cross_VertexInfo", "shaderd_draw")
GROUPS_BUFFER = "SPIRV_Cross_NumWorkgroups"


def job_for(case: Case, stages: list[Stage]) -> Job:
    job = Job(stages, case.groups, case.draw)
    for stage in stages:
        for name, block in blocks(stage.layout).items():
            data = contents(case, name, block)
            if job.buffers.setdefault(name, data) != data:
                raise Wrong(f"layout: the stages pack `{name}` differently")
    for _, binding in job.bindings():
        if binding.kind in ("sampled_image", "combined_image_sampler"):
            job.textures[binding.name] = find(case.textures, binding.name, "_texture")
        if binding.kind in ("sampler", "combined_image_sampler"):
            job.samplers[binding.name] = find(case.samplers, binding.name, "_sampler")
    listed = {constant.id for stage in stages for constant in stage.layout.specialization_constants if constant.used}
    job.specialized = [constant for constant in case.specialized if constant.id in listed]
    if case.draw:
        job.inputs = vertex_inputs(case.draw, stages[0].layout)
    return job


def blocks(layout: Layout) -> dict[str, Block]:
    found = {binding.name: binding.block for binding in layout.bindings if binding.used and binding.block}
    return found | {block.name: block for block in layout.push_constants if block.used}


def contents(case: Case, name: str, block: Block) -> bytes:
    values = [value for value in case.inputs if value.buffer == name]
    results = [result.value for result in case.results if result.value.buffer == name]
    if name in DRAW_BUFFERS and case.draw:
        bases = {"base_vertex": case.draw.first_vertex, "base_instance": case.draw.first_instance}
        for member in block.members:
            if member.name not in bases:
                raise Wrong(f"layout: `{name}` has the unknown member `{member.name}`")
            values.append(Value(name, (member.name,), "int", bases[member.name]))
    elif name == GROUPS_BUFFER:
        values = [Value(name, (axis,), "uint", count) for axis, count in enumerate(case.groups)]
    elif not values and not results and any(member.type != "handle" for member in block.members):
        raise Wrong(f"layout: the host is to fill `{name}`, which the source does not declare")
    return pack(block, values, results)


def find[T](resources: dict[str, T], name: str, suffix: str) -> T:
    """A target without combined samplers names each half after the whole."""
    for candidate in (name, name.removesuffix(suffix)):
        if candidate in resources:
            return resources[candidate]
    raise Wrong(f"layout: the host is to bind `{name}`, which the source does not declare")


def vertex_inputs(draw: Draw, layout: Layout) -> list[Input]:
    inputs = []
    for varying in layout.inputs:
        attribute = draw.attributes.get(varying.name.rpartition(".")[2])
        if attribute is None:
            raise Wrong(f"layout: the vertex input `{varying.name}` is not the source's")
        data = b"".join(encode(attribute.scalar, number) for vertex in attribute.vertices for number in vertex)
        inputs.append(Input(varying.location, varying.semantic or "", varying.gl_name or "", attribute, data))
    return inputs
