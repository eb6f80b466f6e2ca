//! The manifest's keys, as they are written. docs/manifest.md describes them.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use indexmap::IndexMap;
use serde::Deserialize;
use shaderd_compiler::{BufferLayout, Format, Language, MatrixOrder, Optimize, RegisterShifts, Version};
use toml::{Spanned, Value};

pub type Table<T> = IndexMap<Spanned<String>, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tables {
    pub project: Project,
    pub targets: Table<Target>,
    pub axes: Table<Vec<Value>>,
    pub shader: Vec<Spanned<Shader>>,
    pub program: Vec<Program>,
    pub compilers: Table<OutsideCompiler>,
    pub packages: IndexMap<String, String>,
    pub toolchain: Toolchain,
    pub remote: Remote,
    pub limits: Limits,
}

#[derive(PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remote {
    pub cache: Option<String>,
    pub executor: Option<String>,
    pub instance: String,
    pub read_only: bool,
    pub ca: Option<String>,
    pub timeout_seconds: u16,
    pub platform: BTreeMap<String, String>,
    pub jobs: NonZeroU16,
    pub local: bool,
}

impl Default for Remote {
    fn default() -> Self {
        let (cache, executor, instance, ca, platform) = Default::default();
        let jobs = const { NonZeroU16::new(32).unwrap() };
        Self { cache, executor, instance, read_only: false, ca, timeout_seconds: 5, platform, jobs, local: true }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Toolchain {
    pub slang: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutsideCompiler {
    pub program: Spanned<String>,
    pub args: Spanned<Vec<String>>,
    #[serde(default)]
    pub profiles: Table<String>,
    #[serde(default)]
    pub libraries: Vec<Spanned<String>>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub extension: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    pub include: Vec<String>,
    pub out: Option<String>,
    pub defines: Table<Value>,
}

/// The options that a target sets and a shader may override. serde's `flatten` would let unknown keys through.
macro_rules! with_options {
    ($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            #[serde(default)]
            pub defines: Table<Value>,
            pub env: Option<Environment>,
            pub spirv: Option<Version>,
            pub optimize: Option<Optimize>,
            pub debug: Option<bool>,
            pub capabilities: Option<Vec<String>>,
            pub warnings_as_errors: Option<bool>,
            pub version: Option<Spanned<Value>>,
            pub units_per_set: Option<u32>,
            pub compiler: Option<Spanned<String>>,
            pub dialect: Option<Dialect>,
            pub buffer_layout: Option<BufferLayout>,
            pub matrix_order: Option<MatrixOrder>,
            pub register_shifts: Option<RegisterShifts>,
            pub args: Option<Vec<String>>,
        }
    };
}

with_options! {
    #[derive(Default, Deserialize)]
    pub struct Target {
        #[serde(default)]
        pub format: Format,
    }
}

with_options! {
    #[derive(Deserialize)]
    pub struct Shader {
        pub name: Option<Spanned<String>>,
        pub source: Spanned<OneOrMany>,
        pub ignore: Option<Spanned<OneOrMany>>,
        pub language: Option<Language>,
        pub stage: Option<Spanned<String>>,
        pub entry: Option<Spanned<OneOrMany>>,
        pub targets: Option<Vec<Spanned<String>>>,
        #[serde(default)]
        pub include: Vec<String>,
        #[serde(default)]
        pub axes: Table<Vec<Value>>,
        #[serde(default)]
        pub constants: Table<Vec<Value>>,
        #[serde(default)]
        pub types: Table<Vec<Value>>,
        #[serde(default)]
        pub shared_axes: Vec<Spanned<String>>,
        #[serde(default)]
        pub exclude: Vec<Spanned<Table<Value>>>,
        pub output: Option<Spanned<String>>,
        #[serde(default)]
        pub on_demand: bool,
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: Spanned<String>,
    pub shaders: Vec<Spanned<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub source_mib: u32,
    pub include_depth: u16,
    pub variants: u64,
    pub compile_seconds: u32,
    pub compile_mib: u32,
    pub artifact_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_mib: 16,
            include_depth: 64,
            variants: 1_000_000,
            compile_seconds: 120,
            compile_mib: 4096,
            artifact_mib: 256,
        }
    }
}

pub fn mib(count: u32) -> u64 {
    u64::from(count) << 20
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Vulkan,
    OpenGl,
}

#[derive(Clone, Copy, Default, Deserialize)]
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

#[derive(Deserialize)]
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
