//! Text with `{placeholders}`, as in names, output paths and an outside compiler's arguments.

/// A stretch of text, and the name of the placeholder that follows it.
pub struct Segment<'a> {
    pub text: &'a str,
    pub placeholder: Option<&'a str>,
}

pub fn split(template: &str) -> Result<Vec<Segment<'_>>, String> {
    let mut segments = Vec::new();
    for piece in template.split_inclusive('}') {
        let Some((text, rest)) = piece.split_once('{') else {
            segments.push(Segment { text: piece, placeholder: None });
            continue;
        };
        let name = rest.strip_suffix('}').ok_or_else(|| format!("a `{{` in `{template}` is never closed"))?;
        segments.push(Segment { text, placeholder: Some(name) });
    }
    Ok(segments)
}
