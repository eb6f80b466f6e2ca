//! Finds the functions that attributes mark as entry points, once WESL has decided the conditions.

use wgsl_parse::lexer::{Lexer, Token};

use super::wesl;
use crate::source::read_root;
use crate::{EntryPoint, Request, Sources, Stage, Survey};

const LAST_WORD: &str = "shaderd_last_word";

pub fn survey(request: &Request, sources: &mut dyn Sources) -> Survey {
    let root = match wesl::load_root(request, sources) {
        Ok(root) => root,
        Err(error) => {
            let marked = read_root(request, sources).map(|source| marked_functions(source.text()));
            return Survey { problem: Survey::unreadable(&error.text).problem, ..marked.unwrap_or_default() };
        }
    };
    let source = &root.file.source;
    if !wesl::uses_wesl(source) {
        return marked_functions(source.text());
    }
    match wesl::decide_conditions(&root) {
        Ok(text) => {
            let survey = marked_functions(&text);
            // What has been printed no longer shows a comment that never ends.
            Survey { problem: survey.problem.or(marked_functions(source.text()).problem), ..survey }
        }
        // These only serve to have a compile report the error.
        Err(error) => Survey { problem: Survey::unreadable(&error.text).problem, ..marked_functions(source.text()) },
    }
}

fn marked_functions(text: &str) -> Survey {
    let mut survey = Survey::default();
    let mut stage = None;
    let mut previous = None;
    // The lexer says nothing of a comment that never ends. Such a comment swallows this word.
    let marked_text = format!("{text}\n{LAST_WORD}");
    for token in Lexer::new(&marked_text) {
        let Ok((_, token, _)) = token else {
            survey.note_unreadable("it has text that is not a token of WGSL");
            previous = None;
            continue;
        };
        match (&previous, &token) {
            (Some(Token::SymAttr), Token::Ident(name)) => {
                if matches!(name.as_str(), "vertex" | "fragment" | "compute" | "task" | "mesh") {
                    stage = Stage::from_name(name);
                }
            }
            (Some(Token::KwFn), Token::Ident(name) | Token::ReservedWord(name)) => {
                survey.has_main |= name == "main";
                if let Some(stage) = stage.take() {
                    survey.add(EntryPoint::new(name, stage), false);
                }
            }
            _ => {}
        }
        previous = Some(token);
    }
    if !matches!(previous, Some(Token::Ident(name)) if name == LAST_WORD) {
        survey.note_unreadable("it ends inside a comment");
    }
    if survey.declared.is_empty()
        && let Err(error) = wgsl_parse::recognize_str(text)
    {
        survey.note_unreadable(&error.error.to_string());
    }
    survey
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry_points(text: &str, enabled: &[&str]) -> String {
        let defines = enabled.iter().map(|name| (name.to_string(), "1".to_owned())).collect();
        let mut file = crate::source::OneFile::new("a.wesl", text);
        let declared = survey(&Request { defines, ..file.request() }, &mut file).declared;
        Vec::from_iter(declared.iter().map(|each| format!("{}:{}", each.entry.name, each.entry.stage.name()))).join(" ")
    }

    #[test]
    fn conditions_count_as_they_do_for_wesl() {
        let text =
            "@if(A) const x = 1; @elif(B && !C) @vertex fn a(@if(D) p: u32) { @if(E) { } } @else @fragment fn b() {}
            @compute @workgroup_size(1) fn c() {}";
        assert_eq!(entry_points(text, &["A", "B"]), "c:compute");
        assert_eq!(entry_points(text, &["B"]), "a:vertex c:compute");
        assert_eq!(entry_points(text, &["B", "C"]), "b:fragment c:compute");
    }

    #[test]
    fn comments_nest_and_are_never_continued() {
        let text = "// \\\n@vertex fn a() {} /* /* */ @vertex fn no() {} */ @fragment fn é() {}";
        assert_eq!(entry_points(text, &[]), "a:vertex é:fragment");
    }
}
