//! Takes over the result of a text that differs only in dead code, once the compiler has accepted that code by itself.
//!
//! An inference counts no macros but those of the edited code. So these get half of the limit, and its base the rest.

use super::identity::{Fingerprint, Form, Glsl};
use super::sharing::SharedResult;
use crate::languages::dead_code::{DeclarationDigests, Excerpt};
use crate::languages::glsl::{self, DeadCode};
use crate::{Message, Outcome};

impl Fingerprint {
    /// `None` unless it is sure to be what a compile would give.
    ///
    /// `earlier` gives the results of texts with this live digest, and `check` the compiler's warnings about an excerpt,
    /// or `None` if it does not compile.
    pub fn infer(
        &self,
        macro_limit: u64,
        earlier: impl FnOnce([u8; 32]) -> Vec<SharedResult>,
        mut check: impl FnMut(&Excerpt) -> Option<Vec<Message>>,
    ) -> Option<SharedResult> {
        match &self.0 {
            Form::Opaque(_) | Form::Positioned(_) => None,
            Form::Hlsl { declarations, text, .. } => {
                let (base, edited) = nearest(declarations.as_ref()?, earlier)?;
                let (excerpt, judge) = text.dead_code()?.check(&edited);
                judge.confirms(&check(&excerpt)?, &base.messages).then_some(base)
            }
            Form::Glsl(glsl) => glsl.with_dead_code(|dead_code, declarations| {
                let (base, edited) = nearest(declarations, earlier)?;
                let macro_share = macro_limit / 2 / edited.len().max(1) as u64;
                // Each body has an excerpt of its own, which many variants then have in common.
                let is_clean = |excerpt: Excerpt| {
                    glsl::added_by_macros(&excerpt.defines, &excerpt.code) <= macro_share
                        && check(&excerpt).is_some_and(|warnings| warnings.is_empty())
                };
                edited.into_iter().map(|body| dead_code.check(body)).all(is_clean).then_some(base)
            })?,
        }
    }

    /// `None` if no inference may start from this outcome.
    pub(super) fn base_of_inference<T>(&self, outcome: &Outcome<T>, macro_limit: u64) -> Option<&DeclarationDigests> {
        outcome.output.as_ref()?;
        match &self.0 {
            Form::Hlsl { declarations, .. } => declarations.as_ref(),
            Form::Glsl(glsl) if outcome.messages.is_empty() => {
                if glsl.declarations.get().is_none() {
                    glsl.with_dead_code(|_, _| ());
                }
                glsl.declarations.get()?.as_deref().filter(|_| self.macro_tokens() <= macro_limit / 2)
            }
            Form::Glsl(_) | Form::Opaque(_) | Form::Positioned(_) => None,
        }
    }
}

impl Glsl {
    /// `None` if it has none. The digests are kept, since the search is too large to be.
    fn with_dead_code<T>(&self, inspect: impl FnOnce(&DeadCode, &DeclarationDigests) -> T) -> Option<T> {
        if self.declarations.get().is_some_and(Option::is_none) {
            return None;
        }
        let text = self.unit.text();
        let dead_code = DeadCode::find(&text);
        let digests = self.declarations.get_or_init(|| dead_code.as_ref().map(|found| found.digests().into()));
        Some(inspect(&dead_code?, digests.as_ref()?))
    }
}

/// The earlier result that differs in the fewest declarations, and their positions. No inference may start from the one
/// that is made of it.
fn nearest(
    declarations: &DeclarationDigests,
    earlier: impl FnOnce([u8; 32]) -> Vec<SharedResult>,
) -> Option<(SharedResult, Vec<usize>)> {
    let with_edits = |mut result: SharedResult| {
        let edited = declarations.edited_since(&result.declarations.take()?);
        Some((result, edited))
    };
    earlier(declarations.live).into_iter().filter_map(with_edits).min_by_key(|(_, edited)| edited.len())
}
