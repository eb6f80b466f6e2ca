"""Has Dawn compile WGSL, and create the pipeline that a host would make from the layout alone."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from .. import node
from ..decode import decode
from ..layout import Binding, Image, Layout, Varying, vector_of
from ..reading import Rejected, Vector, round_up

type Json = dict[str, object]

VISIBILITY = {"vertex": 1, "fragment": 2, "compute": 4}
ACCESS = {"read": "read-only", "write": "write-only", "read_write": "read-write"}
SAMPLE_TYPES = {"float": "float", "half": "float", "int": "sint", "uint": "uint"}
FORMAT_SUFFIXES = {"": "unorm", "f": "float", "i": "sint", "ui": "uint", "_snorm": "snorm", "snorm": "snorm"}
PACKED_FORMATS = {"r11g11b10f": "rg11b10ufloat", "rgb10a2": "rgb10a2unorm", "rgb10a2ui": "rgb10a2uint"}


@dataclass
class Answer:
    """Dawn's complaints."""

    module: str | None = None
    pipeline: str | None = None


def ask(code: str, layout: Layout, interpolations: dict[int, str], constants: dict[str, int]) -> Answer:
    """`interpolations` has the attribute of each input that has one, and `constants` the overrides with no default."""
    used = [binding for binding in layout.bindings if binding.used]
    sets = range(max((binding.set for binding in used), default=-1) + 1)
    request = {
        "code": code,
        "stage": layout.stage,
        "entryPoint": layout.entry_point,
        "groups": [[entry(binding, layout) for binding in used if binding.set == number] for number in sets],
        "immediateSize": max((round_up(block.size, 16) for block in layout.push_constants), default=0),
        "constants": constants,
        "attributes": [attribute(varying) for varying in layout.inputs],
        "targets": targets(layout.outputs) if layout.stage == "fragment" else [],
        "feeder": feeder(layout.inputs, interpolations),
    }
    return decode(Answer, node.ask(Path(__file__).with_suffix(".mts"), json.dumps(request)))


def entry(binding: Binding, layout: Layout) -> Json:
    return {"binding": binding.binding, "visibility": VISIBILITY[layout.stage], **resource(binding)}


def resource(binding: Binding) -> Json:
    size = binding.block.min_binding_size or 0 if binding.block else 0
    image = binding.image or Image()
    view = image.dimension + ("-array" if image.arrayed else "")
    if binding.kind == "uniform_buffer":
        return {"buffer": {"type": "uniform", "minBindingSize": size}}
    if binding.kind == "storage_buffer":
        kind = "read-only-storage" if binding.access == "read" else "storage"
        return {"buffer": {"type": kind, "minBindingSize": size}}
    if binding.kind == "sampler":
        # Any sampler may be bound as one that does not filter, and only such a one goes with every texture.
        return {"sampler": {"type": "comparison" if binding.comparison else "non-filtering"}}
    if binding.kind == "storage_image":
        access = ACCESS.get(binding.access or "")
        return {"storageTexture": {"access": access, "format": texture_format(image), "viewDimension": view}}
    if image.external:
        return {"externalTexture": {}}
    sample_type = "depth" if image.depth else SAMPLE_TYPES.get(image.sampled_type)
    if sample_type == "float" and image.multisampled:
        sample_type = "unfilterable-float"
    return {"texture": {"sampleType": sample_type, "viewDimension": view, "multisampled": image.multisampled}}


def texture_format(image: Image) -> str | None:
    """WebGPU's name for a format that the layout names as GLSL does."""
    if match := re.fullmatch(rf"([rgba]+\d+)({'|'.join(FORMAT_SUFFIXES)})", image.format or ""):
        return match[1] + FORMAT_SUFFIXES[match[2]]
    return PACKED_FORMATS.get((image.format or "").replace("_", ""), image.format)


def vector(varying: Varying) -> Vector:
    found = vector_of(varying.type)
    if found is None or found.kind == "bool":
        raise Rejected(f"layout: no pipeline can have the varying `{varying.name}` of type `{varying.type}`")
    return found


def attribute(varying: Varying) -> Json:
    found = vector(varying)
    name = SAMPLE_TYPES[found.kind] + "32" + (f"x{found.length}" if found.length > 1 else "")
    return {"shaderLocation": varying.location, "offset": 0, "format": name}


def targets(outputs: list[Varying]) -> list[Json | None]:
    found: list[Json | None] = [None] * (max((output.location for output in outputs), default=-1) + 1)
    for output in outputs:
        channels = {1: "r", 4: "rgba"}.get(vector(output).length, "rg")
        kind = SAMPLE_TYPES[vector(output).kind].replace("float", "unorm")
        found[output.location] = {"format": f"{channels}8{kind}"}
    return found


def feeder(inputs: list[Varying], interpolations: dict[int, str]) -> str:
    members = ["@builtin(position) position: vec4f"]
    for varying in inputs:
        found = vector(varying)
        scalar = f"{found.kind[0]}{found.scalar_size * 8}"
        spelled = f"vec{found.length}<{scalar}>" if found.length > 1 else scalar
        default = "" if found.kind == "float" else "@interpolate(flat)"
        interpolation = interpolations.get(varying.location, default)
        members.append(f"@location({varying.location}) {interpolation} at_{varying.location}: {spelled}")
    return f"enable f16; struct Out {{ {', '.join(members)} }} @vertex fn main() -> Out {{ return Out(); }}"
