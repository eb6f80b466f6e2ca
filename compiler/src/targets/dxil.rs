//! Direct3D 12's bytecode. DXC makes it from the user's own HLSL, or from that of the `hlsl` target.

use shaderd_proto::Layout;

use super::hlsl::HLSL;
use super::interface::{Finisher, Target};
use crate::compilers::compile_translated;
use crate::{BackOptions, Message, Pdb};

const CONTAINER_MAGIC: &[u8] = b"DXBC";

pub const DXIL: Target = Target {
    extension: "dxil",
    versions: &["6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8", "6.9"],
    finisher: Some(Finisher { compiler: "dxc", finish }),
    ..HLSL
};

/// `code` is HLSL, unless an outside compiler has written it.
fn finish(code: Vec<u8>, layout: &mut Layout, options: &BackOptions) -> Result<(Vec<u8>, Option<Pdb>), Message> {
    if !options.finisher.is_empty() {
        return compile_translated(&String::from_utf8_lossy(&code), layout, options);
    }
    if code.starts_with(CONTAINER_MAGIC) {
        Ok((code, None))
    } else {
        Err(Message::error("the compiler's output is not DXIL"))
    }
}
