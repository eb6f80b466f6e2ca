//! `import`.

use std::io::Write;
use std::path::Path;

use shaderd_engine::Error;
use shaderd_engine::vfs::{Files, MidSave, Snapshot, from_native};
use shaderd_tools::count;
use shaderd_tools::shadermake::Import;

use super::args::Globals;
use super::failure::Result;
use super::files::read_text;
use super::render;

pub fn run(globals: &Globals, config: &Path, source_dir: Option<&Path>) -> Result<()> {
    let (path, root) = globals.new_manifest()?;
    let text = read_text(config)?;
    let import = Import {
        file: &from_root(&root, config)?,
        text: &text,
        snapshot: &Snapshot::new(Files::in_folder(&root), MidSave::TakeAsIs),
        source_dir: &from_root(&root, source_dir.unwrap_or(&config.with_file_name(".")))?,
        include: &globals.include.iter().map(|folder| from_root(&root, folder)).collect::<Result<Vec<_>>>()?,
        defines: &globals.defines,
    };
    let imported = import.run()?;
    fs_err::File::create_new(&path)?.write_all(imported.manifest.as_bytes())?;
    render::diagnostics(globals, &imported.warnings);
    render::note(format!("wrote `{}` with {}", path.display(), count(imported.tables, "shader table")));
    render::note(
        "note: ShaderMake's command line is not in its config; check the platform, register shifts and matrix order in the manifest",
    );
    Ok(())
}

fn from_root(root: &Path, path: &Path) -> Result<String> {
    let not_found = |error: std::io::Error| Error::from(error).context(format!("cannot find `{}`", path.display()));
    let real = path.canonicalize().map_err(not_found)?;
    let relative = from_native(&pathdiff::diff_paths(real, root.canonicalize()?).unwrap_or_default()).to_string();
    Ok(if relative.is_empty() { ".".to_owned() } else { relative })
}
