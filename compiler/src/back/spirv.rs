//! The SPIR-V target.

use shaderd_native::spirv_tools;
use shaderd_proto::Layout;

use super::passes;
use crate::spirv_module::Module;
use crate::{BackOptions, Intermediate, Message, reflect};

pub fn emit(
    intermediate: &Intermediate,
    options: &BackOptions,
    warnings: &mut Vec<Message>,
) -> Result<(Vec<u8>, Layout), String> {
    let original = Module::parse(&intermediate.spirv)?;
    let vulkan = options.vulkan.minor;
    let unknown_extension = original.extensions().find(|name| !spirv_tools::knows_extension(name));
    let validate = |module: &Module| {
        spirv_tools::validate(&module.words, vulkan).map_err(|reason| format!("the SPIR-V is not valid: {reason}"))
    };
    match (passes::flags(options), unknown_extension) {
        (None, None) => validate(&original)?,
        (None, Some(_)) => {}
        (Some(_), Some(name)) => {
            warnings.push(Message::warning(format!("not optimised: the linked SPIRV-Tools does not know {name}")));
        }
        (Some(flags), None) => {
            // What ships is what gets validated. Only if that fails is the input checked too, to place the blame.
            let optimized = spirv_tools::optimize(&original.words, vulkan, &flags).and_then(|code| {
                let module = Module::parse(&code)?;
                validate(&module)?;
                Ok((code, module))
            });
            match optimized {
                Ok((code, module)) => return Ok((code, reflect::layout(&original, &module)?)),
                Err(reason) => {
                    validate(&original)?;
                    warnings.push(Message::warning(format!("not optimised: the optimiser failed: {reason}")));
                }
            }
        }
    }
    Ok((intermediate.spirv.clone(), reflect::layout(&original, &original)?))
}
