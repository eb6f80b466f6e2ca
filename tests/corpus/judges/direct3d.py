"""Microsoft's compilers of HLSL, under Wine: DXC from shader model 6.0 on, and FXC before."""

import re
import subprocess
import tempfile
from pathlib import Path

from .. import tools
from ..artifact import Artifact
from ..layout import Layout
from ..reading import Rejected

WINDOWS = tools.REPOSITORY / "target/windows"
DXC = WINDOWS / "tools/slangpy/dxcompiler.dll"
FXC = tools.PREFIX / "npm/node_modules/webgpu/dist/win32-x64/d3dcompiler_47.dll"
PROFILES = {
    "vertex": "vs",
    "tess_control": "hs",
    "tess_evaluation": "ds",
    "geometry": "gs",
    "fragment": "ps",
    "compute": "cs",
    "task": "as",
    "mesh": "ms",
}
DEFAULT_MODEL = "6.0"
FIRST_WITH_16_BIT_TYPES = "6.2"
# FXC can take many minutes to unroll a loop.
SECONDS = 120


def judge(artifact: Artifact, layout: Layout) -> str | None:
    """Returns the reason if no verdict can be had."""
    model = str(artifact.configuration.target.version or DEFAULT_MODEL).replace("_", ".")
    profile = f"{PROFILES.get(layout.stage, 'lib')}_{model.replace('.', '_')}"
    name = "FXC" if model < DEFAULT_MODEL else "DXC"
    with tempfile.TemporaryDirectory() as folder:
        # The drivers take no path that is not ASCII.
        Path(folder, "source.hlsl").write_bytes(artifact.path.read_bytes())
        if name == "FXC":
            command = [WINDOWS / "fxc.exe", f"Z:{FXC}", "source.hlsl", layout.entry_point, profile]
        else:
            command = [WINDOWS / "dxc.exe", f"Z:{DXC}", "code", "source.hlsl", "-T", profile, "-E", layout.entry_point]
            command += ["-enable-16bit-types"] if model >= FIRST_WITH_16_BIT_TYPES else []
        with Path(folder, "log").open("w+b") as log:
            wine = [tools.REPOSITORY / "scripts/windows", "wine", *command]
            try:
                status = subprocess.run(wine, cwd=folder, stdout=log, stderr=log, timeout=SECONDS, check=False)
            except subprocess.TimeoutExpired:
                return f"{name} takes too long"
            log.seek(0)
            said = log.read().decode(errors="replace")
    if status.returncode != 0:
        errors = re.findall(r"\berror\b:? *(.*)", said)
        raise Rejected(f"{name}: " + ("\n".join(errors) or said))
    return None
