//! No crate has a circle of imports, whether among its folders or among the files of one.

use std::collections::{BTreeMap, BTreeSet};

use shaderd_tests::{Project, files_under, tools};
use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

const CRATES: [&str; 8] =
    ["cache", "client", "client/cargo", "compiler", "daemon", "daemon/engine", "daemon/tools", "proto"];

/// The names from a crate's root down to a module or an item.
type ItemPath = Vec<String>;

/// What one file says.
#[derive(Default)]
struct Module {
    file: String,
    /// The paths that it depends on, as written. Passing on a child's item with `pub use` is no dependence.
    mentions: Vec<ItemPath>,
    /// What each imported name stands for, as written.
    imports: BTreeMap<String, ItemPath>,
    /// How many `mod name { … }` the reading is inside.
    inline_depth: usize,
}

impl Module {
    fn add_use(&mut self, tree: &UseTree, mut path: ItemPath, is_public: bool) {
        let name = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_public);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(tree, path.clone(), is_public));
            }
            UseTree::Glob(_) => return self.mention(path),
            UseTree::Name(name) => name.ident.to_string(),
            UseTree::Rename(renamed) => renamed.ident.to_string(),
        };
        path.push(name.clone());
        if self.inline_depth == 0 {
            self.imports.insert(name, path.clone());
        }
        if !is_public || path[0] == "crate" || path[0] == "super" {
            self.mention(path);
        }
    }

    /// Inside an inline module, the first `super`s only lead back to this file.
    fn mention(&mut self, path: ItemPath) {
        let supers = path.iter().take(self.inline_depth).take_while(|name| *name == "super").count();
        self.mentions.push(path[supers..].to_vec());
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_use(&item.tree, Vec::new(), !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        self.inline_depth += 1;
        visit::visit_item_mod(self, item);
        self.inline_depth -= 1;
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

fn read_modules(src: &std::path::Path) -> BTreeMap<ItemPath, Module> {
    let mut modules = BTreeMap::new();
    for (file, bytes) in files_under(src) {
        let Some(stem) = file.strip_suffix(".rs") else { continue };
        let path = stem.split('/').filter(|name| !matches!(*name, "mod" | "lib" | "main")).map(str::to_owned).collect();
        let mut module = Module { file: file.clone(), ..Module::default() };
        module.visit_file(&syn::parse_file(&String::from_utf8(bytes).unwrap()).unwrap());
        modules.insert(path, module);
    }
    modules
}

/// The module that defines what `path` names in `from`. A path into another crate gives `from`.
fn resolve(modules: &BTreeMap<ItemPath, Module>, from: &[String], path: &[String]) -> ItemPath {
    let mut at = from.to_vec();
    for (index, name) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => at.clear(),
            "self" => {}
            "super" => at.truncate(at.len() - 1),
            _ if modules.contains_key(&child) => at = child,
            _ => match modules[&at].imports.get(name) {
                Some(origin) if index > 0 => return resolve(modules, &at, origin),
                _ => break,
            },
        }
    }
    at
}

/// Each file or folder that imports lead out of and back into, with the neighbours that are on such a circle.
fn circles(src: &std::path::Path) -> Vec<String> {
    let modules = read_modules(src);
    assert!(!modules.is_empty());
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, module) in &modules {
        for mention in &module.mentions {
            let other = &modules[&resolve(&modules, path, mention)].file;
            // The edge joins the two entries, files or folders, of the deepest folder that holds both.
            let shared = module.file.split('/').zip(other.split('/')).take_while(|(a, b)| a == b).count();
            let entry = |file: &str| file.split_inclusive('/').take(shared + 1).collect::<String>();
            if module.file != *other {
                edges.entry(entry(&module.file)).or_default().insert(entry(other));
            }
        }
    }
    let reached_from = |start: &String| {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(edges.get(start).into_iter().flatten());
        while let Some(entry) = pending.pop() {
            if reached.insert(entry) {
                pending.extend(edges.get(entry).into_iter().flatten());
            }
        }
        reached
    };
    let mut circles = Vec::new();
    for entry in edges.keys() {
        let others = reached_from(entry).into_iter().filter(|other| *other != entry);
        let on_circle: Vec<&str> =
            others.filter(|other| reached_from(other).contains(entry)).map(String::as_str).collect();
        if !on_circle.is_empty() {
            circles.push(format!("{entry} with {}", on_circle.join(", ")));
        }
    }
    circles
}

#[test]
fn no_crate_has_a_circle() {
    for name in CRATES {
        assert_eq!(circles(&tools::repository().join(name).join("src")), [""; 0], "{name}");
    }
}

#[test]
fn a_circle_is_found_even_behind_the_crate_root_and_in_an_expression() {
    let project = Project::new(
        "--- lib.rs
        pub use front::Form;
        --- front/mod.rs
        pub use self::form::Form;
        fn model() -> u32 { crate::back::MODEL }
        --- front/form.rs
        pub struct Form;
        --- back/mod.rs
        use crate::Form;
        --- other/mod.rs
        use crate::{Form, back::MODEL};",
    );
    assert_eq!(circles(&project.root), ["back/ with front/", "front/ with back/"]);
}
