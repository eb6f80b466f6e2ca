//! The real binary, with real compilers and sockets. One test program, so that it is linked once.
//!
//! A test that needs a tool which is only installed on Linux is left out elsewhere, and says which. `tests/systems` shows that
//! Windows makes the same bytes as those tools have judged.

mod abuse;
#[cfg(target_os = "linux")]
mod bazel;
mod bindings;
mod build_systems;
mod cache;
mod clients;
mod commands;
mod conventions;
mod daemon;
mod data;
mod diagnostics;
mod differential;
mod doctor;
mod drop_in;
#[cfg(any(windows, target_os = "linux"))]
mod dxc;
mod embed;
mod emitted;
mod entry_points;
mod equivalence;
mod execution;
mod farm;
mod faults;
mod formats;
mod gl;
mod glsl;
mod glsl_settings;
mod hlsl;
mod import;
mod includes;
mod incremental;
mod layout;
mod letter_case;
mod libraries;
mod load;
mod manifest;
#[cfg(target_os = "linux")]
mod manual;
mod meaning;
mod newcomers;
mod outputs;
mod outside;
mod overwrites;
mod pack;
mod programs;
#[cfg(target_os = "linux")]
mod python;
mod report;
mod shared_index;
mod sign_in;
mod slang;
mod slangc;
mod stale;
mod subscribe;
mod supplied;
mod targets;
mod team;
mod team_faults;
mod text;
mod verify;
mod watch;
mod wgsl;
mod wgsl_directives;
#[cfg(windows)]
mod windows;
#[cfg(target_os = "linux")]
mod workarounds;
mod workers;

use serde_json::Value;
use shaderd_tests::Project;

/// Two compute shaders; `a` takes its value from `lib/value.glsl`, by way of `lib/outer.glsl`.
fn two_shaders() -> Project {
    Project::new(
        r#"
        --- shaderd.toml
        [project]
        include = ["lib"]
        [[shader]]
        name = "{stem}"
        source = "src/**/*.comp"
        --- src/a.comp
        #version 450
        #include "outer.glsl"
        layout(binding = 0) buffer Data { int data; };
        void main() { data = VALUE; }
        --- src/b.comp
        #version 450
        layout(binding = 0) buffer Data { int data; };
        void main() { data = 2; }
        --- lib/outer.glsl
        #include "value.glsl"
        --- lib/value.glsl
        #define VALUE 1
        "#,
    )
}

/// A compute shader that stores `value`.
fn storing(value: &str) -> String {
    format!("#version 450\nlayout(binding = 0) buffer Data {{ int data; }};\nvoid main() {{ data = {value}; }}\n")
}

/// One shader, `a`, that stores `value`; `settings` go in its table.
fn one_shader(settings: &str, value: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.comp'\n{settings}\n--- a.comp\n{}",
        storing(value)
    ))
}

/// One shader, `a`, with this many variants that all differ.
fn with_variants(count: u32) -> Project {
    one_shader(&format!("axes.N = {:?}", Vec::from_iter(0..count)), "N")
}

/// A shader that keeps the preprocessor busy for ever, in little memory. An argument hides that from `limits.macro_tokens`.
fn endless_shader() -> String {
    let macros: String = (1..60).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    format!("#version 450\n#define M0\n{macros}#define BOMB() M59\n#define CALL(f) f()\nvoid main() {{ CALL(BOMB) }}\n")
}

/// How often a seeded test repeats. `SHADERD_TEST_ROUNDS` makes a long run.
fn rounds(usual: usize) -> usize {
    // Under Wine, each file and each process costs many times as much.
    let usual = if cfg!(windows) { usual.div_ceil(4) } else { usual };
    std::env::var("SHADERD_TEST_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        tokio::time::timeout(std::time::Duration::from_secs(120), future).await.expect("the test ends")
    })
}

/// These fields of each item, as rows. A field may be a path, such as `block/size`.
fn rows(items: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| {
        fields.iter().map(|field| item.pointer(&format!("/{field}")).cloned().unwrap_or_default()).collect::<Value>()
    };
    items.as_array().unwrap().iter().map(row).collect()
}
