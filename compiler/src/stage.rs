//! Shader stages, and the names that they go by.

use serde::{Deserialize, Serialize};

/// The stages of a graphics pipeline are in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Task,
    Mesh,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// Each stage's name, its file extension, and its name in glslc's `#pragma shader_stage`.
const STAGES: [(Stage, &str, &str, &str); 14] = [
    (Stage::Vertex, "vertex", "vert", "vertex"),
    (Stage::TessControl, "tess_control", "tesc", "tesscontrol"),
    (Stage::TessEvaluation, "tess_evaluation", "tese", "tesseval"),
    (Stage::Geometry, "geometry", "geom", "geometry"),
    (Stage::Task, "task", "task", "task"),
    (Stage::Mesh, "mesh", "mesh", "mesh"),
    (Stage::Fragment, "fragment", "frag", "fragment"),
    (Stage::Compute, "compute", "comp", "compute"),
    (Stage::RayGeneration, "ray_generation", "rgen", "raygen"),
    (Stage::Intersection, "intersection", "rint", "intersect"),
    (Stage::AnyHit, "any_hit", "rahit", "anyhit"),
    (Stage::ClosestHit, "closest_hit", "rchit", "closest"),
    (Stage::Miss, "miss", "rmiss", "miss"),
    (Stage::Callable, "callable", "rcall", "callable"),
];

/// The names in HLSL's `[shader("...")]` that differ from all of those.
const HLSL_NAMES: [(&str, Stage); 6] = [
    ("hull", Stage::TessControl),
    ("domain", Stage::TessEvaluation),
    ("pixel", Stage::Fragment),
    ("amplification", Stage::Task),
    ("raygeneration", Stage::RayGeneration),
    ("closesthit", Stage::ClosestHit),
];

impl Stage {
    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        STAGES.iter().map(|stage| stage.1)
    }

    /// Takes any name that a stage goes by.
    pub fn from_name(name: &str) -> Option<Self> {
        let hlsl = HLSL_NAMES.iter().find(|stage| stage.0 == name).map(|stage| stage.1);
        STAGES.iter().find(|stage| [stage.1, stage.2, stage.3].contains(&name)).map(|stage| stage.0).or(hlsl)
    }

    /// The stage of `a.frag`, `a.frag.glsl` or `a.frag.hlsl`.
    pub fn from_file_name(path: &str) -> Option<Self> {
        let (_, extension) = [".glsl", ".hlsl", ".slang"]
            .iter()
            .find_map(|ending| path.strip_suffix(ending))
            .unwrap_or(path)
            .rsplit_once('.')?;
        STAGES.iter().find(|stage| stage.2 == extension).map(|stage| stage.0)
    }
}
