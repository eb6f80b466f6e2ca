"""HLSL, compiled to DXIL by DXC under Wine, on vkd3d over lavapipe."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpus.compare import split_semantic
from corpus.judges.direct3d import DXC, PROFILES, WINDOWS
from corpus.tools import REPOSITORY

from ..case import HEIGHT, WIDTH, Draw
from ..job import CannotRun, Job, Output, Stage, Wrong, texel_bytes

# The numbers of DXGI's formats.
FORMATS = {"float": 2, "uint": 3, "int": 4}
RGBA8 = 28


class Server:
    """A program that answers each request with a line. It is started when it is needed."""

    def __init__(self, *command: str | Path) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None
        self.log = tempfile.TemporaryFile("a+", errors="replace")

    def ask(self, request: str) -> tuple[str | None, str]:
        """The answer, unless the program has ended; and what it has said meanwhile."""
        self.log.truncate(0)
        environment, pipe = {**os.environ, "VKD3D_SHADER_DEBUG": "warn"}, subprocess.PIPE
        # These programs bring their own libraries.
        del environment["LD_LIBRARY_PATH"]
        process = self.process = self.process or subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=self.log, env=environment, text=True
        )
        assert process.stdout
        print(request, file=process.stdin, flush=True)
        answer = process.stdout.readline()
        if not answer:
            process.wait()
            self.process = None
        self.log.seek(0)
        return answer or None, self.log.read()


COMPILER = Server(REPOSITORY / "scripts/windows", "wine", WINDOWS / "dxc.exe")
DEVICE = Server(REPOSITORY / "scripts/vkd3d", "--serve")


def run(job: Job) -> Output:
    lines = [f"code {to_dxil(job, stage).hex()}" for stage in job.stages]
    resources = by_register(job)
    for (kind, number, space), name in resources.items():
        data = int(job.samplers[name]) if kind == "sampler" else (job.buffers.get(name) or job.textures[name]).hex()
        lines.append(f"{kind} {number} {space} {data}")
    lines += draw(job, job.draw) if job.draw else ["dispatch {} {} {}".format(*job.groups)]
    answer, said = DEVICE.ask("\n".join(lines))
    if answer is None:
        complaints = re.findall(r"\b[EW]\d{4}: .*", said) or said.splitlines()[-3:]
        raise Wrong("vkd3d: " + "\n".join(complaints or ["it crashes"]))
    contents = list(map(bytes.fromhex, answer.split()))
    if job.draw:
        return Output(images=dict(enumerate(contents)))
    return Output(dict(zip((name for (kind, _, _), name in resources.items() if kind == "u"), contents, strict=True)))


def to_dxil(job: Job, stage: Stage) -> bytes:
    source, code = (Path(f"{stage.path}.{stage.layout.stage}.{suffix}") for suffix in ("dxc", "dxil"))
    source.write_text(job.constant_macros() + stage.path.read_text())
    arguments = [f"Z:{DXC}", f"Z:{code}", f"Z:{source}", "-T", f"{PROFILES[stage.layout.stage]}_6_0"]
    status, said = COMPILER.ask("\t".join([*arguments, "-E", stage.layout.entry_point, "-HV", "2021", *job.options]))
    if status is None:
        raise CannotRun("DXC crashes")
    if int(status):
        raise Wrong("DXC: " + "\n".join(re.findall(r"\berror\b:? *(.*)", said) or [said]))
    return code.read_bytes()


def by_register(job: Job) -> dict[tuple[str, int, int], str]:
    """The stages share one root signature."""
    listed = [(b.name, b.register, b.space) for stage in job.stages for b in stage.layout.push_constants if b.used]
    for _, binding in job.bindings():
        listed.append((binding.name, binding.register, binding.space))
        if binding.sampler_register:
            space = binding.space if binding.sampler_space is None else binding.sampler_space
            listed.append((binding.name, binding.sampler_register, space))
    found: dict[tuple[str, int, int], str] = {}
    for name, register, space in listed:
        if register is None:
            raise Wrong(f"layout: `{name}` has no register")
        kind = "sampler" if register[0] == "s" else "texture" if name in job.textures else register[0]
        if (other := found.setdefault((kind, int(register[1:]), space), name)) != name:
            raise Wrong(f"layout: `{other}` and `{name}` have one register")
    return found


def draw(job: Job, call: Draw) -> Iterator[str]:
    for given in job.inputs:
        yield "input {} {} {} {}".format(
            *split_semantic(given.semantic), FORMATS[given.attribute.scalar], given.data.hex()
        )
    # A gap gets a target too, which nothing writes.
    for location in range(max(call.targets) + 1):
        yield f"target {location} {RGBA8 if call.samples > 1 else FORMATS[call.targets.get(location, 'uint')]}"
    counts = f"{call.vertices} {call.instances} {call.first_vertex} {call.first_instance}"
    yield f"draw {WIDTH} {HEIGHT} {WIDTH * texel_bytes(call)} {call.samples} {counts}"
