//! The drop-ins, beside the real glslc and glslang.

mod glslang;
mod glslc;

use std::collections::BTreeMap;
use std::process::Command;

use shaderd_tests::{Project, files_under};

const SOURCES: &str = r#"
--- a.frag
#version 450
#include "lib/i.h"
layout(location = 0) out vec4 colour;
void main() { colour = vec4(V * SCALE); }
--- lib/i.h
// A header.
#define V 1
#ifndef SCALE
#define SCALE 2
#endif
--- sub/angle.vert
// A comment first.
#version 450
#include <i.h>
void main() { gl_Position = vec4(V); }
--- call.comp
#version 450
void main() { int x = F(1) EMPTY; }
--- warns.frag
#version 450
#extension GL_foo : warn
void main() {}
--- errors.frag
#version 450
#extension GL_foo : warn
void main() { x; y;
int = ; }
--- needs.comp
#version 450
#extension GL_foo : require
void main() {}
--- missing.frag
#version 450
#include "no.h"
void main() {}
--- stops.frag
#version 450
#error a bad thing
--- no_main.frag
#version 450
--- no_version.frag
void main() {}
--- plain.glsl
#version 450
void main() {}
--- pragma.frag
#version 450
#ifdef VERTEX
#pragma shader_stage(vertex)
#else
#pragma shader_stage(compute)
#endif
void main() {}
--- loose.frag
#version 450
uniform sampler2D a;
uniform sampler2D b;
in vec2 uv;
out vec4 colour;
void main() { colour = texture(a, uv) + texture(b, uv); }
--- gl.frag
#version 450
layout(location = 0) uniform vec4 tint;
layout(location = 0) out vec4 colour;
void main() { colour = tint; }
--- rays.rgen
#version 460
#extension GL_EXT_ray_tracing : require
void main() {}
--- shade.hlsl
Texture2D t; SamplerState s : register(s2); cbuffer B { float a; float3 b; }
float4 ps(float2 uv : TEXCOORD) : SV_Target { return t.Sample(s, uv) * b.x; }
--- limits
MaxDrawBuffers 5
--- place.hlsl
float4 vs(float4 p : POSITION, half h : H) : SV_Position { return p * h; }
--- sets.comp
#version 450
layout(set = 0, binding = 0) uniform A { float a; vec3 b; };
layout(set = 1, binding = 0) uniform Idle { float idle; };
layout(binding = 1) buffer C { float c; };
layout(binding = 2, rgba8) writeonly uniform image2D picture;
void main() { c = clamp(a, b.x, gl_MaxDrawBuffers); imageStore(picture, ivec2(0), vec4(c)); }
"#;

#[derive(Debug, PartialEq)]
struct Outcome {
    code: Option<i32>,
    stderr: String,
    /// With stdout as `-`. Whose generator id they hold is left out.
    files: BTreeMap<String, String>,
}

/// The line is split at spaces, and a tab stands for a space inside an argument.
fn outcome(project: &Project, command: &mut Command, line: &str) -> Outcome {
    let before = files_under(&project.root);
    let (arguments, stdin) = line.split_once(" < ").unwrap_or((line, "/dev/null"));
    command
        .args(arguments.split(' ').filter(|word| !word.is_empty()).map(|word| word.replace('\t', " ")))
        .current_dir(&project.root)
        .stdin(std::fs::File::open(project.path(stdin)).unwrap());
    let output = command.output().unwrap();
    let mut files = files_under(&project.root);
    files.retain(|path, _| !before.contains_key(path));
    files.keys().for_each(|path| project.remove(path));
    files.insert("-".to_owned(), output.stdout);
    let as_text = |(path, bytes): (String, Vec<u8>)| {
        let text = match String::from_utf8(bytes.clone()) {
            Ok(text) if !text.contains('\0') => text
                .replace("0x000d000b", "0x0008000b")
                .replace("Google Shaderc over Glslang", "Khronos Glslang Reference Front End"),
            _ => format!("{:?} {:?}", &bytes[..8], &bytes[12..]),
        };
        (path, text)
    };
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Outcome { code: output.status.code(), stderr, files: files.into_iter().map(as_text).collect() }
}
