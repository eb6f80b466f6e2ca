//! WESL's `@if(…) { … }` around several declarations, which the linked wesl is too old for.

use wgsl_parse::lexer::Token;
use wgsl_parse::syntax::{BinaryOperator, Expression, LiteralExpression, UnaryOperator};

use crate::languages::wgsl::words::{Word, blank, extent, length_until, words};

const MAX_NESTING: usize = 64;

/// Decides every condition outside a function or a struct, and blanks what it removes, so that nothing moves.
/// `None` if the text has no such block, or is not understood. wesl then has the last word.
pub fn resolve(text: &str, is_on: &dyn Fn(&str) -> bool) -> Option<String> {
    let mut resolver = Resolver { text, is_on, resolved: text.to_owned(), has_block: false };
    resolver.items(&words(text), 0)?;
    resolver.has_block.then_some(resolver.resolved)
}

struct Resolver<'a> {
    text: &'a str,
    is_on: &'a dyn Fn(&str) -> bool,
    resolved: String,
    has_block: bool,
}

/// A declaration or a block, with its attributes.
struct Item<'a> {
    whole: &'a [Word],
    /// Its `@if`, `@elif` or `@else`.
    condition: Option<&'a [Word]>,
    /// What follows the attributes.
    body: &'a [Word],
}

impl Resolver<'_> {
    fn items(&mut self, mut words: &[Word], nesting: usize) -> Option<()> {
        // `None` where no `@else` may follow.
        let mut has_taken: Option<bool> = None;
        while !words.is_empty() {
            let Item { whole, condition, body } = self.first_item(words)?;
            words = &words[whole.len()..];
            let Some(condition) = condition else {
                has_taken = None;
                continue;
            };
            let keyword = self.spelling(&condition[1]);
            let was_taken = if keyword == "if" { false } else { has_taken? };
            let holds = keyword == "else"
                || self.holds(&self.text[extent(condition.get(2..).filter(|rest| !rest.is_empty())?)].parse().ok()?)?;
            has_taken = Some(was_taken || holds).filter(|_| keyword != "else");

            let is_block = body[0].token == Token::SymBraceLeft;
            self.has_block |= is_block;
            if was_taken || !holds {
                blank(&mut self.resolved, extent(whole));
                continue;
            }
            blank(&mut self.resolved, extent(condition));
            if is_block && let [open, inside @ .., close] = body {
                blank(&mut self.resolved, open.bytes.clone());
                blank(&mut self.resolved, close.bytes.clone());
                self.items(inside, Some(nesting + 1).filter(|nesting| *nesting <= MAX_NESTING)?)?;
            }
        }
        Some(())
    }

    fn first_item<'w>(&self, words: &'w [Word]) -> Option<Item<'w>> {
        let mut start = 0;
        let mut condition = None;
        while words.get(start)?.token == Token::SymAttr {
            let mut end = start + 2;
            if words.get(end)?.token == Token::SymParenLeft {
                end += length_until(&words[end..], Token::SymParenRight)?;
            }
            if matches!(self.spelling(&words[start + 1]), "if" | "elif" | "else") {
                condition = Some(&words[start..end]);
            }
            start = end;
        }
        let ends_in_brace = matches!(words[start].token, Token::SymBraceLeft | Token::KwFn | Token::KwStruct);
        let last = if ends_in_brace { Token::SymBraceRight } else { Token::SymSemicolon };
        let end = start + length_until(&words[start..], last)?;
        Some(Item { whole: &words[..end], condition, body: &words[start..end] })
    }

    fn holds(&self, condition: &Expression) -> Option<bool> {
        match condition {
            Expression::Literal(LiteralExpression::Bool(value)) => Some(*value),
            Expression::TypeOrIdentifier(feature) => Some((self.is_on)(&feature.ident.to_string())),
            Expression::Parenthesized(inner) => self.holds(&inner.expression),
            Expression::Unary(not) if not.operator == UnaryOperator::LogicalNegation => {
                Some(!self.holds(&not.operand)?)
            }
            Expression::Binary(pair) => match (pair.operator, self.holds(&pair.left)?, self.holds(&pair.right)?) {
                (BinaryOperator::ShortCircuitAnd, left, right) => Some(left && right),
                (BinaryOperator::ShortCircuitOr, left, right) => Some(left || right),
                _ => None,
            },
            _ => None,
        }
    }

    fn spelling(&self, word: &Word) -> &str {
        &self.text[word.bytes.clone()]
    }
}

#[test]
fn one_branch_of_a_chain_stays_where_it_was() {
    let text =
        "@if(A) { const a = 1; @if(!B) { fn b() {} } }\n@elif(B || C) const c = 1;\n@else { struct D { d: u32 } }";
    let kept = |features: &[&str]| {
        let resolved = resolve(text, &|name| features.contains(&name)).unwrap();
        assert_eq!((resolved.len(), resolved.lines().count()), (text.len(), 3));
        Vec::from_iter(resolved.split_whitespace()).join(" ")
    };
    assert_eq!(kept(&["A"]), "const a = 1; fn b() {}");
    assert_eq!(kept(&["A", "B"]), "const a = 1;");
    assert_eq!(kept(&["C"]), "const c = 1;");
    assert_eq!(kept(&[]), "struct D { d: u32 }");
    assert_eq!(resolve("@if(A) fn a() { @if(B) { } }", &|_| true), None);
}
