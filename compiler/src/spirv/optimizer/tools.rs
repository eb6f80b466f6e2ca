//! The linked SPIRV-Tools, which is older than the compilers: what it can't be given, and its validator.

use shaderd_native::spirv_tools::{self, Rules};

use crate::pattern::pattern;
use crate::spirv::module::Module;
use crate::spirv::rewrite::debug_info;

const KNOWN_DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.100";

/// The validator knows these extensions, and the optimiser crashes on their types.
const KNOWN_ONLY_TO_VALIDATOR: [&str; 2] = ["SPV_ARM_tensors", "SPV_ARM_graph"];

/// The name of something in the module that neither the validator nor the optimiser knows.
pub fn unknown_extension(module: &Module) -> Option<String> {
    module.extensions().find(|name| !spirv_tools::knows_extension(name))
}

/// The name of something in the module that the optimiser would crash on or spoil.
pub fn unknown_to_optimizer(module: &Module) -> Option<String> {
    let extension = module.extensions().find(|name| KNOWN_ONLY_TO_VALIDATOR.contains(&name.as_str()));
    extension.or(debug_info::imported_set(module).map(|(_, name)| name).filter(|name| name != KNOWN_DEBUG_INFO))
}

pub fn can_optimize(module: &Module) -> bool {
    unknown_extension(module).is_none() && unknown_to_optimizer(module).is_none()
}

pub fn validate(module: &Module, vulkan_minor: Option<u8>) -> Result<(), String> {
    validate_by(Rules::Final, module, vulkan_minor)
}

/// The rules for debug info have changed since this validator, so it is shown the code alone.
pub fn validate_by(rules: Rules, module: &Module, vulkan_minor: Option<u8>) -> Result<(), String> {
    let stripped = debug_info::stripped(module);
    let code = stripped.as_ref().unwrap_or(module);
    spirv_tools::validate(&code.words, vulkan_minor, rules)
        .map_err(|reason| format!("the SPIR-V is not valid: {}", without_ids(&reason)))
}

/// Ids mean nothing to a reader who never sees the module, and would make one error look like many.
pub fn without_ids(message: &str) -> String {
    let named = pattern!(r"\b\d+\[(%[^\]]*)\]").replace_all(message, "$1");
    pattern!(r"(%(?:_struct_|_runtimearr_)?|\b(?i:id>?) '?)\d+\b").replace_all(&named, "${1}_").into_owned()
}

#[test]
fn messages_that_differ_only_in_ids_become_one() {
    let message =
        |id: u32| format!("Structure id {id}: ID '{id}[%Data]' and <id> '{id}[%{id}]' at offset 12\n  %{id} = Op");
    assert_eq!(without_ids(&message(7)), "Structure id _: ID '%Data' and <id> '%_' at offset 12\n  %_ = Op");
    assert_eq!(without_ids(&message(7)), without_ids(&message(305)));
}
