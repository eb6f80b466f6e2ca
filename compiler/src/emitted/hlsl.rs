//! The registers and signatures of HLSL.

use shaderd_proto::Layout;

use super::{lines_with, pattern};
use crate::Message;
use crate::reflect::all_members;
use crate::reflect::merge::untrue;

pub const FIRST_WITH_16_BIT_TYPES: u32 = 62;

/// Every register of the code must be in the layout.
pub fn check_registers(text: &str, layout: &Layout) -> Result<(), String> {
    let of_bindings = layout
        .bindings
        .iter()
        .flat_map(|binding| [(&binding.register, binding.space()), (&binding.sampler_register, binding.space())]);
    let of_blocks =
        layout.push_constants.iter().chain(&layout.shader_records).map(|block| (&block.register, block.space()));
    let listed: Vec<_> =
        of_bindings.chain(of_blocks).filter_map(|(name, space)| Some((name.as_deref()?, space))).collect();
    for line in lines_with(text, "register(") {
        let Some(found) = pattern!(r": register\((\w+)(?:, space(\d+))?\)").captures(line) else { continue };
        let space = found.get(2).and_then(|space| space.as_str().parse().ok()).unwrap_or(0);
        if !listed.contains(&(&found[1], space)) {
            return Err(untrue(format!("it lacks `{}`", line.trim())));
        }
    }
    Ok(())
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
    let with_index = |semantic: &str| {
        if semantic.ends_with(|last: char| last.is_ascii_digit()) {
            semantic.to_owned()
        } else {
            format!("{semantic}0")
        }
    };
    semantics.map(with_index).collect()
}
