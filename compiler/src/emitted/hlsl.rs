//! The registers and signatures of HLSL.

use shaderd_proto::{Binding, Layout};

use super::lines_with;
use crate::Message;
use crate::layout::{all_members, indexed_semantic};
use crate::pattern::pattern;
use crate::spirv::reflect::merge::untrue;

pub const FIRST_WITH_16_BIT_TYPES: u32 = 62;

/// What a root signature must allow, for HLSL that indexes a heap.
pub const D3D_HEAPS: [&str; 2] = ["ResourceDescriptorHeap", "SamplerDescriptorHeap"];

pub struct Register<'a> {
    /// The name of the resource.
    pub owner: &'a str,
    /// Such as `t3`.
    pub name: &'a str,
    pub space: u32,
}

pub fn registers(text: &str) -> Vec<Register<'_>> {
    let declaration = pattern!(r"(\w+)(?:\[[^ ]*\])? : register\((\w+)(?:, space(\d+))?\)");
    let read = |line| {
        let found = declaration.captures(line)?;
        let space = found.get(3).map_or(Some(0), |space| space.as_str().parse().ok())?;
        Some(Register { owner: found.get(1)?.as_str(), name: found.get(2)?.as_str(), space })
    };
    lines_with(text, "register(").filter_map(read).collect()
}

impl Register<'_> {
    pub fn is_in(&self, layout: &Layout) -> bool {
        let is_own = |name: &Option<String>, space: u32| name.as_deref() == Some(self.name) && space == self.space;
        let is_bound = |binding: &Binding| {
            is_own(&binding.register, binding.space())
                || is_own(&binding.sampler_register, binding.sampler_space.unwrap_or(binding.space()))
        };
        layout.bindings.iter().any(is_bound)
            || layout
                .push_constants
                .iter()
                .chain(&layout.shader_records)
                .any(|block| is_own(&block.register, block.space()))
    }
}

/// Every register of the code must be in the layout.
pub fn check_registers(text: &str, layout: &Layout) -> Result<(), String> {
    match registers(text).iter().find(|register| !register.is_in(layout)) {
        Some(register) => Err(untrue(format!("it lacks `{}`", register.owner))),
        None => Ok(()),
    }
}

/// Before shader model 6.2, D3D gives a 16-bit member 4 bytes, and all after it would move.
pub fn check_16_bit_members(layout: &Layout, shader_model: u32) -> Result<(), Message> {
    if shader_model >= FIRST_WITH_16_BIT_TYPES {
        return Ok(());
    }
    let bound = layout.bindings.iter().filter(|binding| binding.used).filter_map(|binding| binding.block.as_ref());
    let pushed = layout.push_constants.iter().filter(|block| block.used).map(|block| &block.members);
    let mut members = bound.map(|block| &block.members).chain(pushed).flat_map(|members| all_members(members));
    match members.find(|member| pattern!(r"^(half|u?int16)(\d|x|\[|$)").is_match(&member.r#type)) {
        Some(member) => Err(Message::unsupported(
            format!("a buffer has the 16-bit member `{} {}`", member.r#type, member.name),
            "set the target's `version` to 6.2 or later, or make it 32 bits wide",
        )),
        None => Ok(()),
    }
}

/// The semantics of a struct's members, each with its index.
pub fn signature(text: &str, struct_name: &str) -> Vec<String> {
    let header = format!("struct {struct_name}");
    let members = text.lines().skip_while(|line| *line != header).take_while(|line| *line != "};");
    let semantics = members.filter_map(|line| line.strip_suffix(';')?.rsplit_once(" : ")).map(|(_, semantic)| semantic);
    semantics.map(indexed_semantic).collect()
}
