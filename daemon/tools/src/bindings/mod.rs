//! Host bindings, which may embed the code. `module`, `forms`, `shapes` and `embedded` decide what to declare, and the rest
//! spell it.

mod c;
mod c_code;
mod embedded;
mod forms;
mod module;
mod names;
mod rust;
mod rust_code;
mod scopes;
mod shapes;

use shaderd_engine::Result;
use shaderd_engine::project::manifest::is_identifier;
use shaderd_proto::Diagnostic;

use self::embedded::{Arrays, code_tables};
use self::module::Module;
pub use self::names::Language;
use self::names::snake;
use self::scopes::with_names;
use self::shapes::Shapes;
use crate::Catalog;

/// Returns the text, and a warning for each thing that had to be kept apart or left out. With `embeds`, the code goes in
/// too, with a function that finds it by its key.
pub fn generate(
    catalog: &Catalog,
    language: Language,
    derives: &[String],
    embeds: bool,
) -> Result<(String, Vec<Diagnostic>)> {
    let layouts = catalog.layouts()?;
    let mut shapes = Shapes::default();
    let mut arrays = embeds.then(Arrays::default);
    let mut modules = Vec::new();
    for families in catalog.group_by(|family| &family.shader).values() {
        let mut module = Module::of(families, &layouts, &mut shapes);
        if let Some(arrays) = &mut arrays {
            module.tables = code_tables(catalog, families, &layouts, arrays)?;
        }
        modules.push(module);
    }
    let mut warnings = Vec::from_iter(modules.iter_mut().flat_map(|module| std::mem::take(&mut module.warnings)));
    let shader_names = with_names(language, &mut warnings, |names| {
        let scope = names.scope();
        Vec::from_iter(modules.iter().map(|module| names.claim(scope, module.shader, snake)))
    });
    let modules = Vec::from_iter(shader_names.into_iter().zip(modules));
    let text = with_names(language, &mut warnings, |names| match language {
        Language::Rust => rust::write(&modules, &shapes, arrays.as_ref(), derives, names),
        Language::C => c::write(&modules, &shapes, arrays.as_ref(), names),
    });
    Ok((text, warnings))
}

pub fn rust_path(text: &str) -> Result<String, &'static str> {
    let is_path = text.trim_start_matches("::").split("::").all(is_identifier);
    if is_path { Ok(text.to_owned()) } else { Err("expected a path such as bytemuck::Pod") }
}
