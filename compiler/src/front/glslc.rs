//! glslang as glslc runs it: the stage may come from a pragma, and `-E` stops after preprocessing.

use shaderd_native::glslang::{self, Debug, Dialect, Include, Job, Profile, Resolver, Switches};

use super::glslang::{ENABLE_INCLUDES, stage};
use super::glslang_log::{self, Wording};
use super::{Form, Intermediate, bare_layout};
use crate::message::{MISSING_INCLUDE, NO_STAGE};
use crate::{FrontOptions, GlslcOptions, Message, Outcome, Stage, StageSource};

const STAGE_PRAGMA: &str = "shader_stage";

pub fn compile(
    job: Job,
    options: &FrontOptions,
    glslc: &GlslcOptions,
    resolve: &mut Resolver,
) -> Outcome<Intermediate> {
    let dialect = if glslc.hlsl { Dialect::Hlsl } else { Dialect::Vulkan };
    let mut job = Job {
        dialect,
        debug: if options.debug { Debug::Lines } else { Debug::None },
        switches: switches(glslc),
        ..job
    };
    let may_have_pragma = [STAGE_PRAGMA, "include"].iter().any(|word| job.source.contains(word));
    let mut declared = None;
    if glslc.only_preprocess || (glslc.stage != StageSource::Given && may_have_pragma) {
        let (outcome, has_includes) =
            run(&Job { switches: Switches { only_preprocess: true, ..job.switches }, ..job }, resolve);
        let outcome = outcome.map(|text| String::from_utf8_lossy(&text).into_owned());
        match &outcome.output {
            Some(text) if !glslc.only_preprocess => match pragma_stage(text) {
                Ok(found) => declared = found,
                Err(error) => return Outcome::of(Err(error), Vec::new()),
            },
            _ => {
                let finish = |text: String| without_preamble(&text, job.name, has_includes).into_bytes();
                return outcome
                    .map(|text| Intermediate { code: finish(text), form: Form::Final(bare_layout(options)) });
            }
        }
    }
    if declared.is_none() && glslc.stage == StageSource::Pragma {
        return Outcome::failure(NO_STAGE);
    }
    job.stage = declared.map_or(job.stage, stage);
    run(&job, resolve).0.map(|code| Intermediate { code, form: if glslc.hlsl { Form::HlslSpirv } else { Form::Spirv } })
}

fn switches(glslc: &GlslcOptions) -> Switches {
    let standard = glslc.standard.as_ref().filter(|_| !glslc.hlsl);
    Switches {
        version: standard.map_or(0, |(version, _)| *version),
        profile: match standard.map_or("", |(_, profile)| profile) {
            "core" => Profile::Core,
            "compatibility" => Profile::Compatibility,
            "es" => Profile::Es,
            _ => Profile::None,
        },
        auto_bind: glslc.auto_bind,
        auto_locations: glslc.auto_locations,
        spirv_for_opengl: glslc.opengl,
        ..Switches::default()
    }
}

/// Also tells whether anything was included.
fn run(job: &Job, resolve: &mut Resolver) -> (Outcome<Vec<u8>>, bool) {
    let mut has_includes = false;
    let output = glslang::compile(job, &mut |include: Include| {
        has_includes = true;
        let reword = |error: String| {
            if error.starts_with(MISSING_INCLUDE) { "Cannot find or open include file.".into() } else { error }
        };
        resolve(include).map_err(reword)
    });
    (glslang_log::outcome(output, Wording::Verbatim), has_includes)
}

fn pragma_stage(preprocessed: &str) -> Result<Option<Stage>, Message> {
    let pragmas =
        preprocessed.lines().filter_map(|line| line.trim().strip_prefix("#pragma")?.trim().strip_prefix(STAGE_PRAGMA));
    let mut found = None;
    for name in pragmas.map(|argument| argument.trim_matches(['(', ')', ' '])) {
        let refuse = |problem| Message::error(format!("'#pragma': {problem} for '{STAGE_PRAGMA}' #pragma: '{name}'"));
        let stage = Stage::from_name(name).ok_or_else(|| refuse("invalid stage"))?;
        if found.replace(stage).is_some_and(|earlier| earlier != stage) {
            return Err(refuse("conflicting stages"));
        }
    }
    Ok(found)
}

/// glslang puts the preamble's lines first. Text that had includes keeps its extension, for its `#line "file"`s.
fn without_preamble(text: &str, name: &str, has_includes: bool) -> String {
    let body = text.split_once(ENABLE_INCLUDES).map_or(text, |(_, body)| body);
    if !has_includes {
        return body.to_owned();
    }
    let version = body.lines().find(|line| line.starts_with("#version")).unwrap_or_default();
    let number: u32 = version.split(' ').nth(1).and_then(|number| number.parse().ok()).unwrap_or(110);
    // In older versions, `#line` numbers its own line and not the next.
    let first_line = u32::from(number >= 330 || version.ends_with(" es"));
    let head = if version.is_empty() { String::new() } else { format!("{version}\n") };
    format!("{head}{ENABLE_INCLUDES}#line {first_line} \"{name}\"\n{}", body.replacen(version, "", 1))
}
