//! What shaderd needs of a target.

use shaderd_proto::Layout;

use crate::spirv::module::Module;
use crate::{BackOptions, Message, Pdb, Stage, Version};

pub struct Target {
    /// The file extension of its artifacts.
    pub extension: &'static str,
    /// What a manifest's `version` may be. Their digits are [`BackOptions::version`].
    pub versions: &'static [&'static str],
    pub has_stage: fn(Stage) -> bool,
    /// Whether a SPIR-V capability has no counterpart. It explains a translation that has failed, and forbids none.
    pub(super) lacks: fn(&str) -> bool,
    /// The SPIR-V that it is best made from, if that is not the newest that the Vulkan version has.
    pub preferred_spirv: Option<Version>,
    pub finisher: Option<Finisher>,
    pub(super) route: Route,
}

/// The library that makes the artifact from what a target's route gives.
#[derive(Clone, Copy)]
pub struct Finisher {
    /// The compiler that the target uses by default for the languages that it reads.
    pub compiler: &'static str,
    pub(super) finish: Finish,
}

/// Returns the final code, and updates the layout to match it.
type Finish = fn(Vec<u8>, &mut Layout, &BackOptions) -> Result<(Vec<u8>, Option<Pdb>), Message>;

/// How a target's artifact is made. Any but `Spirv` also takes one that the compiler has finished itself.
pub(super) enum Route {
    /// It is the optimised SPIR-V.
    Spirv,
    /// The optimised SPIR-V is translated. The function also makes the layout true of the text.
    Translated(fn(&Translation, &mut Layout) -> Result<String, Message>),
    /// Only a compiler can write it.
    CompilerOnly,
    /// It is whatever an outside compiler wrote, and is optimised if that is SPIR-V.
    Opaque,
}

pub(super) struct Translation<'a> {
    pub module: &'a Module,
    pub options: &'a BackOptions,
    /// In GLSL alone, buffers at one binding are views of each other.
    pub is_from_glsl: bool,
    /// Its vertex and instance index stand for `SV_VertexID` and `SV_InstanceID`, which DXC leaves to each API.
    pub has_indices_of_dxc: bool,
}

impl Target {
    /// Whether every compiler that makes SPIR-V reaches it.
    pub fn is_made_from_spirv(&self) -> bool {
        matches!(self.route, Route::Spirv | Route::Translated(_))
    }
}
