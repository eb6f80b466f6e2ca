//! Small operations on layouts, whatever they were read from.

use shaderd_proto::{ArrayDimension, BindingKind, Layout, Member, Varying};

use crate::Stage;

pub fn sort_bindings(layout: &mut Layout) {
    layout.bindings.sort_by(|a, b| (a.set, a.binding, &a.name).cmp(&(b.set, b.binding, &b.name)));
}

/// Whether a binding of this kind has an `access`.
pub fn is_storage(kind: BindingKind) -> bool {
    matches!(kind, BindingKind::StorageBuffer | BindingKind::StorageImage | BindingKind::StorageTexelBuffer)
}

/// A vector's or matrix's type, such as `float3`, `uint16x2` or `half4x3`. A matrix has columns before rows.
pub fn shaped(scalar: &str, shape: &[u32]) -> String {
    let separator = if scalar.ends_with(|last: char| last.is_ascii_digit()) { "x" } else { "" };
    format!("{scalar}{separator}{}", shape.iter().map(u32::to_string).collect::<Vec<_>>().join("x"))
}

pub fn with_lengths(element: String, dimensions: &[ArrayDimension]) -> String {
    let suffix = |length| if length == 0 { "[]".to_owned() } else { format!("[{length}]") };
    dimensions.iter().fold(element, |name, dimension| name + &suffix(dimension.length))
}

/// Turns the description of one element into that of an array of them.
pub fn into_array(element: Member, array: Vec<ArrayDimension>) -> Member {
    let (Some(outermost), Some(innermost)) = (array.first(), array.last()) else { return element };
    let size = u64::from(outermost.length) * outermost.stride;
    let array_stride = Some(innermost.stride);
    Member { r#type: with_lengths(element.r#type, &array), size, array_stride, array, ..element }
}

pub fn end_of(members: &[Member]) -> u64 {
    members.iter().map(|member| member.offset + member.size).max().unwrap_or(0)
}

/// An HLSL semantic with its index spelt out, so that `COLOR` becomes `COLOR0`.
pub fn indexed_semantic(semantic: &str) -> String {
    if semantic.ends_with(|last: char| last.is_ascii_digit()) { semantic.to_owned() } else { format!("{semantic}0") }
}

/// SPIR-V does not tell `lowp` from `mediump`.
pub fn precision(is_relaxed: bool) -> Option<String> {
    is_relaxed.then(|| "mediump".to_owned())
}

/// Every member, with those of its structs.
pub fn all_members(members: &[Member]) -> Vec<&Member> {
    members.iter().flat_map(|member| std::iter::once(member).chain(all_members(&member.members))).collect()
}

/// Makes a name unique with a number, if `namesakes` earlier things have the same name.
pub fn numbered(name: String, namesakes: usize) -> String {
    if namesakes == 0 { name } else { format!("{name}_{}", namesakes + 1) }
}

/// Vulkan wants `flat` only on the fragment stage's side. GL and WGSL want it on both, and their translations add it.
pub fn flatten_integer_outputs(layout: &mut Layout) {
    if layout.stage == Stage::Vertex.name() {
        for output in layout.outputs.iter_mut().filter(|output| is_integer(output)) {
            output.interpolation = Some("flat".to_owned());
        }
    }
}

pub fn is_integer(varying: &Varying) -> bool {
    varying.r#type.trim_start_matches('u').starts_with("int")
}
