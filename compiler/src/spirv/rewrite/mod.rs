//! Changes to SPIR-V that no pass of the optimiser makes. Each keeps the ids of what it leaves in place.

pub mod buffer_blocks;
mod builder;
pub mod constants;
pub mod debug_info;
pub mod draw_bases;
mod editor;
pub mod for_hlsl;
pub mod for_naga;
pub mod globals;
pub mod half_packing;
pub mod interface;
pub mod names;
pub mod packing;
pub mod padding;
pub mod plain_types;
pub mod position;
pub mod raw_buffers;
pub mod relaxed_offsets;
pub mod sample_mask;
pub mod single_turn;
pub mod split_varyings;
pub mod tessellation;

pub use self::editor::types_of_values;
