//! naga_oil's imports of modules and items, as WESL's. Every module is put in the root's package.

use indexmap::IndexMap;

use crate::compilers::naga::file::SourceLine;
use crate::languages::wgsl::words::blank;
use crate::pattern::pattern;

/// A module that is named by its file's path is called this, and then that path in hex.
const QUOTED_PREFIX: &str = "file_";

/// A file's imports, by the name that each is used under.
#[derive(Default)]
pub struct Imports(IndexMap<String, Import>);

struct Import {
    path: Vec<String>,
    origin: SourceLine,
}

impl Imports {
    /// `list` is such as `a::{b, c::d as e}`, `"f.wgsl"::g`, or the older `a::b c, d`.
    pub fn add(&mut self, list: &str, origin: &SourceLine) -> Result<(), String> {
        let mut tokens = pattern!(r#""[^"]*"|::|[^\s"{},;:]+|\S"#).find_iter(list).map(|token| token.as_str());
        // The path so far at each brace that is open.
        let mut prefixes = vec![Vec::new()];
        let mut path: Vec<String> = Vec::new();
        let mut alias = None;
        // Whether `path` ends in a name, and so could be imported.
        let mut is_whole = false;
        loop {
            let token = tokens.next();
            match token {
                Some("::") if is_whole => is_whole = false,
                Some("{") if !is_whole => prefixes.push(path.clone()),
                Some("as") if is_whole => alias = Some(tokens.next().ok_or("`as` needs a name")?),
                Some("," | "}" | ";") | None => {
                    if std::mem::take(&mut is_whole) {
                        self.insert(&path, alias.take(), origin)?;
                    }
                    if token == Some("}") {
                        prefixes.pop();
                    }
                    path = prefixes.last().ok_or("this `#import` has a `}` too many")?.clone();
                }
                Some(name) => {
                    if is_whole {
                        prefixes = vec![path.clone()];
                    }
                    path.push(component(name).ok_or_else(|| format!("`{name}` has no place in an `#import`"))?);
                    is_whole = true;
                }
            }
            if token.is_none() {
                return Ok(());
            }
        }
    }

    fn insert(&mut self, path: &[String], alias: Option<&str>, origin: &SourceLine) -> Result<(), String> {
        let last = path.last().map_or("", String::as_str);
        let stem = quoted_path(last).and_then(|file| Some(file.rsplit('/').next()?.split('.').next()?.to_owned()));
        let name = alias.map(str::to_owned).or(stem).unwrap_or_else(|| last.to_owned());
        let known =
            self.0.entry(name.clone()).or_insert_with(|| Import { path: path.to_vec(), origin: origin.clone() });
        if known.path == path { Ok(()) } else { Err(format!("`{name}` is imported from two places")) }
    }

    /// One line for each import. naga_oil lets code spell out whole paths, so the starts of those are imported too.
    /// That leaves out the starts that WESL knows by itself: its keywords, what its own imports name, and its packages.
    pub fn into_statements(
        mut self,
        code: &str,
        origins: &[SourceLine],
        mut is_wesl_package: impl FnMut(&str) -> bool,
    ) -> Vec<(String, SourceLine)> {
        let (rest, imported) = without_wesl_imports(code);
        for (line, origin) in rest.lines().zip(origins).filter(|(line, _)| line.contains("::")) {
            for found in pattern!(r"(\w+)(?:::\w+)+").captures_iter(line) {
                let start = &found[1];
                let is_known = matches!(start, "package" | "super" | "constants") || imported.contains(&start);
                if !is_known && !is_wesl_package(start) {
                    let import = || Import { path: vec![start.to_owned()], origin: origin.clone() };
                    self.0.entry(start.to_owned()).or_insert_with(import);
                }
            }
        }
        // In naga_oil, a file's own declaration hides an import.
        let own = global_names(code);
        self.0.retain(|name, _| !own.contains(&name.as_str()) || code.contains(&format!("{name}::")));
        let statement = |(name, Import { path, origin })| {
            (format!("import package::{} as {name};\n", path.join("::")), SourceLine { is_rewritten: true, ..origin })
        };
        self.0.into_iter().map(statement).collect()
    }
}

/// The code with WESL's own imports blanked, and the names that those bring in. `code` has no comments.
fn without_wesl_imports(code: &str) -> (String, Vec<&str>) {
    let mut rest = code.to_owned();
    let mut names = Vec::new();
    for statement in pattern!(r"\bimport\b[^;]*;").find_iter(code) {
        let last_names = pattern!(r"(\w+)\s*[,;}]").captures_iter(statement.as_str());
        names.extend(last_names.filter_map(|found| Some(found.get(1)?.as_str())));
        blank(&mut rest, statement.range());
    }
    (rest, names)
}

/// The names that are declared outside all braces. `code` has no comments.
fn global_names(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut depth = 0;
    for found in
        pattern!(r"[{}]|\b(?:var\s*<[^>]*>\s*|(?:var|const|override|alias|struct|fn)\s+)(\w+)").captures_iter(code)
    {
        match found.get(1) {
            Some(name) if depth == 0 => names.push(name.as_str()),
            Some(_) => {}
            None => depth += if &found[0] == "{" { 1 } else { -1 },
        }
    }
    names
}

fn component(token: &str) -> Option<String> {
    if let Some(path) = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return Some(path.bytes().fold(QUOTED_PREFIX.to_owned(), |name, byte| name + &format!("{byte:02x}")));
    }
    token.chars().all(|character| character.is_alphanumeric() || character == '_').then(|| token.to_owned())
}

/// The path that a module's name stands for, if it was imported in quotes.
pub fn quoted_path(component: &str) -> Option<String> {
    let (pairs, []) = component.strip_prefix(QUOTED_PREFIX)?.as_bytes().as_chunks::<2>() else { return None };
    let byte = |pair: &[u8; 2]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    String::from_utf8(pairs.iter().map(byte).collect::<Option<_>>()?).ok().filter(|path| path.contains('.'))
}
