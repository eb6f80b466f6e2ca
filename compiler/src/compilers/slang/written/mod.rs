//! Makes a layout true of the text that Slang has written. Its reflection describes what it was given.

mod buffers;
mod built_ins;
mod hlsl;
mod metal;
mod metal_indices;
mod native;
mod prelude;
mod varyings;
mod wgsl;

use shaderd_proto::Layout;

pub use self::built_ins::DrawIndices;
use self::built_ins::{with_position_in_metal, with_position_in_wgsl};
use crate::emitted::metal::RESERVED;
use crate::pattern::pattern;
use crate::{Format, Message};

/// Returns the artifact.
pub fn finish(
    text: String,
    format: Format,
    shader_model: u32,
    indices: DrawIndices,
    layout: &mut Layout,
) -> Result<String, Message> {
    let text = name_entry_point(text, format, layout);
    if format != Format::Hlsl && has_precise(&text) {
        return Err(Message::without_precise());
    }
    match format {
        Format::Wgsl => wgsl::finish(&with_position_in_wgsl(indices.in_wgsl(text)), layout),
        Format::Hlsl => hlsl::adopt(&text, shader_model, layout).map(|()| text),
        Format::Msl => {
            // Metal's `round` takes a half away from 0, and HLSL's to the even number.
            let text = pattern!(r"\bround\(").replace_all(&text, "rint(").into_owned();
            metal::finish(with_position_in_metal(indices.in_metal(text)), layout)
        }
        _ => native::adopt(&text, format, layout).map(|()| prelude::complete(text, format)),
    }
}

/// Slang writes this word of HLSL in every language. Its own names end in a number.
pub fn has_precise(text: &str) -> bool {
    text.match_indices("precise ").any(|(at, _)| text[..at].ends_with([' ', '\n', '(']))
}

/// Slang gives `main` a suffix, and no other name that the target reserves.
fn name_entry_point(mut text: String, format: Format, layout: &mut Layout) -> String {
    let name = layout.entry_point.rsplit('.').next().unwrap_or_default().to_owned();
    let renamed = format!("{name}_0");
    let is_reserved = match format {
        Format::Wgsl => naga::keywords::wgsl::RESERVED.contains(&name.as_str()),
        Format::Msl => RESERVED.split(' ').any(|word| word == name),
        _ => false,
    };
    let heading = if format == Format::Wgsl { "fn" } else { "[[" };
    let is_definition =
        |start: &usize| text[..*start].rsplit('\n').next().is_some_and(|line| line.starts_with(heading));
    let definition = text.match_indices(&format!(" {name}(")).map(|(start, _)| start).find(is_definition);
    layout.entry_point = match definition {
        Some(start) if is_reserved => {
            text.insert(start + 1 + name.len(), '_');
            name + "_"
        }
        _ if !text.contains(&format!(" {name}(")) && text.contains(&format!(" {renamed}(")) => renamed,
        _ => name,
    };
    text
}
