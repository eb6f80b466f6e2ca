//! The `#` directives that Bevy's naga_oil and Vello add to WGSL. What they leave is WGSL or WESL.
//!
//! naga_oil's own crate is tied to another version of naga, and Vello's preprocessor is private.

mod conditions;
mod imports;

use std::sync::Arc;

use self::conditions::Conditions;
use self::imports::Imports;
pub use self::imports::quoted_path;
use super::file::{Defines, File, Loaded, SourceLine};
use crate::languages::wgsl::lines::{self, Line, first_name};
use crate::source::{Included, find_include};
use crate::{FolderIndex, Message, ProjectPath, Request, Source, Sources};

/// The directive that names a module, which is also what the index of those is called.
pub const MODULE_INDEX: &str = "#define_import_path";

pub const MODULES: FolderIndex =
    FolderIndex { file_name: MODULE_INDEX, pattern: "**/*.wgsl", name_of: declared_module };

const MAX_TEXT_BYTES: usize = 64 << 20;

/// The name that a file gives itself with `#define_import_path`.
pub fn declared_module(text: &str) -> Option<String> {
    if !text.contains(MODULE_INDEX) {
        return None;
    }
    let declared =
        |line: Line| Some(line.code.trim().strip_prefix(MODULE_INDEX)?.split_whitespace().next()?.to_owned());
    lines::split(text).find_map(declared).map(|name| name.trim_end_matches(';').to_owned())
}

/// Carries out a file's directives, if it has any.
pub fn preprocess(
    Included { path, source }: Included,
    defines: &Defines,
    request: &Request,
    sources: &mut dyn Sources,
) -> Result<Loaded, Message> {
    let text = source.text();
    if !text.contains('#') || !lines::split(text).any(|line| line.code.contains('#')) {
        let file = File { path, source, origins: None };
        return Ok(Loaded { file, defines: defines.clone(), imports_by_name: false });
    }
    let mut run = Preprocessor {
        request,
        sources,
        defines: defines.clone(),
        imports: Imports::default(),
        text: String::new(),
        origins: Vec::new(),
        files_read: 0,
    };
    run.file(&path, &source, 0)?;
    let Preprocessor { defines, imports, text, origins, sources, .. } = run;
    // naga_oil's modules may be kept in a package of their own name too.
    let is_wesl_package = |name: &str| {
        let index = request.packages.get(name).map(|folder| sources.read(&folder.join(MODULE_INDEX)));
        index.is_some_and(|index| index.ok().flatten().is_none_or(|index| index.text().trim().is_empty()))
    };
    // WESL wants its imports first.
    let statements = imports.into_statements(&text, &origins, is_wesl_package);
    let imports_by_name = !statements.is_empty();
    let (mut head, mut head_origins): (String, Vec<SourceLine>) = statements.into_iter().unzip();
    head += &text;
    head_origins.extend(origins);
    let file = File { path, source: Source::new(head.into()).into(), origins: Some(head_origins.into()) };
    Ok(Loaded { file, defines, imports_by_name })
}

struct Preprocessor<'a> {
    request: &'a Request,
    sources: &'a mut dyn Sources,
    defines: Defines,
    imports: Imports,
    text: String,
    origins: Vec<SourceLine>,
    files_read: usize,
}

impl Preprocessor<'_> {
    fn file(&mut self, path: &ProjectPath, source: &Arc<Source>, depth: usize) -> Result<(), Message> {
        let mut conditions = Conditions::default();
        // An `#import` whose braces are still open, and where it began.
        let mut unfinished: Option<(String, SourceLine)> = None;
        for line in lines::split(source.text()) {
            let origin = SourceLine { path: path.clone(), line: line.number, is_rewritten: false };
            let (word, rest) = line.directive().unwrap_or_default();
            if conditions.take(word, rest, &self.defines, &origin).map_err(|problem| origin.error(problem))?
                || !conditions.hold()
            {
                continue;
            }
            let (mut list, start) = match (unfinished.take(), word) {
                (Some(begun), _) => begun,
                (None, "import") if self.paste(rest, &origin, depth)? => continue,
                (None, "import") => (String::new(), origin.clone()),
                (None, _) => {
                    self.other_line(&line, &origin).map_err(|problem| origin.error(problem))?;
                    continue;
                }
            };
            list = format!("{list} {}", if word == "import" { rest } else { &line.code });
            if list.matches('{').count() > list.matches('}').count() {
                unfinished = Some((list, start));
            } else {
                self.imports.add(&list, &start).map_err(|problem| start.error(problem))?;
            }
        }
        match (unfinished, conditions.unclosed()) {
            (Some((_, start)), _) => Err(start.error("a `{` of this `#import` is never closed".to_owned())),
            (_, Some(start)) => Err(start.error("this condition has no `#endif`".to_owned())),
            _ => Ok(()),
        }
    }

    /// Vello's `#import NAME` stands for the text of `NAME.wgsl`. Returns whether this is such an import.
    fn paste(&mut self, argument: &str, origin: &SourceLine, depth: usize) -> Result<bool, Message> {
        let name = argument.trim_end_matches(';');
        if name.is_empty() || first_name(name) != name {
            return Ok(false);
        }
        let found = find_include(self.request, self.sources, &format!("{name}.wgsl"), Some(&origin.path));
        let found = found.map_err(|reason| origin.error(reason))?;
        let Some(Included { path, source }) = found.filter(|file| declared_module(file.source.text()).is_none()) else {
            return Ok(false);
        };
        self.files_read += 1;
        let Request { max_include_depth, max_includes, .. } = *self.request;
        if depth >= max_include_depth {
            return Err(
                origin.error(format!("imports nest more than {max_include_depth} deep (`limits.include_depth`)"))
            );
        }
        if self.files_read > max_includes {
            return Err(
                origin.error(format!("the source has more than {max_includes} imports in all (`limits.includes`)"))
            );
        }
        self.file(&path, &source, depth + 1)?;
        Ok(true)
    }

    fn other_line(&mut self, line: &Line, origin: &SourceLine) -> Result<(), String> {
        let text = match line.directive() {
            Some(("define_import_path", _)) => return Ok(()),
            Some(("define", rest)) => {
                let name = first_name(rest);
                if name.is_empty() {
                    return Err("`#define` needs a name".to_owned());
                }
                let value = Some(rest[name.len()..].trim()).filter(|value| !value.is_empty());
                self.defines.insert(name.to_owned(), value.unwrap_or("true").to_owned());
                return Ok(());
            }
            Some(("enable", extensions)) => format!("enable {};", extensions.trim_end_matches(';')),
            _ if line.code.trim_start().starts_with("override fn ") => {
                return Err("naga_oil's `override fn` is not supported; choose the function with `#ifdef`".to_owned());
            }
            _ => self.substitute(&line.code.replacen("virtual fn ", "        fn ", 1))?,
        };
        self.text += text.trim_end();
        self.text.push('\n');
        self.origins.push(origin.clone());
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(format!("with its imports, the source is larger than {} MiB", MAX_TEXT_BYTES >> 20));
        }
        Ok(())
    }

    /// Puts its value in the place of each `#NAME` and `#{NAME}`.
    fn substitute(&self, code: &str) -> Result<String, String> {
        let mut pieces = code.split('#');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|inside| inside.split_once('}'));
            let (name, rest) = braced.unwrap_or_else(|| piece.split_at(first_name(piece).len()));
            let unknown = || format!("`#{name}` is not a directive of naga_oil or Vello, and no define has that name");
            text += self.defines.get(name.trim()).ok_or_else(unknown)?;
            text += rest;
        }
        Ok(text)
    }
}
