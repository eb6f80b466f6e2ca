"""Build shaders with shaderd, get their code and layouts, follow edits, and read packs."""

import pkgutil

from ._build import BuildError, BuildSummary, Diagnostic
from ._layout import Binding, Block, Layout, Member, Varying
from ._native import Error, executable
from ._pack import Pack
from ._project import Project, Subscription
from ._values import Shader, Sources, Update, Value, Variant

# A client that was generated from the protos is the package `shaderd.v1`, in some other folder.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Binding",
    "Block",
    "BuildError",
    "BuildSummary",
    "Diagnostic",
    "Error",
    "Layout",
    "Member",
    "Pack",
    "Project",
    "Shader",
    "Sources",
    "Subscription",
    "Update",
    "Value",
    "Variant",
    "Varying",
    "executable",
]
