//! Reads a ShaderMake config into the compiles that it asks for.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

/// Braces that are no axis multiply a line. Real configs stay far below this.
const MAX_SHADER_LINES: usize = 100_000;
const MAX_NESTING: usize = 256;
const MAX_LINE_BYTES: usize = 16 << 10;

/// A line that asks for a compile, once the braces that are no axis have been expanded.
#[derive(Default)]
pub struct ShaderLine {
    pub number: u32,
    pub source: String,
    pub options: Options,
    pub defines: Defines,
    pub unknown: Vec<String>,
}

/// Each has one value, or an axis. `None` for a macro with no value.
pub type Defines = IndexMap<String, Vec<Option<String>>>;

/// Where a line gives an option twice, the last one stands, but those for the compiler add up.
#[derive(Default)]
pub struct Options {
    pub profile: Option<String>,
    pub entry_point: Option<String>,
    pub optimization: Option<String>,
    pub output: Option<String>,
    pub output_suffix: Option<String>,
    pub shader_model: Option<String>,
    pub for_dxil: Vec<String>,
    pub for_spirv: Vec<String>,
}

/// Each short flag, and the long one that it stands for.
const SHORT_FLAGS: [(&str, &str); 7] = [
    ("-T", "--profile"),
    ("-E", "--entryPoint"),
    ("-D", "--define"),
    ("-O", "--optimization"),
    ("-o", "--output"),
    ("-s", "--outputSuffix"),
    ("-m", "--shaderModel"),
];

#[derive(Default)]
pub struct Config {
    pub shader_lines: Vec<ShaderLine>,
    pub conditions: Vec<Condition>,
}

/// An `#ifdef` that was decided.
pub struct Condition {
    pub line: u32,
    pub name: String,
    pub is_defined: bool,
}

pub struct ParseError {
    pub line: u32,
    pub message: String,
}

/// A branch whose `#endif` is still to come.
struct Branch {
    /// The line of its `#if` or `#ifdef`.
    start: u32,
    is_taken: bool,
}

#[derive(Default)]
struct Parser {
    config: Config,
    open: Vec<Branch>,
}

pub fn parse(text: &str, is_defined: impl Fn(&str) -> bool) -> Result<Config, ParseError> {
    let mut parser = Parser::default();
    for (number, line) in (1..).zip(text.lines()) {
        parser.read_line(line.trim(), number, &is_defined).map_err(|message| ParseError { line: number, message })?;
    }
    if let Some(branch) = parser.open.last() {
        return Err(ParseError { line: branch.start, message: "this condition has no `#endif`".to_owned() });
    }
    Ok(parser.config)
}

impl Parser {
    fn read_line(&mut self, line: &str, number: u32, is_defined: impl Fn(&str) -> bool) -> Result<(), String> {
        if line.is_empty() || line.starts_with("//") {
            return Ok(());
        }
        if line.starts_with('#') {
            return self.read_directive(line, number, is_defined);
        }
        if self.is_active() {
            add_expansions(line, number, &mut self.config.shader_lines)?;
        }
        Ok(())
    }

    fn read_directive(&mut self, line: &str, number: u32, is_defined: impl Fn(&str) -> bool) -> Result<(), String> {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["#if", value @ ("0" | "1"), ..] => self.open.push(Branch { start: number, is_taken: value == "1" }),
            ["#ifdef", name, ..] => {
                let is_defined = is_defined(name);
                if self.is_active() {
                    self.config.conditions.push(Condition { line: number, name: name.to_owned(), is_defined });
                }
                self.open.push(Branch { start: number, is_taken: is_defined });
            }
            ["#else", ..] => {
                let branch = self.open.last_mut().ok_or("`#else` has no `#if`")?;
                branch.is_taken = !branch.is_taken;
            }
            ["#endif", ..] => {
                self.open.pop().ok_or("`#endif` has no `#if`")?;
            }
            _ => return Err("a config has only `#ifdef NAME`, `#if 0`, `#if 1`, `#else` and `#endif`".to_owned()),
        }
        if self.open.len() > MAX_NESTING {
            return Err(format!("conditions nest more than {MAX_NESTING} deep"));
        }
        Ok(())
    }

    fn is_active(&self) -> bool {
        self.open.iter().all(|branch| branch.is_taken)
    }
}

/// Braces that stand for each of their texts in turn.
struct Alternatives<'a> {
    /// Where they are in the line, with both braces.
    range: Range<usize>,
    texts: Vec<&'a str>,
}

/// `-D NAME={a,b}` becomes an axis, and any other braces a line for each of their texts.
fn add_expansions(line: &str, number: u32, shader_lines: &mut Vec<ShaderLine>) -> Result<(), String> {
    if line.len() > MAX_LINE_BYTES {
        return Err(format!("the line is longer than {} KiB", MAX_LINE_BYTES >> 10));
    }
    let groups = find_alternatives(line)?;
    let count = groups.iter().fold(1, |count: usize, group| count.saturating_mul(group.texts.len()));
    if shader_lines.len().saturating_add(count) > MAX_SHADER_LINES {
        return Err(format!("braces expand the config to more than {MAX_SHADER_LINES} lines"));
    }
    for mut choice in 0..count {
        let mut expanded = line.to_owned();
        for Alternatives { range, texts } in groups.iter().rev() {
            expanded.replace_range(range.clone(), texts[choice % texts.len()]);
            choice /= texts.len();
        }
        shader_lines.push(ShaderLine::parse(&expanded, number)?);
    }
    Ok(())
}

fn find_alternatives(line: &str) -> Result<Vec<Alternatives<'_>>, &'static str> {
    const UNCLOSED: &str = "a `{` is never closed";
    let mut groups = Vec::new();
    for (open, _) in line.match_indices('{') {
        let (inside, after) = line[open + 1..].split_once('}').ok_or(UNCLOSED)?;
        if inside.contains('{') {
            return Err(UNCLOSED);
        }
        if !is_axis(&line[..open], inside, after) {
            groups.push(Alternatives { range: open..line.len() - after.len(), texts: inside.split(',').collect() });
        }
    }
    Ok(groups)
}

/// Whether braces are the whole value of a define.
fn is_axis(before: &str, inside: &str, after: &str) -> bool {
    let ends_word = after.chars().next().is_none_or(char::is_whitespace);
    ends_with_define_name(before) && !inside.contains([' ', '\t', '"']) && ends_word
}

/// Whether the text ends as `-D NAME=` does.
fn ends_with_define_name(text: &str) -> bool {
    if !text.ends_with('=') {
        return false;
    }
    let mut words = text.split_whitespace().rev();
    let Some(name) = words.next().and_then(|word| word.strip_suffix('=')) else { return false };
    if name.contains(['=', '}']) {
        return false;
    }
    name.starts_with("-D") || matches!(words.next(), Some("-D" | "--define"))
}

impl ShaderLine {
    fn parse(text: &str, number: u32) -> Result<Self, String> {
        let mut words = words(text).into_iter();
        let mut line = Self { number, source: words.next().unwrap_or_default(), ..Self::default() };
        while let Some(word) = words.next() {
            let short = SHORT_FLAGS.into_iter().find_map(|(short, long)| Some((long, word.strip_prefix(short)?)));
            let (flag, attached) = short.or(word.split_once('=')).unwrap_or((&word, ""));
            let mut value = || match attached {
                "" => words.next().ok_or_else(|| format!("`{word}` needs a value")),
                _ => Ok(attached.to_owned()),
            };
            match flag {
                "--profile" => line.options.profile = Some(value()?),
                "--entryPoint" => line.options.entry_point = Some(value()?),
                "--define" => line.define(&value()?),
                "--optimization" => line.options.optimization = Some(value()?),
                "--output" => line.options.output = Some(value()?),
                "--outputSuffix" => line.options.output_suffix = Some(value()?),
                "--shaderModel" => line.options.shader_model = Some(value()?),
                "--compilerOptionsDXIL" => line.options.for_dxil.push(value()?),
                "--compilerOptionsSPIRV" => line.options.for_spirv.push(value()?),
                _ => line.unknown.push(word),
            }
        }
        Ok(line)
    }

    fn define(&mut self, definition: &str) {
        let Some((name, text)) = definition.split_once('=') else {
            self.defines.insert(definition.to_owned(), vec![None]);
            return;
        };
        let values: IndexSet<&str> = match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(axis) => axis.split(',').collect(),
            None => [text].into(),
        };
        self.defines.insert(name.to_owned(), values.into_iter().map(|value| Some(value.to_owned())).collect());
    }
}

/// Double quotes keep spaces in a word. `\` escapes nothing, since paths hold it.
pub fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let ends_word = |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    line.split(ends_word).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}
