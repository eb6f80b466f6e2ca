//! GL counts instances from 0 and vertices from the draw's first, and few versions tell a shader where a draw starts.

use shaderd_proto::{Layout, Uniform};

use crate::spirv::module::Module;
use crate::spirv::rewrite::draw_bases::{self, Base, Supply};
use crate::targets::interface::Translation;

/// The host sets these. SPIRV-Cross has the same names, for drivers that lack `GL_ARB_shader_draw_parameters`.
const UNIFORMS: [&str; 2] = ["SPIRV_Cross_BaseVertex", "SPIRV_Cross_BaseInstance"];

/// Adapts the vertex and instance index to GL, and tells whether SPIRV-Cross is to add the base to the latter.
pub fn adapt(mut module: Module, translation: &Translation, may_ask_driver: bool) -> (Module, bool) {
    if translation.options.draws_start_at_zero {
        return (module, false);
    }
    let mut adds_base = false;
    match draw_bases::counting_from_zero(&module, Base::Instance) {
        Some(simpler) => module = simpler,
        None if may_ask_driver => adds_base = true,
        None => module = draw_bases::with_base_added(&module, Base::Instance),
    }
    let supplied: &[Base] = match (may_ask_driver, translation.is_from_glsl) {
        (true, true) => &[],
        // GL's own is 0 in a draw with no indices, and so can't be subtracted from the index.
        (true, false) => &[Base::Vertex],
        (false, _) => &Base::BOTH,
    };
    (draw_bases::supplied(&module, supplied, Supply::Uniforms(UNIFORMS)), adds_base)
}

pub fn list_uniforms(text: &str, layout: &mut Layout) {
    for name in UNIFORMS.into_iter().filter(|name| text.contains(&format!(" int {name};"))) {
        layout.uniforms.push(Uniform {
            name: name.to_owned(),
            r#type: "int".to_owned(),
            used: true,
            ..Uniform::default()
        });
    }
}
