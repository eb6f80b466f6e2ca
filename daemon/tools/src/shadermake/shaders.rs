//! The `[[shader]]` tables for one run of ShaderMake.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use shaderd_compiler::{Language, Request};
use shaderd_engine::project::manifest::{DefineValue, Limits};
use shaderd_engine::vfs::{Content, ProjectPath, Reader, Snapshot};
use shaderd_engine::{Error, Result};

use super::command_line::Invocation;
use super::config::{Defines, ShaderLine};
use super::table::{TableText, macro_value};
use super::target::{Compiler, Target};
use super::{blobs, permutations};

/// A library has no one stage or entry point.
const LIBRARY_PROFILE: &str = "lib";
/// Each other profile, and its stage.
const STAGES: [(&str, &str); 8] = [
    ("vs", "vertex"),
    ("ps", "fragment"),
    ("gs", "geometry"),
    ("hs", "tess_control"),
    ("ds", "tess_evaluation"),
    ("cs", "compute"),
    ("ms", "mesh"),
    ("as", "task"),
];

pub struct Shaders<'a> {
    run: &'a Invocation,
    snapshot: &'a Snapshot,
    /// The project's include folders, which come after the run's own.
    include: &'a [String],
    /// All of the command lines' defines, by name.
    defines: IndexMap<String, String>,
    /// Lines that differ only in their defines share a table.
    groups: IndexMap<Description, Group<'a>>,
    /// The entry points that each name has so far. `None` stands for all of a library's.
    entries: HashMap<String, Vec<Option<String>>>,
    /// How many namesakes each name has had.
    namesakes: HashMap<String, usize>,
}

/// All that a line says, but its defines.
#[derive(PartialEq, Eq, Hash)]
struct Description {
    wanted_name: String,
    /// `None` for a library.
    entry: Option<String>,
    blob: String,
    /// The command line's defines that it replaces. In one table, a line without such a macro would undefine it.
    replaced_defines: Vec<String>,
    keys: TableText,
}

struct Group<'a> {
    name: String,
    lines: Vec<&'a Defines>,
}

impl<'a> Shaders<'a> {
    pub fn new(
        run: &'a Invocation,
        snapshot: &'a Snapshot,
        include: &'a [String],
        defines: IndexMap<String, String>,
    ) -> Self {
        Self {
            run,
            snapshot,
            include,
            defines,
            groups: IndexMap::new(),
            entries: HashMap::new(),
            namesakes: HashMap::new(),
        }
    }

    /// What can't be carried over is added to `warnings`.
    pub fn add(&mut self, line: &'a ShaderLine, warnings: &mut Vec<String>) -> Result<()> {
        // What a manifest would refuse is refused here, where its line is known.
        for (name, texts) in &line.defines {
            for text in texts {
                DefineValue::new(name, &macro_value(text.as_deref()))?;
            }
        }
        let description = self.describe(line, warnings)?;
        if let Some(group) = self.groups.get_mut(&description) {
            group.lines.push(&line.defines);
            return Ok(());
        }
        let name = self.claim(&description.wanted_name, description.entry.as_deref());
        if name != description.wanted_name {
            warnings.push(format!("an earlier line of this name has other options, so this is the shader `{name}`"));
        }
        self.groups.insert(description, Group { name, lines: vec![&line.defines] });
        Ok(())
    }

    pub fn tables(&self) -> impl Iterator<Item = TableText> {
        let for_blobs = self.run.command.writes_files();
        self.groups.iter().map(move |(Description { entry, blob, keys, .. }, Group { name, lines })| {
            let mut table = TableText::default();
            table.set("name", name.as_str());
            table.0 += &keys.0;
            if for_blobs && entry.as_ref().is_none_or(|entry| blobs::usual_path(name, entry) != *blob) {
                table.set("blob", blob.as_str());
            }
            permutations::set(&mut table, lines, for_blobs);
            table
        })
    }

    fn describe(&self, line: &ShaderLine, warnings: &mut Vec<String>) -> Result<Description> {
        let (options, command) = (&line.options, &self.run.command);
        let target = Target(command);
        let stage = stage_of_profile(options.profile.as_deref())?;
        let entry = options.entry_point.as_deref().unwrap_or("main");
        let written_path = line.source.replace('\\', "/");
        let source = ProjectPath::verbatim(&self.run.source_dir).join(&written_path).tidy();
        if matches!(self.snapshot.read(&ProjectPath::verbatim(&source)), Content::Absent) {
            warnings.push(format!("`{source}` does not exist; `--source-dir` says where sources are"));
        }
        if !line.unknown.is_empty() {
            warnings.push(format!("`{}` is left out", line.unknown.join(" ")));
        }

        let mut keys = TableText::default();
        keys.set("source", source.as_str());
        let language = Language::from_file_name(&source);
        let may_be_slang = target.compiler() != Compiler::Dxc && !command.slang_hlsl;
        if language != Language::Hlsl && !(language == Language::Slang && may_be_slang) {
            keys.set("language", "hlsl");
        }
        match stage {
            Some(stage) => {
                keys.set("stage", stage);
                keys.set("entry", entry);
            }
            None => keys.set("library", true),
        }
        if !self.run.include.is_empty() {
            keys.set("include", self.run.include.clone());
        }
        if target.compiler() != Compiler::Dxc && !command.matrix_row_major && self.asks_for_row_major(&source, line) {
            keys.set("matrix_order", "row");
        }
        target.set_line_keys(options, &mut keys, warnings)?;

        let stem = output_stem(&written_path, options.output.as_deref(), command.flatten);
        let suffix = options.output_suffix.as_deref().unwrap_or_default();
        Ok(Description {
            wanted_name: as_name(&format!("{stem}{suffix}")),
            entry: stage.map(|_| entry.to_owned()),
            blob: blobs::usual_path(&stem, entry) + suffix,
            replaced_defines: self.defines.keys().filter(|name| line.defines.contains_key(*name)).cloned().collect(),
            keys,
        })
    }

    /// Whether the line's first permutation comes to `#pragma pack_matrix(row_major)`. A build refuses any other that differs.
    fn asks_for_row_major(&self, source: &str, line: &ShaderLine) -> bool {
        let mut request = Limits::default().apply_to(Request {
            source: ProjectPath::verbatim(source),
            include: self.run.include.iter().chain(self.include).map(|folder| ProjectPath::parse(folder)).collect(),
            defines: self.defines.clone().into_iter().collect(),
            ..Request::default()
        });
        if Target(&self.run.command).compiler() == Compiler::SlangForDxc {
            request.defines.extend(["__spirv__", "__hlsl_dx_compiler"].map(|name| (name.to_owned(), "1".to_owned())));
        }
        for (name, values) in &line.defines {
            let value = values.first().cloned().flatten();
            request.defines.insert(name.clone(), value.unwrap_or_else(|| "1".to_owned()));
        }
        shaderd_compiler::asks_for_row_major(&request, &mut Reader::new(self.snapshot))
    }

    /// `wanted`, or a numbered form of it if that already has this entry point.
    fn claim(&mut self, wanted: &str, entry: Option<&str>) -> String {
        let mut name = wanted.to_owned();
        while self.has_entry(&name, entry) {
            let count = self.namesakes.entry(wanted.to_owned()).or_insert(1);
            *count += 1;
            name = format!("{wanted}-{count}");
        }
        self.entries.entry(name.clone()).or_default().push(entry.map(str::to_owned));
        name
    }

    fn has_entry(&self, name: &str, entry: Option<&str>) -> bool {
        let Some(taken) = self.entries.get(name) else { return false };
        taken.iter().any(|other| entry.is_none() || other.is_none() || other.as_deref() == entry)
    }
}

/// As ShaderMake names its outputs, before it adds the entry point and the suffix.
fn output_stem(source: &str, folder: Option<&str>, flatten: bool) -> String {
    let mut path = Path::new(source.trim_start_matches("../")).with_extension("");
    if flatten || folder.is_some() {
        path = Path::new(folder.unwrap_or_default()).join(path.file_name().unwrap_or_default());
    }
    ProjectPath::parse(&path.to_string_lossy()).tidy()
}

fn as_name(text: &str) -> String {
    if text.is_empty() {
        return "_".to_owned();
    }
    text.replace(|character: char| character.is_control() || "{}".contains(character), "_")
}

/// `None` for a library.
fn stage_of_profile(profile: Option<&str>) -> Result<Option<&'static str>> {
    let Some(profile) = profile else {
        return Err(Error::invalid("the line has no profile").hint("add one, such as `-T ps`"));
    };
    if profile == LIBRARY_PROFILE {
        return Ok(None);
    }
    match STAGES.iter().find(|(name, _)| *name == profile) {
        Some((_, stage)) => Ok(Some(stage)),
        None => Err(Error::unknown("profile", profile, STAGES.iter().map(|(name, _)| *name).chain([LIBRARY_PROFILE]))),
    }
}
