//! Intermediate SPIR-V to an artifact and its layout, with one module per target.

mod passes;
mod spirv;

use serde::{Deserialize, Serialize};

use crate::{BackOptions, Intermediate, Message, Outcome};

#[derive(Serialize, Deserialize)]
pub struct Artifact {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// A [`shaderd_proto::Layout`] as JSON.
    #[serde(with = "serde_bytes")]
    pub layout: Vec<u8>,
}

pub fn back(intermediate: &Intermediate, options: &BackOptions) -> Outcome<Artifact> {
    let mut messages = Vec::new();
    let artifact = spirv::emit(intermediate, options, &mut messages).and_then(|(code, layout)| {
        check_capabilities(&layout.capabilities, options)?;
        let mut layout = serde_json::to_vec_pretty(&layout).map_err(|error| error.to_string())?;
        layout.push(b'\n');
        Ok(Artifact { code, layout })
    });
    let output = artifact.map_err(|error| messages.push(Message::error(error))).ok();
    Outcome { output, messages }
}

fn check_capabilities(needed: &[String], options: &BackOptions) -> Result<(), String> {
    let Some(allowed) = &options.capabilities else { return Ok(()) };
    let others: Vec<_> = needed.iter().filter(|name| !allowed.contains(name)).map(String::as_str).collect();
    if others.is_empty() {
        return Ok(());
    }
    Err(format!("this needs {}, which the target's `capabilities` does not list", others.join(" and ")))
}
