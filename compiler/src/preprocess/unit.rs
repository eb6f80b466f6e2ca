//! A variant's preprocessed text, and the way back from it to the files.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::walk::Piece;
use crate::{Message, Source};

/// All that the front end is given besides its options. It holds no path and no position.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitText {
    /// The request's defines that are used.
    pub defines: String,
    pub code: String,
}

pub struct Unit {
    pub text: UnitText,
    files: Vec<(String, Arc<Source>)>,
    origins: Vec<Origin>,
    line_count: usize,
}

/// Where a run of the unit's lines came from. Lines count from 0.
struct Origin {
    unit_line: usize,
    file: usize,
    outline_line: usize,
}

impl Unit {
    pub(super) fn assemble(pieces: &[Piece], files: Vec<(String, Arc<Source>)>) -> Self {
        let mut unit =
            Self { text: UnitText::default(), files, origins: Vec::with_capacity(pieces.len()), line_count: 0 };
        unit.text.code.reserve(pieces.iter().map(|piece| piece.span.bytes.len()).sum());
        for piece in pieces {
            let text = &piece.outline.text[piece.span.bytes.clone()];
            let Some(file) = piece.file else {
                unit.text.defines.push_str(text);
                continue;
            };
            unit.text.code.push_str(text);
            unit.origins.push(Origin { unit_line: unit.line_count, file, outline_line: piece.span.lines.start });
            unit.line_count += piece.span.lines.len();
        }
        unit
    }

    /// Moves a message about this unit's text to the file, line and column of the token that it names.
    pub fn locate(&self, message: &Message) -> Message {
        let Some(line) = (message.line as usize).min(self.line_count).checked_sub(1) else { return message.clone() };
        let origin = &self.origins[self.origins.partition_point(|origin| origin.unit_line <= line) - 1];
        let (path, source) = &self.files[origin.file];
        let outline = source.outline().expect("a unit is made of outlines");
        let position = outline.positions[origin.outline_line + line - origin.unit_line];
        Message { file: path.clone(), line: position.line, column: Some(position.column), ..message.clone() }
    }
}
