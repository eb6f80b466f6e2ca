"""Has shaderd build a batch of cases."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from corpus import tools
from corpus.build import Diagnostic, IndexEntry, Summary
from corpus.decode import decode
from corpus.layout import Layout
from corpus.project import table

from .case import Case
from .job import Stage
from .targets import SETTINGS

EXTENSIONS = {"glsl": "glsl", "hlsl": "hlsl", "hlsl-glslang": "hlsl", "slang": "slang", "wgsl": "wgsl"}


@dataclass
class Built:
    """One case on one target."""

    stages: list[Stage] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)


def source_path(folder: Path, case: Case) -> Path:
    return folder / f"{case.name}.{EXTENSIONS[case.language]}"


def build(folder: Path, cases: list[Case], target: str, options: list[str]) -> dict[str, Built]:
    """A build has one target, since a diagnostic names only one of the variants that have it."""
    manifest, out = folder / f"{target}.toml", folder / "out" / target
    tables = [table(f"[targets.{target}]", SETTINGS[target])]
    for case in cases:
        source_path(folder, case).write_text(case.source)
        tables += case_tables(case)
    manifest.write_text("\n".join(tables))
    summary = run_shaderd(["--manifest", str(manifest), "--out", str(out), *options], folder / "cache")

    built = {case.name: Built() for case in cases}
    for error in summary.errors():
        name = error.example.partition(".")[0]
        if name not in built:
            raise SystemExit(f"error: shaderd reports an error for no variant of {manifest}: {error.message}")
        built[name].errors.append(error)
    index = out / "index.json"
    entries = decode(list[IndexEntry], json.loads(index.read_text())["variants"]) if index.exists() else []
    permutations = {case.name: case.permutation for case in cases}
    artifacts = {
        entry.shader: out / entry.artifact
        for entry in entries
        if entry.permutation == permutations[entry.shader.partition(".")[0]]
    }
    for case in cases:
        paths = [artifacts.get(f"{case.name}.{stage}") for stage in case.entries]
        built[case.name].stages = [Stage(path, read_layout(path)) for path in paths if path]
    return built


def case_tables(case: Case) -> list[str]:
    tables = []
    for stage, entry in case.entries.items():
        keys: dict[str, object] = {"name": f"{case.name}.{stage}", "source": source_path(Path(), case).name}
        keys |= {"stage": stage, "entry": entry}
        if case.language == "glsl":
            keys["defines"] = {stage.upper(): 1}
        if case.language == "hlsl-glslang":
            keys["compiler"] = "glslang"
        tables.append(table("[[shader]]", keys | case.keys))
    if case.draw:
        shaders = [f"{case.name}.{stage}" for stage in case.entries]
        tables.append(table("[[program]]", {"name": f"{case.name}.program", "shaders": shaders}))
    return tables


def run_shaderd(arguments: list[str], cache: Path) -> Summary:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHADERD_")}
    environment |= {"SHADERD_CACHE_DIR": str(cache), "SHADERD_DATA_DIR": str(cache / "data")}
    environment["SHADERD_SLANG"] = str(tools.SLANG)
    command = [os.environ["SHADERD_BIN"], "--no-daemon", "build", "--json", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(f"error: `{' '.join(command)}` exited with {done.returncode}\n{done.stdout}{done.stderr}")
    return decode(Summary, json.loads(done.stdout))


def read_layout(artifact: Path) -> Layout:
    return decode(Layout, json.loads(Path(f"{artifact}.json").read_text()))
