//! What the manifest has settled for DXC. All of it goes into the keys.

use serde::{Deserialize, Serialize};

use crate::HlslOptions;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dxc {
    pub(super) output: DxcTarget,
    /// As in [`BackOptions::version`](crate::BackOptions::version).
    pub(super) shader_model: Option<u32>,
    pub(super) optimizes: bool,
    /// Only in SPIR-V that is shipped as DXC made it, `SV_Position.w` is the reciprocal of D3D's.
    pub(super) is_translated: bool,
    pub(super) hlsl: HlslOptions,
    pub(super) args: Vec<String>,
}

/// What DXC itself writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum DxcTarget {
    Dxil,
    Spirv,
}
