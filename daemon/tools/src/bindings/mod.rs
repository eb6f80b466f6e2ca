//! Host bindings. `module`, `forms` and `shapes` decide what to declare, and `rust` and `c` spell it.

mod c;
mod forms;
mod module;
mod names;
mod rust;
mod shapes;

use shaderd_engine::Result;
use shaderd_engine::project::manifest::is_identifier;
use shaderd_proto::Diagnostic;

use self::module::Module;
use self::shapes::Shapes;
use crate::Catalog;

const NOTICE: &str = "Written by `shaderd bindings`. Do not edit.";

#[derive(Clone, Copy)]
pub enum Language {
    Rust,
    C,
}

/// The text, and a warning for each thing that had to be kept apart or left out.
pub fn generate(catalog: &Catalog, language: Language, derives: &[String]) -> Result<(String, Vec<Diagnostic>)> {
    let layouts = catalog.layouts()?;
    let mut shapes = Shapes::default();
    let shaders = catalog.group_by(|family| &family.shader);
    let modules: Vec<Module> = shaders.values().map(|families| Module::of(families, &layouts, &mut shapes)).collect();
    let text = match language {
        Language::Rust => rust::write(&modules, &shapes, derives),
        Language::C => c::write(&modules, &shapes),
    };
    Ok((text, modules.into_iter().flat_map(|module| module.warnings).collect()))
}

pub fn rust_path(text: &str) -> Result<String, &'static str> {
    let is_path = text.trim_start_matches("::").split("::").all(is_identifier);
    if is_path { Ok(text.to_owned()) } else { Err("expected a path such as bytemuck::Pod") }
}
