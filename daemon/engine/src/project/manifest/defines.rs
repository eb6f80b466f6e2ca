//! Macro names and values. Each becomes one `#define` line, and must not be able to reach past it.

use toml::Value;

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefineValue {
    /// How requests and index.json spell it.
    pub label: String,
    /// `None` leaves the macro undefined.
    pub text: Option<String>,
}

impl DefineValue {
    /// For a define, which unlike an axis may have parameters, as `SQUARE(x)` has.
    pub fn of_define(head: &str, value: &Value) -> Result<Self> {
        Self::new(macro_name(head).unwrap_or(head), value)
    }

    pub fn new(name: &str, value: &Value) -> Result<Self> {
        if !is_identifier(name) {
            return Err(Error::invalid(format!("`{}` is not a macro name", name.escape_debug()))
                .hint("use letters, digits and `_`, with no digit first"));
        }
        let label = match value {
            Value::Boolean(on) => return Ok(Self { label: on.to_string(), text: on.then(|| "1".to_owned()) }),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) if number.is_finite() => format!("{number:?}"),
            Value::String(text) => text.clone(),
            _ => {
                return Err(Error::invalid(format!(
                    "the value of `{name}` must be a string, a finite number or a boolean"
                )));
            }
        };
        if !ends_on_its_line(&label) {
            return Err(Error::invalid(format!("the value of `{name}` does not end on its line"))
                .hint("a define can't hold a newline or an open comment, or end in a backslash; put it in a header"));
        }
        Ok(Self { text: Some(label.clone()), label })
    }

    /// Whether it is `true` or `false`, and not a text that is spelt so.
    pub fn is_boolean(&self) -> bool {
        self.text.as_ref() != Some(&self.label)
    }

    /// Reads `NAME` or `NAME=VALUE`.
    pub fn from_argument(argument: &str) -> Result<(&str, Self)> {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "1"));
        Ok((name, Self::of_define(name, &value.into()).map_err(|error| error.context("--define"))?))
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The `NAME` of `NAME` or `NAME(a, b)`.
pub fn macro_name(head: &str) -> Option<&str> {
    let (name, parameters) = head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
    let has_plain_parameters = parameters.trim_matches(' ').is_empty()
        || parameters.split(',').all(|parameter| is_identifier(parameter.trim_matches(' ')));
    (is_identifier(name) && has_plain_parameters).then_some(name)
}

pub fn ends_on_its_line(text: &str) -> bool {
    let opens_comment = text.rsplit_once("/*").is_some_and(|(_, after)| !after.contains("*/"));
    !(opens_comment
        || text.ends_with('\\')
        || text.contains(|character: char| character.is_control() && character != '\t'))
}
