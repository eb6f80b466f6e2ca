//! What to compile, and how. Every field of the options is part of a key.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Conventions, ProjectPath, Stage};

/// The shader model of a target that names none, written as in [`BackOptions::version`].
pub(crate) const DEFAULT_SHADER_MODEL: u32 = 60;
/// In SPIR-V, the model only says what the source may use.
pub(crate) const SHADER_MODEL_FOR_SPIRV: u32 = 65;
pub(crate) const FIRST_WITH_LIBRARIES: u32 = 63;

/// A Vulkan or SPIR-V version, 1.`minor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    pub minor: u8,
}

impl Version {
    /// The newest SPIR-V that this version of Vulkan must accept.
    pub fn default_spirv(self) -> Self {
        let minor = match self.minor {
            0 => 0,
            1 => 3,
            2 => 5,
            _ => 6,
        };
        Self { minor }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Optimize {
    Performance,
    Size,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("enum" = ["glsl", "hlsl", "slang", "wgsl", "wesl"]))]
pub enum Language {
    Glsl,
    Hlsl,
    Slang,
    #[serde(alias = "wesl")]
    Wgsl,
}

impl Language {
    pub fn from_file_name(path: &str) -> Self {
        match path.to_ascii_lowercase().rsplit_once('.').map_or("", |(_, extension)| extension) {
            "hlsl" | "hlsli" | "fx" => Self::Hlsl,
            "slang" => Self::Slang,
            "wgsl" | "wesl" => Self::Wgsl,
            _ => Self::Glsl,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Spirv,
    Glsl,
    Essl,
    Msl,
    Hlsl,
    Wgsl,
    Cuda,
    Cpp,
    /// Whatever an outside compiler writes.
    Binary,
    Dxil,
}

impl Display for Format {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Vulkan,
    OpenGl,
    // HLSL that counts on DXC's macros, entry names and offsets.
    Dxc,
}

/// The options that every compiler has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontOptions {
    pub stage: Stage,
    pub entry: String,
    pub vulkan: Version,
    pub spirv: Version,
    pub debug: bool,
}

impl FrontOptions {
    /// The options of a survey, which looks at no particular entry point.
    pub fn for_survey() -> Self {
        let vulkan = Version { minor: 3 };
        Self { stage: Stage::Vertex, entry: String::new(), vulkan, spirv: vulkan.default_spirv(), debug: false }
    }

    /// The entry point without its namespaces.
    pub(crate) fn function_name(&self) -> &str {
        self.entry.rsplit(['.', ':']).next().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlslOptions {
    pub auto_bind: bool,
    pub auto_locations: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HlslOptions {
    pub register_shifts: RegisterShifts,
    pub matrix_order: MatrixOrder,
    pub buffer_layout: Option<BufferLayout>,
    /// `t0` and `s0` may come to one binding, since the back end gives out slots anew.
    pub bindings_may_overlap: bool,
    /// `half` has 16 bits.
    pub has_16_bit_types: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RegisterShifts {
    pub t: u32,
    pub s: u32,
    pub b: u32,
    pub u: u32,
    /// Only so many spaces, from 0 on, are shifted. The default is all.
    pub spaces: Option<u8>,
}

impl RegisterShifts {
    /// The shifts as flags for dxc or slangc. `wanted` is asked about each flag and its amount.
    pub(crate) fn flags(self, wanted: impl Fn(&str, u32) -> bool) -> String {
        let spaces = match self.spaces {
            Some(count) => Vec::from_iter((0..count).map(|space| space.to_string())),
            None => vec!["all".to_owned()],
        };
        let mut flags = String::new();
        for (register, shift) in [('t', self.t), ('s', self.s), ('b', self.b), ('u', self.u)] {
            let option = format!("-fvk-{register}-shift");
            if wanted(&option, shift) {
                flags.extend(spaces.iter().map(|space| format!(" {option} {shift} {space}")));
            }
        }
        flags
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MatrixOrder {
    #[default]
    Column,
    Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("enum" = ["standard", "std140", "std430", "scalar", "d3d"]))]
pub enum BufferLayout {
    // std140 for constant buffers, and std430 for the rest.
    #[serde(alias = "std140", alias = "std430")]
    Standard,
    Scalar,
    D3d,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackOptions {
    pub format: Format,
    /// Of the format: 410 for GLSL 4.10, 24 for MSL 2.4, 51 for shader model 5.1.
    pub version: Option<u32>,
    /// How many GL units each descriptor set gets.
    pub units_per_set: u32,
    /// Other stages, which are compiled apart, take their slots from the same tables.
    pub shares_slots: bool,
    pub vulkan: Version,
    pub optimize: Optimize,
    /// Keep names and debug info through the optimiser, and have a finisher write a PDB.
    pub debug: bool,
    /// If given, a variant that needs any other capability fails.
    pub capabilities: Option<Vec<String>>,
    /// The digests of the library of the target's [finisher](crate::Target::finisher), if that is to run.
    pub finisher: Vec<String>,
    pub conventions: Conventions,
    /// No draw has a first vertex or a first instance, so the code need not ask for them.
    pub draws_start_at_zero: bool,
    /// Do only what glslc or glslang does: make no layout, and validate only what goes through the optimiser.
    pub drop_in: Option<DropInOutput>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DropInOutput {
    pub opengl: bool,
    pub assembly: bool,
    /// Names and debug info are removed.
    pub strips: bool,
    pub preserves_bindings: bool,
    /// HLSL's code stays as glslang made it, which no driver need accept.
    pub never_legalizes: bool,
}

impl BackOptions {
    /// The options of a survey, which leave the front end's result as it is.
    pub fn for_survey() -> Self {
        Self {
            format: Format::Binary,
            version: None,
            units_per_set: 0,
            shares_slots: false,
            vulkan: Version { minor: 0 },
            optimize: Optimize::None,
            debug: false,
            capabilities: None,
            finisher: Vec::new(),
            conventions: Conventions::default(),
            draws_start_at_zero: false,
            drop_in: None,
        }
    }

    /// `None` for OpenGL's SPIR-V.
    pub(crate) fn vulkan_minor(&self) -> Option<u8> {
        if self.drop_in.is_some_and(|output| output.opengl) { None } else { Some(self.vulkan.minor) }
    }
}

/// One variant's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    pub source: ProjectPath,
    pub include: Vec<ProjectPath>,
    pub defines: BTreeMap<String, String>,
    /// What a setting of `false` defines. `None` leaves it undefined, as a preprocessor needs.
    pub text_of_false: Option<String>,
    /// GLSL's headers that come before the source.
    pub force_include: Vec<ProjectPath>,
    /// For GLSL that has no `#version`.
    pub default_version: Option<u32>,
    /// Slang's link-time constants, or GLSL's specialization constants.
    pub constants: BTreeMap<String, String>,
    /// Slang's type arguments, in the manifest's order.
    pub types: Vec<(String, String)>,
    /// The folders of WESL packages.
    pub packages: BTreeMap<String, ProjectPath>,
    pub max_include_depth: usize,
    pub max_includes: usize,
}

impl Request {
    pub(crate) fn define_lines(&self) -> String {
        self.defines.iter().flat_map(|(name, value)| ["#define ", name, " ", value, "\n"]).collect()
    }
}
