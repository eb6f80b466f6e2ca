use std::env;

/// What Linux and macOS give a program's first thread. Windows' own default is an eighth of it.
const STACK_BYTES: u32 = 8 << 20;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let target = env::var("TARGET").expect("cargo sets TARGET");
    if target.ends_with("-windows-gnu") {
        println!("cargo:rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    } else if target.ends_with("-windows-msvc") {
        println!("cargo:rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    }
}
