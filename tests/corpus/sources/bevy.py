"""Bevy's physically based renderer, in WESL."""

import re
from pathlib import Path

from crates import crate_folder

from ..project import Project, Shader, Value
from .files import copy, pairs

VERSION = "0.20.1"
PACKAGES = ["bevy_pbr", "bevy_render", "bevy_core_pipeline"]
ENTRY_POINT = re.compile(r"^\s*(?:@\w+\([^\n]*\)\s*)?@(vertex|fragment|compute)\b.*?\bfn\s+(\w+)", re.M | re.S)

CONSTANTS: dict[str, Value] = {
    "MATERIAL_BIND_GROUP": 3,
    "MAX_CASCADES_PER_LIGHT": 4,
    "MAX_DIRECTIONAL_LIGHTS": 10,
    "MAX_RECT_LIGHTS": 8,
    "SAMPLES_PER_SLICE_SIDE": 3,
    "SLICE_COUNT": 3,
    "SORTED_FRAGMENT_MAX_COUNT": 8,
    "TONEMAPPING_LUT_TEXTURE_BINDING_INDEX": 18,
    "TONEMAPPING_LUT_SAMPLER_BINDING_INDEX": 19,
}

# A desktop's forward pass, over a mesh with the usual attributes.
FEATURES = """
    AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3 AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6
    VERTEX_POSITIONS VERTEX_NORMALS VERTEX_UVS VERTEX_UVS_A VERTEX_TANGENTS VERTEX_OUTPUT_INSTANCE_INDEX
    STANDARD_MATERIAL_NORMAL_MAP SHADOW_FILTER_METHOD_GAUSSIAN VIEW_PROJECTION_PERSPECTIVE
"""
PREPASS = "PREPASS_PIPELINE PREPASS_FRAGMENT NORMAL_PREPASS NORMAL_PREPASS_OR_DEFERRED_PREPASS"

# What the pipelines of other passes add, by the start of a file's path.
PASS_FEATURES = {
    "cluster/cluster_raster": "POPULATE_PASS",
    "deferred/": "DEFERRED_LIGHTING_PIPELINE DEFERRED_PREPASS DEPTH_PREPASS",
    "meshlet/": "MESHLET_VISIBILITY_BUFFER_RASTER_PASS_OUTPUT MESHLET_FIRST_CULLING_PASS",
    "meshlet/cull_bvh": "MESHLET_BVH_CULLING_PASS",
    "meshlet/cull_clusters": "MESHLET_CLUSTER_CULLING_PASS",
    "meshlet/cull_instances": "MESHLET_INSTANCE_CULLING_PASS",
    "meshlet/meshlet_mesh_material": "MESHLET_MESH_MATERIAL_PASS PREPASS_FRAGMENT NORMAL_PREPASS",
    "meshlet/visibility_buffer": "MESHLET_VISIBILITY_BUFFER_RASTER_PASS",
    "prepass/": PREPASS,
    "render/build_indirect_params": "INDEXED EARLY_PHASE",
    "render/mesh_preprocess": "INDIRECT FRUSTUM_CULLING WRITE_INDIRECT_PARAMETERS_METADATA",
    "render/pbr_prepass": PREPASS,
    "render/wireframe": "WIREFRAME_WIDE",
    "ssr": "DEFERRED_PREPASS DEPTH_PREPASS SCREEN_SPACE_REFLECTIONS",
    "volumetric_fog/": "DENSITY_TEXTURE",
}


def lay_out(root: Path, every: int) -> Project:
    for package in PACKAGES:
        copy(crate_folder(package, VERSION) / "src", root / package, {".wesl"})
    folder = root / PACKAGES[0]
    files = [path for path in sorted(folder.rglob("*.wesl")) if ENTRY_POINT.search(path.read_text())]
    shaders = []
    for path in files[::every]:
        stem = path.relative_to(folder).with_suffix("").as_posix()
        features = FEATURES.split()
        for start, added in PASS_FEATURES.items():
            if stem.startswith(start):
                features += added.split()
        stages = {entry: stage for stage, entry in ENTRY_POINT.findall(path.read_text())}
        for entry, stage in stages.items():
            defines = CONSTANTS | dict.fromkeys(features, True) | {"VERTEX_SHADER": stage == "vertex"}
            source = path.relative_to(root).as_posix()
            shaders.append(Shader(f"{stem}-{entry}", source, "wgsl", stage, entry, defines=defines))
    return Project(root, shaders, pairs(shaders), {package: package for package in PACKAGES})
