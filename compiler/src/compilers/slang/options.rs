//! What the manifest has settled for Slang. All of it goes into the keys.

use serde::{Deserialize, Serialize};

use super::respelling::Respelling;
use crate::{Format, HlslOptions, Language};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slang {
    pub(super) language: Language,
    /// The target's format. Slang emits some itself, and SPIR-V for the others.
    pub(super) format: Format,
    /// For HLSL, as in [`BackOptions::version`](crate::BackOptions::version).
    pub(super) shader_model: Option<u32>,
    pub(super) hlsl: HlslOptions,
    pub(super) args: Vec<String>,
    pub(super) is_library: bool,
    pub(super) imitates_dxc: bool,
    pub(super) ignores_registers: bool,
    /// Only set for the formats in which it changes what Slang has written.
    pub(super) draws_start_at_zero: bool,
    /// A second compile of a variant, once it is known to have no [hazards](super::hazards).
    #[serde(skip)]
    pub(super) is_cleared: bool,
}

impl Slang {
    pub(super) fn respelling(&self) -> Respelling {
        Respelling {
            widens_halves: self.language == Language::Hlsl && !self.hlsl.has_16_bit_types,
            fixes_constants: matches!(self.format, Format::Hlsl | Format::Cuda | Format::Cpp),
            matrix_order: self.hlsl.matrix_order,
        }
    }

    /// Whether both Slang and a translator of SPIR-V can write the format.
    pub(super) fn can_detour(&self) -> bool {
        matches!(self.format, Format::Msl | Format::Wgsl)
    }
}
