//! Hands out each identifier once in a scope, so that none stands for another thing than the one that it is named after.
//!
//! Who gets a name that several want can't depend on who asks first. So where any is contested, the text is written twice.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use shaderd_proto::Diagnostic;

use super::names::{Language, identifier};
use super::shapes::Field;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(usize);

pub struct Names {
    language: Language,
    scope_count: usize,
    claims: Vec<Claim>,
    /// The names that claims get in the place of those that they want, by their positions.
    changed: HashMap<usize, String>,
}

struct Claim {
    scope: Scope,
    wanted: String,
    /// What the shader or the manifest calls the thing.
    spelling: String,
    /// It is spelt just as the name that it wants, or that name is our own.
    is_entitled: bool,
}

/// What `write` makes with names that are all distinct. It must claim them in the same order each time.
pub fn with_names<T>(language: Language, warnings: &mut Vec<Diagnostic>, write: impl Fn(&mut Names) -> T) -> T {
    let start = |changed| Names { language, scope_count: 0, claims: Vec::new(), changed };
    let mut names = start(HashMap::new());
    let draft = write(&mut names);
    let changed = names.settle(warnings);
    if changed.is_empty() { draft } else { write(&mut start(changed)) }
}

impl Names {
    pub fn scope(&mut self) -> Scope {
        self.scope_count += 1;
        Scope(self.scope_count)
    }

    /// A name for what is spelt `words`, which `join` puts into the style of its kind.
    pub fn claim(&mut self, scope: Scope, words: &str, join: impl Fn(&str) -> String) -> String {
        self.claim_prefixed(scope, "", words, join)
    }

    pub fn claim_prefixed(&mut self, scope: Scope, prefix: &str, words: &str, join: impl Fn(&str) -> String) -> String {
        let wanted = identifier(&format!("{prefix}{}", join(words)), self.language);
        let spelling = Vec::from_iter(words.split_whitespace()).join(" ");
        let is_entitled = wanted == format!("{prefix}{spelling}");
        self.add(Claim { scope, wanted, spelling, is_entitled })
    }

    /// A name that no shader's thing may take away, such as that of a key.
    pub fn own(&mut self, scope: Scope, text: &str) -> String {
        let wanted = identifier(text, self.language);
        self.add(Claim { scope, spelling: wanted.clone(), wanted, is_entitled: true })
    }

    fn add(&mut self, claim: Claim) -> String {
        let name = self.changed.get(&self.claims.len()).unwrap_or(&claim.wanted).clone();
        self.claims.push(claim);
        name
    }

    /// A contested name goes to the first that is entitled to it, if any is. The others get numbers that nothing wants.
    fn settle(&self, warnings: &mut Vec<Diagnostic>) -> HashMap<usize, String> {
        let mut rivals: IndexMap<(Scope, &str), Vec<usize>> = IndexMap::new();
        for (position, claim) in self.claims.iter().enumerate() {
            rivals.entry((claim.scope, &claim.wanted)).or_default().push(position);
        }
        let mut taken: HashSet<(Scope, String)> =
            rivals.keys().map(|(scope, name)| (*scope, (*name).to_owned())).collect();
        let mut changed = HashMap::new();
        let mut messages = IndexSet::new();
        for ((scope, wanted), mut positions) in rivals.into_iter().filter(|(_, positions)| positions.len() > 1) {
            let owner = positions.iter().copied().find(|position| self.claims[*position].is_entitled);
            positions.retain(|position| Some(*position) != owner);
            positions.sort_by_key(|position| &self.claims[*position].spelling);
            let mut number = u32::from(owner.is_some());
            for position in positions {
                let name = loop {
                    number += 1;
                    let name = format!("{}_{number}", wanted.trim_end_matches('_'));
                    if taken.insert((scope, name.clone())) {
                        break name;
                    }
                };
                let spelling = &self.claims[position].spelling;
                messages
                    .insert(format!("`{spelling}` is named `{name}`, since something else would be `{wanted}` too"));
                changed.insert(position, name);
            }
        }
        warnings.extend(messages.into_iter().map(Diagnostic::warning));
        changed
    }

    /// The names of a struct's fields. No member's starts with `_` and a letter, as that of padding does.
    pub fn fields(&mut self, fields: &[Field]) -> Vec<String> {
        let scope = self.scope();
        let name = |field: &Field| match &field.member {
            Some(member) => self.claim(scope, &member.name, str::to_owned),
            None => format!("_pad{}", field.offset),
        };
        fields.iter().map(name).collect()
    }
}
