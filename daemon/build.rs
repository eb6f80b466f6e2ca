use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // `shaderd glslc` starts once a shader, and relocating the linked compilers' tables is much of each start.
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo:rustc-link-arg-bins=-no-pie");
    }
}
