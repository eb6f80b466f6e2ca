"""`python -m shaderd`, for an installation whose programs are not on PATH."""

import subprocess
import sys

from . import executable

sys.exit(subprocess.call([executable(), *sys.argv[1:]]))
