//! A variant's code as text.

use shaderd_compiler::Derivation;
use shaderd_proto::{GetVariantResponse, VariantName};

use super::call::Call;
use super::get::{self, MAX_INLINE_BYTES};
use crate::error::{Error, Result};
use crate::remotes::Remotes;
use crate::run::{Counts, Delivery, Ending};
use crate::vfs::MidSave;

/// The answer has the text in place of the code.
pub fn get(call: &Call, name: &VariantName) -> Result<GetVariantResponse> {
    let get::Answer { variant, update, diagnostics, .. } = get::get_one(call, name)?;
    let Some(update) = update else { return Ok(GetVariantResponse { variant: None, diagnostics }) };
    let lost = || Error::cache(std::io::Error::other("it has just lost the variant's code"));
    let code = call.engine.read_blob(update.digests.code)?.ok_or_else(lost)?;
    let Some(derivation) = Derivation::assembly(&variant.family.front, &variant.family.back, &code) else {
        if code.contains(&0) {
            let error = Error::invalid(format!("shaderd can't disassemble what an outside compiler wrote for {name}"));
            return Err(error.hint("leave out `--emit`, and use that compiler's own tools"));
        }
        return Ok(GetVariantResponse { variant: Some(update.variant), diagnostics });
    };
    let derived = call.until_current(get::policy(call, MidSave::TakeAsIs), &Counts::default(), |attempt| {
        let remotes = Remotes::default();
        attempt
            .prepare(&remotes, &|_, _| Ok(Delivery::Taken))
            .derive(&variant, &derivation, &code)
            .map(Ending::Complete)
    });
    let derived = derived.result?;
    let Some((digest, text)) = derived.output else {
        let reason = derived.messages.first().map_or("", |message| &message.text);
        let error = Error::invalid(format!("cannot disassemble {name}: {reason}"));
        return Err(error.hint("leave out `--emit`, and give the code to a newer disassembler"));
    };
    let variant = shaderd_proto::Variant {
        digest: digest.to_string(),
        size: text.len() as u64,
        code: if text.len() <= MAX_INLINE_BYTES { text } else { Vec::new() },
        ..update.variant
    };
    Ok(GetVariantResponse { variant: Some(variant), diagnostics })
}
