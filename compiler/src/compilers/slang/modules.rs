//! Runs Slang's preprocessor on a source, and on each module that it imports.

use std::sync::Arc;

use super::files::Files;
use super::log;
use super::run::Command;
use crate::hlsl::stream::{self, Stream};
use crate::hlsl::{tokens, words};
use crate::source::{Included, find_include};
use crate::{MatrixOrder, Message, ProjectPath, ReadFiles, Request, Source, Sources};

const MAX_MODULES: usize = 1000;

/// Slang reads these macros' definitions, and not only what they expand to.
const NVAPI_MACROS: &str = "NV_SHADER_EXTN_";

/// One file that Slang parses by itself: the source, a module, or a file that a module has by `__include`.
pub struct Module {
    pub path: ProjectPath,
    pub stream: Stream,
    /// What the preprocessor has said.
    pub messages: Vec<Message>,
    /// The directives that leave no token, and still matter to the parser.
    pub directives: String,
    pub imports: Vec<Import>,
}

pub struct Import {
    /// Its place among the modules. `None` if it is no file of the project, and so is Slang's own or missing.
    pub module: Option<usize>,
}

pub struct Preprocessor<'a> {
    pub request: &'a Request,
    pub matrix_order: MatrixOrder,
    /// The command that reads a file as a module's source.
    pub command_for: &'a dyn Fn(&ProjectPath) -> Command,
    /// Every macro that the commands define, as text.
    pub defines: &'a str,
}

impl Preprocessor<'_> {
    /// The source comes first. `None` if their tokens may not be all that Slang goes on to see.
    pub fn modules(&self, sources: &mut dyn Sources) -> Option<Vec<Module>> {
        let root = sources.read(&self.request.source).ok()??;
        let mut found = vec![Included { path: self.request.source.clone(), source: root }];
        let mut modules = Vec::new();
        while let Some(Included { path, .. }) = found.get(modules.len()) {
            let mut module = self.module(path, sources)?;
            for (name, importer) in imports(&module.stream)? {
                let file = self.find(&name, importer, sources)?;
                module.imports.push(Import { module: file.map(|file| place_among(&mut found, file)) });
            }
            modules.push(module);
            if found.len() > MAX_MODULES {
                return None;
            }
        }
        Some(modules)
    }

    fn module(&self, path: &ProjectPath, sources: &mut dyn Sources) -> Option<Module> {
        let (output, run) = Command { is_tagged: true, ..(self.command_for)(path) }.preprocess(sources).ok()?;
        let owned: Vec<(ProjectPath, Arc<Source>)> = present(&run.files);
        let files: Vec<(&ProjectPath, &Source)> = owned.iter().map(|(path, source)| (path, &**source)).collect();
        let mut messages = run.messages.clone();
        log::judge_pack_matrix(&mut messages, &run.files, self.matrix_order);
        messages.dedup();

        let is_usable = |message: &Message| !message.is_error() && stream::is_unmoved_by_tags(message, &files);
        let mut texts = files.iter().map(|(_, source)| &**source.text()).chain([self.defines]);
        if !messages.iter().all(is_usable)
            || files.iter().any(|(path, _)| tokens::is_markdown(path))
            || texts.any(|text| text.contains(NVAPI_MACROS))
        {
            return None;
        }
        let stream = Stream::read(&output, &owned)?;
        Some(Module { path: path.clone(), stream, messages, directives: directives(&files)?, imports: Vec::new() })
    }

    /// Tries what Slang tries, in its order. The inner `None` is for a name that no file has.
    fn find(&self, name: &str, importer: &ProjectPath, sources: &mut dyn Sources) -> Option<Option<Included>> {
        if name == "glsl" {
            return Some(None);
        }
        let stems = if name.to_ascii_lowercase().ends_with(".slang") {
            [name.to_owned(), name.to_owned()]
        } else {
            [format!("{name}.slang"), format!("{}.slang", name.replace('_', "-"))]
        };
        let literate = stems.clone().map(|stem| stem + ".md");
        for file_name in stems.iter().chain(&literate) {
            if let Some(file) = find_include(self.request, sources, file_name, Some(importer)).ok()? {
                return Some(Some(file));
            }
        }
        Some(None)
    }
}

fn present(files: &Files) -> Vec<(ProjectPath, Arc<Source>)> {
    files.present().filter_map(|path| Some((path.clone(), files.source(path)?.clone()))).collect()
}

/// Two paths to one file are one module.
fn place_among(found: &mut Vec<Included>, file: Included) -> usize {
    let location = file.source.location(&file.path);
    found.iter().position(|known| known.source.location(&known.path) == location).unwrap_or_else(|| {
        found.push(file);
        found.len() - 1
    })
}

/// Each name that is imported, with the file that says so. `None` if that file is not known.
fn imports(stream: &Stream) -> Option<Vec<(String, &ProjectPath)>> {
    let is_keyword = |word: &str| matches!(word, "import" | "__import" | "__include" | "implementing");
    let mut imports = Vec::new();
    if !["import", "__include", "implementing"].iter().any(|keyword| stream.text.contains(keyword)) {
        return Some(imports);
    }
    let words = words::split(&stream.text);
    for start in (0..words.len()).filter(|at| is_keyword(words[*at])) {
        let statement = words[start..].split_inclusive(|word| *word == ";").next()?;
        let name = match &statement[1..] {
            [literal, ";"] if literal.starts_with('"') => literal.trim_matches('"').to_owned(),
            [parts @ .., ";"] if parts.iter().all(|part| words::is_name(part) || *part == ".") => {
                parts.concat().replace('.', "/")
            }
            _ => return None,
        };
        imports.push((name, stream.file_of(words::spanned(&stream.text, statement))?));
    }
    Some(imports)
}

/// `None` if a file has a directive that may change what Slang does, and it can't be told whether a variant comes to it.
fn directives(files: &ReadFiles) -> Option<String> {
    let mut directives = String::new();
    for (index, (_, source)) in files.iter().enumerate() {
        let tokens = source.hlsl_tokens()?;
        let mut is_unconditional = index == 0;
        for words in tokens.directives(&["if", "ifdef", "ifndef", "language", "lang", "version", "extension", "pragma"])
        {
            match words[..] {
                ["if" | "ifdef" | "ifndef", ..] => is_unconditional = false,
                ["language" | "lang", ref operands @ ..] if is_unconditional && operands.iter().all(names_version) => {
                    directives += &format!("#{}\n", words.join(" "));
                }
                ["pragma", "warning", ref operands @ ..] if !operands.iter().all(is_for_other_compilers) => {
                    return None;
                }
                ["pragma", ..] => {}
                _ => return None,
            }
        }
    }
    Some(directives)
}

fn names_version(word: &&str) -> bool {
    matches!(*word, "slang" | "latest" | "legacy") || word.bytes().all(|byte| byte.is_ascii_digit())
}

/// For a word of a `#pragma warning`. The warnings of FXC and DXC have four digits, and none of Slang's has.
fn is_for_other_compilers(word: &&str) -> bool {
    let is_their_number = word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit()) && !word.starts_with('0');
    is_their_number
        || matches!(*word, "(" | ")" | ":" | ";" | "push" | "pop" | "disable" | "default" | "error" | "once")
}
