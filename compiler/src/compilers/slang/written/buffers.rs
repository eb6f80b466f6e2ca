//! Buffers whose contents are structs of Metal, CUDA or C++.

use shaderd_proto::{Binding, Block, Layout, Member};

use crate::compilers::slang::layout::{ENTRY_PARAMETERS, GLOBALS};
use crate::emitted::structs::Structs;
use crate::spirv::reflect::adopt::Adoption;
use crate::spirv::reflect::merge::untrue;

/// Gives the binding called `name` the offsets of the emitted type, and does the same for the handles inside it.
pub fn adopt_buffer(structs: &Structs, type_text: &str, name: &str, layout: &mut Layout) -> Result<(), String> {
    let binding = layout.bindings.iter_mut().find(|binding| binding.name == name);
    let Some(block) = binding.and_then(|binding| binding.block.as_mut()) else { return Ok(()) };
    let Some(emitted) = structs.block(type_text, block.stride.is_some()) else { return Ok(()) };
    let mut adoption = Adoption { has_rows_for_vectors: true, ..Adoption::default() };
    adoption.block(block, &emitted).map_err(|reason| untrue(format!("in `{name}`, {reason}")))?;

    let mut inner_buffers = Vec::new();
    let is_scope = [GLOBALS, ENTRY_PARAMETERS].contains(&name);
    for handle in &mut layout.bindings {
        let path = if is_scope { Some(&*handle.name) } else { handle.name.strip_prefix(&format!("{name}.")) };
        let Some((offset, member)) = path.and_then(|path| member_at(&emitted, path)) else { continue };
        // A global and a parameter may share a name.
        if handle.parent.as_deref().map_or(is_scope && !member.r#type.starts_with("handle"), |parent| parent != name) {
            continue;
        }
        inner_buffers.extend(member.reference.clone().map(|pointee| (pointee, handle.name.clone())));
        // Reflection gives a `DescriptorHandle` a slot, and the code has it in the buffer.
        *handle = Binding {
            set: 0,
            binding: 0,
            metal_index: None,
            metal_sampler_index: None,
            parent: Some(name.to_owned()),
            offset: Some(offset),
            ..handle.clone()
        };
    }
    inner_buffers.iter().try_for_each(|(pointee, name)| adopt_buffer(structs, pointee, name, layout))
}

/// The member at a path such as `material.albedo`, with its offset in the block.
fn member_at<'a>(block: &'a Block, path: &str) -> Option<(u64, &'a Member)> {
    let mut found: Option<(u64, &Member)> = None;
    for name in path.split('.') {
        let (base, members) = found.map_or((0, &block.members), |(offset, member)| (offset, &member.members));
        let member = members.iter().find(|member| member.name == name)?;
        found = Some((base + member.offset, member));
    }
    found
}
