//! What a compiler gives and a target takes, and what the target makes of it.

use serde::{Deserialize, Serialize};
use shaderd_proto::{LAYOUT_VERSION, Layout};

use crate::spirv_module::Module;
use crate::{FrontOptions, Outcome, Survey};

pub struct Intermediate {
    pub(crate) code: Vec<u8>,
    pub(crate) form: Form,
}

#[derive(Serialize)]
pub(crate) enum Form {
    /// SPIR-V that says all there is to know.
    Spirv,
    /// glslang's SPIR-V for HLSL: not legal until it is optimised, and with each matrix transposed.
    HlslSpirv,
    /// SPIR-V, and the source's declarations, which it has renamed, wrapped or left out.
    DescribedSpirv(Layout),
    /// The artifact itself.
    Final(Layout),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Artifact {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// A [`shaderd_proto::Layout`] as JSON.
    #[serde(with = "serde_bytes")]
    pub layout: Vec<u8>,
}

impl Intermediate {
    /// Takes a program's output. SPIR-V goes on through the back end; anything else is final, with a bare layout.
    pub fn adopt(options: &FrontOptions, code: Vec<u8>) -> Outcome<Self> {
        if !code.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) {
            return Outcome::success(Self { code, form: Form::Final(bare_layout(options)) });
        }
        match Module::parse(&code).map(|module| module.has_stage(options.stage)) {
            Ok(true) => Outcome::success(Self { code, form: Form::Spirv }),
            Ok(false) => Outcome::failure(format!("the compiler's output has no {} stage", options.stage.name())),
            Err(reason) => Outcome::failure(reason),
        }
    }

    pub(crate) fn of_survey(survey: &Survey) -> Self {
        let code = serde_json::to_vec(survey).expect("a survey is plain data");
        Self { code, form: Form::Final(Layout::default()) }
    }

    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &self.form).expect("a form is plain data");
        hasher.update(&self.code).finalize().into()
    }
}

pub(crate) fn bare_layout(options: &FrontOptions) -> Layout {
    Layout {
        version: LAYOUT_VERSION,
        stage: options.stage.name().to_owned(),
        entry_point: options.entry.clone(),
        ..Layout::default()
    }
}
