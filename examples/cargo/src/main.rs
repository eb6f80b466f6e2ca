//! A shipped game's side: the pack is in the program, and variants are named by typed keys.

use shaderd_client::{Pack, ShaderSource, VariantName};

include!(concat!(env!("OUT_DIR"), "/shaders/bindings.rs"));

const PACK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shaders/spirv.pack"));

fn main() -> shaderd_client::Result<()> {
    // In development this would be a `Reloader`.
    let shaders: &dyn ShaderSource = &Pack::from_bytes(PACK)?;
    let key = fill::Key { gamma: fill::Gamma::True };
    let shader = shaders.get(&VariantName::new(fill::SHADER).with_all(key.permutation()))?;
    let paint = fill::Paint { opacity: 1.0, ..Default::default() };
    println!("{} with {} bytes at binding {}", shader.digest, size_of_val(&paint), fill::PAINT_BINDING);
    Ok(())
}
