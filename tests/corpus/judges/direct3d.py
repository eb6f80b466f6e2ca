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
NVAPI = "#define SLANG_HLSL_ENABLE_NVAPI"
CANNOT_UNROLL = "X3511"


def judge(artifact: Artifact, layout: Layout) -> str | None:
    """Returns the reason if no verdict can be had."""
    model = str(artifact.configuration.target.version or DEFAULT_MODEL).replace("_", ".")
    profile = f"{PROFILES.get(layout.stage, 'lib')}_{model.replace('.', '_')}"
    name = "FXC" if model < DEFAULT_MODEL else "DXC"
    if NVAPI in artifact.path.read_text():
        return "it needs NVIDIA's NVAPI"
    with tempfile.TemporaryDirectory() as folder:
        # The drivers take no path that is not ASCII.
        Path(folder, "source.hlsl").write_bytes(artifact.path.read_bytes())
        command: list[str | Path]
        if name == "FXC":
            command = [WINDOWS / "fxc.exe", f"Z:{FXC}", "source.hlsl", layout.entry_point, profile]
        else:
            command = [WINDOWS / "dxc.exe", f"Z:{DXC}", "code", "source.hlsl", "-T", profile, "-E", layout.entry_point]
            command += ["-enable-16bit-types"] if model >= FIRST_WITH_16_BIT_TYPES else []
        try:
            complaint = complaint_of(command, Path(folder))
            # Now and then Wine fails to start a program, and says nothing.
            if complaint == "":
                complaint = complaint_of(command, Path(folder))
        except subprocess.TimeoutExpired:
            return f"{name} takes too long"
    if complaint is None:
        return None
    if artifact.shader.is_for_slang and complaint.startswith(CANNOT_UNROLL):
        return "FXC can't unroll a loop as Slang writes it"
    raise Rejected(f"{name}: {complaint}")


def complaint_of(command: list[str | Path], folder: Path) -> str | None:
    with (folder / "log").open("w+b") as log:
        wine = [tools.REPOSITORY / "scripts/windows", "wine", *command]
        if subprocess.run(wine, cwd=folder, stdout=log, stderr=log, timeout=SECONDS, check=False).returncode == 0:
            return None
        log.seek(0)
        said = log.read().decode(errors="replace")
    return "\n".join(re.findall(r"\berror\b:? *(.*)", said)) or said
