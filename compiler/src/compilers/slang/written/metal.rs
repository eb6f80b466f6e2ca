//! Slang's Metal.

use regex_lite::Captures;
use shaderd_proto::{Binding, Layout, Varying};

use super::buffers::adopt_buffer;
use super::varyings::{adopt_locations, misplaced};
use crate::compilers::slang::placement;
use crate::emitted::metal::{self, ArgumentTable};
use crate::emitted::source_name;
use crate::emitted::structs::{self, Structs};
use crate::pattern::pattern;
use crate::{Format, Message, Stage};

pub fn finish(text: String, layout: &mut Layout) -> Result<String, Message> {
    let text = super::metal_indices::fit(place_arrays(text, layout)?, layout);
    let text = place_varyings(text, layout)?;
    adopt(&text, layout)?;
    adopt_defaults(&text, layout);
    Ok(text)
}

/// Slang gives an array of resources no index, and Metal would take the first that is free.
fn place_arrays(text: String, layout: &Layout) -> Result<String, Message> {
    let heading = format!(" {}(", layout.entry_point);
    let Some(line) = text.lines().find(|line| line.starts_with("[[") && line.contains(&heading)) else {
        return Ok(text);
    };
    if let Some(found) = pattern!(r"(\w+)\[\]|\*, int\(\d+\)> +(\w+)").captures(line) {
        let name = source_name(found.get(1).or(found.get(2)).map_or("", |name| name.as_str()));
        let problem = format!("`{name}` is an array of buffers or an unbounded one, which Slang can't pass to Metal");
        return Err(Message::unsupported(problem, "put it in a `ParameterBlock`"));
    }
    let placed =
        pattern!(r"(array<(sampler)?[^\[]*?int\(\d+\)> +(\w+))([,)])").replace_all(line, |found: &Captures| {
            let name = source_name(&found[3]).trim_start_matches("entryPointParams_");
            let index_of = |binding: &Binding| match name.strip_prefix(&binding.name.replace('.', "_"))? {
                "" | "_texture" if binding.count > 1 => binding.metal_index,
                "_sampler" => binding.metal_sampler_index,
                _ => None,
            };
            let table = if found.get(2).is_some() { "sampler" } else { "texture" };
            let attribute = layout.bindings.iter().find_map(index_of).map(|index| format!(" [[{table}({index})]]"));
            format!("{}{}{}", &found[1], attribute.unwrap_or_default(), &found[4])
        });
    Ok(text.replacen(line, &placed, 1))
}

/// Reads the defaults of specialization constants from the text, since reflection has none.
fn adopt_defaults(text: &str, layout: &mut Layout) {
    for constant in &mut layout.specialization_constants {
        let attribute = format!("[[function_constant({})]];\n", constant.id);
        let definition = text.split_once(&attribute).and_then(|(_, rest)| rest.lines().next());
        let literal =
            definition.and_then(|line| pattern!(r" : (?:int\()?(true|false|-?[\d.]+)[fU]?\)?;$").captures(line));
        constant.default = literal.map(|found| found[1].to_owned()).unwrap_or_default();
    }
}

fn adopt(text: &str, layout: &mut Layout) -> Result<(), Message> {
    let arguments = metal::arguments(text);
    let structs = Structs::read(text, Format::Msl);
    for argument in arguments.iter().filter(|argument| argument.table == ArgumentTable::Buffer) {
        let is_same = |binding: &&Binding| {
            ArgumentTable::of(binding) == ArgumentTable::Buffer && binding.metal_index == Some(argument.index)
        };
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

/// Slang ignores `centroid`, and a render target's `vk::location` and `vk::index`.
fn place_varyings(mut text: String, layout: &Layout) -> Result<String, String> {
    if layout.stage != Stage::Fragment.name() {
        return Ok(text);
    }
    for input in layout.inputs.iter().filter(|input| input.sampling() == "centroid") {
        let end = format!("[[user({})]];", placement::metal_name(input));
        if let Some(line) = text.lines().find(|line| line.ends_with(&end)) {
            text = text.replace(line, &line.replace("[[center_", "[[centroid_"));
        }
    }
    for (output, written) in misplaced(&layout.outputs, &attributed(&text, "color("))? {
        let index = output.index.map(|index| format!(", index({index})")).unwrap_or_default();
        let (name, old, new) = (&written.name, written.location(), output.location());
        text = text.replace(&format!(" {name} [[color({old})]]"), &format!(" {name} [[color({new}){index}]]"));
    }
    Ok(text)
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
