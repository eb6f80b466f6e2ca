//! Finds a source's entry points with Slang's preprocessor.

use super::arguments::STAGES;
use super::command::SlangCommand;
use super::ffi::Log;
use crate::languages::hlsl::{attributes, words};
use crate::{EntryPoint, Message, Problem, Sources, Survey};

/// Slang says nothing of a comment that never ends. Such a comment swallows this word.
const LAST_WORD: &str = "\n\nSHADERD_LAST_WORD\n";

pub fn survey(command: &SlangCommand, sources: &mut dyn Sources) -> Result<Survey, Message> {
    let (text, run) = SlangCommand { postlude: LAST_WORD, ..command.clone() }.preprocess(sources)?;
    let words = words::split(&text);
    let mut survey = attributes::survey(&words);
    if let Some(error) = run.messages.iter().find(|message| message.is_error()) {
        // It prints at least a line's end, unless it has refused its arguments.
        let problem = if text.is_empty() { Problem::Invalid } else { Problem::Unreadable };
        survey.problem = Some(problem(error.text.clone()));
    } else if words.first() == Some(&"implementing") {
        // Its entry points belong to the module that includes it.
        return Ok(Survey::default());
    } else if words.contains(&"__include") {
        add_those_of_the_whole_module(&mut survey, command, sources)?;
    }
    if words.last() != Some(&LAST_WORD.trim()) {
        survey.note_unreadable("it ends inside a comment");
    }
    Ok(survey)
}

/// `__include` is beyond the preprocessor, so the module must be checked.
fn add_those_of_the_whole_module(
    survey: &mut Survey,
    command: &SlangCommand,
    sources: &mut dyn Sources,
) -> Result<(), Message> {
    let run = command.clone().with(&["-no-codegen"]).run(sources)?;
    if let Some(error) = run.messages.iter().find(|message| message.is_error()) {
        survey.note_unreadable(&error.text);
    }
    let Some(program) = run.invocation.program().filter(|_| run.succeeded) else { return Ok(()) };
    let Some(reflection) = run.invocation.reflect(&program, &mut Log::default()) else { return Ok(()) };
    for index in 0..reflection.entry_point_count() {
        let entry = reflection.entry_point(index);
        let name = entry.name();
        // Reflection leaves out the namespace of one that has been found already.
        let is_known = survey.declared.iter().any(|known| known.entry.name.rsplit('.').next() == Some(&name));
        let stage = (entry.stage() as usize).checked_sub(1).and_then(|index| STAGES.get(index));
        if let Some((stage, _)) = stage.filter(|_| !is_known) {
            survey.add(EntryPoint::new(&name, *stage), false);
        }
    }
    Ok(())
}
