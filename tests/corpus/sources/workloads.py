"""ggml and FSR 2, with the variants that the benchmark builds."""

import hashlib
import itertools
import json
import tempfile
from pathlib import Path

import fsr2
import ggml
from crates import crate_folder

from ..project import Project, Shader, Value
from ..tools import KEPT
from .files import copy

# Far enough apart that no two registers meet, and small enough to be GL's units.
FSR2_SHIFTS = {"u": 0, "t": 16, "b": 40, "s": 48}


def lay_out_ggml(root: Path, every: int) -> Project:
    sources = crate_folder(ggml.CRATE, ggml.VERSION) / ggml.SHADERS
    copy(sources, root, {".comp", ".glsl"})
    shaders = [
        Shader(variant.name, variant.source, "glsl", "compute", env=variant.env, defines={**variant.defines})
        for variant in ggml_variants(sources)[::every]
    ]
    return Project(root, shaders)


def ggml_variants(sources: Path) -> list[ggml.Variant]:
    """They come from compiling and running ggml's generator, which is worth doing only once."""
    kept = KEPT / f"ggml-{hashlib.sha256(Path(ggml.__file__).read_bytes()).hexdigest()[:16]}.json"
    if not kept.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
            written = Path(scratch) / kept.name
            written.write_text(json.dumps([vars(variant) for variant in ggml.record_variants(sources, Path(scratch))]))
            written.replace(kept)
    return [ggml.Variant(**fields) for fields in json.loads(kept.read_text())]


def lay_out_fsr2(language: str, root: Path, every: int) -> Project:
    copy(crate_folder(fsr2.CRATE, fsr2.VERSION) / fsr2.SHADERS, root, {".h", f".{language}"})
    shaders = []
    for source in sorted(root.glob(f"*_pass.{language}")):
        axes = fsr2.axes_of(source, language, len(fsr2.AXES))
        for values in itertools.product([0, 1], repeat=len(axes)):
            defines: dict[str, Value] = {**fsr2.DEFINES, **fsr2.LANGUAGE_DEFINES[language]}
            defines.update(zip(axes, values, strict=True))
            name = f"{source.stem}-{''.join(map(str, values))}"
            shader = Shader(name, source.name, language, "compute", fsr2.ENTRY[language], defines=defines)
            if language == "glsl":
                shader.env = "vulkan1.1"
            else:
                shader.register_shifts = FSR2_SHIFTS
            shaders.append(shader)
    # With an even step, the last axis would never change.
    return Project(root, shaders[every // 2 :: every | 1])
