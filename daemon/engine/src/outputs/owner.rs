//! Which project an output folder belongs to. A build removes what its own project lacks, so two can't share one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::index::{Listed, Listing};
use crate::data::{DataFolder, PathRecord};
use crate::error::{Error, Result};
use crate::project::Plan;
use crate::sys::Stamp;
use crate::vfs::tidy_native;

pub struct Owner<'a> {
    pub manifest: &'a Path,
    pub data: &'a DataFolder,
    pub plan: &'a Plan,
}

impl Owner<'_> {
    /// A folder is free if it has no outputs, or if the manifest that they were built from is gone.
    pub(super) fn claim(&self, folder: &Path, listing: &Listing) -> Result<()> {
        let unrecorded = |error| tracing::warn!("cannot record the owner of the output folder: {error}");
        let Ok(mut record) = PathRecord::<PathBuf>::open(self.data, "owners", folder).map_err(unrecorded) else {
            return Ok(());
        };
        if record.value == self.manifest {
            return Ok(());
        }
        let is_another = |other: Stamp| Stamp::at(self.manifest) != Some(other);
        if !listing.is_empty() && Stamp::of_file_at(&record.value).is_some_and(is_another) {
            if self.continues(&record.value, listing) {
                return Ok(());
            }
            let [folder, theirs, ours] = [folder, &record.value, self.manifest].map(tidy_native);
            return Err(Error::invalid(format!(
                "`{folder}` holds the outputs of `{theirs}`, so `{ours}` can't build there"
            ))
            .hint("give each project its own `out`, or remove the folder if the other has no more use for it"));
        }
        record.value = self.manifest.to_owned();
        let _ = record.save().map_err(unrecorded);
        Ok(())
    }

    /// Whether the other manifest is only another form of this project, such as one for CI.
    fn continues(&self, other: &Path, listing: &Listing) -> bool {
        let is_ours =
            |(artifact, listed): (&Arc<str>, &Arc<Listed>)| self.plan.has_shader(&listed.entry(artifact).shader);
        other.parent() == self.manifest.parent() && listing.iter().all(is_ours)
    }
}
