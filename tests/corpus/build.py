"""Runs shaderd."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .artifact import Artifact
from .decode import decode
from .project import Configuration, Project, Shader, manifest
from .tools import SLANG


@dataclass
class Diagnostic:
    severity: str
    message: str
    line: int = 0
    code: str | None = None
    variants: int = 1
    example: str = ""


@dataclass
class Summary:
    """What `build --json` prints."""

    variants: int = 0
    failed: int = 0
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    def not_optimised(self) -> int:
        return sum(warning.variants for warning in self.diagnostics if warning.message.startswith("not optimised"))


@dataclass
class IndexEntry:
    shader: str
    artifact: str
    digest: str
    layout_digest: str
    permutation: dict[str, str] = field(default_factory=dict)


@dataclass
class Build:
    """A project's shaders in one configuration."""

    project: Project
    configuration: Configuration
    shaders: list[Shader]
    cache: Path

    @property
    def manifest(self) -> Path:
        return self.project.root / f"{self.configuration.name}.toml"

    @property
    def out(self) -> Path:
        return self.project.root / "out" / self.configuration.name

    def run(self, only: list[Shader] | None = None) -> Summary:
        self.manifest.write_text(manifest(self.project, self.shaders, self.configuration))
        command: list[str | Path] = [os.environ["SHADERD_BIN"], "--no-daemon", "build", "--json"]
        command += ["--manifest", self.manifest, "--out", self.out, *(shader.name for shader in only or [])]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SHADERD_")}
        environment = {**inherited, "SHADERD_CACHE_DIR": str(self.cache), "SHADERD_SLANG": str(SLANG)}
        environment["SHADERD_DATA_DIR"] = str(self.cache / "data")
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise SystemExit(f"error: shaderd exited with {done.returncode} on {self.manifest}\n{done.stderr}")
        return decode(Summary, json.loads(done.stdout))

    def artifacts(self) -> list[Artifact]:
        index = self.out / "index.json"
        entries = decode(list[IndexEntry], json.loads(index.read_text())["variants"]) if index.exists() else []
        shaders = {shader.name: shader for shader in self.shaders}
        artifacts = []
        for position, entry in enumerate(entries):
            artifact = self.artifact(entry, shaders[entry.shader])
            if partners := self.vertex_stages(entry, entries):
                # Taking them in turn links every vertex stage, without linking every pair.
                partner = partners[position % len(partners)]
                artifact.partner = self.artifact(partner, shaders[partner.shader])
                artifact.identity += artifact.partner.identity
            artifacts.append(artifact)
        return artifacts

    def artifact(self, entry: IndexEntry, shader: Shader) -> Artifact:
        identity = " ".join([self.configuration.target.name, shader.env, entry.digest, entry.layout_digest])
        return Artifact(self.out / entry.artifact, shader, self.configuration, identity)

    def vertex_stages(self, fragment: IndexEntry, entries: list[IndexEntry]) -> list[IndexEntry]:
        names = {program.vertex for program in self.project.programs if program.fragment == fragment.shader}
        if not names:
            return []
        return [
            entry
            for entry in entries
            if entry.shader in names
            and all(fragment.permutation.get(axis, value) == value for axis, value in entry.permutation.items())
        ]
