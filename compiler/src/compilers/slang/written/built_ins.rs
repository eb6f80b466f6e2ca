//! Slang passes on the built-in inputs of Metal and WGSL, though some mean other things than HLSL's.

use crate::languages::wgsl::browser::{DRAW_BINDING, DRAW_BUFFER};
use crate::pattern::pattern;
use crate::spirv::rewrite::draw_bases::Base;

/// `SV_VertexID` and `SV_InstanceID` count from 0, and not from the draw's base. These must lose that.
#[derive(Clone, Copy)]
pub struct DrawIndices {
    pub vertex: bool,
    pub instance: bool,
}

impl DrawIndices {
    pub fn in_metal(self, mut text: String) -> String {
        for (word, base) in self.wanted() {
            let attribute = format!(" [[{word}_id]]");
            let Some(at) = text.find(&attribute) else { continue };
            let name = text[..at].rsplit(' ').next().unwrap_or_default().to_owned();
            start_body(&mut text, at, &format!("{name} -= shaderd_{base};"));
            text.insert_str(at + attribute.len(), &format!(", uint shaderd_{base} [[{base}]]"));
        }
        text
    }

    pub fn in_wgsl(self, mut text: String) -> String {
        let length = text.len();
        for (word, base) in self.wanted() {
            let attribute = format!("@builtin({word}_index) ");
            let Some(at) = text.find(&attribute).map(|at| at + attribute.len()) else { continue };
            let name = text[at..].split(' ').next().unwrap_or_default().to_owned();
            start_body(&mut text, at, &format!("let {name} = shaderd_{name} - u32({DRAW_BUFFER}.{base});"));
            text.insert_str(at, "shaderd_");
        }
        if text.len() > length {
            let [vertex, instance] = Base::BOTH.map(Base::member_name);
            text += &format!("struct ShaderdDraw {{ {vertex} : i32, {instance} : i32 }}\n");
            text += &format!("@binding({DRAW_BINDING}) @group(0) var<uniform> {DRAW_BUFFER} : ShaderdDraw;\n");
        }
        text
    }

    fn wanted(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let all = [(self.vertex, "vertex", Base::Vertex), (self.instance, "instance", Base::Instance)];
        all.into_iter().filter(|(is_wanted, ..)| *is_wanted).map(|(_, word, base)| (word, base.member_name()))
    }
}

/// A pixel's position has the reciprocal of HLSL's `w`.
pub fn with_position_in_metal(mut text: String) -> String {
    let Some(found) = pattern!(r"\[\[fragment\]\].* (\w+) \[\[position\]\]").captures(&text) else { return text };
    let (at, name) = (found.get(1).map_or(0, |name| name.start()), found[1].to_owned());
    if may_read_w(&text[at..], &name) {
        start_body(&mut text, at, &format!("{name}.w = 1.0f / {name}.w;"));
    }
    text
}

pub fn with_position_in_wgsl(mut text: String) -> String {
    let Some(found) = pattern!(r"\nfn .*@builtin\(position\) (\w+)").captures(&text) else { return text };
    let (at, name) = (found.get(1).map_or(0, |name| name.start()), found[1].to_owned());
    if may_read_w(&text[at..], &name) {
        start_body(&mut text, at, &format!("let {name} = vec4(shaderd_{name}.xyz, 1.0 / shaderd_{name}.w);"));
        text.insert_str(at, "shaderd_");
    }
    text
}

/// `code` starts with the vector's declaration.
fn may_read_w(code: &str, vector: &str) -> bool {
    code.split(vector).skip(2).any(|rest| !pattern!(r"^\.[xyz]+\b").is_match(rest))
}

/// `at` is in the function's heading.
fn start_body(text: &mut String, at: usize, statement: &str) {
    if let Some(brace) = text[at..].find('{') {
        text.insert_str(at + brace + 1, &format!("\n    {statement}"));
    }
}
