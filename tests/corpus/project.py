"""The shaders of one source, and the ways in which they are built."""

import json
from dataclasses import dataclass, field
from pathlib import Path

type Value = str | int | bool

LEVELS = ["none", "size", "performance"]
GRAPHICS = frozenset({"vertex", "fragment"})
BASIC = GRAPHICS | {"compute"}
RAY_TRACING = frozenset({"ray_generation", "intersection", "any_hit", "closest_hit", "miss", "callable"})


@dataclass(frozen=True)
class Target:
    name: str
    format: str
    stages: frozenset[str]
    version: str | int | None = None


TARGETS = [
    Target("spirv", "spirv", BASIC | RAY_TRACING),
    Target("glsl", "glsl", BASIC),
    Target("essl310", "essl", BASIC, 310),
    Target("essl300", "essl", GRAPHICS, 300),
    Target("msl", "msl", BASIC),
    Target("hlsl", "hlsl", BASIC | RAY_TRACING, "6.6"),
    Target("hlsl51", "hlsl", BASIC, "5.1"),
    Target("wgsl", "wgsl", BASIC),
    Target("cuda", "cuda", RAY_TRACING | {"compute"}),
    Target("cpp", "cpp", frozenset({"compute"})),
]


@dataclass(frozen=True)
class Configuration:
    target: Target
    # None for code that does not pass through SPIR-V.
    level: str | None
    debug: bool = False

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.target.name, self.level, "debug" if self.debug else None]))


CONFIGURATIONS = [
    Configuration(target, level, debug)
    for target in TARGETS
    for debug in ([False, True] if target.format == "spirv" else [False])
    for level in [*LEVELS, None]
]


@dataclass
class Shader:
    """One entry point."""

    name: str
    source: str
    language: str
    stage: str
    entry: str = "main"
    env: str = "vulkan1.2"
    include: list[str] = field(default_factory=list)
    defines: dict[str, Value] = field(default_factory=dict)
    register_shifts: dict[str, int] = field(default_factory=dict)
    axes: dict[str, list[Value]] = field(default_factory=dict)
    constants: dict[str, list[Value]] = field(default_factory=dict)
    types: dict[str, list[Value]] = field(default_factory=dict)
    exclude: list[dict[str, Value]] = field(default_factory=list)

    @property
    def is_for_slang(self) -> bool:
        return self.language in ("slang", "hlsl")

    def goes_through_spirv(self, target: Target) -> bool:
        if target.format in ("spirv", "glsl", "essl"):
            return True
        return not self.is_for_slang and self.language != target.format

    def reaches(self, configuration: Configuration) -> bool:
        target = configuration.target
        if self.stage not in target.stages or (target.format in ("cuda", "cpp") and not self.is_for_slang):
            return False
        return self.goes_through_spirv(target) == (configuration.level is not None)


@dataclass
class Program:
    vertex: str
    fragment: str


@dataclass
class Project:
    root: Path
    shaders: list[Shader]
    programs: list[Program] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)


def manifest(project: Project, shaders: list[Shader], configuration: Configuration) -> str:
    target = configuration.target
    settings = {"format": target.format, "version": target.version, "optimize": configuration.level}
    tables = [table(f"[targets.{target.name}]", {**settings, "debug": configuration.debug})]
    if project.packages:
        tables.append(table("[packages]", {**project.packages}))
    for shader in shaders:
        keys = dict(vars(shader))
        if not shader.goes_through_spirv(target):
            del keys["env"]
            if target.format != "wgsl":
                del keys["register_shifts"]
        tables.append(table("[[shader]]", keys))
    names = {shader.name for shader in shaders}
    for program in project.programs:
        if {program.vertex, program.fragment} <= names:
            stages = [program.vertex, program.fragment]
            tables.append(table("[[program]]", {"name": "+".join(stages), "shaders": stages}))
    return "\n".join(tables)


def table(header: str, keys: dict[str, object]) -> str:
    return header + "\n" + "".join(f"{key} = {toml(value)}\n" for key, value in keys.items() if value)


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)
