//! The manifest's keys, as they are written. Their comments become the JSON Schema's descriptions.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU16};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use shaderd_compiler::{
    BufferLayout, DepthRange, Dialect, Format, Language, MatrixOrder, Optimize, RegisterShifts, SlotRules, Version,
};
use toml::{Spanned, Value};

use super::Limits;

pub type SpannedMap<T> = IndexMap<Spanned<String>, T>;

/// The schema's stand-ins for `Table` and `Value`.
type Map<T> = BTreeMap<String, T>;

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum Plain {
    Boolean(bool),
    Number(f64),
    Text(String),
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum PlainOrList {
    One(Plain),
    Many(Vec<Plain>),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "shaderd.toml")]
pub struct Tables {
    /// Settings for every shader.
    pub project: Project,
    /// What to compile for, by name. With none there is one, named `spirv`.
    #[schemars(with = "Map<TargetTable>")]
    pub targets: SpannedMap<TargetTable>,
    /// Axes that shaders take with `shared_axes`.
    #[schemars(with = "Map<Vec<Plain>>")]
    pub axes: SpannedMap<Vec<Value>>,
    /// The shaders.
    #[schemars(with = "Vec<ShaderTable>")]
    pub shader: Vec<Spanned<ShaderTable>>,
    /// Stages that are checked against each other, and hot-reloaded together.
    pub program: Vec<Program>,
    /// Outside compilers, by name.
    #[schemars(with = "Map<CompilerTable>")]
    pub compilers: SpannedMap<CompilerTable>,
    /// The folders of WESL packages, by name.
    pub packages: IndexMap<String, String>,
    /// Which versions of outside toolchains to accept.
    pub toolchain: Toolchain,
    /// A team cache and a build farm.
    pub remote: RemoteTable,
    /// What is refused as too large.
    pub limits: Limits,
}

#[derive(Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Remote")]
pub struct RemoteTable {
    /// The team cache, as grpc://HOST:PORT or grpcs://.
    pub cache: Option<String>,
    /// The build farm, as grpc://HOST:PORT or grpcs://.
    pub executor: Option<String>,
    /// The farm's blob store, if it has an address of its own. The default is the farm, or the team cache if it has none.
    pub executor_store: Option<String>,
    /// A folder that `shaderd toolchain worker` has written, to run on the farm. Windows and macOS need one.
    pub worker: Option<String>,
    /// The instance name.
    pub instance: String,
    /// Upload nothing.
    pub read_only: bool,
    /// A PEM file with the certificate authority to trust.
    pub ca: Option<String>,
    /// How long a round trip may take, with its retries.
    pub timeout_seconds: u16,
    /// The farm's platform properties.
    pub platform: BTreeMap<String, String>,
    /// Actions in flight.
    pub jobs: NonZeroU16,
    /// False leaves the compiling to the farm, unless it fails.
    pub local: bool,
}

impl Default for RemoteTable {
    fn default() -> Self {
        Self {
            cache: None,
            executor: None,
            executor_store: None,
            worker: None,
            instance: String::new(),
            read_only: false,
            ca: None,
            timeout_seconds: 5,
            platform: BTreeMap::new(),
            jobs: const { NonZeroU16::new(32).unwrap() },
            local: true,
        }
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Toolchain {
    /// The version of Slang, or its first parts.
    pub slang: Option<String>,
    /// The version of DXC, or its first parts.
    pub dxc: Option<String>,
}

impl Toolchain {
    pub fn pin(&self, compiler: &str) -> Option<String> {
        match compiler {
            "slang" => self.slang.clone(),
            "dxc" => self.dxc.clone(),
            _ => None,
        }
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "OutsideCompiler")]
pub struct CompilerTable {
    /// A name on PATH, or a path from the root.
    #[schemars(with = "String")]
    pub program: Spanned<String>,
    /// Must hold {source}, {output} and {depfile}.
    #[schemars(with = "Vec<String>")]
    pub args: Spanned<Vec<String>>,
    /// The value of {profile} for each stage.
    #[serde(default)]
    #[schemars(with = "Map<String>")]
    pub profiles: SpannedMap<String>,
    /// Files that the program loads, whose contents belong in the key.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub libraries: Vec<Spanned<String>>,
    /// Its environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The file extension of its artifacts.
    pub extension: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    /// Include folders.
    pub include: Vec<String>,
    /// Headers that come before every GLSL source.
    pub force_include: Vec<String>,
    /// For GLSL that has no `#version`.
    pub glsl_version: Option<GlslVersion>,
    /// The output folder.
    pub out: Option<String>,
    /// Macros for every shader.
    #[schemars(with = "Map<Plain>")]
    pub defines: SpannedMap<Value>,
}

pub trait HasOptions {
    /// The options that ask for something. `debug = false` asks for nothing.
    fn keys_in_use(&self) -> Vec<&'static str>;
}

/// The options that a target sets and a shader may override. serde's `flatten` would let unknown keys through.
macro_rules! with_options {
    ($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// The version of Vulkan.
            pub env: Option<Environment>,
            /// The version of SPIR-V, from "1.0" to "1.6". The default is the newest that `env` requires.
            #[schemars(with = "Option<String>")]
            pub spirv: Option<Version>,
            /// The default is `performance`.
            pub optimize: Option<Optimize>,
            /// Source-level debug info.
            pub debug: Option<bool>,
            /// A variant that needs any other SPIR-V capability fails.
            pub capabilities: Option<Vec<String>>,
            /// Fail on the compiler's warnings about the source.
            pub warnings_as_errors: Option<bool>,
            /// The version of GLSL, ESSL or MSL, or the shader model.
            #[schemars(with = "Option<Plain>")]
            pub version: Option<Spanned<Value>>,
            /// How many GL units each descriptor set gets.
            pub units_per_set: Option<u32>,
            /// `glslang`, `slang`, `dxc`, `naga`, or the name of a `[compilers]` table.
            #[schemars(with = "Option<String>")]
            pub compiler: Option<Spanned<String>>,
            /// `vulkan` or `opengl` for GLSL, or `dxc` for HLSL that Slang is to compile as DXC would.
            pub dialect: Option<Dialect>,
            /// For Slang and HLSL.
            pub buffer_layout: Option<BufferLayout>,
            /// For Slang and HLSL.
            pub matrix_order: Option<MatrixOrder>,
            /// For HLSL: give `half` 16 bits.
            pub enable_16bit_types: Option<bool>,
            /// What is added to HLSL's register numbers to make bindings.
            pub register_shifts: Option<RegisterShifts>,
            /// More arguments for Slang or DXC.
            pub args: Option<Vec<String>>,
            /// The entry points of a source for ray tracing share one module.
            pub library: Option<bool>,
            /// For GLSL: give a binding to each resource that has none.
            pub auto_bind: Option<bool>,
            /// For GLSL: give a location to each input and output that has none.
            pub auto_locations: Option<bool>,
            /// Negate the Y of each vertex's position.
            pub flip_y: Option<bool>,
            /// Convert the depth of each vertex's position.
            pub depth_range: Option<DepthRange>,
            /// Promise that the first vertex and the first instance of every draw are 0.
            pub draws_start_at_zero: Option<bool>,
            /// Bind resources where this API expects them.
            pub slots: Option<SlotRules>,
            /// For Metal: make each descriptor set an argument buffer.
            pub argument_buffers: Option<bool>,
            /// For GL and Metal: the number of views that one draw has.
            pub views: Option<NonZeroU8>,
        }

        impl HasOptions for $name {
            fn keys_in_use(&self) -> Vec<&'static str> {
                let keys = [
                    ("env", self.env.is_some()),
                    ("spirv", self.spirv.is_some()),
                    ("optimize", self.optimize.is_some_and(|level| level != Optimize::None)),
                    ("debug", self.debug == Some(true)),
                    ("capabilities", self.capabilities.is_some()),
                    ("version", self.version.is_some()),
                    ("units_per_set", self.units_per_set.is_some()),
                    ("dialect", self.dialect.is_some()),
                    ("buffer_layout", self.buffer_layout.is_some()),
                    ("matrix_order", self.matrix_order.is_some()),
                    ("enable_16bit_types", self.enable_16bit_types == Some(true)),
                    ("register_shifts", self.register_shifts.is_some()),
                    ("args", self.args.as_ref().is_some_and(|args| !args.is_empty())),
                    ("library", self.library == Some(true)),
                    ("auto_bind", self.auto_bind == Some(true)),
                    ("auto_locations", self.auto_locations == Some(true)),
                    ("flip_y", self.flip_y == Some(true)),
                    ("depth_range", self.depth_range.is_some_and(|range| range != DepthRange::ZeroToOne)),
                    ("argument_buffers", self.argument_buffers == Some(true)),
                    ("views", self.views.is_some()),
                ];
                keys.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name).collect()
            }
        }
    };
}

with_options! {
    #[derive(Clone, Default, Deserialize, JsonSchema)]
    #[schemars(rename = "Target")]
    pub struct TargetTable {
        /// What to emit. The default is `spirv`.
        #[serde(rename = "format")]
        pub written_format: Option<Format>,
        /// Macros. False leaves one undefined, and true defines it as 1.
        #[serde(default)]
        #[schemars(with = "Map<Plain>")]
        pub defines: SpannedMap<Value>,
    }
}

with_options! {
    /// What holds for one shader on one target.
    #[derive(Deserialize, JsonSchema)]
    pub struct Options {}
}

impl Options {
    /// Where both set an option, the shader's holds.
    pub fn of(shader: &ShaderTable, target: &TargetTable) -> Self {
        macro_rules! merged {
            ($($key:ident)*) => { Self { $($key: shader.$key.as_ref().or(target.$key.as_ref()).cloned(),)* } };
        }
        merged! {
            env spirv optimize debug capabilities warnings_as_errors version units_per_set compiler dialect buffer_layout matrix_order
            enable_16bit_types register_shifts args library auto_bind auto_locations flip_y depth_range
            draws_start_at_zero slots argument_buffers views
        }
    }
}

impl TargetTable {
    pub fn format(&self) -> Format {
        self.written_format.unwrap_or_default()
    }
}

with_options! {
    #[derive(Clone, Deserialize, JsonSchema)]
    #[schemars(rename = "Shader")]
    pub struct ShaderTable {
        /// The default is the source's path. May hold {dir}, {file}, {stem}, {stage} and {entry}.
        #[schemars(with = "Option<String>")]
        pub name: Option<Spanned<String>>,
        /// A path, a glob, or a list of them.
        #[schemars(with = "OneOrMany")]
        pub source: Spanned<OneOrMany>,
        /// Globs taken out of `source`'s.
        #[schemars(with = "Option<OneOrMany>")]
        pub ignore: Option<Spanned<OneOrMany>>,
        /// The default goes by the file's name.
        pub language: Option<Language>,
        /// The default goes by the source's attributes, or else its extension.
        #[schemars(with = "Option<String>")]
        pub stage: Option<Spanned<String>>,
        /// One entry point or a list.
        #[schemars(with = "Option<OneOrMany>")]
        pub entry: Option<Spanned<OneOrMany>>,
        /// The default is all.
        #[schemars(with = "Option<Vec<String>>")]
        pub targets: Option<Vec<Spanned<String>>>,
        /// Searched before the project's include folders.
        #[serde(default)]
        pub include: Vec<String>,
        /// For GLSL: headers that come before the source, and after the project's.
        #[serde(default)]
        pub force_include: Vec<String>,
        /// For GLSL that has no `#version`.
        pub glsl_version: Option<GlslVersion>,
        /// Macros with a list of values each. The first is the default.
        #[serde(default)]
        #[schemars(with = "Map<Vec<Plain>>")]
        pub axes: SpannedMap<Vec<Value>>,
        /// Axes that are Slang's link-time constants, or GLSL's specialization constants.
        #[serde(default)]
        #[schemars(with = "Map<Vec<Plain>>")]
        pub constants: SpannedMap<Vec<Value>>,
        /// Axes that are Slang's type arguments.
        #[serde(default)]
        #[schemars(with = "Map<Vec<Plain>>")]
        pub types: SpannedMap<Vec<Value>>,
        /// Names from the top-level `[axes]`.
        #[serde(default)]
        #[schemars(with = "Vec<String>")]
        pub shared_axes: Vec<Spanned<String>>,
        /// Tables of axis values that don't go together.
        #[serde(default)]
        #[schemars(with = "Vec<Map<PlainOrList>>")]
        pub exclude: Vec<Spanned<SpannedMap<Value>>>,
        /// Tables of axis values. Only the permutations that match one of them exist.
        #[schemars(with = "Option<Vec<Map<PlainOrList>>>")]
        pub only: Option<Spanned<Vec<Spanned<SpannedMap<Value>>>>>,
        /// The path of its file for `shaderd blobs`, without the extension.
        pub blob: Option<String>,
        /// The path under `out`, with placeholders.
        #[schemars(with = "Option<String>")]
        pub output: Option<Spanned<String>>,
        /// `build` skips it, and variants compile when asked for.
        #[serde(default)]
        pub on_demand: bool,
        /// Macros. False leaves one undefined, and true defines it as 1.
        #[serde(default)]
        #[schemars(with = "Map<Plain>")]
        pub defines: SpannedMap<Value>,
    }
}

impl ShaderTable {
    /// As [`HasOptions::keys_in_use`], for the keys that no target has.
    pub fn own_keys_in_use(&self) -> Vec<&'static str> {
        let keys = [("force_include", !self.force_include.is_empty()), ("glsl_version", self.glsl_version.is_some())];
        keys.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name).collect()
    }
}

/// A version of desktop GLSL, such as 450.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
pub struct GlslVersion(pub u32);

impl TryFrom<u32> for GlslVersion {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        match number {
            110 | 120 | 130 | 140 | 150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460 => Ok(Self(number)),
            _ => Err(format!("{number} is not a version of desktop GLSL, such as 330 or 450")),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// What `layout` and clients call it.
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    /// Each is SHADER or SHADER:ENTRY.
    #[schemars(with = "Vec<String>")]
    pub shaders: Vec<Spanned<String>>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub enum Environment {
    #[serde(rename = "vulkan1.0")]
    Vulkan10,
    #[serde(rename = "vulkan1.1")]
    Vulkan11,
    #[default]
    #[serde(rename = "vulkan1.2")]
    Vulkan12,
    #[serde(rename = "vulkan1.3")]
    Vulkan13,
    #[serde(rename = "vulkan1.4")]
    Vulkan14,
}

impl Environment {
    pub fn version(self) -> Version {
        Version { minor: self as u8 }
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    pub fn items(&self) -> &[String] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }
}
