"""WGSL on Dawn, which is Chrome's WebGPU, over lavapipe. dawn.mts does the work."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from corpus.decode import decode
from corpus.node import ask

from ..job import Job, Output, Wrong
from .webgpu import request_for


@dataclass
class Answer:
    error: str | None = None
    # In hexadecimal.
    buffers: dict[str, str] = field(default_factory=dict)
    images: dict[str, str] = field(default_factory=dict)


def run(job: Job) -> Output:
    line = json.dumps(asdict(request_for(job)), default=bytes.hex)
    answer = decode(Answer, ask(Path(__file__).with_suffix(".mts"), line))
    if answer.error:
        raise Wrong("Dawn: " + answer.error.rpartition("error: ")[2])
    buffers = {name: bytes.fromhex(data) for name, data in answer.buffers.items()}
    return Output(buffers, {int(location): bytes.fromhex(data) for location, data in answer.images.items()})
