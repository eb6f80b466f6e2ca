//! A finished build: what the daemon said of it, and its files in the output folder.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use shaderd_cache::{Blobs, Digest};
use shaderd_engine::project::layout_path;
use shaderd_engine::{Error, Result};
use shaderd_proto::{Family, FamilyVariant, Layout};

pub struct Catalog<'a> {
    pub out: &'a Path,
    pub blobs: Blobs,
    pub families: &'a [Family],
}

impl<'a> Catalog<'a> {
    /// The families that agree in `key`, in the manifest's order.
    pub fn group_by(&self, key: fn(&Family) -> &String) -> IndexMap<&'a str, Vec<&'a Family>> {
        let mut groups: IndexMap<&str, Vec<&Family>> = IndexMap::new();
        for family in self.families {
            groups.entry(key(family)).or_default().push(family);
        }
        groups
    }

    pub(crate) fn code(&self, variant: &FamilyVariant) -> Result<Vec<u8>> {
        self.read(&variant.artifact, &variant.digest)
    }

    pub(crate) fn layout(&self, variant: &FamilyVariant) -> Result<Layout> {
        let bytes = self.read(&layout_path(&variant.artifact), &variant.layout_digest)?;
        Ok(serde_json::from_slice(&bytes).map_err(std::io::Error::from)?)
    }

    /// Each different layout, by its digest.
    pub(crate) fn layouts(&self) -> Result<HashMap<&'a str, Layout>> {
        let variants: HashMap<&str, _> = self
            .families
            .iter()
            .flat_map(|family| &family.variants)
            .map(|variant| (variant.layout_digest.as_str(), variant))
            .collect();
        variants.into_iter().map(|(digest, variant)| Ok((digest, self.layout(variant)?))).collect()
    }

    /// Another build may have taken its turn at the folder since, and then the cache has the file.
    fn read(&self, path: &str, digest: &str) -> Result<Vec<u8>> {
        let in_place = fs_err::read(self.out.join(path)).ok().filter(|bytes| Digest::of(bytes).to_string() == digest);
        in_place.or_else(|| self.blobs.get(digest.parse().ok()?).ok()?).ok_or_else(|| {
            Error::environment(format!("`{path}` was replaced after the build")).hint("run the command again")
        })
    }
}
