//! WGSL's overrides, and the workgroup size that they set or compute.

use std::borrow::Cow;
use std::collections::BTreeSet;

use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{EntryPoint, Expression, Handle, Module, Override, Type};
use shaderd_proto::{ComputedWorkgroupSize, Layout, SpecializationConstant, WorkgroupSizeConstant};

use super::expressions::operands;

/// The first number past those that `@id` can give.
const FIRST_IMPLICIT_ID: u32 = 1 << 16;

/// Without `info`, only defaults that are literals are known.
pub fn add(
    module: &Module,
    info: Option<&ModuleInfo>,
    entry: &EntryPoint,
    type_name: impl Fn(Handle<Type>) -> String,
    layout: &mut Layout,
) {
    if module.overrides.is_empty() {
        return;
    }
    let settled = info.and_then(|info| at_defaults(module, info, entry));
    let lacks_default =
        |expression| dependencies(module, expression).iter().any(|handle| module.overrides[*handle].init.is_none());
    let default = |constant: &Override| {
        let init = constant.init.filter(|init| !lacks_default(*init))?;
        literal(module, init).or_else(|| {
            let settled = settled.as_ref()?;
            let (_, same) = settled.constants.iter().find(|(_, other)| other.name == constant.name)?;
            literal(settled, same.init)
        })
    };
    for (handle, constant) in module.overrides.iter() {
        let Some(name) = constant.name.clone() else { continue };
        layout.specialization_constants.push(SpecializationConstant {
            name,
            id: id(module, handle),
            r#type: type_name(constant.ty),
            default: default(constant).unwrap_or_default(),
            used: true,
        });
    }
    for (dimension, size) in (0..).zip(entry.workgroup_size_overrides.into_iter().flatten()) {
        let Some(size) = size else { continue };
        let mut threads = settled.as_ref().map(|settled| settled.entry_points[0].workgroup_size[dimension as usize]);
        let mut computed_from = dependencies(module, size);
        if let Expression::Override(handle) = module.global_expressions[size]
            && module.overrides[handle].name.is_some()
        {
            layout.workgroup_size_constants.push(WorkgroupSizeConstant { dimension, id: id(module, handle) });
            threads = threads.or_else(|| default(&module.overrides[handle])?.parse().ok());
            computed_from.remove(&handle);
        }
        layout.workgroup_size[dimension as usize] = threads.filter(|_| !lacks_default(size)).unwrap_or(0);
        computed_from.retain(|handle| module.overrides[*handle].name.is_some());
        if !computed_from.is_empty() {
            let constants = computed_from.into_iter().map(|handle| id(module, handle)).collect();
            layout.computed_workgroup_sizes.push(ComputedWorkgroupSize { dimension, constants });
        }
    }
}

/// What naga takes an override's value by.
pub fn key(constant: &Override) -> String {
    constant.id.map_or_else(|| constant.name.clone().unwrap_or_default(), |id| id.to_string())
}

/// The module with only this entry point, and with constants for overrides. Those that have no default are 1.
fn at_defaults<'a>(module: &'a Module, info: &'a ModuleInfo, entry: &EntryPoint) -> Option<Cow<'a, Module>> {
    let unset = module.overrides.iter().filter(|(_, constant)| constant.init.is_none());
    let values = unset.map(|(_, constant)| (key(constant), 1.0)).collect();
    let (settled, _) = process_overrides(module, info, Some((entry.stage, &entry.name)), &values).ok()?;
    Some(settled)
}

/// An override with no `@id` is set by name, and gets a number that no `@id` can have.
fn id(module: &Module, handle: Handle<Override>) -> u32 {
    match module.overrides[handle].id {
        Some(id) => id.into(),
        None => FIRST_IMPLICIT_ID + handle.index() as u32,
    }
}

fn literal(module: &Module, expression: Handle<Expression>) -> Option<String> {
    let Expression::Literal(literal) = &module.global_expressions[expression] else { return None };
    // A literal prints as `F32(1.0)`.
    format!("{literal:?}").split(['(', ')']).nth(1).map(str::to_owned)
}

/// The overrides in an expression, and those in their defaults.
fn dependencies(module: &Module, expression: Handle<Expression>) -> BTreeSet<Handle<Override>> {
    let mut found = BTreeSet::new();
    let mut pending = vec![expression];
    while let Some(next) = pending.pop() {
        match module.global_expressions[next] {
            Expression::Override(handle) if found.insert(handle) => pending.extend(module.overrides[handle].init),
            ref other => pending.extend(operands(other)),
        }
    }
    found
}
