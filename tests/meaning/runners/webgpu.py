"""A job in WebGPU's terms, for both of its implementations."""

from dataclasses import dataclass, field

from corpus.judges import dawn
from corpus.judges.dawn import Json
from corpus.reading import round_up

from ..case import HEIGHT, WIDTH
from ..job import Job, is_written, texel_bytes


@dataclass
class Stage:
    code: str
    entry_point: str
    # By id.
    constants: dict[str, float]


@dataclass
class Resource:
    name: str
    # Its entry in the layout of its bind group.
    entry: Json
    # A buffer's bytes, or a texture's.
    data: bytes
    is_written: bool
    address_mode: str


@dataclass
class Vertices:
    location: int
    format: str
    data: bytes


@dataclass
class Request:
    stages: list[Stage]
    groups: list[list[Resource]]
    immediates: bytes
    # The arguments of the dispatch or the draw.
    counts: list[int]
    vertices: list[Vertices] = field(default_factory=list)
    # The format at each location.
    targets: list[str | None] = field(default_factory=list)
    samples: int = 1
    size: tuple[int, int] = (WIDTH, HEIGHT)
    row_bytes: int = 0


def request_for(job: Job) -> Request:
    stages = []
    for stage in job.stages:
        ids = {constant.id for constant in stage.layout.specialization_constants if constant.used}
        constants = {str(constant.id): constant.number for constant in job.specialized if constant.id in ids}
        stages.append(Stage(stage.path.read_text(), stage.layout.entry_point, constants))
    pushed = job.push_constants()
    request = Request(stages, bind_groups(job), pushed.ljust(round_up(len(pushed), 16), b"\0"), list(job.groups))
    if call := job.draw:
        request.counts = [call.vertices, call.instances, call.first_vertex, call.first_instance]
        for given in job.inputs:
            name = f"{dawn.SAMPLE_TYPES[given.attribute.scalar]}32x4"
            request.vertices.append(Vertices(given.location, name, given.data))
        formats = {at: "rgba8unorm" if call.samples > 1 else f"rgba32{scalar}" for at, scalar in call.targets.items()}
        request.targets = [formats.get(location) for location in range(max(formats) + 1)]
        request.samples, request.row_bytes = call.samples, WIDTH * texel_bytes(call)
    return request


def bind_groups(job: Job) -> list[list[Resource]]:
    descriptors = job.descriptors().values()
    groups: list[list[Resource]] = [[] for _ in range(max((binding.set + 1 for binding in descriptors), default=0))]
    for binding in descriptors:
        name = binding.name
        visibility = sum(dawn.VISIBILITY[stage] for stage, used in job.bindings() if used.name == name)
        entry = {"binding": binding.binding, "visibility": visibility, **dawn.resource(binding)}
        data = job.buffers.get(name) or job.textures.get(name, b"")
        mode = "repeat" if job.samplers.get(name) else "clamp-to-edge"
        groups[binding.set].append(Resource(name, entry, data, is_written(binding), mode))
    return groups
