//! What is made from a finished build (packs, host bindings, the report and ShaderMake's blobs), and importers. It runs in the client.

pub mod bindings;
pub mod blocks;
mod catalog;
pub mod pack;
pub mod report;
pub mod shadermake;

pub use catalog::Catalog;

/// Such as "1 variant" or "2 variants".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
