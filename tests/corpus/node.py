"""Scripts for Node that answer each line of their input with a line of JSON."""

import functools
import json
import subprocess
from pathlib import Path

from . import tools


@functools.cache
def start(script: Path) -> subprocess.Popen[str]:
    """It ends with its input, and so with this process."""
    command = [tools.BIN / "node", script]
    environment = tools.environment(NODE_PATH=str(tools.PREFIX / "npm/node_modules"))
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True)


def ask(script: Path, request: str) -> object:
    process = start(script)
    assert process.stdin and process.stdout
    print(request, file=process.stdin, flush=True)
    line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"the process of {script.name} has ended")
    return json.loads(line)
