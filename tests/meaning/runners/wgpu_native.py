"""WGSL on wgpu, which is Firefox's WebGPU, over lavapipe."""

import functools
import re
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from ..job import Job, Output, Wrong
from .webgpu import Request, Resource, request_for

type Handle = Any

BUFFER_USAGE = "UNIFORM|STORAGE|VERTEX|COPY_SRC"
# The Python library takes no gap among the colour targets, so one of this format stands there.
FILLER = "r8unorm"


@functools.cache
def open_device() -> Handle:
    set_instance_extras(backends=["Vulkan"], flags=[])
    adapter = wgpu.gpu.request_adapter_sync()
    return adapter.request_device_sync(required_features=["immediates"], required_limits=adapter.limits)


def run(job: Job) -> Output:
    try:
        return execute(open_device(), request_for(job))
    except wgpu.GPUError as error:
        lines = [line.strip() for line in str(error).partition("Caused by:")[2].splitlines() if line.strip()]
        raise Wrong("wgpu: " + " ".join(lines[1:3]) + f"\n{error}") from None


def execute(device: Handle, request: Request) -> Output:
    layouts = [device.create_bind_group_layout(entries=[snake(r.entry) for r in group]) for group in request.groups]
    layout = device.create_pipeline_layout(bind_group_layouts=layouts, immediate_size=len(request.immediates))
    stages = [
        {"module": device.create_shader_module(code=s.code), "entry_point": s.entry_point, "constants": s.constants}
        for s in request.stages
    ]
    encoder = device.create_command_encoder()
    images: dict[int, Handle] = {}
    if request.targets:
        commands = begin_draw(device, encoder, request, render_pipeline(device, request, layout, stages), images)
    else:
        pipeline = device.create_compute_pipeline(layout=layout, compute=stages[0])
        commands = encoder.begin_compute_pass()
        commands.set_pipeline(pipeline)
    written: dict[str, Handle] = {}
    for number, group in enumerate(request.groups):
        made = [(resource, make(device, resource)) for resource in group]
        entries = [{"binding": resource.entry["binding"], "resource": handle} for resource, handle in made]
        commands.set_bind_group(number, device.create_bind_group(layout=layouts[number], entries=entries))
        written |= {resource.name: handle for resource, handle in made if resource.is_written}
    if request.immediates:
        commands.set_immediates(0, request.immediates, 0, len(request.immediates))
    (commands.draw if request.targets else commands.dispatch_workgroups)(*request.counts)
    commands.end()
    queue = device.queue
    queue.submit([encoder.finish()])
    rows, size = {"bytes_per_row": request.row_bytes}, (*request.size, 1)
    return Output(
        {name: bytes(queue.read_buffer(buffer)) for name, buffer in written.items()},
        {location: bytes(queue.read_texture({"texture": image}, rows, size)) for location, image in images.items()},
    )


def snake(value: object) -> object:
    """The Python library spells WebGPU's keys in its own way."""
    if isinstance(value, dict):
        return {re.sub(r"(?=[A-Z])", "_", key).lower(): snake(inner) for key, inner in value.items()}
    return value


def make(device: Handle, resource: Resource) -> Handle:
    if "buffer" in resource.entry:
        return device.create_buffer_with_data(data=resource.data, usage=BUFFER_USAGE)
    if "sampler" in resource.entry:
        return device.create_sampler(address_mode_u=resource.address_mode)
    texture = device.create_texture(size=(2, 1, 1), format="rgba8unorm", usage="TEXTURE_BINDING|COPY_DST")
    device.queue.write_texture({"texture": texture}, resource.data, {"bytes_per_row": len(resource.data)}, (2, 1, 1))
    return texture.create_view()


def render_pipeline(device: Handle, request: Request, layout: Handle, stages: list[dict[str, object]]) -> Handle:
    buffers = [
        {"array_stride": 16, "attributes": [{"shader_location": given.location, "format": given.format, "offset": 0}]}
        for given in request.vertices
    ]
    targets = [{"format": name} if name else {"format": FILLER, "write_mask": 0} for name in request.targets]
    return device.create_render_pipeline(
        layout=layout,
        vertex=stages[0] | {"buffers": buffers},
        fragment=stages[1] | {"targets": targets},
        multisample={"count": request.samples},
    )


def begin_draw(
    device: Handle, encoder: Handle, request: Request, pipeline: Handle, images: dict[int, Handle]
) -> Handle:
    """Puts the images that are to be read into `images`."""
    attachments: list[dict[str, object]] = []
    for location, name in enumerate(request.targets):
        create = functools.partial(device.create_texture, size=(*request.size, 1), format=name or FILLER)
        images[location] = create(usage="RENDER_ATTACHMENT|COPY_SRC")
        views = {"view": images[location].create_view()}
        if request.samples > 1:
            drawn = create(usage="RENDER_ATTACHMENT", sample_count=request.samples)
            views = {"view": drawn.create_view(), "resolve_target": views["view"]}
        attachments.append(views | {"load_op": "clear", "store_op": "store"})
    commands = encoder.begin_render_pass(color_attachments=attachments)
    commands.set_pipeline(pipeline)
    for index, given in enumerate(request.vertices):
        commands.set_vertex_buffer(index, device.create_buffer_with_data(data=given.data, usage=BUFFER_USAGE))
    return commands
