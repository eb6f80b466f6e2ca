//! The files of a WGSL source's modules, and how imports find them.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use wesl::syntax::PathOrigin;
use wesl::{ModulePath, ResolveError, Resolver};

use super::directives::{MODULE_INDEX, declared_module, preprocess, quoted_path};
use super::file::{Defines, File, Loaded};
use crate::source::{Included, find_include};
use crate::{Message, ProjectPath, Request, Sources};

/// The root's module, where imports go by declared names. No file can declare it.
const UNNAMED_ROOT: &str = "shaderd_root";

pub struct Modules<'a> {
    pub root: ModulePath,
    pub files: RefCell<HashMap<ModulePath, File>>,
    /// The first error in a module's directives. wesl can only be told that the module is missing.
    pub fault: RefCell<Option<Message>>,
    request: &'a Request,
    defines: &'a Defines,
    imports_by_name: bool,
    /// The folder that `package::` means.
    package_folder: ProjectPath,
    sources: RefCell<&'a mut dyn Sources>,
}

impl<'a> Modules<'a> {
    pub fn new(root: &'a Loaded, request: &'a Request, sources: &'a mut dyn Sources) -> Self {
        let (mut module, package_folder) = root_module(request);
        if root.imports_by_name {
            // It stays in its folder, for the sake of `super::`.
            module.origin = PathOrigin::Absolute;
            module.components.pop();
            module.components.push(UNNAMED_ROOT.to_owned());
        }
        Self {
            files: RefCell::new(HashMap::from([(module.clone(), root.file.clone())])),
            root: module,
            fault: RefCell::default(),
            request,
            defines: &root.defines,
            imports_by_name: root.imports_by_name,
            package_folder,
            sources: RefCell::new(sources),
        }
    }

    /// The error says where it was looked for.
    fn find(&self, module: &ModulePath, sources: &mut dyn Sources) -> Result<Included, String> {
        let components = &module.components;
        match &module.origin {
            PathOrigin::Package(name) => {
                let name = package_name(name);
                let unknown = || format!("`[packages]` in the manifest has no `{name}`");
                find_by_path(self.request.packages.get(name).ok_or_else(unknown)?, components, sources)
            }
            // Such a source may have imports of WESL's as well.
            _ if self.imports_by_name => self
                .find_by_name(components, sources)
                .or_else(|reason| self.find_undeclared(components, sources).ok_or(reason)),
            _ => find_by_path(&self.package_folder, components, sources),
        }
    }

    /// A file that declares a module goes by that name alone.
    fn find_undeclared(&self, components: &[String], sources: &mut dyn Sources) -> Option<Included> {
        let found = find_by_path(&self.package_folder, components, sources).ok();
        found.filter(|file| declared_module(file.source.text()).is_none())
    }

    /// The first folder that has the module holds.
    fn find_by_name(&self, components: &[String], sources: &mut dyn Sources) -> Result<Included, String> {
        let Request { source, include, packages, .. } = self.request;
        if let [only] = components
            && let Some(path) = quoted_path(only)
        {
            let at_root = ProjectPath::default();
            let found = find_include(self.request, sources, &path, [source, &at_root])?;
            return found.ok_or_else(|| format!("no include folder has `{path}`"));
        }
        let name = components.join("::");
        for folder in include.iter().chain(packages.values()).chain([&source.folder()]) {
            let Some(index) = sources.read(&folder.join(MODULE_INDEX))? else { continue };
            let declaring = index.text().lines().filter_map(|line| line.strip_prefix(&name)?.strip_prefix(' '));
            let path = match Vec::from_iter(BTreeSet::from_iter(declaring))[..] {
                [] => continue,
                [only] => ProjectPath::verbatim(only),
                [first, second, ..] => return Err(format!("both `{first}` and `{second}` declare it")),
            };
            if let Some(source) = sources.read(&path)? {
                return Ok(Included { path, source });
            }
        }
        Err(format!("no file beside the source or under `include` has `#define_import_path {name}`"))
    }

    /// The text of the `constants` package, which has the defines that are numbers.
    fn constants(&self) -> String {
        let is_number =
            |value: &str| value.trim_end_matches(['u', 'i', 'f', 'h']).parse::<f64>().is_ok_and(f64::is_finite);
        let numeric = self.defines.iter().filter(|(_, value)| is_number(value));
        numeric.map(|(name, value)| format!("const {name} = {value};\n")).collect()
    }
}

impl Resolver for Modules<'_> {
    fn resolve_source<'a>(&'a self, module: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        if let Some(file) = self.files.borrow().get(module) {
            return Ok(file.source.text().to_string().into());
        }
        if matches!(&module.origin, PathOrigin::Package(name) if package_name(name) == "constants") {
            return Ok(self.constants().into());
        }
        let missing = |reason: String| ResolveError::ModuleNotFound(module.clone(), reason);
        let sources = &mut **self.sources.borrow_mut();
        let found = self.find(module, sources).map_err(missing)?;
        let loaded = preprocess(found, self.defines, self.request, sources).map_err(|error| {
            self.fault.borrow_mut().get_or_insert(error);
            missing(String::new())
        })?;
        let file = loaded.file.without_blocks(self.defines);
        let text = file.source.text().to_string();
        self.files.borrow_mut().insert(module.clone(), file);
        Ok(text.into())
    }
}

fn find_by_path(folder: &ProjectPath, components: &[String], sources: &mut dyn Sources) -> Result<Included, String> {
    let stem = if components.is_empty() { "package".to_owned() } else { components.join("/") };
    let paths = ["wesl", "wgsl"].map(|extension| folder.join(&format!("{stem}.{extension}")));
    for path in &paths {
        if let Some(source) = sources.read(path)? {
            return Ok(Included { path: path.clone(), source });
        }
    }
    Err(format!("neither `{}` nor `{}` exists", paths[0], paths[1]))
}

/// A package that another imports is named `importer/package`.
fn package_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The source's module, and the folder that `package::` means: the declared package or the include folder that holds
/// it, or else its own folder.
fn root_module(request: &Request) -> (ModulePath, ProjectPath) {
    let stem = request.source.rsplit_once('.').map_or(request.source.as_str(), |(stem, _)| stem);
    let own_folder = stem.rsplit_once('/').map_or("", |(folder, _)| folder);
    let packages = request.packages.iter().map(|(name, folder)| (PathOrigin::Package(name.clone()), folder.as_str()));
    let folders = request.include.iter().map(ProjectPath::as_str).chain([own_folder]);
    for (origin, folder) in packages.chain(folders.map(|folder| (PathOrigin::Absolute, folder))) {
        if let Some(below) = path_below(stem, folder) {
            let components = below.split('/').map(str::to_owned).collect();
            return (ModulePath { origin, components }, ProjectPath::verbatim(folder));
        }
    }
    unreachable!("a source is in its own folder")
}

fn path_below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return Some(path);
    }
    path.strip_prefix(folder)?.strip_prefix('/')
}
