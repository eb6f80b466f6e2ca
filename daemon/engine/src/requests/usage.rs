//! Records, lists and forgets the variants that a project was asked for.

use std::collections::HashSet;
use std::path::PathBuf;

use shaderd_proto::VariantName;

use super::call::Call;
use crate::error::{Error, Result};
use crate::project::Variant;

pub fn record<'v>(call: &Call, variants: impl IntoIterator<Item = &'v Variant>) {
    call.engine.usage.add(&record_path(call), variants.into_iter().map(|variant| line(&variant.name())));
}

pub fn list(call: &Call) -> Result<Vec<VariantName>> {
    let lines = call.engine.usage.lines(&record_path(call)).map_err(Error::data)?;
    Ok(lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect())
}

/// Others may have been asked for since these were listed, and those stay.
pub fn forget(call: &Call, names: &[VariantName]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let forgotten: HashSet<String> = names.iter().map(line).collect();
    let is_forgotten = |text: &str| serde_json::from_str(text).map_or(true, |name| forgotten.contains(&line(&name)));
    call.engine.usage.forget(&record_path(call), is_forgotten).map_err(Error::data)
}

fn line(name: &VariantName) -> String {
    serde_json::to_string(name).expect("a name is plain data")
}

fn record_path(call: &Call) -> PathBuf {
    call.session.overrides.data.usage_record(call.session.manifest())
}
