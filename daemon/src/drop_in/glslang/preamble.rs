//! The lines that glslang's command line puts before the source.

use std::collections::BTreeMap;

use shaderd_compiler::ValidatorOptions;
use shaderd_engine::project::manifest::{ends_on_its_line, macro_name};

pub enum Line {
    /// `NAME` or `NAME=VALUE`.
    Define(String),
    Undefine(String),
    Text(String),
}

#[derive(Default)]
pub struct Preamble {
    pub defines: BTreeMap<String, String>,
    /// What follows the defines.
    pub text: String,
    /// How debug info tells of each line.
    pub processes: String,
}

impl Preamble {
    /// A key holds only those of its defines that a source uses, but all of its text. So the lines become defines wherever
    /// their order can't matter.
    pub fn new(lines: &[Line], has_debug_info: bool) -> Self {
        Self::in_any_order(lines).filter(|_| !has_debug_info).unwrap_or_else(|| Self::in_order(lines))
    }

    fn in_any_order(lines: &[Line]) -> Option<Self> {
        let mut preamble = Self::default();
        let mut names = Vec::new();
        for line in lines {
            match line {
                Line::Define(text) if ends_on_its_line(text) => {
                    let (head, value) = text.split_once('=').unwrap_or((text, ""));
                    names.push(macro_name(head).filter(|name| !names.contains(name))?);
                    preamble.defines.insert(head.to_owned(), value.to_owned());
                }
                Line::Text(text) if ValidatorOptions::is_plain_line(text) => preamble.text += &format!("{text}\n"),
                _ => return None,
            }
        }
        Some(preamble)
    }

    /// glslang cuts each at its first line end.
    fn in_order(lines: &[Line]) -> Self {
        let mut preamble = Self::default();
        for line in lines {
            let (Line::Define(text) | Line::Undefine(text) | Line::Text(text)) = line;
            let text = text.split('\n').next().unwrap_or_default();
            let (directive, process) = match line {
                Line::Define(_) => (format!("#define {}", text.replacen('=', " ", 1)), "define-macro "),
                Line::Undefine(_) => (format!("#undef {text}"), "undef-macro "),
                Line::Text(_) => (text.to_owned(), "preamble-text"),
            };
            preamble.text += &format!("{directive}\n");
            preamble.processes += &format!("{process}{text}\n");
        }
        preamble
    }
}
