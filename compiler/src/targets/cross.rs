//! What the targets that SPIRV-Cross writes have in common.
//!
//! Slots are given out over all declared resources, used or not, so none moves when a variant stops using another.

use std::collections::HashMap;
use std::hash::Hash;

use shaderd_proto::{Binding, BindingKind};
use spirv::{Decoration, ExecutionModel, Op};
use spirv_cross2::reflect::Resource;
use spirv_cross2::targets::Target;
use spirv_cross2::{Compiler, SpirvCrossError};

use crate::spirv_module::Module;

/// Hands out runs of slots in several tables.
pub struct Slots<Table> {
    next: HashMap<Table, u32>,
}

impl<Table: Eq + Hash> Slots<Table> {
    pub fn new() -> Self {
        Self { next: HashMap::new() }
    }

    /// Room for the binding at `wanted`, or as soon after as is free.
    pub fn take(&mut self, table: Table, wanted: u32, count: u32) -> u32 {
        let next = self.next.entry(table).or_default();
        let first = wanted.max(*next);
        *next = first.saturating_add(count.max(1));
        first
    }
}

pub fn open<T: Target>(module: &Module) -> Result<Compiler<T>, SpirvCrossError> {
    Compiler::new(spirv_cross2::Module::from_words(&module.words))
}

pub fn execution_model(module: &Module) -> Result<ExecutionModel, String> {
    let model =
        module.declared(Op::EntryPoint).next().and_then(|operands| ExecutionModel::from_u32(*operands.first()?));
    model.ok_or_else(|| "it has no entry point".to_owned())
}

pub fn reason(error: SpirvCrossError) -> String {
    match error {
        SpirvCrossError::UnsupportedSpirv(reason) | SpirvCrossError::InvalidSpirv(reason) => reason,
        other => other.to_string(),
    }
}

pub fn decoration_value<T>(
    compiler: &Compiler<T>,
    resource: &Resource,
    decoration: Decoration,
) -> Result<Option<u32>, SpirvCrossError> {
    Ok(compiler.decoration(resource.id, decoration)?.and_then(|value| value.as_literal()))
}

pub fn is_buffer(binding: &Binding) -> bool {
    binding.is(BindingKind::UniformBuffer) || binding.is(BindingKind::StorageBuffer)
}

/// The bindings at each set and number. There are several where HLSL's registers were not shifted apart.
pub fn by_address(bindings: &[Binding]) -> impl Iterator<Item = &[Binding]> {
    bindings.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding))
}
