//! `import`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use shaderd_engine::Error;
use shaderd_engine::vfs::{Files, MidSave, Snapshot, from_native};
use shaderd_tools::count;
use shaderd_tools::shadermake::{CommandLine, Import, Invocation};

use super::args::Globals;
use super::failure::Result;
use super::files::read_text;
use super::render;

#[derive(Args)]
pub struct Arguments {
    /// ShaderMake's config file [default: the one that its command line names]
    config: Option<PathBuf>,
    /// Start the config's paths at DIR [default: the config's folder]
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,
    /// ShaderMake's command line; for several platforms, put `--` before each command line
    #[arg(last = true, value_name = "SHADERMAKE_ARGS")]
    shadermake: Vec<String>,
}

pub fn run(globals: &Globals, arguments: &Arguments) -> Result<()> {
    let (path, root) = globals.new_manifest()?;
    let commands = CommandLine::parse_all(&arguments.shadermake)?;
    let config = the_config(arguments, &commands, &root)?;
    let text = read_text(&config)?;
    let mut runs = Vec::new();
    for command in commands {
        runs.push(locate_folders(command, arguments, &config, &root)?);
    }
    let mut include: Vec<String> =
        globals.include.iter().map(|folder| from_root(&root, folder)).collect::<Result<_>>()?;
    if runs.iter().all(|run| run.include == runs[0].include) {
        include.extend_from_slice(&runs[0].include);
        runs.iter_mut().for_each(|run| run.include.clear());
    }
    let import = Import {
        file: &from_root(&root, &config)?,
        text: &text,
        snapshot: &Snapshot::new(Files::in_folder(&root), MidSave::TakeAsIs),
        include: &include,
        defines: &globals.defines,
        runs: &runs,
    };
    let imported = import.run()?;
    fs_err::File::create_new(&path)?.write_all(imported.manifest.as_bytes())?;
    render::diagnostics(globals, &imported.warnings);
    render::note(format!("wrote `{}` with {}", path.display(), count(imported.tables, "shader table")));
    for words in &imported.blob_commands {
        let quote = |word: &String| if word.contains(' ') { format!("\"{word}\"") } else { word.clone() };
        let command = Vec::from_iter(words.iter().map(quote)).join(" ");
        render::note(format!("note: `shaderd {command}` builds, and writes ShaderMake's files"));
    }
    if arguments.shadermake.is_empty() {
        render::note(
            "note: this has ShaderMake's defaults; to carry your own options over, give its command line after `--`",
        );
    }
    Ok(())
}

fn the_config(arguments: &Arguments, commands: &[CommandLine], root: &Path) -> Result<PathBuf> {
    let mut named = arguments.config.iter().chain(commands.iter().filter_map(|command| command.config.as_ref()));
    let first = named.next().ok_or_else(|| Error::invalid("no config is named").hint("run `shaderd import CONFIG`"))?;
    for other in named {
        if from_root(root, other)? != from_root(root, first)? {
            let problem = format!("`{}` and `{}` are two configs", first.display(), other.display());
            return Err(Error::invalid(problem).hint("import each config by itself, with its own `--manifest`").into());
        }
    }
    Ok(first.clone())
}

/// ShaderMake's own paths start at the config's folder.
fn locate_folders(command: CommandLine, arguments: &Arguments, config: &Path, root: &Path) -> Result<Invocation> {
    let base = if command.ignore_config_dir { PathBuf::from(".") } else { config.with_file_name(".") };
    let own_source_dir = base.join(command.source_dir.clone().unwrap_or_default());
    Ok(Invocation {
        source_dir: from_root(root, arguments.source_dir.as_ref().unwrap_or(&own_source_dir))?,
        include: command.include.iter().map(|folder| from_root(root, &base.join(folder))).collect::<Result<_>>()?,
        command,
    })
}

fn from_root(root: &Path, path: &Path) -> Result<String> {
    let not_found = |error: std::io::Error| Error::from(error).context(format!("cannot find `{}`", path.display()));
    let real = path.canonicalize().map_err(not_found)?;
    let relative = from_native(&pathdiff::diff_paths(real, root.canonicalize()?).unwrap_or_default()).to_string();
    Ok(if relative.is_empty() { ".".to_owned() } else { relative })
}
