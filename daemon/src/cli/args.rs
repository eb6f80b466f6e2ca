//! The flags that several commands share.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, Parser, ValueEnum};
use shaderd_client::MANIFEST_NAME;
use shaderd_client::daemon::default_data_dir;
use shaderd_engine::Error;
use shaderd_engine::vfs::{from_native, real_path};
use shaderd_proto::{BuildRequest, Project, ToolPaths, VariantName};

use super::failure::Result;
use super::files::read_text;
use super::usage_list;

#[derive(Parser)]
#[command(next_help_heading = "Project options")]
pub struct Globals {
    /// Use the project in or above DIR [default: the current folder]
    #[arg(short = 'C', global = true, value_name = "DIR", conflicts_with = "manifest")]
    pub directory: Option<PathBuf>,
    /// Use this manifest
    #[arg(long, global = true, value_name = "FILE")]
    pub manifest: Option<PathBuf>,
    /// Write outputs to DIR instead of the manifest's `out`
    #[arg(long, global = true, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Search DIR for includes, before the manifest's folders
    #[arg(short = 'I', long = "include", global = true, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Define a macro for every shader
    #[arg(long = "define", global = true, value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Turn source-level debug info on or off for every shader
    #[arg(long, global = true, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    debug: Option<bool>,
    /// Set the optimisation level of every shader
    #[arg(long, global = true, value_name = "LEVEL", value_parser = ["performance", "size", "none"])]
    optimize: Option<String>,
    /// Choose how errors and warnings are shown
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// Do the work in this process, and leave nothing running
    #[arg(long, global = true)]
    pub no_daemon: bool,
    /// Keep the cache below this size, such as 500MiB [default: 10GiB]
    #[arg(long, global = true, value_name = "SIZE", env = "SHADERD_CACHE_SIZE")]
    cache_size: Option<ByteSize>,
}

#[derive(Args)]
pub struct Selection {
    /// Build only these shaders [default: all]
    #[arg(value_name = "SHADER")]
    pub shaders: Vec<String>,
    /// Build only this target; repeat the option for several
    #[arg(long = "target", value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Build only the variants in this list, which `shaderd usage` writes
    #[arg(long, value_name = "FILE")]
    pub usage: Option<PathBuf>,
    /// Run at most N compiles at once [default: one per core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub jobs: Option<u32>,
}

#[derive(Args)]
pub struct Depfile {
    /// Write a rule to FILE that tells Ninja or Make when to run this command again
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Make that rule for this file, such as a stamp file, instead of the command's own outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// Show each with its line of source
    Human,
    /// Show each as `file:line:column: error: message`, for IDEs and CI
    Gcc,
}

#[derive(Args)]
pub struct Variant {
    /// The shader's name in the manifest
    shader: String,
    /// The target, which is needed if the shader has several
    #[arg(long)]
    target: Option<String>,
    /// The entry point, which is needed if the shader has several
    #[arg(long)]
    entry: Option<String>,
    /// Set an axis; one that is not set has its first value
    #[arg(short = 'D', value_name = "AXIS=VALUE", value_parser = axis_setting)]
    permutation: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    pub variant: Variant,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Globals {
    /// The manifest's path, and the project's root.
    pub fn locate(&self) -> Result<(String, PathBuf)> {
        let start = self.manifest.as_ref().or(self.directory.as_ref()).map_or(Path::new("."), PathBuf::as_path);
        let manifest = shaderd_client::find_manifest(start)?;
        let root = real_path(&Path::new(&manifest).with_file_name("."))?;
        Ok((manifest, root))
    }

    /// Where to write a manifest, and the root that it would have. There must be none yet.
    pub fn new_manifest(&self) -> Result<(PathBuf, PathBuf)> {
        let path =
            self.manifest.clone().unwrap_or_else(|| self.directory.clone().unwrap_or_default().join(MANIFEST_NAME));
        if path.exists() {
            return Err(Error::invalid(format!("`{}` already exists", path.display()))
                .hint("edit it, or remove it first")
                .into());
        }
        let root = real_path(&path.with_file_name("."))?;
        Ok((path, root))
    }

    pub fn project(&self) -> Result<Project> {
        let (manifest, root) = self.locate()?;
        // Paths on the command line start at the current folder. Keys must not hold where that is.
        let from_root = |path: &PathBuf| -> Result<String> {
            let here = real_path(Path::new("."))?;
            let path = match pathdiff::diff_paths(&here, &root) {
                Some(to_here) if !path.has_root() => to_here.join(path),
                // On Windows, `\a` takes its drive from here.
                _ => here.join(path),
            };
            let path = from_native(&path).to_string();
            Ok(if path.is_empty() { ".".to_owned() } else { path })
        };
        Ok(Project {
            out: self.out.as_ref().map(from_root).transpose()?,
            include: self.include.iter().map(from_root).collect::<Result<_>>()?,
            defines: self.defines.clone(),
            debug: self.debug,
            optimize: self.optimize.clone(),
            cache_size: self.cache_size(),
            poll: false,
            tools: Some(tool_paths()?),
            remote: Some(shaderd_client::remote_overrides()?),
            data_dir: Some(default_data_dir()?.to_string_lossy().into_owned()),
            manifest,
        })
    }

    pub fn cache_size(&self) -> Option<u64> {
        self.cache_size.map(|size| size.as_u64())
    }
}

impl Selection {
    pub fn request(&self, project: Project) -> Result<BuildRequest> {
        Ok(BuildRequest {
            project: Some(project),
            shaders: self.shaders.clone(),
            targets: self.targets.clone(),
            jobs: self.jobs.unwrap_or(0),
            usage: self.usage.as_deref().map(usage_list::read).transpose()?,
            umask: shaderd_engine::umask(),
            ..BuildRequest::default()
        })
    }
}

impl Variant {
    pub fn name(&self) -> VariantName {
        VariantName {
            shader: self.shader.clone(),
            entry: self.entry.clone().unwrap_or_default(),
            target: self.target.clone().unwrap_or_default(),
            permutation: self.permutation.iter().cloned().collect(),
        }
    }
}

pub fn tool_paths() -> Result<ToolPaths> {
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    Ok(ToolPaths { program, ..shaderd_client::tool_paths() })
}

/// From a file or a variable; never from a flag, since anyone can read a command line.
pub fn token(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let token = file.map(read_text).transpose()?.or(std::env::var(variable).ok());
    match token.as_deref().map(str::trim) {
        Some(token) if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Err(Error::invalid("a token must be one word of printable ASCII").into())
        }
        token => Ok(token.map(str::to_owned)),
    }
}

fn axis_setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(axis, value)| (axis.to_owned(), value.to_owned())).ok_or("expected AXIS=VALUE")
}
