//! The table of compilers. Each is a module that implements [`Compiler`], and a line below.

pub(crate) mod glslang;
mod naga;
mod outside;
mod slang;

use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use self::glslang::{Glslang, GlslcOptions, StageSource, Standard};
pub use self::outside::Outside;
use crate::interface::Configure;
use crate::{
    Compiler, Description, EntryPoint, FrontOptions, Intermediate, Language, Outcome, Refusal, Request, Settings,
    Source, Sources, Unit, UnitText,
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

/// The entry points that a source declares, as its language's usual compiler would find them.
pub fn entry_points(language: Language, source: &Source) -> Vec<EntryPoint> {
    let found = (KnownCompiler::default_for(language).description.entry_points)(language, source);
    EntryPoint::merge_namesakes(found)
}

/// All that decides a front end's result, besides the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontEnd {
    pub compiler: AnyCompiler,
    /// The digests of the compiler's library, or of its program and the libraries named with that.
    pub identity: Vec<String>,
    pub options: FrontOptions,
}

/// A variant's source, in the form in which its compiler is to get it.
#[derive(Clone, Serialize, Deserialize)]
pub enum SourceForm {
    Unit(UnitText),
    Files(Request),
}

impl FrontEnd {
    pub fn preprocess(&self, request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
        self.compiler.preprocess(&self.options, request, sources)
    }

    pub fn compile(&self, source: &SourceForm, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        match source {
            SourceForm::Unit(unit) => self.compiler.compile_unit(&self.options, unit),
            SourceForm::Files(request) => self.compiler.compile(&self.options, request, sources),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(language: Language, text: &str, defined: &[&str]) -> String {
        let defines = defined.iter().map(|name| (name.to_string(), "1".to_owned())).collect();
        let entries =
            entry_points(language, &Source::new(text.into())).into_iter().filter(|entry| entry.exists_with(&defines));
        entries.map(|entry| format!("{}:{}", entry.name, entry.stage.name())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn slang_attributes() {
        let text = r#"// [shader("vertex")] void no() {}
            [shader("pixel")] vector<float, 4> a<L : ILight, T : IFoo<int>>(L light) : SV_Target { x[0] = f(1); }
            [numthreads(1, 1, 1)] [shader("mesh")] void b() {}
            [numthreads(8, 8, 1)] void c() {} void helper() {}"#;
        assert_eq!(names(Language::Slang, text, &[]), "a:fragment b:mesh c:compute");
    }

    #[test]
    fn wesl_conditions() {
        let text =
            "@if(A) const x = 1; @elif(B && !C) @vertex fn a(@if(D) p: u32) { @if(E) { } } @else @fragment fn b() {}
            @compute @workgroup_size(1) fn c() {}";
        assert_eq!(names(Language::Wgsl, text, &["A", "B"]), "c:compute");
        assert_eq!(names(Language::Wgsl, text, &["B"]), "a:vertex c:compute");
        assert_eq!(names(Language::Wgsl, text, &["B", "C"]), "b:fragment c:compute");
    }
}
