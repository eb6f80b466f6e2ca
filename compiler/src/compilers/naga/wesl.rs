//! Links WESL modules into one WGSL text, and finds the way back from that text to the files.

use std::collections::HashMap;
use std::ops::Range;

use shaderd_proto::Layout;
use wesl::syntax::{DeclarationKind, GlobalDeclaration, PathOrigin, TranslationUnit};
use wesl::{
    BasicSourceMap, CompileOptions, EscapeMangler, Feature, Features, ImportError, ModulePath, ResolveError, SourceMap,
    VirtualResolver,
};
use wgsl_parse::lexer::{Lexer, Token};

use super::directives::{preprocess, quoted_path};
use super::file::{Defines, File, Loaded, turns_on};
use super::modules::Modules;
use crate::languages::wgsl::lines::first_name;
use crate::pattern::pattern;
use crate::source::{Included, read_root};
use crate::{Message, Request, Source, Sources};

pub struct Linked {
    pub text: String,
    root: File,
    /// Absent for plain WGSL, whose text is the file's.
    origins: Option<LinkMap>,
}

/// Where the declarations of a linked text came from.
struct LinkMap {
    map: BasicSourceMap,
    files: HashMap<ModulePath, File>,
}

impl LinkMap {
    /// Linking renames what is imported; this is the name that it was declared with.
    fn declared_name<'a>(&'a self, linked_name: &'a str) -> &'a str {
        self.map.get_decl(linked_name).map_or(linked_name, |(_, name)| name)
    }

    /// The file that has a declaration, and its name there.
    fn find(&self, linked_name: &str) -> Option<(&File, &str)> {
        let (module, name) = self.map.get_decl(linked_name)?;
        Some((self.files.get(module)?, name))
    }
}

struct Declaration {
    name: String,
    bytes: Range<usize>,
}

impl Linked {
    pub fn new(entry: &str, request: &Request, sources: &mut dyn Sources) -> Result<Self, Message> {
        let mut loaded = load_root(request, sources)?;
        if !uses_wesl(&loaded.file.source) {
            return Ok(Self { text: loaded.file.source.text().to_string(), root: loaded.file, origins: None });
        }
        loaded.file = loaded.file.without_blocks(&loaded.defines);

        let modules = Modules::new(&loaded, request, sources);
        let options = compile_options(&loaded.file.source, entry, &loaded.defines);
        let compiled = wesl::compile_sourcemap(&modules.root, &modules, &EscapeMangler, &options);
        if let Some(error) = modules.fault.take() {
            return Err(error);
        }
        let files = modules.files.take();
        let root = loaded.file.clone();
        match compiled {
            Ok(mut compiled) => {
                let map = compiled.sourcemap.unwrap_or_default();
                put_in_fixed_order(&mut compiled.syntax, &map);
                Ok(Self { text: compiled.syntax.to_string(), root, origins: Some(LinkMap { map, files }) })
            }
            Err(error) => Err(describe(error.into(), &files, &root)),
        }
    }

    /// Places a message about a span of the linked text where that text came from.
    pub fn locate(&self, message: Message, span: naga::Span) -> Message {
        match span.to_range().and_then(|span| self.trace_back(span)) {
            Some((file, offset)) => file.place(message, offset),
            None => message,
        }
    }

    pub fn declared_name<'a>(&'a self, linked_name: &'a str) -> &'a str {
        self.origins.as_ref().map_or(linked_name, |origins| origins.declared_name(linked_name))
    }

    /// The file and the offset that a span of the linked text came from.
    fn trace_back(&self, span: Range<usize>) -> Option<(&File, usize)> {
        let Some(origins) = &self.origins else { return Some((&self.root, span.start)) };
        let linked = declarations(&self.text).into_iter().rfind(|declaration| declaration.bytes.start <= span.start)?;
        let (file, name) = origins.find(&linked.name).unwrap_or((&self.root, &linked.name));
        let original = find_declaration(&file.source, name)?;

        // Linking reformats the text and renames imports, so look for the same occurrence of the span's first word.
        let linked_word = first_name(&self.text[span.clone()]);
        let occurrence = self.text[linked.bytes.start..span.start].matches(linked_word).count();
        let word = origins.declared_name(linked_word);
        let original_text = &file.source.text()[original.bytes.clone()];
        let offset = match original_text.match_indices(word).nth(occurrence) {
            Some((offset, _)) if !word.is_empty() => offset,
            _ => 0,
        };
        Some((file, original.bytes.start + offset))
    }

    /// Gives imported resources the names that they were declared with.
    pub fn restore_names(&self, layout: &mut Layout) {
        let Some(origins) = &self.origins else { return };
        let restore = |name: &mut String| {
            let (mangled, lengths) = name.split_at(name.find('[').unwrap_or(name.len()));
            *name = [origins.declared_name(mangled), lengths].concat();
        };
        let mut members: Vec<_> = layout.push_constants.iter_mut().flat_map(|block| &mut block.members).collect();
        for binding in &mut layout.bindings {
            restore(&mut binding.name);
            if let Some(block) = &mut binding.block {
                restore(&mut block.r#type);
                members.extend(&mut block.members);
            }
        }
        while let Some(member) = members.pop() {
            restore(&mut member.r#type);
            members.extend(&mut member.members);
        }
    }
}

/// wesl joins the imported modules in the order of a hash set, which differs from run to run.
fn put_in_fixed_order(unit: &mut TranslationUnit, map: &BasicSourceMap) {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum SortKey {
        Root,
        Module(String),
        Assertion(String),
    }
    unit.global_declarations.sort_by_cached_key(|declaration| match name_of(declaration.node()) {
        Some(name) => map.get_decl(&name).map_or(SortKey::Root, |(module, _)| SortKey::Module(module.to_string())),
        None => SortKey::Assertion(declaration.node().to_string()),
    });
    unit.global_directives.sort_by_cached_key(ToString::to_string);
    unit.global_directives.dedup();
}

pub fn load_root(request: &Request, sources: &mut dyn Sources) -> Result<Loaded, Message> {
    let root = Included { path: request.source.clone(), source: read_root(request, sources)? };
    preprocess(root, &request.defines, request, sources)
}

pub fn uses_wesl(source: &Source) -> bool {
    let tokens: Vec<Token> = Lexer::new(source.text()).flatten().map(|(_, token, _)| token).collect();
    tokens
        .array_windows()
        .any(|pair| matches!(pair, [Token::SymAttr, Token::KwIf] | [Token::KwImport | Token::SymColonColon, _]))
}

/// The source's own text, without what its conditions remove. Its imports are not followed.
pub fn decide_conditions(root: &Loaded) -> Result<String, Message> {
    let module = ModulePath { origin: PathOrigin::Absolute, components: vec!["root".to_owned()] };
    let resolved = root.file.clone().without_blocks(&root.defines);
    let mut resolver = VirtualResolver::new();
    resolver.add_module(module.clone(), resolved.source.text().as_ref().into());
    let options = CompileOptions {
        imports: false,
        strip: false,
        validate: false,
        features: features(&root.defines),
        ..CompileOptions::default()
    };
    match wesl::compile(&module, &resolver, &EscapeMangler, &options) {
        Ok(compiled) => Ok(compiled.syntax.to_string()),
        Err(error) => Err(Message::error(wording(&wesl::Diagnostic::from(error).error))),
    }
}

fn features(defines: &Defines) -> Features {
    let flag = |(name, value): (&String, &String)| (name.clone(), Feature::from(turns_on(value)));
    Features { default: Feature::Disable, flags: defines.iter().map(flag).collect() }
}

fn compile_options(root: &Source, entry: &str, defines: &Defines) -> CompileOptions {
    // The root's resources stay even if they are unused, so that the layout lists them.
    let unit: TranslationUnit = root.text().parse().unwrap_or_default();
    let globals = unit.global_declarations.iter().map(|declaration| declaration.node());
    let mut keep: Vec<String> = globals.filter(|global| is_variable(global)).filter_map(name_of).collect();
    keep.push(entry.to_owned());
    CompileOptions { keep: Some(keep), features: features(defines), ..CompileOptions::default() }
}

fn is_variable(declaration: &GlobalDeclaration) -> bool {
    let GlobalDeclaration::Declaration(value) = declaration else { return false };
    matches!(value.kind, DeclarationKind::Var(_))
}

fn name_of(declaration: &GlobalDeclaration) -> Option<String> {
    wgsl_parse::SyntaxNode::ident(declaration).map(|ident| ident.to_string())
}

/// The declarations that have a name.
fn declarations(text: &str) -> Vec<Declaration> {
    let unit: TranslationUnit = text.parse().unwrap_or_default();
    unit.global_declarations
        .iter()
        .filter_map(|global| Some(Declaration { name: name_of(global.node())?, bytes: global.span().range() }))
        .collect()
}

fn find_declaration(source: &Source, name: &str) -> Option<Declaration> {
    declarations(source.text()).into_iter().find(|declaration| declaration.name == name)
}

fn wording(error: &wesl::Error) -> String {
    match error {
        // This leaves out its byte offsets.
        wesl::Error::ParseError(parse) => parse.error.to_string(),
        other => {
            let as_written =
                |found: &regex_lite::Captures| quoted_path(&found[1]).unwrap_or_else(|| found[0].to_owned());
            pattern!(r"package::(\w+)").replace_all(&other.to_string(), as_written).into_owned()
        }
    }
}

fn describe(diagnostic: wesl::Diagnostic<wesl::Error>, files: &HashMap<ModulePath, File>, root: &File) -> Message {
    let mut error = Message::error(wording(&diagnostic.error));
    if let Some((file, offset)) = failed_import(&diagnostic.error, files, root) {
        return file.place(error, offset);
    }
    let detail = &diagnostic.detail;
    let file = detail.module_path.as_ref().and_then(|module| files.get(module)).unwrap_or(root);
    if let Some(span) = detail.span {
        return file.place(error, span.start);
    }
    if let Some(name) = &detail.declaration
        && let Some(declaration) = find_declaration(&file.source, name)
    {
        return file.place(error, declaration.bytes.start);
    }
    error.file = file.path.to_string();
    error
}

/// wesl says what it could not import, and not where that was asked for.
fn failed_import<'a>(
    error: &wesl::Error,
    files: &'a HashMap<ModulePath, File>,
    root: &'a File,
) -> Option<(&'a File, usize)> {
    let (module, item) = match error {
        wesl::Error::ImportError(ImportError::MissingDecl(module, item) | ImportError::Private(item, module)) => {
            (module, Some(item))
        }
        wesl::Error::ImportError(ImportError::ResolveError(ResolveError::ModuleNotFound(module, _)))
        | wesl::Error::ResolveError(ResolveError::ModuleNotFound(module, _)) => (module, None),
        _ => return None,
    };
    let names: Vec<&str> = module.components.last().into_iter().chain(item).map(String::as_str).collect();
    let mut others: Vec<&File> = files.values().collect();
    others.sort_by_key(|file| &file.path);
    std::iter::once(root).chain(others).find_map(|file| Some((file, path_with(file.source.text(), &names)?)))
}

/// Where the last of `names` is, in the first statement that has them all in a path.
fn path_with(text: &str, names: &[&str]) -> Option<usize> {
    let tokens: Vec<_> = Lexer::new(text).flatten().collect();
    let statements = tokens.split(|(_, token, _)| *token == Token::SymSemicolon);
    let mut with_paths = statements.filter(|tokens| tokens.iter().any(|(_, token, _)| *token == Token::SymColonColon));
    with_paths.find_map(|tokens| {
        let start_of =
            |name: &&str| tokens.iter().find(|(start, _, end)| text[*start..*end] == **name).map(|found| found.0);
        names.iter().map(start_of).collect::<Option<Vec<usize>>>()?.pop()
    })
}
