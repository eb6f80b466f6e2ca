//! The tokens that a variant reads, and the ways between those and its files.

use std::collections::BTreeMap;
use std::ops::Range;

use super::lexer::Position;
use super::outline::{Outline, Span};
use crate::source::Included;
use crate::{Message, Source};

/// All that glslang's result depends on, besides its options. It holds no path and no position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnitText {
    /// The request's defines that are used, and a mark for each of its constants.
    pub defines: String,
    /// One token, directive or mark on each line.
    pub code: String,
    /// A digest of the spacing in directives that pasting or the redefinition of a macro can see.
    pub spacing: [u8; 32],
    /// For each line of the code, 1 if pasting would see a space before its token. Empty if no macro pastes.
    pub code_spacing: Vec<u8>,
}

/// A line that stands for something that was dropped. All but the version are directives that do nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// One or more directives stood here, where a macro may be looking for its arguments.
    Directive,
    /// The same, for the end of a header.
    EndOfHeader,
    /// What follows is inside a conditional, where glslang asks no extension for a literal.
    Guarded,
    Unguarded,
    /// What follows is from a file that has been read before, so two tokens have one position.
    Repeated,
    Unrepeated,
    /// It stands for the `#version` that the source lacks, and is spelt as that.
    Version,
}

impl Mark {
    fn text(self, unit: &Unit) -> &str {
        match self {
            Self::Version => &unit.assumed_version,
            Self::Directive => "# // directive\n",
            Self::EndOfHeader => "# // end of header\n",
            Self::Guarded => "# // guarded\n",
            Self::Unguarded => "# // unguarded\n",
            Self::Repeated => "# // repeated\n",
            Self::Unrepeated => "# // unrepeated\n",
        }
    }
}

/// Whether a line of [`UnitText::code`] is a mark, and no token or directive.
pub fn is_mark(line: &str) -> bool {
    line.starts_with("# //")
}

/// The stretches of files that a variant reads. It points into text that all variants share, so a build can hold
/// one for each variant that it has yet to compile.
pub struct Unit {
    defines: String,
    assumed_version: String,
    files: Vec<Included>,
    stretches: Vec<Stretch>,
    spacing: [u8; 32],
    pastes: bool,
}

/// Whole lines of one file's outline, or a mark at one of them.
struct Stretch {
    file: u32,
    bytes: Range<u32>,
    lines: Range<u32>,
    mark: Option<Mark>,
}

impl Unit {
    pub(super) fn new(files: Vec<Included>) -> Self {
        let (defines, assumed_version) = Default::default();
        Self { defines, assumed_version, files, stretches: Vec::new(), spacing: [0; 32], pastes: false }
    }

    pub(super) fn add_defines(&mut self, text: &str) {
        self.defines.push_str(text);
    }

    /// `file` is an index into the files that the unit was made with.
    pub(super) fn add_code(&mut self, file: usize, span: &Span) {
        let narrow = |range: &Range<usize>| range.start as u32..range.end as u32;
        let next = Stretch { file: file as u32, bytes: narrow(&span.bytes), lines: narrow(&span.lines), mark: None };
        match self.stretches.last_mut() {
            Some(last) if last.file == next.file && last.bytes.end == next.bytes.start && last.mark.is_none() => {
                last.bytes.end = next.bytes.end;
                last.lines.end = next.lines.end;
            }
            _ => self.stretches.push(next),
        }
    }

    /// The mark has the position of the span's start.
    pub(super) fn add_mark(&mut self, file: usize, span: &Span, mark: Mark) {
        let line = span.lines.start as u32;
        self.stretches.push(Stretch { file: file as u32, bytes: 0..0, lines: line..line + 1, mark: Some(mark) });
    }

    pub(super) fn finish(mut self, spacing: [u8; 32], pastes: bool) -> Self {
        self.defines.shrink_to_fit();
        self.files.shrink_to_fit();
        self.stretches.shrink_to_fit();
        Self { spacing, pastes, ..self }
    }

    /// Adds the `#version` that the source lacks, at the position of the source's first token.
    pub(super) fn with_version(mut self, assumed: Option<u32>) -> Self {
        if let Some(number) = assumed {
            self.assumed_version = format!("#version {number}\n");
            self.stretches.insert(0, Stretch { file: 0, bytes: 0..0, lines: 0..1, mark: Some(Mark::Version) });
        }
        self
    }

    /// glslang lets a forced header define a reserved name, which it refuses in the source and in its includes.
    pub(super) fn with_forced_definitions(mut self, judged: usize) -> Self {
        if judged > 0 {
            self.defines += &format!("# // {judged} forced\n");
        }
        self
    }

    /// Adds a mark for each constant, so that values which are set after the parse still reach every key.
    pub(super) fn with_constants(mut self, constants: &BTreeMap<String, String>) -> Self {
        self.defines.extend(constants.iter().map(|(name, value)| format!("# // constant {name} = {value}\n")));
        self
    }

    /// About the length of its text's code, in bytes.
    pub fn code_len(&self) -> usize {
        self.stretches.iter().map(|stretch| stretch.bytes.len()).sum()
    }

    /// Copies the stretches together.
    pub fn text(&self) -> UnitText {
        let code = Vec::from_iter(self.stretches.iter().map(|stretch| self.text_of(stretch))).concat();
        let code_spacing = if self.pastes { self.code_spacing() } else { Vec::new() };
        UnitText { defines: self.defines.clone(), code, spacing: self.spacing, code_spacing }
    }

    /// A digest of its text, of where each line of that is, and of the path and the whole text of each file.
    pub(crate) fn digest_with_positions(&self) -> [u8; 32] {
        let UnitText { defines, code, spacing, code_spacing } = self.text();
        let mut hasher = blake3::Hasher::new();
        hasher.update(&spacing).update(defines.as_bytes()).update(b"\0").update(code.as_bytes()).update(b"\0");
        hasher.update(&code_spacing);
        for Included { path, source } in &self.files {
            hasher.update(&source.digest()).update(path.as_bytes()).update(b"\0");
        }
        for Stretch { file, lines, .. } in &self.stretches {
            hasher.update([*file, lines.start, lines.end].map(u32::to_le_bytes).as_flattened());
        }
        hasher.finalize().into()
    }

    /// Ties a message of glslang's to the token at or before its position, so that it holds for every source with this unit.
    pub(crate) fn anchor(&self, message: Message) -> Message {
        if message.line == 0 || message.line == Message::END_OF_FILE {
            return message;
        }
        let token = self.token_before(&message);
        Message { file: String::new(), line: 0, column: None, token, ..message }
    }

    /// Gives an anchored message the file, line and column of its token. One past the end goes to the last token.
    pub fn locate(&self, message: &Message) -> Message {
        let Some(token) = message.token else { return message.clone() };
        let Some((file, position)) = self.positions().take(token as usize + 1).last() else { return message.clone() };
        Message { token: None, ..message.clone() }.at(&file.path, (position.line, position.column))
    }

    /// The token at or before a message's position. If its file is read twice, the first reading counts.
    fn token_before(&self, message: &Message) -> Option<u32> {
        let source = &self.files.iter().find(|file| file.path.as_str() == message.file)?.source;
        let limit = position_in(source, message.line, message.column.unwrap_or(0));
        let mut nearest: Option<(usize, Position)> = None;
        for (token, (file, position)) in self.positions().enumerate() {
            let is_nearer = nearest.is_none_or(|(_, known)| known < position);
            if position <= limit && is_nearer && file.path.as_str() == message.file {
                nearest = Some((token, position));
            }
        }
        nearest.map(|(token, _)| token as u32)
    }

    fn code_spacing(&self) -> Vec<u8> {
        let mut spacing = Vec::new();
        for stretch in &self.stretches {
            let own = &self.outline(stretch).spacing[stretch.lines.start as usize..stretch.lines.end as usize];
            spacing.extend(own.iter().map(|line| u8::from(*line == 1 && stretch.mark.is_none())));
        }
        spacing
    }

    /// The file and the position that each line of the text came from.
    fn positions(&self) -> impl Iterator<Item = (&Included, Position)> {
        self.stretches.iter().flat_map(|stretch| {
            let positions = &self.outline(stretch).positions[stretch.lines.start as usize..stretch.lines.end as usize];
            positions.iter().map(|position| (&self.files[stretch.file as usize], *position))
        })
    }

    fn text_of(&self, stretch: &Stretch) -> &str {
        match stretch.mark {
            Some(mark) => mark.text(self),
            None => &self.outline(stretch).text[stretch.bytes.start as usize..stretch.bytes.end as usize],
        }
    }

    fn outline(&self, stretch: &Stretch) -> &Outline {
        Outline::of(&self.files[stretch.file as usize].source).expect("a unit is made of outlines")
    }
}

/// glslang counts columns in bytes.
fn position_in(source: &Source, line: u32, byte_column: u32) -> Position {
    let text = source.text().lines().nth(line as usize - 1).unwrap_or_default();
    let column = text.char_indices().take_while(|(offset, _)| *offset < byte_column as usize).count();
    Position { line, column: column as u32 }
}
