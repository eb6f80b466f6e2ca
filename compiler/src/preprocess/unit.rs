//! A variant's preprocessed text, and the way back from it to the files.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Message;
use crate::scan::outline::{Outline, Span};
use crate::source::Included;

/// All that the front end is given besides its options. It holds no path and no position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitText {
    /// The request's defines that are used.
    pub defines: String,
    pub code: String,
}

/// The stretches of files that a variant reads. It points into text that all variants share, so a build can hold
/// one for each variant that it has yet to compile.
pub struct Unit {
    defines: String,
    files: Vec<Included>,
    stretches: Vec<Stretch>,
}

/// Whole lines of one file's outline.
struct Stretch {
    file: u32,
    bytes: Range<u32>,
    lines: Range<u32>,
}

impl Unit {
    pub(super) fn new(files: Vec<Included>) -> Self {
        Self { defines: String::new(), files, stretches: Vec::new() }
    }

    pub(super) fn add_defines(&mut self, text: &str) {
        self.defines.push_str(text);
    }

    /// `file` is an index into the files that the unit was made with.
    pub(super) fn add_code(&mut self, file: usize, span: &Span) {
        let narrow = |range: &Range<usize>| range.start as u32..range.end as u32;
        let next = Stretch { file: file as u32, bytes: narrow(&span.bytes), lines: narrow(&span.lines) };
        match self.stretches.last_mut() {
            Some(last) if last.file == next.file && last.bytes.end == next.bytes.start => {
                last.bytes.end = next.bytes.end;
                last.lines.end = next.lines.end;
            }
            _ => self.stretches.push(next),
        }
    }

    pub(super) fn finish(mut self) -> Self {
        self.defines.shrink_to_fit();
        self.files.shrink_to_fit();
        self.stretches.shrink_to_fit();
        self
    }

    /// The length of its text's code, in bytes.
    pub fn code_len(&self) -> usize {
        self.stretches.iter().map(|stretch| stretch.bytes.len()).sum()
    }

    /// Copies the stretches together.
    pub fn text(&self) -> UnitText {
        let mut code = String::with_capacity(self.code_len());
        for stretch in &self.stretches {
            code += &self.outline(stretch).text[stretch.bytes.start as usize..stretch.bytes.end as usize];
        }
        UnitText { defines: self.defines.clone(), code }
    }

    /// Moves a message about this unit's text to the file, line and column of the token that it names.
    /// One about a line past the end goes to the last token.
    pub fn locate(&self, message: &Message) -> Message {
        let line_count: usize = self.stretches.iter().map(|stretch| stretch.lines.len()).sum();
        let Some(mut index) = (message.line as usize).min(line_count).checked_sub(1) else { return message.clone() };
        for stretch in &self.stretches {
            if index < stretch.lines.len() {
                let position = self.outline(stretch).positions[stretch.lines.start as usize + index];
                return message.clone().at(&self.files[stretch.file as usize].path, (position.line, position.column));
            }
            index -= stretch.lines.len();
        }
        unreachable!("the line is within the stretches")
    }

    fn outline(&self, stretch: &Stretch) -> &Outline {
        self.files[stretch.file as usize].source.outline().expect("a unit is made of outlines")
    }
}
