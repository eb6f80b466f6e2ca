//! GLSL and HLSL to unoptimised SPIR-V.

use std::sync::Arc;

use crate::ffi::{Sink, Text};

/// In the order of glslang's `EShLanguage`.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
    RayGen,
    Intersect,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    Task,
    Mesh,
}

#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Debug {
    None,
    /// `OpLine`, with the source text.
    Lines,
    /// `NonSemantic.Shader.DebugInfo`, with the source text.
    Full,
}

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Vulkan,
    /// Checked by OpenGL's rules. The SPIR-V is only good for reflection.
    OpenGl,
    Hlsl,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub source: &'a str,
    pub name: &'a str,
    pub preamble: &'a str,
    pub stage: Stage,
    pub vulkan_minor: u8,
    pub spirv_minor: u8,
    pub debug: Debug,
    pub dialect: Dialect,
    pub entry: &'a str,
    pub switches: Switches,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Switches {
    /// Overrides the source's `#version`, unless it is 0.
    pub version: u32,
    /// For a source with no `#version`. With 0, it is glslang's own.
    pub default_version: u32,
    /// Goes with `version`.
    pub profile: Profile,
    /// For HLSL's t, s, b and u registers.
    pub shifts: [u32; 4],
    pub map_registers: bool,
    pub auto_bind: bool,
    pub auto_locations: bool,
    pub spirv_for_opengl: bool,
    /// Without it, glslang only warns of HLSL that lacks its entry point, and makes an empty function.
    pub needs_entry_point: bool,
    /// The output is then text.
    pub only_preprocess: bool,
}

/// As glslang's `EProfile`.
#[repr(u32)]
#[derive(Clone, Copy, Default)]
pub enum Profile {
    #[default]
    None = 1,
    Core = 2,
    Compatibility = 4,
    Es = 8,
}

/// An `#include` line.
pub struct Include<'a> {
    pub header: &'a str,
    pub includer: &'a str,
    /// `"header"` rather than `<header>`.
    pub quoted: bool,
    pub depth: usize,
}

/// Gives a header's name and text, or the error to report.
pub type Resolver<'a> = dyn FnMut(Include<'_>) -> Result<(String, Arc<str>), String> + 'a;

pub struct Output {
    pub succeeded: bool,
    /// The preprocessor gives its text even if it fails.
    pub code: Vec<u8>,
    pub log: String,
}

pub fn compile(job: &Job<'_>, resolver: &mut Resolver<'_>) -> Output {
    let raw = RawJob {
        source: Text::new(job.source),
        name: Text::new(job.name),
        preamble: Text::new(job.preamble),
        stage: job.stage,
        vulkan_minor: job.vulkan_minor.into(),
        spirv_minor: job.spirv_minor.into(),
        debug: job.debug,
        dialect: job.dialect,
        entry: Text::new(job.entry),
        switches: job.switches,
    };
    let mut context = Context { resolver, lent: Vec::new() };
    let includes = Includes { context: &mut context, resolve };
    let mut code = Vec::new();
    let mut log = Vec::new();
    // SAFETY: the arguments mirror the shim's structs, and it keeps no pointer once it returns.
    let succeeded = unsafe { shaderd_glslang_compile(&raw, includes, Sink::new(&mut code), Sink::new(&mut log)) };
    Output { succeeded, code, log: String::from_utf8_lossy(&log).into_owned() }
}

/// The name of a SPIR-V capability.
pub fn capability_name(capability: u32) -> Option<String> {
    let mut name = Vec::new();
    // SAFETY: the shim only writes to the sink.
    unsafe { shaderd_capability_name(capability, Sink::new(&mut name)) };
    String::from_utf8(name).ok().filter(|name| name != "Unknown")
}

#[repr(C)]
struct RawJob<'a> {
    source: Text<'a>,
    name: Text<'a>,
    preamble: Text<'a>,
    stage: Stage,
    vulkan_minor: u32,
    spirv_minor: u32,
    debug: Debug,
    dialect: Dialect,
    entry: Text<'a>,
    switches: Switches,
}

struct Context<'a, 'r> {
    resolver: &'a mut Resolver<'r>,
    /// Text that glslang points into until the compile ends. Growing the list does not move it.
    lent: Vec<Answer>,
}

/// A header as the shim takes it. With an empty name, the text is the error to report.
struct Answer {
    name: String,
    text: Arc<str>,
}

#[repr(C)]
struct Includes<'a, 'c, 'r> {
    context: &'a mut Context<'c, 'r>,
    resolve: for<'t> extern "C" fn(&'t mut Context, Text, Text, bool, usize, &mut Text<'t>, &mut Text<'t>),
}

extern "C" fn resolve<'t>(
    context: &'t mut Context,
    header: Text,
    includer: Text,
    quoted: bool,
    depth: usize,
    name: &mut Text<'t>,
    text: &mut Text<'t>,
) {
    let include = Include { header: &header.to_str(), includer: &includer.to_str(), quoted, depth };
    let answer = match (context.resolver)(include) {
        Ok((name, text)) => Answer { name, text },
        Err(error) => Answer { name: String::new(), text: error.into() },
    };
    let lent = context.lent.push_mut(answer);
    *name = Text::new(&lent.name);
    *text = Text::new(&lent.text);
}

#[allow(improper_ctypes, reason = "the shim only hands the Rust types back")]
unsafe extern "C" {
    fn shaderd_glslang_compile(job: &RawJob, includes: Includes, code: Sink, log: Sink) -> bool;
    fn shaderd_capability_name(capability: u32, name: Sink);
}
