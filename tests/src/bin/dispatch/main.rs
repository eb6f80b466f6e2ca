//! Runs compute shaders with wgpu, for the tests. It is a program of its own, because the driver is picked by
//! the environment.
//!
//! Arguments, for each shader: the artifact, its layout file, and the bytes of the binding `data`. It prints those of `result`.
//! SPIR-V goes to Vulkan as it is; WGSL goes through wgpu.

#[cfg(target_os = "linux")]
mod device;

fn main() {
    cfg_select! {
        target_os = "linux" => device::run(),
        _ => panic!("the tests have a driver only on Linux"),
    }
}
