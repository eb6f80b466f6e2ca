//! Slang does not mark patch constants in SPIR-V. It numbers a hull shader's from 0, on top of its control points, and a
//! domain shader's in the order of its parameters. In both stages this puts them after the control points.

use std::collections::{HashMap, HashSet};

use shaderd_proto::{Layout, Varying};
use spirv::StorageClass;

use crate::Stage;
use crate::emitted::pattern;
use crate::rewrite::tessellation::{indexed_by_invocation, locations, with_patch_variables};
use crate::spirv_module::Module;

/// `preprocessed` is only asked for the source if there are patch constants.
pub fn mend(module: Module, layout: &Layout, preprocessed: impl FnOnce() -> String) -> Module {
    let (class, declared) = match module.stage() {
        Some(Stage::TessControl) => (StorageClass::Output, &layout.outputs),
        Some(Stage::TessEvaluation) => (StorageClass::Input, &layout.inputs),
        _ => return module,
    };
    let old = locations(&module, class);
    let of_each_point = indexed_by_invocation(&module);
    let (constants, points): (Vec<&Varying>, Vec<&Varying>) = declared.iter().partition(|varying| varying.patch());
    let is_patch = |id: &u32| match class {
        // Reflection does not list what a hull shader's other function returns.
        StorageClass::Output => !of_each_point.contains(id),
        _ => constants.iter().any(|constant| constant.location() == old[id]),
    };
    let patches: HashSet<u32> = old.keys().copied().filter(is_patch).collect();
    if patches.is_empty() && constants.is_empty() {
        return module;
    }
    // The struct that has the tessellation factors is that of the patch constants. Reflection does not tell who placed them.
    let text = preprocessed();
    let is_placed =
        |body: &str| pattern!(r"(?i)SV_TessFactor").is_match(body) && pattern!(r"\blocation\s*\(").is_match(body);
    if text.split(['{', '}']).any(is_placed) {
        return with_patch_variables(&module, &HashMap::new(), &patches);
    }
    let first = |varyings: &[&Varying]| varyings.iter().map(|varying| varying.location()).min().unwrap_or(0);
    let end_of_points = points.iter().map(|point| crate::reflect::locations(point).end).max().unwrap_or(0);
    let moved = old.iter().map(|(id, location)| {
        let (from, to) = if patches.contains(id) {
            (first(&constants), end_of_points - first(&points))
        } else {
            (first(&points), 0)
        };
        (*id, location.saturating_sub(from) + to)
    });
    with_patch_variables(&module, &moved.collect(), &patches)
}
