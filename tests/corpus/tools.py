"""Where the outside tools are, as `scripts/tools` installs them."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PREFIX = REPOSITORY / "target/tools"
BIN = PREFIX / "bin"
SLANG = PREFIX / "unpacked/slangtorch/bin"
SLANGPY = PREFIX / "unpacked/slangpy"

# What is slow to make and does not depend on shaderd is kept here between runs.
KEPT = REPOSITORY / "target/corpus"

SOFTWARE_GL = {
    "__EGL_VENDOR_LIBRARY_DIRS": str(PREFIX / "share/glvnd/egl_vendor.d"),
    "EGL_PLATFORM": "surfaceless",
    "EGL_LOG_LEVEL": "fatal",
    "LIBGL_ALWAYS_SOFTWARE": "1",
    "MESA_SHADER_CACHE_DISABLE": "true",
}


def environment(**more: str) -> dict[str, str]:
    """For a tool that starts other tools, or loads their libraries."""
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "LD_LIBRARY_PATH": str(PREFIX / "lib"), **more}
