//! Get shaders from shaderd, and be handed new code whenever a source changes.
//!
//! [`Reloader`] is for a frame loop, and needs no async runtime:
//!
//! ```no_run
//! use shaderd_client::{Config, Reloader, VariantName};
//!
//! # fn main() -> Result<(), shaderd_client::Error> {
//! let reloader = Reloader::open(Config::project("assets")?)?;
//! reloader.subscribe([VariantName::new("pbr.vert"), VariantName::new("pbr.frag").with("SHADOWS", 1)]);
//! loop {
//!     if let Some(update) = reloader.poll() {
//!         for diagnostic in &update.diagnostics {
//!             eprintln!("{diagnostic}");
//!         }
//!         for change in update.changes {
//!             // Make a shader module from `change.shader.code`.
//!         }
//!     }
//!     // Draw.
//! }
//! # }
//! ```
//!
//! [`Client`] is the same for async code on tokio. `include/shaderd.h` is the same for C and C++.
//!
//! A shipped game reads a [`Pack`] instead, through the same [`ShaderSource`]. That needs neither tokio nor tonic:
//! turn off the default feature `daemon`, and `zstd` too if no pack is compressed.

#![warn(missing_docs)]

mod error;
pub mod pack;
mod shader;

#[cfg(feature = "daemon")]
mod client;
#[cfg(feature = "daemon")]
mod config;
#[cfg(feature = "daemon")]
pub mod daemon;
#[cfg(feature = "daemon")]
mod ffi;
#[cfg(feature = "daemon")]
mod reloader;
#[cfg(feature = "daemon")]
mod subscription;
#[cfg(feature = "daemon")]
mod sys;

#[cfg(feature = "daemon")]
pub use self::{
    client::Client,
    config::{Config, MANIFEST_NAME, find_manifest, remote_overrides, tool_paths},
    reloader::Reloader,
    subscription::{Change, Subscription, SubscriptionId, Update},
};
pub use error::{Error, Result};
pub use pack::Pack;
pub use shader::{Shader, ShaderSource};
pub use shaderd_proto::{self as proto, Diagnostic, Layout, Supplied, VariantName};
