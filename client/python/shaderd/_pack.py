"""Reading the files that `shaderd pack` writes."""

import json

from ._native import Handle, StrPath, c_text, checked, library
from ._values import Shader, Variant, as_variant, c_variant, take_shader


class Pack:
    """One target's variants in one file. It needs no daemon."""

    def __init__(self, path: StrPath) -> None:
        self._handle = Handle(library().shaderd_reader_open(c_text(path)), library().shaderd_reader_close)

    def get(self, variant: Variant | str) -> Shader:
        with self._handle.use() as reader:
            return take_shader(library().shaderd_reader_get(reader, c_variant(as_variant(variant))))

    def variants(self) -> list[Variant]:
        """The full name of each variant that it has."""
        with self._handle.use() as reader:
            names = json.loads(checked(library().shaderd_reader_variants_json(reader)))
        return [Variant(name["shader"], name["permutation"], name["target"], name["entry"]) for name in names]

    def close(self) -> None:
        self._handle.close()

    def __enter__(self) -> "Pack":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
