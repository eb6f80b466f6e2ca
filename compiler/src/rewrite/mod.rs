//! Changes to SPIR-V that no pass of the optimiser makes. Each keeps the ids of what it leaves in place.

pub mod constants;
pub mod debug_info;
mod editor;
pub mod for_hlsl;
pub mod for_naga;
pub mod interface;
pub mod names;
pub mod padding;
pub mod plain_types;
pub mod position;
pub mod relaxed_offsets;
pub mod sample_mask;
pub mod single_turn;
