//! GLSL and HLSL to unoptimised SPIR-V.

use std::sync::Arc;

use crate::ffi::{Sink, Text};

/// The last release in the change log of the linked sources. Their version header is out of date.
pub const RELEASE: &str = "16.6.0";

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
    /// `NonSemantic.Shader.DebugInfo`.
    WithoutSource,
    /// The same, with the source text.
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
pub struct Invocation<'a> {
    pub source: &'a str,
    pub name: &'a str,
    pub preamble: &'a str,
    pub stage: Stage,
    pub vulkan_minor: u8,
    pub spirv_minor: u8,
    pub debug: Debug,
    pub dialect: Dialect,
    /// It may be empty for GLSL.
    pub entry: &'a str,
    /// The function that `entry` is made from, unless this is empty.
    pub source_entry: &'a str,
    /// Words that are each one of [`limit_names`] and then a number.
    pub limits: &'a str,
    /// Lines for debug info to list among the settings.
    pub processes: &'a str,
    pub shifts: &'a [Shift],
    pub switches: Switches,
}

/// In the order of glslang's `TResourceType`.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum Resource {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    /// What HLSL has in a `u` register.
    UnorderedAccess,
    CombinedSampler,
    AccelerationStructure,
}

/// What is added to the bindings of one kind of resource.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shift {
    resource: Resource,
    is_for_one_set: bool,
    set: u32,
    amount: u32,
}

impl Shift {
    /// With no `set`, it is for all.
    pub fn new(resource: Resource, set: Option<u32>, amount: u32) -> Self {
        Self { resource, is_for_one_set: set.is_some(), set: set.unwrap_or(0), amount }
    }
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
    pub map_registers: bool,
    pub auto_bind: bool,
    pub auto_locations: bool,
    pub spirv_for_opengl: bool,
    /// Without it, glslang only warns of HLSL that lacks its entry point, and makes an empty function.
    pub needs_entry_point: bool,
    /// The output is then text.
    pub only_preprocess: bool,
    pub invert_y: bool,
    pub nan_clamp: bool,
    pub hlsl_offsets: bool,
    pub hlsl_16_bit_types: bool,
    pub hlsl_functionality1: bool,
    /// A pixel's `SV_Position.w` is D3D's, and not its reciprocal.
    pub hlsl_position_w: bool,
    pub combines_samplers: bool,
    pub no_storage_format: bool,
    pub keeps_uncalled: bool,
    pub stops_at_first_error: bool,
    /// Otherwise the limits start as glslc's.
    pub has_glslang_limits: bool,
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

#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    ParseFailed,
    LinkFailed,
}

pub struct Output {
    pub ending: Ending,
    /// The preprocessor gives its text even if it fails.
    pub code: Vec<u8>,
    pub log: String,
}

pub fn compile(job: &Invocation<'_>, resolver: &mut Resolver<'_>) -> Output {
    let raw = RawInvocation {
        source: Text::new(job.source),
        name: Text::new(job.name),
        preamble: Text::new(job.preamble),
        stage: job.stage,
        vulkan_minor: job.vulkan_minor.into(),
        spirv_minor: job.spirv_minor.into(),
        debug: job.debug,
        dialect: job.dialect,
        entry: Text::new(job.entry),
        source_entry: Text::new(job.source_entry),
        limits: Text::new(job.limits),
        processes: Text::new(job.processes),
        shifts: job.shifts.as_ptr(),
        shift_count: job.shifts.len(),
        switches: job.switches,
    };
    let mut context = Context { resolver, lent: Vec::new() };
    let includes = Includes { context: &mut context, resolve };
    let mut code = Vec::new();
    let mut log = Vec::new();
    // SAFETY: the arguments mirror the shim's structs, and it keeps no pointer once it returns.
    let ending = unsafe { shaderd_glslang_compile(&raw, includes, Sink::new(&mut code), Sink::new(&mut log)) };
    Output { ending, code, log: String::from_utf8_lossy(&log).into_owned() }
}

/// Such as `MaxDrawBuffers`.
pub fn limit_names() -> Vec<String> {
    let mut text = Vec::new();
    // SAFETY: the shim only writes to the sink.
    unsafe { shaderd_glslang_default_limits(Sink::new(&mut text)) };
    String::from_utf8_lossy(&text).split_whitespace().step_by(2).map(str::to_owned).collect()
}

/// The name of a SPIR-V capability.
pub fn capability_name(capability: u32) -> Option<String> {
    let mut name = Vec::new();
    // SAFETY: the shim only writes to the sink.
    unsafe { shaderd_capability_name(capability, Sink::new(&mut name)) };
    String::from_utf8(name).ok().filter(|name| name != "Unknown")
}

#[repr(C)]
struct RawInvocation<'a> {
    source: Text<'a>,
    name: Text<'a>,
    preamble: Text<'a>,
    stage: Stage,
    vulkan_minor: u32,
    spirv_minor: u32,
    debug: Debug,
    dialect: Dialect,
    entry: Text<'a>,
    source_entry: Text<'a>,
    limits: Text<'a>,
    processes: Text<'a>,
    shifts: *const Shift,
    shift_count: usize,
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
    fn shaderd_glslang_compile(job: &RawInvocation, includes: Includes, code: Sink, log: Sink) -> Ending;
    fn shaderd_glslang_default_limits(text: Sink);
    fn shaderd_capability_name(capability: u32, name: Sink);
}
