"""Gets the sources of a published crate through cargo."""

import os
import subprocess
import tempfile
from pathlib import Path


def crate_folder(name: str, version: str) -> Path:
    with tempfile.TemporaryDirectory() as outside_any_workspace:
        subprocess.run(
            ["cargo", "info", f"{name}@{version}"], cwd=outside_any_workspace, check=True, capture_output=True
        )
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return next(home.glob(f"registry/src/*/{name}-{version}"))
