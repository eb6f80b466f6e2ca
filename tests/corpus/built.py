"""Brings what any project has built before the corpus's judges, and prints the number of artifacts that are right."""

import argparse
import json
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from .artifact import Artifact
from .judging import court
from .project import Configuration, Shader, Target
from .verdict import Outcome

LANGUAGES = {".slang": "slang", ".hlsl": "hlsl", ".wgsl": "wgsl", ".wesl": "wgsl"}
DEFAULT_VERSIONS = {"essl": 310}


def artifact_of(entry: dict[str, Any], manifest: dict[str, Any], out: Path) -> Artifact:
    """The shader must have its source's name, which tells its language."""
    table = manifest.get("targets", {}).get(entry["target"], {})
    target_format = table.get("format", "spirv")
    target = Target(
        entry["target"], target_format, frozenset(), table.get("version", DEFAULT_VERSIONS.get(target_format))
    )
    name = entry["shader"]
    language = LANGUAGES.get(Path(name).suffix, "glsl")
    shader = Shader(name, name, language, entry["stage"], entry["entry"], table.get("env", "vulkan1.2"))
    level = table.get("optimize", "performance") if shader.goes_through_spirv(target) else None
    return Artifact(out / entry["artifact"], shader, Configuration(target, level), identity=entry["artifact"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--wine", action="store_true", help="also have DXC or FXC compile the HLSL")
    arguments = parser.parse_args()
    root: Path = arguments.project
    manifest = tomllib.loads((root / "shaderd.toml").read_text())
    out = root / "build/shaders"
    artifacts = [
        artifact_of(entry, manifest, out) for entry in json.loads((out / "index.json").read_text())["variants"]
    ]
    counts: Counter[Outcome] = Counter()
    with court(tries_corruptions=False, uses_wine=arguments.wine) as judges:
        for artifact in artifacts:
            judges.submit(artifact)
        for artifact in artifacts:
            verdict = judges.verdict(artifact)
            counts[verdict.outcome] += 1
            if verdict.outcome != Outcome.RIGHT:
                print(f"{artifact.identity}: {verdict.outcome.value}: {verdict.reason}", file=sys.stderr)
    print(counts[Outcome.RIGHT])
    return 1 if counts[Outcome.WRONG] else 0


if __name__ == "__main__":
    sys.exit(main())
