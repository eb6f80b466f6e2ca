//! Slang does not mark patch constants in SPIR-V. It puts all of a hull shader's at location 0, on top of its control points,
//! and numbers a domain shader's inputs in the order of its parameters.
//!
//! In both stages, this gives each constant its `vk::location`, or else the next one after the control points.

use std::collections::HashMap;

use shaderd_proto::{Layout, Varying};
use spirv::StorageClass;

use super::stated::Stated;
use crate::Stage;
use crate::pattern::pattern;
use crate::spirv::module::Module;
use crate::spirv::reflect;
use crate::spirv::rewrite::tessellation;

pub fn mend(module: Module, declared: &Layout, stated: &Stated) -> Result<Module, String> {
    let (module, class, varyings) = match module.stage() {
        Some(Stage::TessControl) => {
            // Reflection does not list what a hull shader's other function returns.
            let marked = tessellation::with_patch_outputs_marked(&module);
            let constants = reflect::layout(&marked, &marked)?.outputs.into_iter().filter(Varying::patch);
            (marked, StorageClass::Output, Vec::from_iter(declared.outputs.iter().cloned().chain(constants)))
        }
        Some(Stage::TessEvaluation) => {
            let names = Vec::from_iter(declared.inputs.iter().filter(|input| input.patch()).map(|input| &input.name));
            let marked = tessellation::with_patch_inputs_marked(&module, |name| names.iter().any(|each| *each == name));
            (marked, StorageClass::Input, declared.inputs.clone())
        }
        _ => return Ok(module),
    };
    let (constants, points): (Vec<&Varying>, Vec<&Varying>) = varyings.iter().partition(|varying| varying.patch());
    let mut locations = HashMap::from_iter(points.iter().map(|point| (point.name.as_str(), point.location())));
    let mut next = points.iter().map(|point| point.location().saturating_add(room(point))).max().unwrap_or(0);
    let placed = stated.locations_beside("SV_TessFactor");
    for constant in constants {
        let own_name = constant.name.rsplit('.').next().unwrap_or_default();
        let location = placed.get(own_name).copied().unwrap_or(next);
        locations.insert(&constant.name, location);
        next = location.saturating_add(room(constant)).max(next);
    }
    Ok(tessellation::with_locations(&module, class, &locations))
}

/// Reflection and the code disagree on which way round a matrix is, so each gets the room of the largest.
fn room(varying: &Varying) -> u32 {
    let r#type = pattern!(r"[2-4]x[2-4]").replace(&varying.r#type, "4x4").into_owned();
    reflect::locations(&Varying { r#type, ..Varying::default() }).end
}
