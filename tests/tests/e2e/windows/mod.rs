//! What only users of Windows meet.

mod build_systems;
mod daemon;
mod held_files;
mod paths;
mod programs;
