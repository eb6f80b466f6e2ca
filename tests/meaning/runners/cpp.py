"""Slang's C++, compiled by g++ and called in this process."""

import ctypes
import functools
import itertools
import re
import struct
import subprocess
from pathlib import Path

from corpus.judges.native import ROOTS, after_prelude

from ..job import Job, Output, Wrong, is_written

COMPILER = ["g++", "-std=c++17", "-w", "-fPIC", "-pipe"]
NUMBERS = itertools.count()


def run(job: Job) -> Output:
    (stage,) = job.stages
    entry = load(stage.path)[stage.layout.entry_point]
    memory = {name: ctypes.create_string_buffer(data, len(data)) for name, data in job.buffers.items()}
    for _, binding in job.bindings():
        if binding.name in ROOTS:
            continue
        if binding.parent not in memory or binding.block is None:
            raise Wrong(f"layout: `{binding.name}` is in no struct that the host fills")
        contents = memory[binding.name]
        # A structured buffer's handle also has the number of its elements.
        handle = [ctypes.addressof(contents)] + [len(contents) // stride for stride in [binding.block.stride] if stride]
        struct.pack_into(f"<{len(handle)}Q", memory[binding.parent], binding.offset, *handle)
    groups = (ctypes.c_uint32 * 6)(0, 0, 0, *job.groups)
    entry(groups, memory.get("entryPointParams"), memory.get("globalParams"))
    return Output({binding.name: memory[binding.name].raw for _, binding in job.bindings() if is_written(binding)})


def load(artifact: Path) -> ctypes.CDLL:
    text = artifact.read_text()
    code = after_prelude(text)
    header, library = precompiled(text.removesuffix(code), artifact.parent), artifact.with_suffix(".so")
    command = [*COMPILER, "-shared", "-nostdlib", "-include", str(header), "-x", "c++", "-", "-o", str(library)]
    done = subprocess.run(command, input=code, capture_output=True, text=True)
    if done.returncode:
        raise Wrong("g++: " + "\n".join(re.findall(r"error: (.*)", done.stderr)))
    return ctypes.CDLL(str(library))


@functools.cache
def precompiled(prelude: str, folder: Path) -> Path:
    """The prelude takes far longer to compile than any shader. The libraries that it needs are loaded once, too."""
    for library in ("libm.so.6", "libstdc++.so.6"):
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    header = folder / f"prelude{next(NUMBERS)}.h"
    header.write_text(prelude)
    subprocess.run([*COMPILER, "-x", "c++-header", str(header)], check=True)
    return header
