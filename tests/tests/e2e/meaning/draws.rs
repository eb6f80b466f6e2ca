//! Where a target's vertex or instance index counts from another start than the source's, the code asks for the draw's.

use serde_json::{Value, json};
use shaderd_tests::Project;

const FILES: &str = r#"
    --- a.vert
    #version 450
    void main() { gl_Position = vec4(gl_InstanceIndex); }
    --- a.wgsl
    @vertex fn main(@builtin(instance_index) i: u32) -> @builtin(position) vec4f { return vec4f(f32(i)); }
    --- a.hlsl
    [shader("vertex")] float4 main(uint i : SV_InstanceID) : SV_Position { return i; }"#;

/// The buffers, uniforms and capabilities that the host must supply.
fn needs(project: &Project, shader: &str, format: &str) -> Value {
    let layout = project.layout(&format!("{shader} --target {format}"));
    let all = |key: &str| layout[key].as_array().cloned().unwrap_or_default().into_iter();
    let names = all("bindings").chain(all("uniforms")).map(|each| each["name"].clone());
    names.chain(all("capabilities").filter(|name| name == "DrawParameters" && format == "spirv")).collect()
}

#[test]
fn only_an_index_that_differs_needs_the_base_and_none_does_if_draws_start_at_zero() {
    let formats = ["spirv", "essl", "hlsl", "wgsl"];
    let targets = formats.map(|format| format!("targets.{format}.format = '{format}'\n")).concat();
    let project = Project::new(&format!("--- shaderd.toml\n{targets}[[shader]]\nsource = 'a.*'\n{FILES}"));
    let from_base = json!([[], ["SPIRV_Cross_BaseInstance"], ["SPIRV_Cross_VertexInfo"], []]);
    let from_zero = json!([["DrawParameters"], [], [], ["shaderd_draw"]]);
    let on_each = |shader| json!(formats.map(|format| needs(&project, shader, format)));
    for (shader, expected) in [("a.vert", &from_base), ("a.wgsl", &from_base), ("a.hlsl", &from_zero)] {
        assert_eq!(&on_each(shader), expected, "{shader}");
    }
    project.edit("shaderd.toml", "[[shader]]", "[[shader]]\ndraws_start_at_zero = true");
    for shader in ["a.vert", "a.wgsl", "a.hlsl"] {
        assert_eq!(on_each(shader), json!([[], [], [], []]), "{shader}");
    }
}
