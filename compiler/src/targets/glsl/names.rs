//! Names that let separately compiled stages link into one GL program.

use shaderd_proto::{Binding, Layout, Varying};
use spirv::Decoration;
use spirv_cross2::reflect::{AllResources, Resource, TypeInner};
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, SpirvCrossError};

use crate::Stage;
use crate::layout::is_integer;
use crate::targets::cross::decoration_value;

/// The name for the one member of the struct that naga wraps push constants in.
const WRAPPED: &str = "wrapped";

type Result<T> = std::result::Result<T, SpirvCrossError>;

/// GL joins the stages' blocks by name, and several buffers may share one type. A block whose type has no name is
/// emitted under its variable's.
pub fn name_buffer(compiler: &mut Compiler<Glsl>, resource: &Resource, binding: &Binding) -> Result<()> {
    let words: Vec<_> = binding
        .name
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    compiler.set_name(resource.base_type_id, "")?;
    compiler.set_name(resource.id, format!("{}_{}_{}", words.join("_"), binding.set, binding.binding))
}

/// Old versions link varyings by name, so those between vertex and fragment stage are named by location.
/// A program has one name space for uniforms, so each stage's push constants get a name of their own.
pub fn name_interface(compiler: &mut Compiler<Glsl>, all: &AllResources, layout: &Layout) -> Result<()> {
    for resource in all.stage_inputs.iter().chain(&all.stage_outputs).filter(|resource| resource.name.is_empty()) {
        compiler.set_name(resource.id, format!("unnamed_{}", resource.id.id()))?;
    }
    let (resources, varyings) = match Stage::from_name(&layout.stage) {
        Some(Stage::Vertex) => (&all.stage_outputs[..], &layout.outputs[..]),
        Some(Stage::Fragment) => (&all.stage_inputs[..], &layout.inputs[..]),
        _ => (&[][..], &[][..]),
    };
    for resource in resources {
        if is_block(compiler, resource)? {
            name_block(compiler, resource, varyings)?;
        } else if let Some(index) = varying_at(compiler, resource, varyings)? {
            compiler.set_name(resource.id, format!("vary_{}", place(&varyings[index])))?;
            if is_integer(&varyings[index]) {
                compiler.set_decoration(resource.id, Decoration::Flat, Some(()))?;
            }
        }
    }
    for resource in &all.push_constant_buffers {
        compiler.set_name(resource.id, format!("push_{}", layout.stage))?;
        compiler.set_name(resource.base_type_id, format!("Push_{}", layout.stage))?;
        if compiler.member_name(resource.base_type_id, 0)?.is_none_or(|name| name.is_empty()) {
            compiler.set_member_name(resource.base_type_id, 0, WRAPPED)?;
        }
    }
    Ok(())
}

/// Notes the names as emitted, after reserved words have been changed.
pub fn read_back(compiled: &Compiler<Glsl>, all: &AllResources, layout: &mut Layout) -> Result<()> {
    for (resources, varyings) in [(&all.stage_inputs, &mut layout.inputs), (&all.stage_outputs, &mut layout.outputs)] {
        for resource in resources {
            let index = varying_at(compiled, resource, varyings)?;
            if !is_block(compiled, resource)?
                && let Some(index) = index
            {
                varyings[index].gl_name = compiled.name(resource.id)?.map(|name| name.to_string());
            }
        }
    }
    let used_blocks = layout.push_constants.iter_mut().filter(|block| block.used);
    for (resource, block) in all.push_constant_buffers.iter().zip(used_blocks) {
        block.gl_name = compiled.name(resource.id)?.map(|name| name.to_string());
        let mut struct_type = resource.base_type_id;
        if compiled.member_name(struct_type, 0)?.is_some_and(|name| *name == *WRAPPED)
            && let TypeInner::Struct(wrapper) = compiled.type_description(struct_type)?.inner
            && block.members.iter().all(|member| !member.name.is_empty())
        {
            struct_type = wrapper.members[0].id;
            block.gl_name = block.gl_name.take().map(|name| format!("{name}.{WRAPPED}"));
        }
        for (index, member) in (0..).zip(&mut block.members) {
            member.gl_name = compiled
                .member_name(struct_type, index)?
                .map(|name| name.to_string())
                .filter(|name| *name != member.name);
        }
    }
    Ok(())
}

/// A flattened block's members are emitted as `instance_member`, which must match a plain varying's name.
fn name_block(compiler: &mut Compiler<Glsl>, resource: &Resource, varyings: &[Varying]) -> Result<()> {
    let instance = compiler.name(resource.id)?.map(|name| name.to_string()).unwrap_or_default();
    let prefix = if instance.is_empty() { instance } else { instance + "." };
    for index in 0.. {
        let Some(member) = compiler.member_name(resource.base_type_id, index)? else { break };
        let name = format!("{prefix}{member}");
        let Some(varying) = varyings.iter().find(|varying| varying.name == name) else { break };
        compiler.set_member_name(resource.base_type_id, index, place(varying))?;
        if is_integer(varying) {
            compiler.set_member_decoration_by_handle(resource.base_type_id, index, Decoration::Flat, Some(()))?;
        }
    }
    compiler.set_name(resource.id, "vary")
}

fn is_block(compiler: &Compiler<Glsl>, resource: &Resource) -> Result<bool> {
    Ok(compiler.decoration(resource.base_type_id, Decoration::Block)?.is_some())
}

fn varying_at(compiler: &Compiler<Glsl>, resource: &Resource, varyings: &[Varying]) -> Result<Option<usize>> {
    let location = decoration_value(compiler, resource, Decoration::Location)?;
    let component = decoration_value(compiler, resource, Decoration::Component)?;
    let index = decoration_value(compiler, resource, Decoration::Index)?;
    Ok(varyings
        .iter()
        .position(|varying| varying.location == location && varying.component == component && varying.index == index))
}

fn place(varying: &Varying) -> String {
    let location = varying.location.unwrap_or(0);
    match varying.component {
        None | Some(0) => format!("l{location}"),
        Some(component) => format!("l{location}c{component}"),
    }
}
