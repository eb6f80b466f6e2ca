//! The table of compilers. Each is a module that implements [`Compiler`], and a line below.

mod dxc;
pub(crate) mod glslang;
mod lookups;
mod naga;
mod outside;
mod refused_options;
mod shared_library;
mod slang;

use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub(crate) use self::dxc::compile_translated;
pub use self::glslang::{
    BindingShift, DebugInfo, Glslang, GlslcOptions, ShiftedResource, StageSource, Standard, Tuning, ValidatorOptions,
    asks_for_row_major, looks_like_hlsl, survey_of_all_glsl_variants,
};
pub use self::naga::{MODULE_INDEX, declared_module};
pub use self::outside::Outside;
use crate::interface::Configure;
use crate::{
    Compiler, Description, Expansion, FrontOptions, GlslOptions, HlslOptions, Intermediate, Language, Message, Outcome,
    ReadFiles, Refusal, Request, Settings, Sources, Unit, UnitText, hlsl,
};

/// Makes [`AnyCompiler`] and [`COMPILERS`] from one list, so that neither can lack a compiler.
macro_rules! compilers {
    ($($variant:ident($options:ty),)*) => {
        /// One of the compilers with its options, in a form that can be hashed and sent to a worker.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum AnyCompiler {
            $($variant($options),)*
            Outside(Outside),
        }

        /// The compilers that a manifest can name without a `[compilers]` table.
        pub static COMPILERS: &[KnownCompiler] = &[$(
            KnownCompiler {
                description: &<$options>::DESCRIPTION,
                configure: |settings| <$options>::configure(settings).map(AnyCompiler::$variant),
            },
        )*];

        impl AnyCompiler {
            /// `None` for an outside compiler.
            pub fn description(&self) -> Option<&'static Description> {
                match self {
                    $(Self::$variant(_) => Some(&<$options>::DESCRIPTION),)*
                    Self::Outside(_) => None,
                }
            }
        }

        impl Deref for AnyCompiler {
            type Target = dyn Compiler;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$variant(compiler) => compiler,)*
                    Self::Outside(compiler) => compiler,
                }
            }
        }
    };
}

compilers! {
    Glslang(glslang::Glslang),
    Slang(slang::Slang),
    Naga(naga::Naga),
    Dxc(dxc::Dxc),
}

pub struct KnownCompiler {
    pub description: &'static Description,
    pub configure: fn(&Settings) -> Result<AnyCompiler, Refusal>,
}

impl KnownCompiler {
    pub fn named(name: &str) -> Option<&'static Self> {
        COMPILERS.iter().find(|compiler| compiler.description.name == name)
    }

    pub fn default_for(language: Language) -> &'static Self {
        let is_default = |compiler: &&Self| compiler.description.default_for.contains(&language);
        COMPILERS.iter().find(is_default).expect("every language has a compiler")
    }
}

impl AnyCompiler {
    /// A compiler that is built in, and whose preprocessor can survey this language where the chosen one can't be asked.
    pub fn stand_in(language: Language) -> Self {
        match language {
            Language::Glsl => Self::Glslang(Glslang::Vulkan(GlslOptions::default())),
            Language::Hlsl | Language::Slang => Self::Glslang(Glslang::Hlsl(HlslOptions::default())),
            Language::Wgsl => Self::Naga(naga::Naga::default()),
        }
    }
}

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

/// What a compiler is given.
#[derive(Clone, Serialize, Deserialize)]
pub enum SourceForm {
    /// A variant, which is always compiled from the user's own files.
    Files(Request),
    /// A text of ours, made to ask whether edited functions are valid. Its code is thrown away.
    Check(UnitText),
}

impl FrontEnd {
    pub fn preprocess(&self, request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
        self.compiler.preprocess(&self.options, request, sources)
    }

    /// Ties the messages of a compile to the tokens of the files that it has read.
    ///
    /// `None` unless its result holds for all files with the same [tokens](crate::Source::hlsl_token_digest).
    pub fn anchor_to_hlsl_tokens(
        &self,
        request: &Request,
        files: &ReadFiles,
        messages: &[Message],
    ) -> Option<Vec<Message>> {
        let defines = request.define_lines() + &self.compiler.arguments().join("\n");
        if !self.compiler.hides_hlsl_positions(&self.options) || !hlsl::files::are_seen_only_as_tokens(files, &defines)
        {
            return None;
        }
        hlsl::places::anchor(messages, files)
    }

    /// A survey costs no more than an expansion.
    pub fn can_expand(&self) -> bool {
        self.goal == Goal::Code && self.compiler.can_expand(&self.options)
    }

    pub fn expand(&self, request: &Request, sources: &mut dyn Sources) -> Option<Expansion> {
        self.compiler.expand(&self.options, request, sources)
    }

    pub fn ignores_dead_code(&self) -> bool {
        self.goal == Goal::Code && self.compiler.ignores_dead_code()
    }

    pub fn compile(&self, source: &SourceForm, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let Self { compiler, options, .. } = self;
        match (source, self.goal) {
            (SourceForm::Check(unit), _) => compiler.compile_unit(options, unit),
            (SourceForm::Files(request), Goal::Code) => compiler.compile(options, request, sources),
            (SourceForm::Files(request), Goal::Survey) => {
                Outcome::success(Intermediate::of_survey(&compiler.survey(options, request, sources)))
            }
        }
    }
}
