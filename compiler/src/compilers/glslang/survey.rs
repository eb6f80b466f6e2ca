//! Finds a source's entry points with glslang's preprocessor.

use std::collections::HashSet;

use shaderd_native::glslang::{self, Invocation, Switches};

use super::includes::Includes;
use super::log::{self, Wording};
use crate::languages::glsl::outline::{Item, Outline};
use crate::languages::hlsl::{attributes, words};
use crate::source::{Included, find_include, read_forced};
use crate::{EntryPoint, Message, Problem, Request, Sources, Stage, Survey};

const STAGE_PRAGMA: &str = "shader_stage";

/// The version for a header, which has no `#version`. Vulkan refuses glslang's own default.
const DEFAULT_VERSION: u32 = 450;

/// The text, and the first error. The preprocessor carries on after most errors.
pub fn preprocess(invocation: Invocation, includes: &mut Includes) -> (String, Option<Message>) {
    let default_version =
        if invocation.switches.default_version == 0 { DEFAULT_VERSION } else { invocation.switches.default_version };
    let switches = Switches { only_preprocess: true, default_version, ..invocation.switches };
    let invocation = Invocation { switches, ..invocation };
    let output = glslang::compile(&invocation, &mut |include| includes.resolve(include, Wording::Tidied));
    let text = String::from_utf8_lossy(&output.code).into_owned();
    (text, log::outcome(output, Wording::Tidied).messages.into_iter().find(Message::is_error))
}

pub fn survey(preprocessed: &str, request: &Request, is_hlsl: bool, error: Option<Message>) -> Survey {
    let mut survey =
        if is_hlsl { attributes::survey(&words::split(preprocessed)) } else { survey_of_glsl(preprocessed, request) };
    if let Some(error) = error
        && !matches!(survey.problem, Some(Problem::Invalid(_)))
    {
        survey.problem = Some(Problem::Unreadable(error.text));
    }
    survey
}

/// The survey of every variant of a GLSL source, if no file that any of them can read has a pragma that names a stage.
/// It runs no compiler.
pub fn survey_of_all_glsl_variants(request: &Request, sources: &mut dyn Sources) -> Option<Survey> {
    let Ok(Some(root)) = sources.read(&request.source) else { return Some(Survey::default()) };
    let has_main = match Outline::of(&root)?.items.first() {
        Some(Item::Version { .. }) => true,
        _ if root.text().contains("version") => return None,
        _ if request.default_version.is_some() && Stage::from_file_name(&request.source).is_none() => return None,
        _ => false,
    };
    let mut seen = HashSet::from([request.source.tidy()]);
    let mut pending = read_forced(request, sources).unwrap_or_default();
    pending.push(Included { path: request.source.clone(), source: root });
    while let Some(Included { path, source }) = pending.pop() {
        let outline = Outline::of(&source)?;
        if outline.may_name_stage || seen.len() > request.max_includes {
            return None;
        }
        for header in &outline.headers {
            match find_include(request, sources, &header.name, header.is_quoted.then_some(&path)) {
                Ok(Some(found)) if seen.insert(found.source.location(&found.path)) => pending.push(found),
                Ok(Some(_)) => {}
                // A variant that comes to this line fails. Only a source with no other stage must be told apart from a header.
                _ if has_main && Stage::from_file_name(&request.source).is_none() => return None,
                _ => {}
            }
        }
    }
    Some(Survey { has_main, ..Survey::default() })
}

fn survey_of_glsl(preprocessed: &str, request: &Request) -> Survey {
    let has_version = preprocessed.lines().any(|line| line.starts_with("#version"));
    // A header may name the stage of those that include it.
    if !has_version && !words::split(preprocessed).contains(&"main") {
        return Survey::default();
    }
    let mut survey = Survey { has_main: has_version || request.default_version.is_some(), ..Survey::default() };
    match pragma_stage(preprocessed) {
        Ok(Some(stage)) => survey.add(EntryPoint::new("main", stage), false),
        Ok(None) => {}
        Err(error) => survey.problem = Some(Problem::Invalid(error.text)),
    }
    survey
}

/// The errors are worded as glslc's.
pub fn pragma_stage(preprocessed: &str) -> Result<Option<Stage>, Message> {
    let mut found = None;
    let mut has_met_code = false;
    for line in preprocessed.lines().map(str::trim) {
        let Some(name) = pragma_stage_name(line) else {
            has_met_code |= !line.is_empty() && !line.starts_with('#');
            continue;
        };
        if has_met_code && found.is_none() {
            let rule = "#pragma must appear before any non-preprocessing code";
            return Err(Message::error(format!("'#pragma': the first '{STAGE_PRAGMA}' {rule}")));
        }
        let refuse = |problem| Message::error(format!("'#pragma': {problem} for '{STAGE_PRAGMA}' #pragma: '{name}'"));
        let stage = Stage::from_pragma(name).ok_or_else(|| refuse("invalid stage"))?;
        if found.is_some_and(|earlier| earlier != stage) {
            return Err(refuse("conflicting stages"));
        }
        found = Some(stage);
    }
    Ok(found)
}

/// The `name` of a line that is `#pragma shader_stage(name)`.
fn pragma_stage_name(line: &str) -> Option<&str> {
    let pragma = line.strip_prefix("#pragma")?;
    let argument = pragma.trim().strip_prefix(STAGE_PRAGMA)?;
    Some(argument.trim_matches(['(', ')', ' ']))
}
