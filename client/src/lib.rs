//! Get shaders from [shaderd](crate::daemon), and be handed new code whenever a source changes.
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
//!         update.diagnostics.iter().for_each(|diagnostic| eprintln!("{diagnostic}"));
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

#![warn(missing_docs)]

mod client;
mod config;
pub mod daemon;
mod error;
mod ffi;
mod reloader;
mod subscription;
mod sys;

pub use client::{Client, Shader};
pub use config::{Config, MANIFEST_NAME, find_manifest, remote_overrides, tool_paths};
pub use error::{Error, Result};
pub use reloader::Reloader;
pub use shaderd_proto::{self as proto, Diagnostic, Layout, VariantName};
pub use subscription::{Change, Subscription, SubscriptionId, Update};
