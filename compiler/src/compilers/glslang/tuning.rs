//! The switches that the command lines of glslc and glslang have in common.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{self, Switches};

use crate::Stage;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tuning {
    pub opengl: bool,
    pub auto_bind: bool,
    pub auto_locations: bool,
    /// A later one wins.
    pub shifts: Vec<BindingShift>,
    pub invert_y: bool,
    pub nan_clamp: bool,
    pub hlsl_iomap: bool,
    pub hlsl_offsets: bool,
    pub hlsl_16_bit_types: bool,
    pub hlsl_functionality1: bool,
    pub combines_samplers: bool,
    pub(super) limits: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingShift {
    pub resource: ShiftedResource,
    /// `None` for every stage.
    pub stage: Option<Stage>,
    /// `None` for every set.
    pub set: Option<u32>,
    pub amount: u32,
}

/// In the order that glslang applies them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ShiftedResource {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    UnorderedAccess,
    CombinedSampler,
    AccelerationStructure,
}

impl Tuning {
    /// Takes names such as `MaxDrawBuffers`, each followed by a number. The errors are worded as glslc's.
    pub fn add_limits(&mut self, text: &str) -> Result<(), String> {
        let names = glslang::limit_names();
        let mut words = text.split_whitespace();
        while let Some(name) = words.next() {
            if !names.iter().any(|known| known == name) {
                return Err(format!("invalid resource limit: {name}"));
            }
            let value = words.next().ok_or_else(|| format!("missing value after limit: {name}"))?;
            let value: i32 = value.parse().map_err(|_| format!("invalid integer: {value}"))?;
            self.limits += &format!("{name} {value}\n");
        }
        Ok(())
    }

    /// glslang gives out bindings and locations by what every function uses, called or not.
    pub(super) fn ignores_dead_code(&self) -> bool {
        !self.auto_bind && !self.auto_locations && !self.opengl && !self.combines_samplers
    }

    pub(super) fn switches(&self) -> Switches {
        Switches {
            spirv_for_opengl: self.opengl,
            auto_bind: self.auto_bind,
            auto_locations: self.auto_locations,
            invert_y: self.invert_y,
            nan_clamp: self.nan_clamp,
            map_registers: self.hlsl_iomap,
            hlsl_offsets: self.hlsl_offsets,
            hlsl_16_bit_types: self.hlsl_16_bit_types,
            hlsl_functionality1: self.hlsl_functionality1,
            combines_samplers: self.combines_samplers,
            ..Switches::default()
        }
    }

    pub(super) fn shifts_of(&self, stage: Stage) -> Vec<glslang::Shift> {
        let own = self.shifts.iter().filter(|shift| shift.stage.is_none_or(|only| only == stage));
        let last = BTreeMap::from_iter(own.map(|shift| ((shift.resource, shift.set), shift.amount)));
        last.into_iter().map(|((resource, set), amount)| glslang::Shift::new(resource.native(), set, amount)).collect()
    }
}

impl ShiftedResource {
    fn native(self) -> glslang::Resource {
        match self {
            Self::Sampler => glslang::Resource::Sampler,
            Self::Texture => glslang::Resource::Texture,
            Self::Image => glslang::Resource::Image,
            Self::UniformBuffer => glslang::Resource::UniformBuffer,
            Self::StorageBuffer => glslang::Resource::StorageBuffer,
            Self::UnorderedAccess => glslang::Resource::UnorderedAccess,
            Self::CombinedSampler => glslang::Resource::CombinedSampler,
            Self::AccelerationStructure => glslang::Resource::AccelerationStructure,
        }
    }
}
