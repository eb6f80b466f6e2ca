"""One test: a source, what the host gives it, and what must come back."""

from dataclasses import dataclass, field

# Member names and indices. A matrix takes two: the column and the row, as a layout counts them.
type Steps = tuple[str | int, ...]

# Every draw goes to images of this size. A row then has a multiple of 256 bytes, as copies in WebGPU and D3D need.
WIDTH, HEIGHT = 64, 4
# The buffer of `uint4`s to which a compute stage writes the bits of values of any type.
RESULTS = "results"


@dataclass
class Value:
    """A `float`, `int` or `uint` in a buffer."""

    buffer: str
    steps: Steps
    scalar: str
    number: float


@dataclass
class Result:
    """A value that a buffer must have afterwards."""

    label: str
    value: Value


@dataclass
class Pixel:
    """A channel of a colour target. Row 0 is where y is -1 in clip space."""

    label: str
    target: int
    x: int
    y: int
    channel: int
    scalar: str
    number: float
    # Whether it holds only on Direct3D, or only elsewhere.
    on_direct3d: bool | None = None


@dataclass
class Stated:
    """A number that the source states, and so the layout must have."""

    # "offset", "row_major", "binding", "set", "input", "varying" or "workgroup_size".
    what: str
    name: str
    number: int
    steps: Steps = ()
    # The targets that it is not meant for.
    except_on: tuple[str, ...] = ()


@dataclass
class Attribute:
    scalar: str
    # Four numbers for each vertex, from vertex 0 on.
    vertices: list[list[float]]


@dataclass
class Draw:
    """A list of triangles. Those that go counter-clockwise, with y up, face the front."""

    attributes: dict[str, Attribute]
    # The scalar type at each location. A multisampled target has 8 bits to a channel, and the others have 32.
    targets: dict[int, str]
    vertices: int = 3
    first_vertex: int = 0
    instances: int = 1
    first_instance: int = 0
    samples: int = 1


@dataclass
class Specialized:
    """A constant that the host sets where the layout lists it."""

    id: int
    scalar: str
    number: float
    # What the results with these labels then are.
    results: dict[str, float]


@dataclass
class Case:
    language: str
    source: str
    # The entry point of each stage.
    entries: dict[str, str]
    name: str = ""
    # More keys for each stage's table in the manifest, and the variant to run if those give axes.
    keys: dict[str, object] = field(default_factory=dict)
    permutation: dict[str, str] = field(default_factory=dict)
    inputs: list[Value] = field(default_factory=list)
    # Two RGBA8 texels, side by side.
    textures: dict[str, bytes] = field(default_factory=dict)
    # Whether each sampler repeats, or else clamps. None of them filters.
    samplers: dict[str, bool] = field(default_factory=dict)
    specialized: list[Specialized] = field(default_factory=list)
    groups: tuple[int, int, int] = (1, 1, 1)
    draw: Draw | None = None
    results: list[Result] = field(default_factory=list)
    pixels: list[Pixel] = field(default_factory=list)
    stated: list[Stated] = field(default_factory=list)
    # Whether a fragment stage needs storage buffers, or anything else that GL ES 3.0 lacks.
    needs_es31: bool = False
    # Whether DXC's DXIL of an HLSL source would leave out part of what it says, such as a `vk::` attribute.
    needs_vulkan_hlsl: bool = False

    @property
    def is_for_slang(self) -> bool:
        return self.language in ("hlsl", "slang")
