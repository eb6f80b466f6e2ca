//! glslang as glslc runs it: the stage may come from a pragma, and `-E` stops after preprocessing.

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{Debug, Invocation, Profile, Switches};

use super::includes::{ENABLE_INCLUDES, Includes};
use super::log::Wording;
use super::run::{native_stage, run};
use super::survey::pragma_stage;
use super::tuning::Tuning;
use crate::intermediate::{Form, bare_layout};
use crate::{FrontOptions, Intermediate, Message, Outcome, Topic};

/// The version of a source that has no `#version`.
const DEFAULT_VERSION: u32 = 110;
/// In older desktop versions, `#line` numbers its own line and not the next.
const FIRST_VERSION_TO_NUMBER_NEXT_LINE: u32 = 330;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlslcOptions {
    pub hlsl: bool,
    pub stage: StageSource,
    pub standard: Option<Standard>,
    pub tuning: Tuning,
    /// The result is the preprocessed text.
    pub only_preprocess: bool,
}

/// `-std`, which overrides the source's `#version`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standard {
    pub version: u32,
    /// May be empty.
    pub profile: String,
}

/// How [`FrontOptions::stage`] stands to a `#pragma shader_stage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StageSource {
    /// It wins.
    Given,
    /// It holds if there is no pragma.
    FileName,
    /// It means nothing, so the pragma is needed.
    #[default]
    Pragma,
}

impl GlslcOptions {
    /// glslc's search for the stage refuses a directive on a last line that has no end, which a unit does not show.
    pub(super) fn sees_only_tokens(&self, source: &str) -> bool {
        let may_end_in_directive = !source.ends_with('\n') && (!source.ends_with("\n}") || source.ends_with("\\\n}"));
        !self.hlsl && !self.only_preprocess && self.standard.is_none() && !may_end_in_directive
    }

    pub(super) fn compile(
        &self,
        invocation: Invocation,
        options: &FrontOptions,
        includes: &mut Includes,
    ) -> Outcome<Intermediate> {
        let debug = if options.debug { Debug::Lines } else { Debug::None };
        let invocation = Invocation { debug, limits: &self.tuning.limits, switches: self.switches(), ..invocation };
        if self.only_preprocess {
            let text = preprocess(invocation, includes)
                .map(|text| without_preamble(&text, invocation.name, includes.any_was_met()));
            return text.map(|text| Intermediate { code: text.into_bytes(), form: Form::Final(bare_layout(options)) });
        }
        let mut declared_stage = None;
        if self.stage != StageSource::Given {
            let Outcome { output, messages } = preprocess(invocation, includes);
            let Some(text) = output else { return Outcome { output: None, messages } };
            match pragma_stage(&text) {
                Ok(found) => declared_stage = found,
                Err(error) => return Outcome::of(Err(error), Vec::new()),
            }
        }
        if declared_stage.is_none() && self.stage == StageSource::Pragma {
            let error = Message::error("unable to determine the shader stage").about(Topic::NoStage);
            return Outcome::of(Err(error), Vec::new());
        }
        let stage = declared_stage.unwrap_or(options.stage);
        let shifts = self.tuning.shifts_of(stage);
        let invocation = Invocation { stage: native_stage(stage), shifts: &shifts, ..invocation };
        let form = if self.hlsl { Form::HlslSpirv } else { Form::Spirv };
        run(&invocation, includes, Wording::Verbatim).map(|code| Intermediate { code, form })
    }

    fn switches(&self) -> Switches {
        let standard = if self.hlsl { None } else { self.standard.as_ref() };
        Switches {
            version: standard.map_or(0, |standard| standard.version),
            profile: match standard.map_or("", |standard| &standard.profile) {
                "core" => Profile::Core,
                "compatibility" => Profile::Compatibility,
                "es" => Profile::Es,
                _ => Profile::None,
            },
            ..self.tuning.switches()
        }
    }
}

fn preprocess(invocation: Invocation, includes: &mut Includes) -> Outcome<String> {
    let invocation = Invocation { switches: Switches { only_preprocess: true, ..invocation.switches }, ..invocation };
    run(&invocation, includes, Wording::Verbatim).map(|text| String::from_utf8_lossy(&text).into_owned())
}

/// glslang puts the preamble's lines first. Text that had includes keeps its extension, for its `#line "file"`s.
fn without_preamble(text: &str, name: &str, has_includes: bool) -> String {
    let body = text.split_once(ENABLE_INCLUDES).map_or(text, |(_, body)| body);
    if !has_includes {
        return body.to_owned();
    }
    let version = body.lines().find(|line| line.starts_with("#version")).unwrap_or_default();
    let number: u32 = version.split(' ').nth(1).and_then(|number| number.parse().ok()).unwrap_or(DEFAULT_VERSION);
    let numbers_next_line = number >= FIRST_VERSION_TO_NUMBER_NEXT_LINE || version.ends_with(" es");
    let first_line = if numbers_next_line { 1 } else { 0 };
    let head = if version.is_empty() { String::new() } else { format!("{version}\n") };
    format!("{head}{ENABLE_INCLUDES}#line {first_line} \"{name}\"\n{}", body.replacen(version, "", 1))
}
