//! Fills one target's pack from the output folder.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io::{Seek, Write};

use shaderd_client::pack::{BlobId, PackWriter};
use shaderd_engine::Result;
use shaderd_proto::Family;

use crate::Catalog;

pub fn write(
    catalog: &Catalog,
    target: &str,
    families: &[&Family],
    zstd_level: Option<i32>,
    file: impl Write + Seek,
) -> Result<()> {
    // A shader's empty families stay, so that a look-up with no entry point is as ambiguous as for the daemon.
    let shaders: HashSet<_> =
        families.iter().filter(|family| !family.variants.is_empty()).map(|family| &family.shader).collect();
    let mut families: Vec<_> = families.iter().filter(|family| shaders.contains(&family.shader)).collect();
    // The same source makes alike code, which compresses well side by side.
    families.sort_by_key(|family| (&family.source, &family.shader, &family.entry));
    let mut writer = PackWriter::new(file, zstd_level)?;
    let mut codes = HashMap::new();
    let mut layouts = HashMap::new();
    for family in families {
        let mut family = (*family).clone();
        // A usage list may give them in any order.
        family.variants.sort_by(|a, b| a.values.cmp(&b.values));
        let mut blobs = Vec::new();
        for variant in &family.variants {
            let code = add_once(&mut codes, &variant.digest, || Ok(writer.add_code(&catalog.code(variant)?)?))?;
            let layout =
                add_once(&mut layouts, &variant.layout_digest, || Ok(writer.add_layout(&catalog.layout(variant)?)?))?;
            blobs.push([code, layout]);
        }
        writer.add_family(&family, &blobs);
    }
    Ok(writer.finish(target)?)
}

fn add_once(known: &mut HashMap<String, BlobId>, digest: &str, add: impl FnOnce() -> Result<BlobId>) -> Result<BlobId> {
    Ok(match known.entry(digest.to_owned()) {
        Entry::Occupied(blob) => *blob.get(),
        Entry::Vacant(slot) => *slot.insert(add()?),
    })
}
