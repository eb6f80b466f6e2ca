//! What a variant's keys are made of, and why it was last compiled.

use shaderd_proto::{Dependency, Explanation, VariantName};

use super::call::{Call, Watched};
use super::get::{self, Wanted};
use crate::error::Result;
use crate::input::Input;
use crate::keys;
use crate::vfs::{Fidelity, MidSave};

/// Compiles the variant if need be: only then are all its dependencies and keys known.
pub fn explain(call: &Call, name: &VariantName) -> Result<Explanation> {
    let Watched { result, snapshot } = get::get(call, &[Wanted::new(name)], MidSave::TakeAsIs);
    let answer = result?.answers.remove(0)?;
    let variant = &answer.variant;
    let input = Input::new(variant, &snapshot);
    let found = call.store(&snapshot).find_front(&input);

    let mut keys = vec![input.explain_key()];
    if let Some(intermediate) = found.as_ref().and_then(|found| found.front.intermediate) {
        keys.push(keys::intermediate(&variant.family.back, intermediate).explain());
    }
    let reads = match (found, &input.fingerprint) {
        (Some(found), _) => found.reads,
        (None, Some(fingerprint)) => fingerprint.reads.clone(),
        // The compile ended in a fault, so what else it reads is not known.
        (None, None) => snapshot.reads_of(std::slice::from_ref(&variant.family.request.source)),
    };
    let fidelity = input.full_fidelity().max(Fidelity::Text);
    let dependencies = reads.iter().map(|(path, content)| Dependency {
        path: path.tidy(),
        digest: content.digest(fidelity).map(|digest| digest.to_string()).unwrap_or_default(),
    });
    Ok(Explanation {
        variant: Some(variant.name()),
        keys,
        dependencies: dependencies.collect(),
        reasons: call.histories().reasons(variant),
        diagnostics: answer.diagnostics.clone(),
    })
}
