//! Steps that start from a finished artifact, and are only taken when someone asks.

use serde::{Deserialize, Serialize};
use shaderd_native::spirv_tools;

use crate::compilers::disassemble_dxil;
use crate::spirv::module::Module;
use crate::{BackOptions, Format, FrontEnd, Message, Outcome};

/// With this version of Vulkan, the disassembler takes every version of SPIR-V.
const NEWEST_VULKAN_MINOR: u8 = 4;

/// Each runs in a worker that has the libraries of the artifact's own compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Derivation {
    SpirvAssembly,
    DxilAssembly,
}

impl Derivation {
    /// `None` for a format that is text already, or that no tool of its compile can read.
    pub fn assembly(front: &FrontEnd, back: &BackOptions, code: &[u8]) -> Option<Self> {
        match back.format {
            Format::Spirv => Some(Self::SpirvAssembly),
            Format::Binary if code.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) => Some(Self::SpirvAssembly),
            Format::Dxil if front.compiler.program().is_none() => Some(Self::DxilAssembly),
            _ => None,
        }
    }

    pub fn run(&self, code: &[u8]) -> Outcome<Vec<u8>> {
        let result = match self {
            Self::SpirvAssembly => Module::parse(code)
                .and_then(|module| spirv_tools::disassemble(&module.words, Some(NEWEST_VULKAN_MINOR)))
                .map_err(Message::from),
            Self::DxilAssembly => disassemble_dxil(code).map(String::into_bytes),
        };
        Outcome::of(result, Vec::new())
    }
}
