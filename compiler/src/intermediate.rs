//! What a compiler gives and a target takes, and what the target makes of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shaderd_proto::{Binding, LAYOUT_VERSION, Layout};

use crate::{FrontOptions, Survey};

pub struct Intermediate {
    pub(crate) code: Vec<u8>,
    pub(crate) form: Form,
}

#[derive(Serialize)]
pub(crate) enum Form {
    /// SPIR-V that says all there is to know.
    Spirv,
    /// An outside compiler's SPIR-V, which may have other entry points besides the one whose function has this id.
    OutsideSpirv { function: u32 },
    /// glslang's SPIR-V for HLSL: not legal until it is optimised, and with each matrix transposed.
    HlslSpirv,
    /// DXC's SPIR-V, which it has optimised and validated. It may be a library too. `declared` has every resource.
    DxcSpirv { function: u32, declared: Vec<Binding> },
    /// SPIR-V, and the source's declarations, which it has renamed, wrapped or left out.
    DescribedSpirv {
        declared: Layout,
        /// What another stage calls the varying at each location, if that stage may not come from SPIR-V.
        metal_varyings: BTreeMap<u32, String>,
    },
    /// The artifact itself.
    Final(Layout),
    /// DXC's own DXIL.
    Dxil {
        layout: Layout,
        #[serde(skip)]
        pdb: Option<Pdb>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Artifact {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// A [`shaderd_proto::Layout`] as JSON.
    #[serde(with = "serde_bytes")]
    pub layout: Vec<u8>,
    pub pdb: Option<Pdb>,
}

/// Debug info that goes in a file of its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pdb {
    /// The file's name is this in hex, and the code holds that name.
    pub hash: [u8; 16],
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Intermediate {
    pub(crate) fn of_survey(survey: &Survey) -> Self {
        let code = serde_json::to_vec(survey).expect("a survey is plain data");
        Self { code, form: Form::Final(Layout::default()) }
    }

    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &self.form).expect("a form is plain data");
        if let Form::Dxil { pdb: Some(pdb), .. } = &self.form {
            hasher.update(&pdb.bytes);
        }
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
