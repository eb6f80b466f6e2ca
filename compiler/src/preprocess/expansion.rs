//! Counts the tokens that macros would expand to, without expanding them, so that a macro bomb is refused at once.
//!
//! Whatever is not certain counts as nothing: text under a conditional, a macro named by an argument, and all beyond
//! the bounds below. A compile that gets past this count still has its limits on time and memory.

use std::rc::Rc;

use nohash_hasher::IntMap;

use super::UnitText;
use crate::Source;
use crate::scan::lexer::{Token, lex};
use crate::scan::outline::Name;

const MAX_DEPTH: usize = 200;
const MAX_STEPS: usize = 1 << 22;
const MAX_PARAMETERS: usize = 64;

#[derive(Default)]
struct Counter<'a> {
    macros: IntMap<Name, Rc<Macro<'a>>>,
    costs: IntMap<Name, Cost>,
    conditionals: usize,
    steps: usize,
    total: u64,
}

struct Macro<'a> {
    /// `None` if it takes no arguments.
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

/// Tokens of its own, and then how often each parameter is repeated.
type Cost = Vec<u64>;

pub fn unit_macro_tokens(unit: &UnitText) -> u64 {
    let (mut counter, lines) = (Counter::default(), Vec::from_iter(unit.defines.lines().chain(unit.code.lines())));
    for run in lines.chunk_by(|a, b| !a.starts_with('#') && !b.starts_with('#')) {
        match run[0].starts_with('#') {
            true => counter.directive(&lex(run[0]).map(|lexed| lexed.tokens).unwrap_or_default()),
            false => counter.code(run),
        }
    }
    counter.total
}

/// Of this file alone. An include may change any macro, so it forgets them.
pub fn source_macro_tokens(source: &Source) -> u64 {
    let (mut counter, tokens) = (Counter::default(), source.tokens());
    let lines = Vec::from_iter(tokens.chunk_by(|_, next| !next.starts_line));
    for run in lines.chunk_by(|a, b| a[0].text != "#" && b[0].text != "#") {
        match run[0] {
            [hash, word, ..] if hash.text == "#" && word.text == "include" => counter.macros.clear(),
            line if line[0].text == "#" => counter.directive(line),
            _ => counter.code(&Vec::from_iter(run.iter().copied().flatten().map(|token| token.text))),
        }
    }
    counter.total
}

impl<'a> Counter<'a> {
    fn directive(&mut self, line: &[Token<'a>]) {
        match line {
            [_, word, ..] if word.text.starts_with("if") => self.conditionals += 1,
            [_, word, ..] if word.text == "endif" => self.conditionals = self.conditionals.saturating_sub(1),
            [_, word, name, rest @ ..] if matches!(word.text, "define" | "undef") => {
                self.macros.remove(&Name::of(name.text));
                self.costs = IntMap::default();
                let mut body = Vec::from_iter(rest.iter().map(|token| token.text));
                let takes_arguments = rest.first().is_some_and(|open| open.text == "(" && !open.follows_space);
                let head = body.iter().position(|word| *word == ")").filter(|_| takes_arguments);
                let parameters: Option<Vec<_>> = head.map(|close| body.drain(..=close).skip(1).step_by(2).collect());
                if word.text == "define"
                    && self.conditionals == 0
                    && head.is_none_or(|close| close <= 2 * MAX_PARAMETERS)
                {
                    self.macros.insert(Name::of(name.text), Macro { parameters, body }.into());
                }
            }
            _ => {}
        }
    }

    fn code(&mut self, words: &[&'a str]) {
        if self.conditionals == 0 && !self.macros.is_empty() {
            self.total = self.total.saturating_add(self.cost(words, &[], 0)[0].saturating_sub(words.len() as u64));
        }
    }

    fn cost(&mut self, mut rest: &[&'a str], parameters: &[&str], depth: usize) -> Cost {
        let mut total = vec![0u64; parameters.len() + 1];
        while let Some(word) = rest.split_off_first().filter(|_| self.steps < MAX_STEPS && depth < MAX_DEPTH) {
            self.steps += 1;
            let slot = parameters.iter().position(|parameter| parameter == word).map_or(0, |index| index + 1);
            total[slot] = total[slot].saturating_add(1);
            let name = Name::of(word);
            let Some(called) = self.macros.get(&name).filter(|_| slot == 0).cloned() else { continue };
            let Some(arguments) = called.parameters.as_ref().map_or(Some(Vec::new()), |_| self.arguments(&mut rest))
            else {
                continue;
            };
            let own = self.cost_of_macro(name, &called, depth);
            total[0] = total[0].saturating_add(own[0]);
            for (argument, repeats) in arguments.into_iter().zip(&own[1..]) {
                let argument = self.cost(argument, parameters, depth + 1);
                total
                    .iter_mut()
                    .zip(argument)
                    .for_each(|(sum, each)| *sum = sum.saturating_add(each.saturating_mul(*repeats)));
            }
        }
        total
    }

    fn cost_of_macro(&mut self, name: Name, called: &Macro<'a>, depth: usize) -> Cost {
        if let Some(known) = self.costs.get(&name) {
            return known.clone();
        }
        // A macro does not expand inside itself.
        self.costs.insert(name, vec![0]);
        let cost = self.cost(&called.body, called.parameters.as_deref().unwrap_or_default(), depth + 1);
        self.costs.insert(name, cost.clone());
        cost
    }

    /// Takes `(a, b)` off the start of `rest`.
    fn arguments<'w>(&mut self, rest: &mut &'w [&'a str]) -> Option<Vec<&'w [&'a str]>> {
        let (mut arguments, mut start, mut nesting) = (Vec::new(), 1, 0);
        for (at, word) in rest.iter().enumerate().take_while(|_| rest[0] == "(") {
            self.steps += 1;
            nesting += i64::from(*word == "(") - i64::from(*word == ")");
            if nesting == 0 || (nesting == 1 && *word == ",") {
                arguments.push(&rest[std::mem::replace(&mut start, at + 1)..at]);
            }
            if nesting == 0 {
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
