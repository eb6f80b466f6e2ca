//! Undoes what DXC does to HLSL's declarations in SPIR-V.

use shaderd_proto::{Binding, Layout};

use super::hlsl::{element_block, restore_members};
use crate::layout::{end_of, indexed_semantic, sort_bindings};

/// `declared` has the resources of the module before DXC optimised it.
pub fn as_declared(mut layout: Layout, declared: &[Binding]) -> Layout {
    let is_dropped = |binding: &&Binding| layout.bindings.iter().all(|kept| kept.name != binding.name);
    let dropped = declared.iter().filter(is_dropped).map(|binding| Binding { used: false, ..binding.clone() });
    layout.bindings.extend(Vec::from_iter(dropped));
    layout.bindings.iter_mut().for_each(restore_buffer);
    sort_bindings(&mut layout);
    for block in layout.push_constants.iter_mut().chain(&mut layout.shader_records) {
        restore_members(&mut block.members);
    }
    for varying in layout.inputs.iter_mut().chain(&mut layout.outputs) {
        if let Some((_, semantic)) = varying.name.split_once(".var.") {
            varying.name = indexed_semantic(semantic);
            varying.semantic = Some(varying.name.clone());
        }
    }
    layout
}

/// A buffer's type is called `type.NAME` or `type.KIND.ELEMENT`.
fn restore_buffer(binding: &mut Binding) {
    if let Some(buffer) = binding.name.strip_prefix("counter.var.") {
        binding.name = format!("{buffer}.counter");
    }
    let Some(block) = &mut binding.block else { return };
    restore_members(&mut block.members);
    block.size = end_of(&block.members);
    let kind = block.r#type.split('.').nth(1).unwrap_or_default();
    match &block.members[..] {
        _ if kind.ends_with("ByteAddressBuffer") => binding.block = None,
        [elements] if kind.ends_with("StructuredBuffer") => *block = element_block(elements),
        _ => block.r#type = block.r#type.rsplit('.').next().unwrap_or_default().to_owned(),
    }
}
