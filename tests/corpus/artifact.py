"""One built variant."""

import json
from dataclasses import dataclass
from pathlib import Path

from .decode import decode
from .layout import Layout
from .project import Configuration, Shader


@dataclass
class Artifact:
    path: Path
    shader: Shader
    configuration: Configuration
    # Equal for artifacts that would get the same verdict.
    identity: str
    # For a program's fragment stage: the vertex stage to link it with.
    partner: "Artifact | None" = None

    def text(self) -> str:
        return self.path.read_text()

    def layout(self) -> Layout:
        return decode(Layout, json.loads(Path(f"{self.path}.json").read_text()))
