//! Finds the functions that attributes mark as entry points, by the rules of Slang's own search.

use super::lexer::is_name;
use super::words::{are_brackets_paired, bracketed};
use crate::{EntryPoint, Stage, Survey};

/// What the attributes of one declaration say.
#[derive(Default)]
struct Marks<'a> {
    shader: Option<&'a str>,
    has_threads: bool,
    has_topology: bool,
    has_patch_function: bool,
}

/// All of a declaration before its `{` or `;`.
#[derive(Default)]
struct Head<'a> {
    marks: Marks<'a>,
    /// The words outside all brackets, until the function's name is found.
    words: Vec<&'a str>,
    function: Option<&'a str>,
}

pub fn survey(mut rest: &[&str]) -> Survey {
    let mut survey = Survey::default();
    if !are_brackets_paired(rest) {
        survey.note_unreadable("its brackets do not pair up");
    }
    let mut scopes: Vec<String> = Vec::new();
    let mut head = Head::default();
    while let [first, after @ ..] = rest {
        rest = match *first {
            "[" => {
                let (attributes, after) = bracketed(rest);
                if head.function.is_none() {
                    head.marks.read(attributes);
                }
                after
            }
            "(" => {
                head.function = head.function.or_else(|| head.name_before_parameters());
                bracketed(rest).1
            }
            "{" if let Some(scope) = head.scope() => {
                scopes.push(scope);
                head = Head::default();
                after
            }
            "{" | ";" => {
                std::mem::take(&mut head).add_to(&mut survey, &scopes);
                bracketed(rest).1
            }
            "}" => {
                scopes.pop();
                head = Head::default();
                after
            }
            word => {
                head.words.push(word);
                after
            }
        };
    }
    survey
}

impl<'a> Marks<'a> {
    fn read(&mut self, attributes: &[&'a str]) {
        for words in attributes.array_windows() {
            match *words {
                ["shader" | "Shader", "(", stage] => self.shader = Some(stage.trim_matches('"')),
                ["numthreads" | "NumThreads", "(", _] => self.has_threads = true,
                ["outputtopology", "(", _] => self.has_topology = true,
                ["patchconstantfunc", "(", _] => self.has_patch_function = true,
                _ => {}
            }
        }
    }

    fn implied_stage(&self) -> Option<Stage> {
        match self {
            Self { has_threads: true, has_topology: true, .. } => Some(Stage::Mesh),
            Self { has_threads: true, .. } => Some(Stage::Compute),
            Self { has_patch_function: true, .. } => Some(Stage::TessControl),
            _ => None,
        }
    }
}

impl<'a> Head<'a> {
    /// For a head that has just come to a `(`. Generic parameters may stand between that and the name.
    fn name_before_parameters(&self) -> Option<&'a str> {
        let mut depth = 0;
        for word in self.words.iter().rev() {
            match *word {
                ">" => depth += 1,
                "<" => depth -= 1,
                _ if depth > 0 => {}
                // A modifier can have arguments too.
                name => return Some(name).filter(|name| is_name(name) && *name != "layout" && !name.starts_with("__")),
            }
        }
        None
    }

    /// The name of the namespace or struct that it opens.
    fn scope(&self) -> Option<String> {
        let keyword = self.words.iter().position(|word| matches!(*word, "namespace" | "struct"))?;
        if self.function.is_some() {
            return None;
        }
        let after = &self.words[keyword + 1..];
        let count = if self.words[keyword] == "namespace" { after.len() } else { 1 };
        Some(Vec::from_iter(after.iter().take(count).copied().filter(|word| is_name(word))).join("."))
    }

    fn add_to(self, survey: &mut Survey, scopes: &[String]) {
        let Some(function) = self.function else { return };
        survey.has_main |= function == "main" && scopes.is_empty();
        let entry = |stage| {
            let path: Vec<&str> = scopes.iter().map(String::as_str).chain([function]).collect();
            EntryPoint::new(&path.join("."), stage)
        };
        match (self.marks.shader, self.marks.implied_stage()) {
            (Some(name), _) => match Stage::from_name(name) {
                Some(stage) => survey.add(entry(stage), false),
                None => survey.note_unreadable(&format!("`{function}` has the unknown stage `{name}`")),
            },
            (None, Some(stage)) => survey.add(entry(stage), true),
            (None, None) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::hlsl::words;

    fn entry_points(text: &str) -> String {
        let declared = survey(&words::split(text)).declared;
        Vec::from_iter(declared.iter().map(|each| format!("{}:{}", each.entry.name, each.entry.stage.name()))).join(" ")
    }

    #[test]
    fn marked_functions_are_found_wherever_slang_looks() {
        let text = r#"[shader("pixel")] vector<float, 4> a<L : ILight, T : IFoo<int>>(L light) : SV_Target { x[0] = '"'; }
            [numthreads(1, 1, 1)] [shader("mesh")] void b() { printf("[shader(\"vertex\")] void no() {}"); }
            [NumThreads(8, 8, 1)] void c(); [NumThreads(8, 8, 1)] void c() {} void helper() {}
            cbuffer C : register(b0) { float numthreads[2]; }
            namespace N { struct S { [outputtopology("line"), numthreads(1, 1, 1)] static void d() {} }; }
            [[patchconstantfunc("f")]] V e() {} [NUMTHREADS(1, 1, 1)] void g() {}"#;
        assert_eq!(entry_points(text), "a:fragment b:mesh c:compute N.S.d:mesh e:tess_control");
    }
}
