//! The files that ShaderMake writes, made from a finished build. docs/shadermake.md has their format.

use indexmap::IndexMap;
use indexmap::map::Entry;
use shaderd_engine::project::is_allowed_output;
use shaderd_engine::{Error, Result};
use shaderd_proto::{Family, FamilyVariant};

use crate::Catalog;

const SIGNATURE: &[u8] = b"NVSP";
const BYTES_IN_A_LINE: usize = 32;

/// The variants that go in one file.
pub struct Blob<'a> {
    /// The variants that go into it, by their keys.
    variants: IndexMap<String, &'a FamilyVariant>,
    /// As ShaderMake names it, which is also its usual extension.
    pub platform: &'a str,
}

/// The path of a blob whose table has no `blob` key.
pub fn usual_path(shader: &str, entry: &str) -> String {
    if entry == "main" { shader.to_owned() } else { format!("{shader}_{entry}") }
}

/// The path of a family's blob, without the extension.
pub fn path(family: &Family) -> String {
    family.blob.clone().unwrap_or_else(|| usual_path(&family.shader, &family.entry)).replace('\\', "/")
}

/// The blobs that these families make, by their paths without the extension.
pub fn gather(families: &[Family]) -> Result<IndexMap<String, Blob<'_>>> {
    let mut blobs: IndexMap<String, Blob> = IndexMap::new();
    for family in families {
        let path = path(family);
        let refuse =
            |problem: String| Error::invalid(problem).hint(format!("set `blob` in the table of `{}`", family.shader));
        if !is_allowed_output(&path) {
            return Err(refuse(format!("a blob can't have the path `{path}`")));
        }
        for variant in &family.variants {
            let extension = variant.artifact.rsplit('.').next().unwrap_or_default();
            let platform = if extension == "spv" { "spirv" } else { extension };
            let blob = blobs.entry(path.clone()).or_insert_with(|| Blob { variants: IndexMap::new(), platform });
            match blob.variants.entry(key(family, variant)) {
                Entry::Vacant(free) => _ = free.insert(variant),
                // The entry points of a library have one code.
                Entry::Occupied(taken) if taken.get().digest == variant.digest => {}
                Entry::Occupied(taken) => {
                    let both = format!("`{}` and `{}`", taken.get().artifact, variant.artifact);
                    return Err(refuse(format!("{both} would have the same key in the blob `{path}`")));
                }
            }
        }
    }
    Ok(blobs)
}

/// It is sorted by the macros' names, as `FindPermutationInBlob` sorts what it is asked for.
fn key(family: &Family, variant: &FamilyVariant) -> String {
    let mut macros = Vec::new();
    for (axis, position) in family.axes.iter().zip(&variant.values) {
        match (axis.booleans.contains(position), axis.values[*position as usize].as_str()) {
            (true, "false") => {}
            (true, _) => macros.push((&axis.name, axis.name.clone())),
            (false, value) => macros.push((&axis.name, format!("{}={value}", axis.name))),
        }
    }
    macros.sort();
    Vec::from_iter(macros.into_iter().map(|(_, text)| text)).join(" ")
}

impl Blob<'_> {
    pub fn bytes(&self, catalog: &Catalog) -> Result<Vec<u8>> {
        if let (1, Some(only)) = (self.variants.len(), self.variants.get("")) {
            return catalog.code(only);
        }
        let mut bytes = SIGNATURE.to_vec();
        for (key, variant) in &self.variants {
            let code = catalog.code(variant)?;
            for size in [key.len(), code.len()] {
                let size = u32::try_from(size).map_err(|_| Error::invalid("a blob can't hold 4 GiB of code"))?;
                bytes.extend(size.to_le_bytes());
            }
            bytes.extend(key.as_bytes());
            bytes.extend(code);
        }
        Ok(bytes)
    }

    /// The same bytes as an array in C. `path` is the blob's own.
    pub fn header(&self, path: &str, catalog: &Catalog) -> Result<String> {
        let file = path.rsplit('/').next().unwrap_or_default();
        let name =
            format!("g_{file}_{}", self.platform).replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let mut text = format!("const uint8_t {name}[] = {{\n");
        for line in self.bytes(catalog)?.chunks(BYTES_IN_A_LINE) {
            text += "    ";
            text.extend(line.iter().map(|byte| format!("{byte},")));
            text += "\n";
        }
        Ok(text + "};\n")
    }
}
