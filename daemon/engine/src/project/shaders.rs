//! The families of a plan, by the name of their shader.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Family;
use crate::error::{Error, Result};

/// The families of each shader, by its name: one for each entry point and target.
pub type Shaders = IndexMap<String, Vec<Arc<Family>>>;

pub fn families_of<'a>(shaders: &'a Shaders, name: &str) -> Result<&'a [Arc<Family>]> {
    let unknown = || Error::unknown("shader", name, shaders.keys().map(String::as_str));
    shaders.get(name).map(Vec::as_slice).ok_or_else(unknown)
}
