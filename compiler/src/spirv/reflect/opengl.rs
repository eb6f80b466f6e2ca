//! The uniforms of a plain OpenGL source, which the engine finds by name.

use shaderd_proto::{Binding, Layout, Uniform};
use spirv::{Decoration, Op};

use super::bindings;
use super::declarations::Variable;
use super::types::Types;
use crate::layout::precision;

pub fn add_uniform(types: &Types, variable: &Variable, used: bool, layout: &mut Layout) -> Option<()> {
    let declarations = types.declarations;
    let element = declarations.element_type(variable.type_id);
    let is_block = declarations.has(element, Decoration::Block) || declarations.has(element, Decoration::BufferBlock);
    let precision = precision(declarations.has(variable.id, Decoration::RelaxedPrecision));
    if is_block || matches!(declarations.type_of(element)?, (Op::TypeImage | Op::TypeSampledImage, _)) {
        let gl_name = Some(declarations.name(if is_block { element } else { variable.id }));
        let unit = declarations.value(variable.id, Decoration::Binding);
        layout.bindings.push(Binding { gl_name, unit, precision, ..bindings::binding(types, variable, used)? });
        return Some(());
    }
    let location = declarations.value(variable.id, Decoration::Location);
    let uniform = Uniform { name: declarations.name(variable.id), r#type: String::new(), location, used, precision };
    add_leaves(types, variable.type_id, uniform, layout);
    Some(())
}

/// Adds the uniform, or each of its parts if it is a struct or an array of structs.
fn add_leaves(types: &Types, type_id: u32, uniform: Uniform, layout: &mut Layout) {
    let declarations = types.declarations;
    let (dimensions, element) = types.peel_arrays(type_id);
    let part = |name| Uniform { name, location: None, ..uniform.clone() };
    match (declarations.type_of(type_id), declarations.type_of(element)) {
        (Some((Op::TypeStruct, _)), _) => {
            for (member, member_type) in declarations.members(type_id) {
                let leaf = part(format!("{}.{}", uniform.name, declarations.name(member)));
                let precision = precision(declarations.has(member, Decoration::RelaxedPrecision));
                add_leaves(types, member_type, Uniform { precision, ..leaf }, layout);
            }
        }
        (Some((Op::TypeArray, &[inner, _])), Some((Op::TypeStruct, _))) => {
            for index in 0..dimensions[0].length {
                add_leaves(types, inner, part(format!("{}[{index}]", uniform.name)), layout);
            }
        }
        (_, Some((Op::TypeSampledImage, _))) => {
            layout.uniforms.push(Uniform { r#type: "handle".to_owned(), ..uniform })
        }
        _ => layout.uniforms.push(Uniform { r#type: types.name(type_id), ..uniform }),
    }
}

pub fn finish(mut layout: Layout) -> Layout {
    layout.uniforms.sort_by(|a, b| a.name.cmp(&b.name));
    for varying in layout.inputs.iter_mut().chain(&mut layout.outputs) {
        varying.gl_name = Some(varying.name.clone());
    }
    Layout { capabilities: Vec::new(), extensions: Vec::new(), ..layout }
}
