//! Turns a ShaderMake config into a manifest, and says what that could not carry over.

mod config;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use shaderd_compiler::{Language, MatrixOrder};
use shaderd_engine::project::manifest::Setting;
use shaderd_engine::vfs::{Content, ProjectPath, Snapshot};
use shaderd_engine::{Error, Result};
use shaderd_proto::Diagnostic;
use toml::Value;

use self::config::Job;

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
    said: HashSet<(u32, String)>,
}

impl Import<'_> {
    pub fn run(&self) -> Result<Imported> {
        let defines = self
            .defines
            .iter()
            .map(|define| Setting::from_argument(define).map(|(name, setting)| (name, value(Some(&setting.label)))));
        let defines: IndexMap<&str, Value> = defines.collect::<Result<_>>()?;
        let config = config::parse(self.text, |name| defines.contains_key(name))
            .map_err(|(line, problem)| self.blame(line, Error::invalid(problem)))?;
        let mut imported = Imported {
            manifest: format!(
                "[project]\ninclude = {}\ndefines = {}\n\n[targets.spirv]\nformat = \"spirv\"\nenv = \"vulkan1.3\"\n\
                 # ShaderMake and DXC define this for SPIR-V.\ndefines = {{ __spirv__ = true }}\n\
                 # ShaderMake's defaults. Change them if your build passes --sRegShift and the like.\n\
                 register_shifts = {{ s = 100, t = 200, b = 300, u = 400 }}\n",
                Value::from(self.include.to_vec()),
                inline(defines),
            ),
            ..Imported::default()
        };
        for (line, name, is_defined) in config.conditions {
            let (state, remedy) = if is_defined {
                ("defined", String::new())
            } else {
                ("undefined", format!("; `--define {name}` imports the other branch"))
            };
            self.warn(
                &mut imported,
                line,
                format!("a manifest has no conditions, so `{name}` was taken as {state}{remedy}"),
            );
        }
        for job in &config.jobs {
            self.add(job, &mut imported).map_err(|error| self.blame(job.line, error))?;
        }
        imported.warnings.sort_by_key(|warning| warning.line);
        Ok(imported)
    }

    fn add(&self, job: &Job, imported: &mut Imported) -> Result<()> {
        let option = |name| job.options.get(name).map(String::as_str);
        let profile =
            option("-T").ok_or_else(|| Error::invalid("the line has no profile").hint("add one, such as `-T ps`"))?;
        let stage = STAGES.iter().find(|(name, _)| *name == profile).map(|(_, stage)| *stage);
        if stage.is_none() && profile != "lib" {
            return Err(Error::unknown("profile", profile, STAGES.iter().map(|(name, _)| *name).chain(["lib"])));
        }
        let entry = stage.map(|_| option("-E").unwrap_or("main"));
        let written = job.source.replace('\\', "/");
        let source = ProjectPath::verbatim(self.source_dir).join(&written).tidy();
        let (wanted, mut lost) = (name(&written, option("-o"), option("-s")), Vec::new());
        let name = imported.claim(&wanted, entry);
        lost.extend(
            (name != wanted)
                .then(|| format!("one table can't hold several lines' permutations, so these are the shader `{name}`")),
        );
        lost.extend(option("-m").map(|model| {
            format!("`-m {model}` is left out: SPIR-V has no shader model; set `version` on an hlsl target")
        }));
        lost.extend((!job.unknown.is_empty()).then(|| format!("`{}` is left out", job.unknown.join(" "))));
        let content = self.snapshot.read(&ProjectPath::verbatim(&source));
        lost.extend(
            matches!(content, Content::Absent)
                .then(|| format!("`{source}` does not exist; `--source-dir` says where sources are")),
        );
        let mut keys =
            vec![("name", Value::from(name).to_string()), ("source", Value::from(source.as_str()).to_string())];
        keys.extend(
            (!matches!(Language::from_file_name(&source), Language::Hlsl | Language::Slang))
                .then(|| ("language", "\"hlsl\"".to_owned())),
        );
        keys.extend(
            [("stage", stage), ("entry", entry)]
                .into_iter()
                .filter_map(|(key, text)| Some((key, Value::from(text?).to_string()))),
        );
        if content.source().is_some_and(|source| source.pack_matrix_pragma(MatrixOrder::Row).is_some()) {
            keys.push(("matrix_order", "\"row\"".to_owned()));
        }
        match option("-O") {
            Some("0") => keys.push(("optimize", "\"none\"".to_owned())),
            Some(level @ ("1" | "2")) => lost.push(format!("`-O {level}` becomes full optimisation")),
            Some("3") | None => {}
            Some(other) => return Err(Error::unknown("optimisation level", other, ["0", "1", "2", "3"])),
        }
        let (mut defines, mut axes) = (IndexMap::new(), IndexMap::new());
        for (name, texts) in &job.defines {
            let mut values: Vec<Value> = texts.iter().map(|text| value(text.as_deref())).collect();
            values.iter().try_for_each(|value| Setting::new(name, value).map(drop))?;
            if values.len() == 1 {
                defines.insert(name.as_str(), values.remove(0))
            } else {
                axes.insert(name.as_str(), values.into())
            };
        }
        keys.extend(
            [("defines", defines), ("axes", axes)]
                .into_iter()
                .filter(|(_, table)| !table.is_empty())
                .map(|(key, table)| (key, inline(table))),
        );
        imported.manifest += "\n[[shader]]\n";
        imported.manifest.extend(keys.iter().map(|(key, text)| format!("{key} = {text}\n")));
        imported.tables += 1;
        lost.into_iter().for_each(|message| self.warn(imported, job.line, message));
        Ok(())
    }

    fn warn(&self, imported: &mut Imported, line: u32, message: String) {
        if imported.said.insert((line, message.clone())) {
            imported.warnings.push(Diagnostic { file: self.file.to_owned(), line, ..Diagnostic::warning(message) });
        }
    }

    fn blame(&self, line: u32, mut error: Error) -> Error {
        (error.diagnostic.file, error.diagnostic.line) = (self.file.to_owned(), line);
        error
    }
}

impl Imported {
    /// `wanted`, or a numbered form of it if that already has this entry point.
    fn claim(&mut self, wanted: &str, entry: Option<&str>) -> String {
        let mut name = wanted.to_owned();
        while self
            .entries
            .get(&name)
            .is_some_and(|taken| taken.iter().any(|other| other.as_deref().zip(entry).is_none_or(|(a, b)| a == b)))
        {
            let count = self.namesakes.entry(wanted.to_owned()).or_insert(1);
            *count += 1;
            name = format!("{wanted}-{count}");
        }
        self.entries.entry(name.clone()).or_default().push(entry.map(str::to_owned));
        name
    }
}

/// As ShaderMake names its outputs, but without the entry point, which a look-up gives apart.
fn name(source: &str, folder: Option<&str>, suffix: Option<&str>) -> String {
    let path = Path::new(source.trim_start_matches("../")).with_extension("");
    let path =
        folder.map_or_else(|| path.clone(), |folder| Path::new(folder).join(path.file_name().unwrap_or_default()));
    let name = format!("{}{}", ProjectPath::parse(&path.to_string_lossy()).tidy(), suffix.unwrap_or_default());
    Some(name.replace(|character: char| character.is_control() || "{}".contains(character), "_"))
        .filter(|name| !name.is_empty())
        .unwrap_or("_".to_owned())
}

/// A number only where that spells the same macro.
fn value(text: Option<&str>) -> Value {
    let number = |text: &str| text.parse::<i64>().ok().filter(|number| number.to_string() == text);
    text.map_or(true.into(), |text| number(text).map_or_else(|| text.into(), Value::from))
}

fn inline(table: IndexMap<&str, Value>) -> String {
    Value::Table(table.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()).to_string()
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
