//! WGSL has one rule for packing a buffer, and naga does not carry other offsets over.

use shaderd_proto::{Layout, Member};

use crate::Message;
use crate::languages::wgsl::browser::{DRAW_BINDING, DRAW_BUFFER};
use crate::spirv::module::Module;
use crate::spirv::rewrite::draw_bases::{self, Base, Supply};
use crate::spirv::rewrite::packing::{self, BufferKind, Rules};
use crate::spirv::rewrite::raw_buffers::{self, PushConstants, WORDS};
use crate::targets::sizes::unpadded_size;

pub fn with_offsets_kept(module: &Module) -> Result<Module, Message> {
    raw_buffers::apply(module, PushConstants::Members, |declarations, variable, buffer| {
        let rules = match buffer {
            BufferKind::Uniform => Rules::WgslUniform,
            BufferKind::Storage => Rules::Wgsl,
            BufferKind::PushConstants => Rules::WgslImmediate,
        };
        !packing::follows(declarations, variable, rules)
    })
}

pub fn with_draw_bases(module: &Module) -> Module {
    draw_bases::supplied(module, &Base::BOTH, Supply::Buffer { name: DRAW_BUFFER, binding: DRAW_BINDING })
}

/// Gives each buffer that was turned into plain words its source's members back in the layout.
pub fn restore_members(declared: &Layout, emitted: &mut Layout) {
    let is_raw = |members: &[Member]| members.first().is_some_and(|first| first.name.starts_with(WORDS));
    for binding in &mut emitted.bindings {
        let Some(words) = binding.block.as_ref().filter(|block| is_raw(&block.members)) else { continue };
        let alike =
            declared.bindings.iter().filter(|other| (other.set, other.binding) == (binding.set, binding.binding));
        let Some(mut block) = alike.max_by_key(|other| other.used).and_then(|other| other.block.clone()) else {
            continue;
        };
        block.min_binding_size = words.min_binding_size.max(Some(unpadded_size(&block)));
        binding.block = Some(block);
    }
    if let ([source], [words]) = (&declared.push_constants[..], &mut emitted.push_constants[..])
        && is_raw(&words.members)
    {
        words.members.clone_from(&source.members);
    }
}
