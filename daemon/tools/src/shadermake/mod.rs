//! Turns a ShaderMake project into a manifest, says what that could not carry over, and writes ShaderMake's files.

pub mod blobs;
mod command_line;
mod config;
mod permutations;
mod shaders;
mod table;
mod target;

use indexmap::{IndexMap, IndexSet};
use shaderd_engine::project::manifest::DefineValue;
use shaderd_engine::vfs::Snapshot;
use shaderd_engine::{Error, Result};
use shaderd_proto::Diagnostic;

use self::command_line::Platform;
pub use self::command_line::{CommandLine, Invocation};
use self::config::Condition;
use self::shaders::Shaders;
use self::table::{TableText, macro_value};
use self::target::Target;

pub struct Import<'a> {
    /// The config's path from the root, and its text.
    pub file: &'a str,
    pub text: &'a str,
    pub snapshot: &'a Snapshot,
    /// These two are for every run. The folders are from the root, and a define is `NAME` or `NAME=VALUE`.
    pub include: &'a [String],
    pub defines: &'a [String],
    pub runs: &'a [Invocation],
}

pub struct Imported {
    pub manifest: String,
    pub tables: u64,
    pub warnings: Vec<Diagnostic>,
    /// The arguments with which shaderd writes the files that each run wrote.
    pub blob_commands: Vec<Vec<String>>,
}

/// The line and message of each, since the runs and the expansions of one line would repeat them. The line is 0 for
/// what is about a command line.
type Warnings = IndexSet<(u32, String)>;

impl Import<'_> {
    pub fn run(&self) -> Result<Imported> {
        let mut project = TableText::default();
        project.set("include", self.include.to_vec());
        set_defines(&mut project, self.defines)?;
        let mut manifest = format!("[project]\n{}", project.0);
        let mut warnings = Warnings::new();
        let mut blob_commands = Vec::new();
        let mut target_names: Vec<String> = Vec::new();
        // Each with the targets that have it.
        let mut tables: IndexMap<TableText, Vec<String>> = IndexMap::new();
        for run in self.runs {
            if run.command.platform == Platform::Dxbc {
                warnings.insert((0, "the platform DXBC is left out, since shaderd does not run FXC".to_owned()));
                continue;
            }
            let format = Target(&run.command).format().to_string();
            let namesakes = target_names.iter().filter(|name| name.starts_with(&format)).count();
            let name = if namesakes == 0 { format } else { format!("{format}-{}", namesakes + 1) };
            manifest += &format!("\n[targets.{name}]\n{}", target_table(&run.command, &mut warnings)?.0);
            for table in self.shader_tables(run, &mut warnings)? {
                tables.entry(table).or_default().push(name.clone());
            }
            blob_commands.extend(blob_commands_of(&run.command, &name));
            target_names.push(name);
        }
        if target_names.is_empty() {
            return Err(Error::invalid("shaderd does not run FXC, and so makes no DXBC").hint("import DXIL or SPIRV"));
        }
        let table_count = tables.len() as u64;
        for (mut table, targets) in tables {
            if targets != target_names {
                table.set("targets", targets);
            }
            manifest += &format!("\n[[shader]]\n{}", table.0);
        }
        warnings.sort_by_key(|(line, _)| *line);
        let warnings = warnings.into_iter().map(|(line, message)| self.warning(line, message)).collect();
        Ok(Imported { manifest, tables: table_count, warnings, blob_commands })
    }

    fn shader_tables(&self, run: &Invocation, warnings: &mut Warnings) -> Result<Vec<TableText>> {
        let arguments = [self.defines, &run.command.define].concat();
        // ShaderMake compares the name with the whole argument, so `-D X=1` does not count for `#ifdef X`.
        let config = config::parse(self.text, |name| arguments.iter().any(|argument| argument == name))
            .map_err(|error| self.at_line(error.line, Error::invalid(error.message)))?;
        if !run.command.writes_files() {
            warnings.extend(config.conditions.iter().map(|condition| (condition.line, condition_warning(condition))));
        }
        let mut shaders = Shaders::new(run, self.snapshot, self.include, defines_by_name(&arguments)?);
        for line in &config.shader_lines {
            let mut said = Vec::new();
            shaders.add(line, &mut said).map_err(|error| self.at_line(line.number, error))?;
            warnings.extend(said.into_iter().map(|message| (line.number, message)));
        }
        Ok(shaders.tables().collect())
    }

    fn warning(&self, line: u32, message: String) -> Diagnostic {
        let file = if line == 0 { String::new() } else { self.file.to_owned() };
        Diagnostic { file, line, ..Diagnostic::warning(message) }
    }

    fn at_line(&self, line: u32, mut error: Error) -> Error {
        error.diagnostic.file = self.file.to_owned();
        error.diagnostic.line = line;
        error
    }
}

fn target_table(command: &CommandLine, warnings: &mut Warnings) -> Result<TableText> {
    let mut said = Vec::new();
    let mut table = Target(command).table(&mut said)?;
    set_defines(&mut table, &command.define)?;
    if (command.binary && !command.binary_blob) || (command.header && !command.header_blob) {
        said.push(
            "`shaderd blobs` puts a shader's permutations in one blob: the names of ShaderMake's separate files have a \
             hash that differs between C++ libraries"
                .to_owned(),
        );
    }
    warnings.extend(said.into_iter().map(|message| (0, message)));
    Ok(table)
}

fn set_defines(table: &mut TableText, arguments: &[String]) -> Result<()> {
    let defines = defines_by_name(arguments)?;
    table.set_table("defines", defines.iter().map(|(name, text)| (name.as_str(), macro_value(Some(text)))));
    Ok(())
}

fn defines_by_name(arguments: &[String]) -> Result<IndexMap<String, String>> {
    let read =
        |argument: &String| DefineValue::from_argument(argument).map(|(name, value)| (name.to_owned(), value.label));
    arguments.iter().map(read).collect()
}

fn blob_commands_of(command: &CommandLine, target: &str) -> Vec<Vec<String>> {
    let Some(out) = &command.out else { return Vec::new() };
    let mut for_binaries = Vec::from(["blobs", "--target", target, "-o", out].map(str::to_owned));
    for_binaries.extend(command.output_ext.iter().map(|extension| format!("--extension={extension}")));
    let mut commands = Vec::new();
    let wants_headers = command.header || command.header_blob;
    if command.binary || command.binary_blob || !wants_headers {
        commands.push(for_binaries.clone());
    }
    if wants_headers {
        commands.push([for_binaries, vec!["--headers".to_owned()]].concat());
    }
    commands
}

fn condition_warning(Condition { name, is_defined, .. }: &Condition) -> String {
    let taken_as = if *is_defined {
        "defined".to_owned()
    } else {
        format!("undefined; `--define {name}` imports the other branch")
    };
    format!("a manifest has no conditions, so `{name}` was taken as {taken_as}")
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn any_config_gives_an_error_at_a_line_or_a_manifest_that_parses(
        text in r#"((#if 1|#ifdef A|#else|#endif|// c|(a[.]hlsl|[.][.]/é|"b c"|\{a,b\}) -T (ps|lib|\{vs,cs\})( -D A| -D B=\{0,1\}| -E | -o | -s | -O | -m |--define=|[ {},="'\\é0x\x01]){0,5})\n){0,3}"#
    ) {
        use std::path::Path;

        use shaderd_engine::project::manifest::Manifest;
        use shaderd_engine::vfs::{Files, MidSave, ProjectPath};

        let snapshot = &Snapshot::new(Files::in_folder(Path::new("/")), MidSave::TakeAsIs);
        let command = CommandLine::parse_all(&[]).unwrap().remove(0);
        let runs = &[Invocation { command, source_dir: ".".to_owned(), include: Vec::new() }];
        let import = Import { file: "config", text: &text, snapshot, include: &[], defines: &[], runs };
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
