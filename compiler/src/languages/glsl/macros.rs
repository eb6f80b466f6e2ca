//! The parts of a `#define`.

use super::lexer::{Kind, Token};

pub struct Definition<'t, 'a> {
    pub name: &'a str,
    /// `None` if it takes no arguments.
    pub parameters: Option<Vec<&'a str>>,
    pub body: &'t [Token<'a>],
}

/// Comparing each parameter with the others takes quadratic time.
const MAX_PARAMETERS: usize = 256;

impl<'t, 'a> Definition<'t, 'a> {
    /// Reads what follows `#define`. `None` if glslang would have anything to say about its form.
    pub fn parse(operands: &'t [Token<'a>]) -> Option<Self> {
        let (name, rest) = operands.split_first().filter(|(name, _)| name.kind == Kind::Name)?;
        let mut definition = Self { name: name.text, parameters: None, body: rest };
        if rest.first().is_some_and(|next| !next.follows_space) {
            let close = rest.iter().position(|token| token.text == ")").filter(|_| rest[0].text == "(")?;
            definition.parameters = Some(parameters(&rest[1..close])?);
            definition.body = &rest[close + 1..];
        }
        definition.has_valid_operators().then_some(definition)
    }

    pub fn has(&self, operator: &str) -> bool {
        self.body.iter().any(|token| token.text == operator)
    }

    /// glslang counts each run of `#`, whatever spaces are in it.
    fn has_valid_operators(&self) -> bool {
        self.body.iter().enumerate().all(|(index, token)| {
            let next = self.body.get(index + 1).map(|next| next.text);
            match token.text {
                "#" => next.is_some_and(|next| self.parameters.iter().flatten().any(|parameter| *parameter == next)),
                "##" => next.is_some_and(|next| !next.starts_with('#')),
                _ => true,
            }
        })
    }
}

/// `None` unless the list is names between commas, of which none comes twice.
fn parameters<'a>(list: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let mut names = Vec::new();
    if list.is_empty() {
        return Some(names);
    }
    for parameter in list.split(|token| token.text == ",") {
        let [name] = parameter else { return None };
        if name.kind != Kind::Name || names.len() == MAX_PARAMETERS || names.contains(&name.text) {
            return None;
        }
        names.push(name.text);
    }
    Some(names)
}
