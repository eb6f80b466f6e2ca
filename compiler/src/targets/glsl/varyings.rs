//! Structs that a stage takes or gives, where GLSL can't declare them.

use spirv::{Decoration, Op, StorageClass};

use crate::Stage;
use crate::spirv::module::Module;
use crate::spirv::reflect::Declarations;
use crate::spirv::rewrite::split_varyings;

/// A vertex's input can't be a struct, which Slang makes of a matrix. And where SPIRV-Cross flattens a struct, it loses the
/// locations and the qualifiers. `None` if there is no such struct.
pub fn without_structs(module: &Module, are_blocks_flattened: bool) -> Option<Module> {
    let is_vertex = module.stage() == Some(Stage::Vertex);
    if !is_vertex && !are_blocks_flattened {
        return None;
    }
    split_varyings::apply(module, |declarations, variable| {
        (are_blocks_flattened || variable.class == StorageClass::Input) && has_struct(declarations, variable.type_id)
    })
}

/// Whether a type is or holds a struct. An interface block does not count as one.
fn has_struct(declarations: &Declarations, type_id: u32) -> bool {
    let element = declarations.element_type(type_id);
    if declarations.has(element, Decoration::Block) {
        return declarations.members(element).any(|(_, member)| has_struct(declarations, member));
    }
    declarations.is(element, Op::TypeStruct)
}
