//! `import`.

use std::io::Write;
use std::path::Path;

use shaderd_engine::Error;
use shaderd_engine::vfs::{Files, MidSave, Snapshot};
use shaderd_tools::count;
use shaderd_tools::shadermake::Import;

use super::args::Globals;
use super::{Result, read_text, render};

pub fn run(globals: &Globals, config: &Path, source_dir: Option<&Path>) -> Result<()> {
    let ((path, root), text) = (globals.new_manifest()?, read_text(config)?);
    let from_root = |path: &Path| -> Result<String> {
        let relative = pathdiff::diff_paths(
            path.canonicalize()
                .map_err(|error| Error::from(error).context(format!("cannot find `{}`", path.display())))?,
            &root,
        )
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
        Ok(if relative.is_empty() { ".".to_owned() } else { relative })
    };
    let import = Import {
        file: &from_root(config)?,
        text: &text,
        snapshot: &Snapshot::new(Files::in_folder(&root), MidSave::TakeAsIs),
        source_dir: &from_root(source_dir.unwrap_or(&config.with_file_name(".")))?,
        include: &globals.include.iter().map(|folder| from_root(folder)).collect::<Result<Vec<_>>>()?,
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
