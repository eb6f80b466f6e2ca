"""What a caller gives and gets, and its form in C."""

import ctypes
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ._layout import Layout
from ._native import CFile, CShader, CSources, CVariant, c_text, checked, library

Value = str | int | float | bool


@dataclass(frozen=True)
class Variant:
    """Names a variant. Whatever is left out takes its default."""

    shader: str
    permutation: Mapping[str, Value] = field(default_factory=dict)
    """A value for each axis, as in the manifest. The values are kept as text, so `True` becomes `"true"`."""
    target: str = ""
    entry: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "permutation", {axis: label(value) for axis, value in self.permutation.items()})

    def __hash__(self) -> int:
        return hash((self.shader, frozenset(self.permutation.items()), self.target, self.entry))


@dataclass(frozen=True)
class Sources:
    """Text that is in no file, for one variant."""

    files: Mapping[str, str] = field(default_factory=dict)
    """Each text by its path from the project's root. It hides any file at that path."""
    defines: Mapping[str, Value] = field(default_factory=dict)
    stage: str = ""
    """It is only needed if neither the manifest, the path nor the source gives one."""


@dataclass(frozen=True)
class Shader:
    """A compiled variant."""

    code: bytes = field(repr=False)
    stage: str
    entry_point: str
    """The entry point's name in `code`."""
    digest: str
    """The BLAKE3 digest of `code`, in hex."""
    layout: Layout = field(repr=False)


@dataclass(frozen=True)
class Update:
    """What has changed for a subscription. The stages of a program come in one update."""

    generation: int
    shaders: dict[Variant | str, Shader]
    """The variants with new code or a new layout, by the names that they were followed under."""
    new_layouts: set[Variant | str]
    """Those of them whose pipeline layout must be made again."""
    failed: set[Variant | str]
    """The variants that fail now. Their last good code still stands."""
    diagnostics: str
    """All errors and warnings that hold now, with one on each line."""


def label(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def define_arguments(defines: Mapping[str, Value]) -> list[str]:
    """As in the manifest, `True` defines a macro as 1, and `False` does not define it."""
    return [f"{name}={1 if value is True else value}" for name, value in defines.items() if value is not False]


def c_texts(texts: Iterable[str]) -> "ctypes.Array[ctypes.c_char_p]":
    encoded = [c_text(text) for text in texts]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def as_variant(variant: Variant | str) -> Variant:
    if not isinstance(variant, Variant | str):
        raise TypeError(f"expected a Variant or a shader's name, not {type(variant).__name__}")
    return Variant(variant) if isinstance(variant, str) else variant


def c_variant(variant: Variant) -> CVariant:
    settings = c_texts(f"{axis}={value}" for axis, value in variant.permutation.items())
    return CVariant(c_text(variant.shader), settings, len(settings), c_text(variant.target), c_text(variant.entry))


def c_sources(sources: Sources) -> CSources:
    if not isinstance(sources, Sources):
        raise TypeError(f"expected Sources(files), not {type(sources).__name__}")
    files = (CFile * len(sources.files))(*(CFile(c_text(path), c_text(text)) for path, text in sources.files.items()))
    defines = c_texts(define_arguments(sources.defines))
    return CSources(files, len(files), defines, len(defines), c_text(sources.stage))


def copy_shader(shader: CShader) -> Shader:
    return Shader(
        code=ctypes.string_at(shader.code, shader.code_size),
        stage=shader.stage.decode(),
        entry_point=shader.entry_point.decode(),
        digest=shader.digest.decode(),
        layout=json.loads(shader.layout_json),
    )


def take_shader(pointer: "ctypes._Pointer[CShader]") -> Shader:
    checked(pointer)
    try:
        return copy_shader(pointer.contents)
    finally:
        library().shaderd_free_shader(pointer)
