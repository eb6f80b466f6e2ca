//! Sources that could not be understood. Their outputs stay, since they may still be shaders.

use shaderd_proto::Diagnostic;

use super::entry_points::Finding;
use super::names::NamePattern;
use super::sources::looks_like_source;
use super::subject::Subject;

pub struct Doubtful {
    name: NamePattern,
    /// Set if the source has no variant whose failure would report the problem.
    skipped: Option<Skipped>,
}

struct Skipped {
    file: String,
    reason: String,
    looks_like_source: bool,
}

impl Doubtful {
    pub(super) const EVERY_SHADER: Self = Self { name: NamePattern::ANY, skipped: None };

    pub(super) fn of(subject: &Subject, findings: &[Finding]) -> Option<Self> {
        findings.iter().find(|finding| finding.doubt.is_some())?;
        let source = &subject.request.source;
        let reason =
            findings.iter().filter(|finding| finding.entries.is_empty()).find_map(|finding| finding.doubt.clone());
        let looks_like_source = looks_like_source(source, subject.rule.language);
        let skipped = reason.map(|reason| Skipped { file: source.tidy(), reason, looks_like_source });
        Some(Self { name: subject.name.clone(), skipped })
    }

    pub fn may_be(&self, shader: &str) -> bool {
        self.name.matches(shader)
    }

    /// Only an earlier build shows that a file which a glob matches is a broken shader, and no header.
    pub fn diagnostic(&self, was_built: bool) -> Option<Diagnostic> {
        let Skipped { file, reason, .. } =
            self.skipped.as_ref().filter(|skipped| was_built || skipped.looks_like_source)?;
        let diagnostic = if was_built {
            Diagnostic::error(format!("this shader was built before, and now no entry point is found: {reason}"))
        } else {
            Diagnostic::warning(format!("this file is skipped, as no entry point was found: {reason}"))
        };
        let hint = Some("fix it if it is a shader, or add it to its table's `ignore` if not".to_owned());
        Some(Diagnostic { file: file.clone(), hint, ..diagnostic })
    }
}
