//! What to compile, and how. Every field of the options is part of a key.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Glsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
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
    (Stage::Fragment, "fragment", "frag", "fragment"),
    (Stage::Compute, "compute", "comp", "compute"),
    (Stage::Task, "task", "task", "task"),
    (Stage::Mesh, "mesh", "mesh", "mesh"),
    (Stage::RayGeneration, "ray_generation", "rgen", "raygen"),
    (Stage::Intersection, "intersection", "rint", "intersect"),
    (Stage::AnyHit, "any_hit", "rahit", "anyhit"),
    (Stage::ClosestHit, "closest_hit", "rchit", "closest"),
    (Stage::Miss, "miss", "rmiss", "miss"),
    (Stage::Callable, "callable", "rcall", "callable"),
];

impl Stage {
    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        STAGES.iter().map(|stage| stage.1)
    }

    /// Takes any of a stage's three names.
    pub fn from_name(name: &str) -> Option<Self> {
        STAGES.iter().find(|stage| [stage.1, stage.2, stage.3].contains(&name)).map(|stage| stage.0)
    }

    /// The stage of `a.frag` or `a.frag.glsl`.
    pub fn from_file_name(path: &str) -> Option<Self> {
        let (_, extension) = path.strip_suffix(".glsl").unwrap_or(path).rsplit_once('.')?;
        STAGES.iter().find(|stage| stage.2 == extension).map(|stage| stage.0)
    }
}

/// A Vulkan or SPIR-V version, 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    pub minor: u8,
}

impl Version {
    /// The newest SPIR-V that this version of Vulkan must accept.
    pub fn default_spirv(self) -> Self {
        Self { minor: [0, 3, 5].get(usize::from(self.minor)).copied().unwrap_or(6) }
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok()).filter(|minor| *minor <= 6);
        minor
            .map(|minor| Self { minor })
            .ok_or_else(|| format!("unknown version `{text}`, expected \"1.0\" to \"1.6\""))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Optimize {
    Performance,
    Size,
    None,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontOptions {
    pub language: Language,
    pub stage: Stage,
    pub entry: String,
    pub vulkan: Version,
    pub spirv: Version,
    pub debug: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackOptions {
    pub vulkan: Version,
    pub optimize: Optimize,
    /// Keep names and debug info through the optimiser.
    pub debug: bool,
    /// If given, a variant that needs any other capability fails.
    pub capabilities: Option<Vec<String>>,
}

/// One variant's source. Paths are as [`Sources`](crate::Sources) takes them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub source: String,
    pub include: Vec<String>,
    pub defines: BTreeMap<String, String>,
    pub max_include_depth: usize,
}

impl Request {
    pub(crate) fn define_lines(&self) -> String {
        self.defines.iter().flat_map(|(name, value)| ["#define ", name, " ", value, "\n"]).collect()
    }
}
