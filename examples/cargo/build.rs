//! Builds the shaders, their pack and their bindings.

fn main() {
    if let Err(error) = shaderd_build::Build::new("shaders").pack().bindings().run() {
        panic!("{error}");
    }
}
