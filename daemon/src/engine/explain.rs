//! What a variant's keys are made of, and why it was last compiled.

use shaderd_proto::{Dependency, Explanation, VariantName};

use super::lookup::Input;
use super::{Call, Have, keys};
use crate::error::Result;
use crate::files::{Content, Fidelity, Patience, tidy};

impl Call<'_> {
    /// Compiles the variant if need be: only then are all its dependencies and keys known.
    pub fn explain(&self, name: &VariantName) -> Result<Explanation> {
        let (answers, snapshot) = self.fetch(&[(name, Have::default())], Patience::None);
        let fetched = answers?.1.remove(0)?;
        let variant = &fetched.variant;
        let mut input = Input::new(variant, &snapshot);
        let spirv = input.find(&self.engine.cache).and_then(|front| front.output);
        let back_key = spirv.map(|spirv| keys::intermediate(&variant.family.back, spirv).explain());
        let dependency = |(path, content): (&std::sync::Arc<str>, &Content)| Dependency {
            path: tidy(path),
            digest: content
                .digest(input.fidelity().max(Fidelity::Text))
                .map(|digest| digest.to_string())
                .unwrap_or_default(),
        };
        Ok(Explanation {
            variant: Some(variant.name()),
            keys: [input.key_parts().explain()].into_iter().chain(back_key).collect(),
            dependencies: input.reads.files.iter().map(dependency).collect(),
            reasons: self.history(variant).map(|history| history.reasons).unwrap_or_default(),
            diagnostics: fetched.diagnostics.clone(),
        })
    }
}
