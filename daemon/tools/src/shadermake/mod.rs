//! Turns a ShaderMake config into a manifest, and says what that could not carry over.

mod config;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use shaderd_compiler::{Language, Request};
use shaderd_engine::project::manifest::{Limits, Setting};
use shaderd_engine::vfs::{Content, ProjectPath, Reader, Snapshot};
use shaderd_engine::{Error, Result};
use shaderd_proto::Diagnostic;
use toml::Value;

use self::config::{Condition, ShaderLine};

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

pub struct Import<'a> {
    /// The config's path from the root, and its text.
    pub file: &'a str,
    pub text: &'a str,
    pub snapshot: &'a Snapshot,
    /// These two are from the root.
    pub source_dir: &'a str,
    pub include: &'a [String],
    /// `NAME` or `NAME=VALUE`.
    pub defines: &'a [String],
}

#[derive(Default)]
pub struct Imported {
    pub manifest: String,
    pub tables: u64,
    pub warnings: Vec<Diagnostic>,
    /// The entry points that each name has so far. `None` stands for all of a library's.
    entries: HashMap<String, Vec<Option<String>>>,
    /// How many namesakes each name has had.
    namesakes: HashMap<String, usize>,
    /// The line and message of each warning, since the expansions of one line would repeat them.
    warned: HashSet<(u32, String)>,
}

impl Import<'_> {
    pub fn run(&self) -> Result<Imported> {
        let mut defines = IndexMap::new();
        for define in self.defines {
            let (name, setting) = Setting::from_argument(define)?;
            defines.insert(name, macro_value(Some(&setting.label)));
        }
        let config = config::parse(self.text, |name| defines.contains_key(name))
            .map_err(|error| self.at_line(error.line, Error::invalid(error.message)))?;
        let mut imported = Imported { manifest: self.preamble(defines), ..Imported::default() };
        for condition in &config.conditions {
            self.warn(&mut imported, condition.line, condition_warning(condition));
        }
        for line in &config.shader_lines {
            self.add_shader(line, &mut imported).map_err(|error| self.at_line(line.number, error))?;
        }
        imported.warnings.sort_by_key(|warning| warning.line);
        Ok(imported)
    }

    fn preamble(&self, defines: IndexMap<&str, Value>) -> String {
        format!(
            "[project]\ninclude = {}\ndefines = {}\n\n[targets.spirv]\nformat = \"spirv\"\nenv = \"vulkan1.3\"\n\
             # ShaderMake and DXC define this for SPIR-V.\ndefines = {{ __spirv__ = true }}\n\
             # ShaderMake's defaults. Change them if your build passes --sRegShift and the like.\n\
             register_shifts = {{ s = 100, t = 200, b = 300, u = 400 }}\n",
            Value::from(self.include.to_vec()),
            inline_table(defines),
        )
    }

    fn add_shader(&self, line: &ShaderLine, imported: &mut Imported) -> Result<()> {
        let options = &line.options;
        let stage = stage_of_profile(options.profile.as_deref())?;
        let entry = stage.map(|_| options.entry_point.as_deref().unwrap_or("main"));
        let written_path = line.source.replace('\\', "/");
        let source = ProjectPath::verbatim(self.source_dir).join(&written_path).tidy();
        let content = self.snapshot.read(&ProjectPath::verbatim(&source));
        let wanted = shader_name(&written_path, options.output.as_deref(), options.output_suffix.as_deref());
        let name = imported.claim(&wanted, entry);

        let mut table = ShaderTable::default();
        if name != wanted {
            table.warn(format!("one table can't hold several lines' permutations, so these are the shader `{name}`"));
        }
        table.warn_of_left_out(line);
        if matches!(content, Content::Absent) {
            table.warn(format!("`{source}` does not exist; `--source-dir` says where sources are"));
        }

        table.set("name", name);
        table.set("source", source.as_str());
        if !matches!(Language::from_file_name(&source), Language::Hlsl | Language::Slang) {
            table.set("language", "hlsl");
        }
        if let Some(stage) = stage {
            table.set("stage", stage);
        }
        if let Some(entry) = entry {
            table.set("entry", entry);
        }
        if self.asks_for_row_major(&source, line)? {
            table.set("matrix_order", "row");
        }
        table.set_optimization(options.optimization.as_deref())?;
        table.set_defines_and_axes(line)?;

        imported.manifest += "\n[[shader]]\n";
        imported.manifest += &table.text;
        imported.tables += 1;
        for message in table.warnings {
            self.warn(imported, line.number, message);
        }
        Ok(())
    }

    /// Whether the line's first permutation comes to `#pragma pack_matrix(row_major)`. A build refuses any other that differs.
    fn asks_for_row_major(&self, source: &str, line: &ShaderLine) -> Result<bool> {
        let mut request = Limits::default().apply_to(Request {
            source: ProjectPath::verbatim(source),
            include: self.include.iter().map(|folder| ProjectPath::parse(folder)).collect(),
            defines: [("__spirv__".to_owned(), "1".to_owned())].into(),
            ..Request::default()
        });
        for define in self.defines {
            let (name, setting) = Setting::from_argument(define)?;
            request.defines.extend(setting.text.map(|text| (name.to_owned(), text)));
        }
        for (name, values) in &line.defines {
            let value = values.first().cloned().flatten();
            request.defines.insert(name.clone(), value.unwrap_or_else(|| "1".to_owned()));
        }
        Ok(shaderd_compiler::asks_for_row_major(&request, &mut Reader::new(self.snapshot)))
    }

    fn warn(&self, imported: &mut Imported, line: u32, message: String) {
        if imported.warned.insert((line, message.clone())) {
            imported.warnings.push(Diagnostic { file: self.file.to_owned(), line, ..Diagnostic::warning(message) });
        }
    }

    fn at_line(&self, line: u32, mut error: Error) -> Error {
        error.diagnostic.file = self.file.to_owned();
        error.diagnostic.line = line;
        error
    }
}

impl Imported {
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

/// The keys of one `[[shader]]` table, and what they could not carry over.
#[derive(Default)]
struct ShaderTable {
    text: String,
    warnings: Vec<String>,
}

impl ShaderTable {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value: Value = value.into();
        self.text += &format!("{key} = {value}\n");
    }

    fn set_optimization(&mut self, level: Option<&str>) -> Result<()> {
        match level {
            Some("0") => self.set("optimize", "none"),
            Some(level @ ("1" | "2")) => self.warn(format!("`-O {level}` becomes full optimisation")),
            Some("3") | None => {}
            Some(other) => return Err(Error::unknown("optimisation level", other, ["0", "1", "2", "3"])),
        }
        Ok(())
    }

    fn set_defines_and_axes(&mut self, line: &ShaderLine) -> Result<()> {
        let mut defines = IndexMap::new();
        let mut axes = IndexMap::new();
        for (name, texts) in &line.defines {
            let mut values: Vec<Value> = texts.iter().map(|text| macro_value(text.as_deref())).collect();
            // What a manifest would refuse is refused here, where its line is known.
            for value in &values {
                Setting::new(name, value)?;
            }
            if values.len() == 1 {
                defines.insert(name.as_str(), values.remove(0));
            } else {
                axes.insert(name.as_str(), values.into());
            }
        }
        if !defines.is_empty() {
            self.set("defines", inline_table(defines));
        }
        if !axes.is_empty() {
            self.set("axes", inline_table(axes));
        }
        Ok(())
    }

    fn warn(&mut self, message: String) {
        self.warnings.push(message);
    }

    fn warn_of_left_out(&mut self, line: &ShaderLine) {
        if let Some(model) = &line.options.shader_model {
            self.warn(format!("`-m {model}` is left out: SPIR-V has no shader model; set `version` on an hlsl target"));
        }
        if !line.unknown.is_empty() {
            self.warn(format!("`{}` is left out", line.unknown.join(" ")));
        }
    }
}

fn condition_warning(Condition { name, is_defined, .. }: &Condition) -> String {
    let taken_as = if *is_defined {
        "defined".to_owned()
    } else {
        format!("undefined; `--define {name}` imports the other branch")
    };
    format!("a manifest has no conditions, so `{name}` was taken as {taken_as}")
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

/// As ShaderMake names its outputs, but without the entry point, which a look-up gives apart.
fn shader_name(source: &str, folder: Option<&str>, suffix: Option<&str>) -> String {
    let mut path = Path::new(source.trim_start_matches("../")).with_extension("");
    if let Some(folder) = folder {
        path = Path::new(folder).join(path.file_name().unwrap_or_default());
    }
    let name = format!("{}{}", ProjectPath::parse(&path.to_string_lossy()).tidy(), suffix.unwrap_or_default());
    if name.is_empty() {
        return "_".to_owned();
    }
    name.replace(|character: char| character.is_control() || "{}".contains(character), "_")
}

/// A number only where that spells the same macro.
fn macro_value(text: Option<&str>) -> Value {
    let Some(text) = text else { return Value::Boolean(true) };
    match text.parse::<i64>() {
        Ok(number) if number.to_string() == text => Value::Integer(number),
        _ => Value::from(text),
    }
}

fn inline_table(table: IndexMap<&str, Value>) -> Value {
    Value::Table(table.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn any_config_gives_an_error_at_a_line_or_a_manifest_that_parses(
        text in r#"((#if 1|#ifdef A|#else|#endif|// c|(a[.]hlsl|[.][.]/é|"b c"|\{a,b\}) -T (ps|lib|\{vs,cs\})( -D A| -D B=\{0,1\}| -E | -o | -s | -O | -m |--define=|[ {},="'\\é0x\x01]){0,5})\n){0,3}"#
    ) {
        use shaderd_engine::project::manifest::Manifest;
        use shaderd_engine::vfs::{Files, MidSave};

        let snapshot = &Snapshot::new(Files::in_folder(Path::new("/")), MidSave::TakeAsIs);
        let import = Import { file: "config", text: &text, snapshot, source_dir: ".", include: &[], defines: &[] };
        match import.run() {
            Ok(imported) => {
                let source = shaderd_compiler::Source::new(imported.manifest.into());
                let manifest = Manifest::parse(ProjectPath::default(), source.into()).unwrap();
                assert_eq!(manifest.shader_count() as u64, imported.tables);
            }
            Err(error) => assert!((1..=text.lines().count()).contains(&(error.diagnostic.line as usize))),
        }
    }
}
