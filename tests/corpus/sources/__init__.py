"""Each source copies its shaders into a folder, and lists their entry points. None but our examples is committed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..project import Project
from . import bevy, examples, slangpy, vello, workloads


@dataclass(frozen=True)
class Source:
    name: str
    # Takes every Nth of its variants, or of its files.
    lay_out: Callable[[Path, int], Project]
    every_in_sample: int
    is_large: bool = False


SOURCES = [
    Source("ggml", workloads.lay_out_ggml, 191, is_large=True),
    Source("fsr2-glsl", partial(workloads.lay_out_fsr2, "glsl"), 587, is_large=True),
    Source("fsr2-hlsl", partial(workloads.lay_out_fsr2, "hlsl"), 201, is_large=True),
    Source("vello", vello.lay_out, 6),
    Source("bevy", bevy.lay_out, 4),
    Source("slangpy", slangpy.lay_out, 7),
    Source("examples", examples.lay_out, 2),
]
