//! Buffers whose contents are structs of Metal, CUDA or C++.

use shaderd_proto::{Block, Layout, Member};

use crate::emitted::structs::Structs;
use crate::reflect::adopt::Adoption;
use crate::reflect::merge::untrue;

/// Gives the binding called `name` the offsets of the emitted type, and does the same for the handles inside it.
pub fn adopt_buffer(structs: &Structs, type_text: &str, name: &str, layout: &mut Layout) -> Result<(), String> {
    let binding = layout.bindings.iter_mut().find(|binding| binding.name == name);
    let Some(block) = binding.and_then(|binding| binding.block.as_mut()) else { return Ok(()) };
    let Some(emitted) = structs.block(type_text, block.stride.is_some()) else { return Ok(()) };
    Adoption::default().block(block, &emitted).map_err(|reason| untrue(format!("in `{name}`, {reason}")))?;

    let mut inner_buffers = Vec::new();
    for handle in layout.bindings.iter_mut().filter(|binding| binding.parent.as_deref() == Some(name)) {
        let path = handle.name.strip_prefix(&format!("{name}.")).unwrap_or(&handle.name);
        if let Some((offset, member)) = member_at(&emitted, path) {
            handle.offset = Some(offset);
            inner_buffers.extend(member.reference.clone().map(|pointee| (pointee, handle.name.clone())));
        }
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
