//! Slang's Metal.

use shaderd_proto::{Binding, Layout, Varying};

use super::buffers::adopt_buffer;
use super::varyings::adopt_locations;
use crate::emitted::metal::{self, Table};
use crate::emitted::source_name;
use crate::emitted::structs::{self, Field, Structs};
use crate::{Format, Message, Stage};

pub fn adopt(text: &str, layout: &mut Layout) -> Result<(), Message> {
    check_varyings(text)?;
    let arguments = metal::arguments(text);
    let structs = Structs::read(text, Format::Msl);
    for argument in arguments.iter().filter(|argument| argument.table == Table::Buffer) {
        let is_same =
            |binding: &&Binding| Table::of(binding) == Table::Buffer && binding.metal_index == Some(argument.index);
        let name = layout.bindings.iter().find(is_same).map(|binding| binding.name.clone());
        if let (Some(name), Some(pointee)) = (name, structs::pointee(argument.type_text)) {
            adopt_buffer(&structs, pointee, &name, layout)?;
        }
    }
    metal::check_arguments(&arguments, layout)?;
    match Stage::from_name(&layout.stage) {
        Some(Stage::Vertex) => adopt_locations(&mut layout.inputs, &attributed(text, "attribute("))?,
        Some(Stage::Fragment) => adopt_locations(&mut layout.outputs, &attributed(text, "color("))?,
        _ => {}
    }
    Ok(())
}

/// Slang writes these as they are, and Metal takes only scalars and vectors.
fn check_varyings(text: &str) -> Result<(), Message> {
    let mut fields = structs::declared(text).into_iter().flat_map(|(_, fields)| fields);
    let is_passed = |field: &Field| field.attribute.starts_with("attribute(") || field.attribute.starts_with("user(");
    match fields
        .find(|field| is_passed(field) && ["matrix<", "array<"].iter().any(|start| field.type_text.starts_with(start)))
    {
        Some(field) => Err(Message::unsupported(
            format!("the input or output `{}` is no scalar or vector", source_name(field.name)),
            "pass a matrix as its columns, and an array as its elements",
        )),
        None => Ok(()),
    }
}

/// The fields whose attribute is such as `color(1)` or `color(0), index(1)`.
fn attributed(text: &str, start: &str) -> Vec<Varying> {
    let number = |attribute: &str, start: &str| attribute.split_once(start)?.1.split(')').next()?.parse().ok();
    let fields = structs::declared(text).into_iter().flat_map(|(_, fields)| fields);
    let varyings = fields.map(|field| Varying {
        name: field.name.to_owned(),
        location: number(field.attribute, start),
        index: number(field.attribute, "index("),
        ..Varying::default()
    });
    varyings.filter(|varying| varying.location.is_some()).collect()
}
