//! Counts the tokens that macros would expand to, without expanding them, so that a macro bomb is refused at once.
//!
//! Whatever is not certain counts as nothing: text under a conditional, a macro named by an argument, and all beyond
//! the bounds below. A compile that gets past this count still has its limits on time and memory.

use std::rc::Rc;

use nohash_hasher::IntMap;

use super::lexer::{Token, lex};
use super::macros::Definition;
use crate::Source;
use crate::languages::name::Name;

const MAX_DEPTH: usize = 200;
const MAX_STEPS: usize = 1 << 22;
const MAX_PARAMETERS: usize = 64;

#[derive(Default)]
struct Counter<'a> {
    macros: IntMap<Name, Rc<Macro<'a>>>,
    costs: IntMap<Name, Cost>,
    open_conditionals: usize,
    steps: usize,
    total: u64,
}

struct Macro<'a> {
    /// `None` if it takes no arguments.
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// The tokens that some text expands to.
#[derive(Clone, Default)]
struct Cost {
    /// How many of its tokens come from no parameter.
    own: u64,
    /// How often each parameter is repeated.
    repeats: Vec<u64>,
}

impl Cost {
    fn add_times(&mut self, other: &Self, times: u64) {
        self.own = self.own.saturating_add(other.own.saturating_mul(times));
        for (sum, repeats) in self.repeats.iter_mut().zip(&other.repeats) {
            *sum = sum.saturating_add(repeats.saturating_mul(times));
        }
    }
}

pub fn added_by_macros(defines: &str, code: &str) -> u64 {
    let mut counter = Counter::default();
    let lines: Vec<&str> = defines.lines().chain(code.lines()).collect();
    // A run is one directive, or all the code between two.
    for run in lines.chunk_by(|a, b| !a.starts_with('#') && !b.starts_with('#')) {
        if !run[0].starts_with('#') {
            counter.code(run);
        } else if let Some(lexed) = lex(run[0]) {
            counter.directive(&lexed.tokens);
        }
    }
    counter.total
}

/// Counts this file alone. An include may change any macro, so it forgets them.
pub fn source_macro_tokens(source: &Source) -> u64 {
    let mut counter = Counter::default();
    let tokens = lex(source.text()).map(|lexed| lexed.tokens).unwrap_or_default();
    let lines: Vec<&[Token]> = tokens.chunk_by(|_, next| !next.starts_line).collect();
    for run in lines.chunk_by(|a, b| a[0].text != "#" && b[0].text != "#") {
        match run[0] {
            [hash, word, ..] if hash.text == "#" && word.text == "include" => counter.macros.clear(),
            line if line[0].text == "#" => counter.directive(line),
            _ => {
                let words: Vec<&str> = run.iter().copied().flatten().map(|token| token.text).collect();
                counter.code(&words);
            }
        }
    }
    counter.total
}

impl<'a> Counter<'a> {
    fn directive(&mut self, line: &[Token<'a>]) {
        let [_hash, word, operands @ ..] = line else { return };
        match (word.text, operands) {
            _ if word.text.starts_with("if") => self.open_conditionals += 1,
            ("endif", _) => self.open_conditionals = self.open_conditionals.saturating_sub(1),
            ("undef", [name, ..]) => self.forget(Name::of(name.text)),
            ("define", [name, ..]) => {
                let name = Name::of(name.text);
                self.forget(name);
                if self.open_conditionals == 0
                    && let Some(Definition { parameters, body, .. }) = Definition::parse(operands)
                    && parameters.as_ref().is_none_or(|parameters| parameters.len() <= MAX_PARAMETERS)
                {
                    let body = body.iter().map(|token| token.text).collect();
                    self.macros.insert(name, Rc::new(Macro { parameters, body }));
                }
            }
            _ => {}
        }
    }

    /// Drops every cost as well, since any of them may depend on this macro.
    fn forget(&mut self, name: Name) {
        self.macros.remove(&name);
        self.costs = IntMap::default();
    }

    fn code(&mut self, words: &[&'a str]) {
        if self.open_conditionals > 0 || self.macros.is_empty() {
            return;
        }
        let expanded = self.cost(words, &[], 0).own;
        let added = expanded.saturating_sub(words.len() as u64);
        self.total = self.total.saturating_add(added);
    }

    fn cost(&mut self, mut rest: &[&'a str], parameters: &[&str], depth: usize) -> Cost {
        let mut total = Cost { own: 0, repeats: vec![0; parameters.len()] };
        while self.steps < MAX_STEPS && depth < MAX_DEPTH {
            let Some(word) = rest.split_off_first() else { break };
            self.steps += 1;
            if let Some(index) = parameters.iter().position(|parameter| parameter == word) {
                total.repeats[index] = total.repeats[index].saturating_add(1);
                continue;
            }
            total.own = total.own.saturating_add(1);

            let name = Name::of(word);
            let Some(called) = self.macros.get(&name).cloned() else { continue };
            let mut arguments = Vec::new();
            if called.parameters.is_some() {
                let Some(given) = self.take_arguments(&mut rest) else { continue };
                arguments = given;
            }
            let body = self.cost_of_macro(name, &called, depth);
            total.own = total.own.saturating_add(body.own);
            for (argument, repeats) in arguments.into_iter().zip(body.repeats) {
                let argument_cost = self.cost(argument, parameters, depth + 1);
                total.add_times(&argument_cost, repeats);
            }
        }
        total
    }

    fn cost_of_macro(&mut self, name: Name, called: &Macro<'a>, depth: usize) -> Cost {
        if let Some(known) = self.costs.get(&name) {
            return known.clone();
        }
        // A macro does not expand inside itself.
        self.costs.insert(name, Cost::default());
        let cost = self.cost(&called.body, called.parameters.as_deref().unwrap_or_default(), depth + 1);
        self.costs.insert(name, cost.clone());
        cost
    }

    /// Takes `(a, b)` off the start of `rest`.
    fn take_arguments<'w>(&mut self, rest: &mut &'w [&'a str]) -> Option<Vec<&'w [&'a str]>> {
        if rest.first() != Some(&"(") {
            return None;
        }
        let mut arguments = Vec::new();
        let mut start = 1;
        let mut nesting: i64 = 0;
        for (at, word) in rest.iter().enumerate() {
            self.steps += 1;
            match *word {
                "(" => nesting += 1,
                ")" => nesting -= 1,
                "," if nesting == 1 => {
                    arguments.push(&rest[start..at]);
                    start = at + 1;
                }
                _ => {}
            }
            if nesting == 0 {
                arguments.push(&rest[start..at]);
                *rest = &rest[at + 1..];
                return Some(arguments);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    #[test]
    fn doubling_is_counted_through_bodies_and_arguments_but_not_under_a_conditional() {
        let count = |text: String| super::source_macro_tokens(&Source::new(text.into()));
        let chain: String = (1..=20).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
        assert_eq!(count(format!("{chain}M20")), (1 << 21) - 2);
        assert_eq!(count(format!("{chain}#if 0\nM20\n#endif\n#undef M19\nM20")), 2);
        assert_eq!(count(format!("#define D(x) x x\n{}1{}", "D(".repeat(20), ")".repeat(20))) >> 20, 1);
        assert_eq!(count("#define A B\n#define B A\nA".to_owned()), 2);
    }
}
