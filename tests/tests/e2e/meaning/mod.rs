//! A shader means the same on every target, or is refused. `scripts/meaning` runs generated ones.

mod descriptors;
mod draws;
mod hlsl;
mod host_names;
mod metal_limits;
mod named_values;
mod placement;
mod sdl;
mod varyings;
mod wgsl_defines;
