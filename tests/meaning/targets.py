"""The targets that are built, and the runners that take each."""

from dataclasses import dataclass

from .case import Case

SETTINGS: dict[str, dict[str, object]] = {
    "spirv": {"format": "spirv"},
    "glsl": {"format": "glsl"},
    "essl310": {"format": "essl", "version": 310},
    "essl300": {"format": "essl", "version": 300},
    "wgsl": {"format": "wgsl"},
    "hlsl": {"format": "hlsl"},
    "cpp": {"format": "cpp"},
}


@dataclass(frozen=True)
class Runner:
    name: str
    target: str
    # In `runners`.
    module: str
    # Whether the API's first row is where y is 1 in clip space.
    has_y_up: bool = False

    @property
    def is_reference(self) -> bool:
        """It runs DXC's own code for an HLSL source, and takes only the layout from shaderd."""
        return self.name == "dxc"

    def takes(self, case: Case) -> bool:
        if self.is_reference:
            return case.language == "hlsl" and not case.needs_vulkan_hlsl
        if self.target == "cpp":
            # Slang's C++ leaves it to the host to sample a texture.
            return case.is_for_slang and case.draw is None and not case.textures
        if self.target == "essl300":
            return case.draw is not None and not case.needs_es31
        return True


RUNNERS = [
    Runner("spirv", "spirv", "lavapipe"),
    Runner("glsl", "glsl", "gl"),
    Runner("essl310", "essl310", "gl"),
    Runner("essl300", "essl300", "gl"),
    Runner("wgpu", "wgsl", "wgpu_native", has_y_up=True),
    Runner("dawn", "wgsl", "dawn", has_y_up=True),
    Runner("hlsl", "hlsl", "direct3d", has_y_up=True),
    Runner("dxc", "hlsl", "direct3d", has_y_up=True),
    Runner("cpp", "cpp", "cpp"),
]
NEED_VKD3D = ("hlsl", "dxc")
