"""The Slang with entry points in slangpy: its own shaders and those of its tests."""

import re
from pathlib import Path

from ..project import Project, Shader, Value
from ..tools import SLANGPY
from .files import copy, pairs

ENTRY_POINT = re.compile(r'^\s*\[shader\("(\w+)"\)\]\s*(?:\[.*\]\s*)*[\w ]+ (\w+)\s*[(<]', re.M)
STAGES = {"raygeneration": "ray_generation", "closesthit": "closest_hit", "anyhit": "any_hit"}

# What slangpy defines when it loads a file.
DEFINES: dict[str, dict[str, Value]] = {
    "blit": {
        "SRC_LAYOUT": 0,
        "SRC_KIND": 0,
        "SRC_TYPE": "float4",
        "DST_TYPE": "float4",
        "DST_FORMAT_ATTR": '[format("rgba8")]',
        "DST_SRGB": 1,
    },
}


def lay_out(root: Path, every: int) -> Project:
    copy(SLANGPY, root, {".slang", ".slangh"})
    files = [path for path in sorted(root.rglob("*.slang")) if ENTRY_POINT.search(path.read_text())]
    if every > 1:
        # That module takes longer to check than all the other files together.
        files = [path for path in files if not re.search(r'import "?slangpy', path.read_text())]
    shaders = []
    for path in files[::every]:
        source = path.relative_to(root).as_posix()
        stages = {entry: STAGES.get(stage, stage) for stage, entry in ENTRY_POINT.findall(path.read_text())}
        for entry, stage in stages.items():
            shader = Shader(f"{path.stem}-{entry}", source, "slang", stage, entry, include=["shaders", "slang"])
            shader.defines = DEFINES.get(path.stem, {})
            shaders.append(shader)
    return Project(root, shaders, pairs(shaders))
