//! Runs probes. A survey is an artifact like any other, so it is cached, and made again only if a file that it read changes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_compiler::Survey;

use super::call::Attempt;
use crate::built::Built;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::project::{Surveyor, Surveys, Variant};
use crate::remotes::Remotes;
use crate::run::{Counts, Delivery, EditCheck, Ending, Run};

impl Surveyor for Attempt<'_> {
    fn survey(&self, probes: Vec<Variant>) -> Result<Surveys> {
        let surveys = Mutex::new(Surveys::new());
        // Most variants of a source have the same one.
        let decoded: Mutex<HashMap<Digest, Arc<Survey>>> = Mutex::default();
        let sink = |position: usize, built: &Built| {
            let survey = match built.product {
                Some(product) => match decode(self.call.engine, product.code, &decoded)? {
                    Some(survey) => survey,
                    None => return Ok(Delivery::BlobLost),
                },
                None => Survey::unreadable(built.diagnostics().next().map_or("", |cause| &cause.message)).into(),
            };
            lock(&surveys).insert(probes[position].clone(), survey);
            Ok(Delivery::Taken)
        };
        // A plan needs them all. The run that follows it notices an edit.
        let edits = EditCheck::new(self.snapshot, &*self.call.engine.clock, false);
        let remotes = Remotes::default();
        let run = Run { edits: &edits, counts: &Counts::default(), ..self.prepare(&remotes, &sink) };
        let Ending::Complete(()) = run.deliver_all(&probes)? else { unreachable!("the run may not restart") };
        Ok(std::mem::take(&mut *lock(&surveys)))
    }
}

/// `None` if the blob is lost.
fn decode(
    engine: &Engine,
    digest: Digest,
    decoded: &Mutex<HashMap<Digest, Arc<Survey>>>,
) -> Result<Option<Arc<Survey>>> {
    if let Some(known) = lock(decoded).get(&digest) {
        return Ok(Some(known.clone()));
    }
    let Some(bytes) = engine.read_blob(digest)? else { return Ok(None) };
    let survey: Arc<Survey> = serde_json::from_slice(&bytes).map_err(|error| Error::cache(error.into()))?;
    lock(decoded).insert(digest, survey.clone());
    Ok(Some(survey))
}
