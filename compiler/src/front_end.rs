//! The first half of a compile: one compiler with all its options.

use serde::{Deserialize, Serialize};

use crate::fingerprint::anchor_to_tokens;
use crate::{
    AnyCompiler, Excerpt, Fidelity, Fingerprint, FrontOptions, Intermediate, Language, Message, Outcome, ReadFiles,
    Request, Sources,
};

/// All that decides a front end's result, besides the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontEnd {
    pub compiler: AnyCompiler,
    /// The digests of the compiler's library or program, and of the files that go with that.
    pub identity: Vec<String>,
    pub options: FrontOptions,
    pub goal: Goal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    Code,
    /// The artifact is a [`Survey`](crate::Survey) as JSON, and so is cached and kept up to date like any other.
    Survey,
}

/// Where a variant's fingerprint can be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fingerprinter {
    /// It takes only shaderd's own code, which is bounded, and costs no more than a look-up.
    Daemon,
    /// It takes the compiler's preprocessor or linker, which may crash or hang. Or any edit changes it, as with debug info.
    Worker,
}

impl FrontEnd {
    pub fn compile(&self, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let Self { compiler, options, .. } = self;
        match self.goal {
            Goal::Code => compiler.compile(options, request, sources),
            Goal::Survey => Outcome::success(Intermediate::of_survey(&compiler.survey(options, request, sources))),
        }
    }

    /// `None` if it has no fingerprints, or if they would cost as much as its results, as they do for surveys.
    pub fn fingerprinter(&self) -> Option<Fingerprinter> {
        match self.compiler.fingerprint_rules(&self.options)? {
            Language::Glsl if !self.options.debug => Some(Fingerprinter::Daemon),
            _ => (self.goal == Goal::Code).then_some(Fingerprinter::Worker),
        }
    }

    /// Only for the process that [`Self::fingerprinter`] names.
    pub fn fingerprint(&self, request: &Request, sources: &mut dyn Sources) -> Option<Fingerprint> {
        let fingerprint = self.compiler.fingerprint(&self.options, request, sources)?;
        Some(if self.goal == Goal::Code { fingerprint } else { fingerprint.with_all_code_live() })
    }

    pub fn check(&self, excerpt: &Excerpt) -> Outcome<()> {
        self.compiler.check(&self.options, excerpt)
    }

    /// How much of its files a result may depend on, from the least to the most. The last holds for every result.
    pub fn fidelities(&self) -> &'static [Fidelity] {
        match self.compiler.fingerprint_rules(&self.options) {
            _ if self.compiler.program().is_some() => &[Fidelity::Bytes],
            Some(Language::Hlsl) => &[Fidelity::HlslTokens, Fidelity::Text],
            _ => &[Fidelity::Text],
        }
    }

    /// The lower fidelity at which a result holds, if there is one, and its messages in the form that holds there.
    pub fn lower_fidelity(
        &self,
        request: &Request,
        files: &ReadFiles,
        messages: &[Message],
    ) -> Option<(Fidelity, Vec<Message>)> {
        let [lower, _] = self.fidelities() else { return None };
        let defines = request.define_lines() + &self.compiler.arguments().join("\n");
        Some((*lower, anchor_to_tokens(messages, files, &defines)?))
    }
}
