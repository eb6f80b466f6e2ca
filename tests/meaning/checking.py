"""Holds a layout to the numbers that the source states, and a driver's output to the expected values."""

from dataclasses import dataclass

from corpus.layout import Varying

from .case import HEIGHT, WIDTH, Case, Pixel, Stated
from .feeding import blocks
from .job import Job, Output, texel_bytes
from .memory import decode, locate, place_of
from .targets import Runner

# Wide enough for the least exact built-in function and for a channel of 8 bits. Faults of translation are gross.
TOLERANCE = 3e-3


@dataclass
class Mismatch:
    label: str
    detail: str


def layout_mismatches(case: Case, job: Job, target: str) -> list[Mismatch]:
    found = []
    for stated in case.stated:
        for number in [] if target in stated.except_on else listed_numbers(stated, job):
            if number != stated.number:
                where = ".".join(map(str, [stated.name, *stated.steps]))
                found.append(Mismatch(f"layout: {stated.what}", f"`{where}` has {number}, not {stated.number}"))
    if case.draw:
        locations = sorted(output.location for output in job.stages[-1].layout.outputs)
        if locations != sorted(case.draw.targets):
            found.append(Mismatch("layout: outputs", f"they are at {locations}, not {sorted(case.draw.targets)}"))
    return found


def listed_numbers(stated: Stated, job: Job) -> list[int]:
    """What each stage's layout has for it."""
    layouts = [stage.layout for stage in job.stages]
    match stated.what:
        case "offset":
            found = [blocks(layout).get(stated.name) for layout in layouts]
            return [locate(block, stated.steps).offset for block in found if block]
        case "row_major":
            found = [blocks(layout).get(stated.name) for layout in layouts]
            return [int(bool(locate(block, stated.steps).member.row_major)) for block in found if block]
        case "workgroup_size":
            return [layouts[0].workgroup_size["xyz".index(stated.name)]]
        case "set" | "binding":
            return [getattr(binding, stated.what) for _, binding in job.bindings() if binding.name == stated.name]
        case "input":
            return locations(layouts[0].inputs, stated.name)
        case _:
            return locations(layouts[0].outputs + layouts[1].inputs, stated.name)


def locations(varyings: list[Varying], name: str) -> list[int]:
    return [varying.location for varying in varyings if varying.name.rpartition(".")[2] == name]


def output_mismatches(case: Case, job: Job, output: Output, runner: Runner) -> list[Mismatch]:
    found = []
    specialized = {label: number for constant in job.specialized for label, number in constant.results.items()}
    layout_blocks = blocks(job.stages[-1].layout)
    for result in case.results:
        value = result.value
        if value.buffer not in output.buffers:
            return [Mismatch("layout: access", f"`{value.buffer}` is not listed as used and written")]
        actual = decode(value.scalar, output.buffers[value.buffer], place_of(layout_blocks[value.buffer], value).offset)
        expected = specialized.get(result.label, value.number)
        if not agrees(value.scalar, actual, expected):
            where = ".".join(map(str, [value.buffer, *value.steps]))
            found.append(Mismatch(result.label, f"`{where}` is {actual}, not {expected}"))
    for pixel in case.pixels:
        if pixel.on_direct3d not in (None, runner.target == "hlsl"):
            continue
        actual = channel(job, output, pixel, runner.has_y_up)
        expected = specialized.get(pixel.label, pixel.number)
        if not agrees(pixel.scalar, actual, expected):
            where = f"channel {pixel.channel} at {pixel.x}, {pixel.y} of target {pixel.target}"
            found.append(Mismatch(pixel.label, f"{where} is {actual}, not {expected}"))
    return found


def channel(job: Job, output: Output, pixel: Pixel, has_y_up: bool) -> float:
    assert job.draw
    index = ((HEIGHT - 1 - pixel.y if has_y_up else pixel.y) * WIDTH + pixel.x) * 4 + pixel.channel
    image = output.images[pixel.target]
    return image[index] / 255 if texel_bytes(job.draw) == 4 else decode(pixel.scalar, image, index * 4)


def agrees(scalar: str, actual: float, expected: float) -> bool:
    if scalar == "float":
        return abs(actual - expected) <= TOLERANCE * max(1, min(abs(expected), 16), abs(expected) / 100)
    return (int(actual) - int(expected)) % 2**32 == 0
