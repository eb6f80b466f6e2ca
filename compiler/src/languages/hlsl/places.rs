//! Ties messages to the tokens of their files, so that they hold wherever comments and spacing have since put those.

use super::tokens::Tokens;
use crate::source::find_read;
use crate::{Message, ReadFiles};

/// `None` unless each place in one of the files is the start of a token, and no text names one, as DXC's do for a
/// struct with no name.
pub fn anchor(messages: &[Message], files: &ReadFiles) -> Option<Vec<Message>> {
    let mut messages = messages.to_vec();
    let names_a_place = |message: &Message| files.iter().any(|(path, _)| message.text.contains(&format!("{path}:")));
    if messages.iter().any(names_a_place) || (!messages.is_empty() && renumbers_lines(files)) {
        return None;
    }
    for place in messages.iter_mut().flat_map(Message::places).filter(|place| *place.line > 0) {
        let Some(source) = find_read(files, place.file) else { continue };
        let token = Tokens::of(source)?.at(source.offset(*place.line, (*place.column)?)?)?;
        *place.token = Some(token as u32);
        *place.line = 0;
        *place.column = None;
    }
    Some(messages)
}

/// Gives an anchored message the lines and columns that its tokens have in these files. Any other stays as it is.
pub fn locate_by_tokens(message: &Message, files: &ReadFiles) -> Message {
    let mut message = message.clone();
    for place in message.places() {
        if let Some(token) = place.token.take()
            && let Some(source) = find_read(files, place.file)
            && let Some(bytes) = Tokens::of(source).and_then(|tokens| tokens.bytes(token as usize))
        {
            let (line, column) = source.position(bytes.start);
            *place.line = line;
            *place.column = Some(column);
        }
    }
    message
}

pub fn renumbers_lines(files: &ReadFiles) -> bool {
    files.iter().any(|(_, source)| Tokens::of(source).is_none_or(Tokens::renumbers_lines))
}
