//! Optimising, validating and disassembling SPIR-V. A `vulkan_minor` of `None` stands for OpenGL.

use crate::ffi::{Sink, Text};

const HEADER_WORDS: usize = 5;

/// Runs the passes that spirv-opt's `flags` name, without validating first.
pub fn optimize(words: &[u32], vulkan_minor: Option<u8>, flags: &str) -> Result<Vec<u8>, String> {
    let module = Module::new(words, vulkan_minor)?;
    let mut code = Vec::new();
    // SAFETY: `module` points into `words`, and the shim keeps no pointer once it returns.
    logged(|log| unsafe { shaderd_spirv_optimize(&module, Text::new(flags), Sink::new(&mut code), log) })?;
    Ok(code)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    /// What a driver needs.
    Final,
    /// What the optimiser needs. It may yet make pointers and resources legal, and take away unused blocks of data.
    BeforeOptimizer,
}

pub fn validate(words: &[u32], vulkan_minor: Option<u8>, rules: Rules) -> Result<(), String> {
    let module = Module::new(words, vulkan_minor)?;
    let before_legalization = rules == Rules::BeforeOptimizer;
    // SAFETY: as in `optimize`.
    let run = |name_ids| logged(|log| unsafe { shaderd_spirv_validate(&module, before_legalization, name_ids, log) });
    // Naming ids costs a pass over the module, and only an error message needs it.
    run(false).or_else(|_| run(true))
}

pub fn disassemble(words: &[u32], vulkan_minor: Option<u8>) -> Result<Vec<u8>, String> {
    let module = Module::new(words, vulkan_minor)?;
    let mut text = Vec::new();
    // SAFETY: as in `optimize`.
    logged(|log| unsafe { shaderd_spirv_disassemble(&module, Sink::new(&mut text), log) })?;
    Ok(text)
}

pub fn knows_extension(name: &str) -> bool {
    // SAFETY: the shim copies the name.
    unsafe { shaderd_spirv_knows_extension(Text::new(name)) }
}

fn logged(call: impl FnOnce(Sink) -> bool) -> Result<(), String> {
    let mut log = Vec::new();
    if call(Sink::new(&mut log)) { Ok(()) } else { Err(String::from_utf8_lossy(&log).trim_end().to_owned()) }
}

#[repr(C)]
struct Module {
    words: *const u32,
    size: usize,
    vulkan_minor: i32,
}

impl Module {
    fn new(words: &[u32], vulkan_minor: Option<u8>) -> Result<Self, String> {
        if words.len() < HEADER_WORDS {
            return Err("the module is shorter than a SPIR-V header".to_owned());
        }
        Ok(Self { words: words.as_ptr(), size: words.len(), vulkan_minor: vulkan_minor.map_or(-1, i32::from) })
    }
}

#[allow(improper_ctypes, reason = "the shim only hands the Rust types back")]
unsafe extern "C" {
    fn shaderd_spirv_optimize(module: &Module, flags: Text, code: Sink, log: Sink) -> bool;
    fn shaderd_spirv_validate(module: &Module, before_legalization: bool, name_ids: bool, log: Sink) -> bool;
    fn shaderd_spirv_disassemble(module: &Module, text: Sink, log: Sink) -> bool;
    fn shaderd_spirv_knows_extension(name: Text) -> bool;
}
