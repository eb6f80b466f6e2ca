//! Shader stages, and the names that they go by.

use serde::{Deserialize, Serialize};

/// The stages of a graphics pipeline are in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

struct StageNames {
    stage: Stage,
    name: &'static str,
    extension: &'static str,
    /// Its name in glslc's `#pragma shader_stage`.
    pragma: &'static str,
}

/// These are in the order of [`Stage`], which indexes them.
const STAGES: [StageNames; 14] = [
    StageNames { stage: Stage::Vertex, name: "vertex", extension: "vert", pragma: "vertex" },
    StageNames { stage: Stage::TessControl, name: "tess_control", extension: "tesc", pragma: "tesscontrol" },
    StageNames { stage: Stage::TessEvaluation, name: "tess_evaluation", extension: "tese", pragma: "tesseval" },
    StageNames { stage: Stage::Geometry, name: "geometry", extension: "geom", pragma: "geometry" },
    StageNames { stage: Stage::Task, name: "task", extension: "task", pragma: "task" },
    StageNames { stage: Stage::Mesh, name: "mesh", extension: "mesh", pragma: "mesh" },
    StageNames { stage: Stage::Fragment, name: "fragment", extension: "frag", pragma: "fragment" },
    StageNames { stage: Stage::Compute, name: "compute", extension: "comp", pragma: "compute" },
    StageNames { stage: Stage::RayGeneration, name: "ray_generation", extension: "rgen", pragma: "raygen" },
    StageNames { stage: Stage::Intersection, name: "intersection", extension: "rint", pragma: "intersect" },
    StageNames { stage: Stage::AnyHit, name: "any_hit", extension: "rahit", pragma: "anyhit" },
    StageNames { stage: Stage::ClosestHit, name: "closest_hit", extension: "rchit", pragma: "closest" },
    StageNames { stage: Stage::Miss, name: "miss", extension: "rmiss", pragma: "miss" },
    StageNames { stage: Stage::Callable, name: "callable", extension: "rcall", pragma: "callable" },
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
        STAGES[self as usize].name
    }

    /// The usual extension of this stage's files, such as `frag`.
    pub fn extension(self) -> &'static str {
        STAGES[self as usize].extension
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        STAGES.iter().find(|names| names.extension == extension).map(|names| names.stage)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        STAGES.iter().map(|names| names.name)
    }

    pub fn traces_rays(self) -> bool {
        self >= Self::RayGeneration
    }

    /// Whether it can be the last before the rasteriser.
    pub fn writes_positions(self) -> bool {
        matches!(self, Self::Vertex | Self::TessEvaluation | Self::Geometry | Self::Mesh)
    }

    /// Whether HLSL gives it `[numthreads]`.
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Takes any name that a stage goes by.
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some(names) = STAGES.iter().find(|names| [names.name, names.extension, names.pragma].contains(&name)) {
            return Some(names.stage);
        }
        HLSL_NAMES.iter().find(|(hlsl_name, _)| *hlsl_name == name).map(|(_, stage)| *stage)
    }

    /// Takes only the name in glslc's `#pragma shader_stage`.
    pub fn from_pragma(name: &str) -> Option<Self> {
        STAGES.iter().find(|names| names.pragma == name).map(|names| names.stage)
    }

    /// The stage of `a.frag`, `a.frag.glsl` or `a.frag.hlsl`, in any letter case.
    pub fn from_file_name(path: &str) -> Option<Self> {
        let path = path.to_ascii_lowercase();
        let without_language = [".glsl", ".hlsl", ".slang"].iter().find_map(|ending| path.strip_suffix(ending));
        let (_, extension) = without_language.unwrap_or(&path).rsplit_once('.')?;
        Self::from_extension(extension)
    }
}
