//! The table of compilers. Each is a module that implements [`Compiler`], and a line below.

mod com;
mod dxc;
pub(crate) mod glslang;
mod kept;
mod lookups;
mod naga;
mod outside;
mod refused_options;
mod shared_library;
mod slang;

use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub(crate) use self::dxc::{compile_translated, disassemble_dxil};
pub use self::glslang::{
    BindingShift, DebugInfo, Glslang, GlslcOptions, ShiftedResource, StageSource, Standard, Tuning, ValidatorOptions,
    asks_for_row_major, looks_like_hlsl, survey_of_all_glsl_variants,
};
pub use self::kept::forget_earlier_compiles;
pub use self::outside::Outside;
use crate::interface::Configure;
use crate::{Compiler, Description, FolderIndex, GlslOptions, HlslOptions, Language, Refusal, Settings};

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

/// The indexes that some compiler reads.
pub static FOLDER_INDEXES: &[FolderIndex] = &[naga::MODULES];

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
