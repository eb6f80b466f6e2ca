//! Links WESL modules into one WGSL text, and finds the way back from that text to the files.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use shaderd_proto::Layout;
use wesl::syntax::{DeclarationKind, GlobalDeclaration, PathOrigin, TranslationUnit};
use wesl::{
    BasicSourceMap, CompileOptions, EscapeMangler, Feature, Features, ModulePath, ResolveError, Resolver, SourceMap,
};

use crate::entry_point::is_enabled;
use crate::scan::lexer::Token;
use crate::{Message, ProjectPath, Request, Source, Sources};

type File = (ProjectPath, Arc<Source>);

pub struct Linked {
    pub text: String,
    root: File,
    /// Absent for plain WGSL, whose text is the file's.
    map: Option<(BasicSourceMap, HashMap<ModulePath, File>)>,
}

impl Linked {
    pub fn new(
        source: Arc<Source>,
        entry: &str,
        request: &Request,
        sources: &mut dyn Sources,
    ) -> Result<Self, Message> {
        let root = (request.source.clone(), source.clone());
        let is_wesl = |[a, b]: &[Token; 2]| matches!([a.text, b.text], ["@", "if"] | ["import" | "::", _]);
        if !source.tokens().array_windows().any(is_wesl) {
            return Ok(Self { text: source.text().to_string(), root, map: None });
        }

        let (root_path, own_folder) = place(request);
        let files = RefCell::new([(root_path.clone(), root.clone())].into());
        let modules = Modules { request, own_folder, sources: RefCell::new(sources), files };
        // The root's resources stay even if they are unused, so that the layout lists them.
        let is_variable = |declaration: &&GlobalDeclaration| matches!(declaration, GlobalDeclaration::Declaration(value) if matches!(value.kind, DeclarationKind::Var(_)));
        let unit: TranslationUnit = source.text().parse().unwrap_or_default();
        let variables = unit.global_declarations.iter().map(|declaration| declaration.node()).filter(is_variable);
        let flags =
            request.defines.iter().map(|(name, value)| (name.clone(), Feature::from(is_enabled(value)))).collect();
        let options = CompileOptions {
            keep: Some(variables.filter_map(name).chain([entry.to_owned()]).collect()),
            features: Features { default: Feature::Disable, flags },
            ..CompileOptions::default()
        };
        let compiled = wesl::compile_sourcemap(&root_path, &modules, &EscapeMangler, &options);
        let files = modules.files.into_inner();
        match compiled {
            Ok(compiled) => Ok(Self {
                text: compiled.syntax.to_string(),
                root,
                map: Some((compiled.sourcemap.unwrap_or_default(), files)),
            }),
            Err(error) => Err(describe(error.into(), &files, &root)),
        }
    }

    /// An error about a span of the linked text, placed where that text came from.
    pub fn locate(&self, text: String, span: naga::Span) -> Message {
        let error = Message::error(text);
        let Some(span) = span.to_range() else { return error };
        let Some((map, files)) = &self.map else { return error.at(&self.root.0, self.root.1.position(span.start)) };
        let linked = Source::new(self.text.as_str().into());
        let Some((name, whole)) = declarations(&linked).into_iter().rfind(|(_, whole)| whole.start <= span.start)
        else {
            return error;
        };
        let (file, name) = map
            .get_decl(&name)
            .and_then(|(module, name)| Some((files.get(module)?, name)))
            .unwrap_or((&self.root, &name));
        let Some((_, original)) = declarations(&file.1).into_iter().find(|(other, _)| other == name) else {
            return error;
        };

        // Linking reformats the text and renames imports, so look for the same occurrence of the span's first word.
        let word = self.text[span.clone()]
            .split(|character: char| !character.is_alphanumeric() && character != '_')
            .next()
            .unwrap_or("");
        let occurrence = self.text[whole.start..span.start].matches(word).count();
        let word = map.get_decl(word).map_or(word, |(_, name)| name);
        let found = file.1.text()[original.clone()].match_indices(word).nth(occurrence).filter(|_| !word.is_empty());
        error.at(&file.0, file.1.position(original.start + found.map_or(0, |(offset, _)| offset)))
    }

    /// Gives imported resources the names that they were declared with.
    pub fn restore_names(&self, layout: &mut Layout) {
        let Some((map, _)) = &self.map else { return };
        let restore = |name: &mut String| {
            let (mangled, lengths) = name.split_at(name.find('[').unwrap_or(name.len()));
            *name = [map.get_decl(mangled).map_or(mangled, |(_, original)| original), lengths].concat();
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

fn name(declaration: &GlobalDeclaration) -> Option<String> {
    wgsl_parse::SyntaxNode::ident(declaration).map(|ident| ident.to_string())
}

/// Each named declaration with its bytes.
fn declarations(source: &Source) -> Vec<(String, std::ops::Range<usize>)> {
    let unit: TranslationUnit = source.text().parse().unwrap_or_default();
    unit.global_declarations
        .iter()
        .filter_map(|declaration| Some((name(declaration.node())?, declaration.span().range())))
        .collect()
}

fn describe(diagnostic: wesl::Diagnostic<wesl::Error>, files: &HashMap<ModulePath, File>, root: &File) -> Message {
    let mut error = Message::error(match &*diagnostic.error {
        // Without its byte offsets.
        wesl::Error::ParseError(parse) => parse.error.to_string(),
        other => other.to_string(),
    });
    let detail = &diagnostic.detail;
    let (path, source) = detail.module_path.as_ref().and_then(|module| files.get(module)).unwrap_or(root);
    let declaration = || declarations(source).into_iter().find(|(name, _)| Some(name) == detail.declaration.as_ref());
    match detail.span.map(|span| span.start).or_else(|| Some(declaration()?.1.start)) {
        Some(offset) => error = error.at(path, source.position(offset)),
        None => error.file = path.to_string(),
    }
    error
}

/// The source's module, and the folder that `package::` means: the declared package or the include folder that holds
/// it, or else its own folder.
fn place(request: &Request) -> (ModulePath, ProjectPath) {
    let source = request.source.rsplit_once('.').map_or(request.source.as_str(), |(stem, _)| stem);
    let own_folder = source.rsplit_once('/').map_or("", |(folder, _)| folder);
    let packages = request.packages.iter().map(|(name, folder)| (PathOrigin::Package(name.clone()), folder.as_str()));
    let folders = request
        .include
        .iter()
        .map(ProjectPath::as_str)
        .chain([own_folder])
        .map(|folder| (PathOrigin::Absolute, folder));
    let placed = |(origin, folder): (PathOrigin, &str)| {
        let below = if folder.is_empty() { source } else { source.strip_prefix(folder)?.strip_prefix('/')? };
        Some((
            ModulePath { origin, components: below.split('/').map(str::to_owned).collect() },
            ProjectPath::verbatim(folder),
        ))
    };
    packages.chain(folders).find_map(placed).expect("a source is in its own folder")
}

struct Modules<'a> {
    request: &'a Request,
    own_folder: ProjectPath,
    sources: RefCell<&'a mut dyn Sources>,
    files: RefCell<HashMap<ModulePath, File>>,
}

impl Resolver for Modules<'_> {
    fn resolve_source<'a>(&'a self, module: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        if let Some((_, source)) = self.files.borrow().get(module) {
            return Ok(source.text().to_string().into());
        }
        let missing = |reason: String| ResolveError::ModuleNotFound(module.clone(), reason);
        let folder = match &module.origin {
            // A package that another imports is named `importer/package`.
            PathOrigin::Package(name) => match name.rsplit('/').next().unwrap_or(name) {
                "constants" => return Ok(self.constants().into()),
                name => self
                    .request
                    .packages
                    .get(name)
                    .ok_or_else(|| missing(format!("`[packages]` in the manifest has no `{name}`")))?,
            },
            _ => &self.own_folder,
        };
        let stem = if module.components.is_empty() { "package".to_owned() } else { module.components.join("/") };
        let paths = ["wesl", "wgsl"].map(|extension| folder.join(&format!("{stem}.{extension}")));
        for path in &paths {
            if let Some(source) = self.sources.borrow_mut().read(path).map_err(missing)? {
                self.files.borrow_mut().insert(module.clone(), (path.clone(), source.clone()));
                return Ok(source.text().to_string().into());
            }
        }
        Err(missing(format!("neither `{}` nor `{}` exists", paths[0], paths[1])))
    }
}

impl Modules<'_> {
    fn constants(&self) -> String {
        let is_number =
            |value: &str| value.trim_end_matches(['u', 'i', 'f', 'h']).parse::<f64>().is_ok_and(f64::is_finite);
        let numeric = self.request.defines.iter().filter(|(_, value)| is_number(value));
        numeric.map(|(name, value)| format!("const {name} = {value};\n")).collect()
    }
}
