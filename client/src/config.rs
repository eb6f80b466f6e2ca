//! Which project a client wants, and where its daemon is.

use std::io;
use std::path::{Path, PathBuf};

use shaderd_proto::{Diagnostic, Project, RemoteOverrides, ToolPaths};

use crate::daemon::{self, Connection, Launcher};
use crate::{Error, Result};

/// The file that marks a project's root.
pub const MANIFEST_NAME: &str = "shaderd.toml";

/// A project and the way to its daemon.
#[derive(Clone, Debug)]
pub struct Config {
    /// The manifest and its overrides. Set the same overrides as the build does, to get the same code.
    pub project: Project,
    route: Route,
}

#[derive(Clone)]
enum Route {
    Local(Launcher),
    Remote { address: String, token: Option<String> },
}

/// Leaves out the token.
impl std::fmt::Debug for Route {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Local(launcher) => launcher.fmt(formatter),
            Self::Remote { address, .. } => address.fmt(formatter),
        }
    }
}

impl Config {
    /// A project on this machine. `path` is its manifest, or a folder at or under its root.
    ///
    /// The daemon is that of `SHADERD_CACHE_DIR`, or of the user's cache folder. If none is running, the
    /// program that `SHADERD_BIN` names is started, or else `shaderd` from `PATH`.
    pub fn project(path: impl AsRef<Path>) -> Result<Self> {
        let project = Project {
            manifest: find_manifest(path.as_ref())?,
            tools: Some(tool_paths()),
            remote: Some(remote_overrides()?),
            cache_size: cache_size()?,
            data_dir: Some(daemon::default_data_dir()?.to_string_lossy().into_owned()),
            ..Project::default()
        };
        let program = std::env::var_os("SHADERD_BIN").map_or_else(|| "shaderd".into(), PathBuf::from);
        Ok(Self { project, route: Route::Local(Launcher::new(daemon::default_cache_dir()?, program)) })
    }

    /// A project of a daemon that listens on `address` (`HOST:PORT`). `project` is the name of the project's
    /// folder there; it may be empty if only one is open.
    pub fn remote(address: &str, project: &str, token: Option<&str>) -> Self {
        let route = Route::Remote { address: address.to_owned(), token: token.map(str::to_owned) };
        Self { project: Project { manifest: project.to_owned(), ..Project::default() }, route }
    }

    /// Uses the daemon of another cache folder, and starts it with `program` if need be.
    pub fn with_daemon(mut self, cache_dir: impl Into<PathBuf>, program: impl Into<PathBuf>) -> Self {
        let program = program.into();
        if let Some(tools) = &mut self.project.tools {
            tools.program = program_path(&program);
        }
        Self { route: Route::Local(Launcher::new(cache_dir.into(), program)), ..self }
    }

    pub(crate) async fn connect(&self) -> Result<Connection> {
        match &self.route {
            Route::Local(launcher) => launcher.connect_or_start().await,
            Route::Remote { address, token } => daemon::over_tcp(address, token.as_deref()).await,
        }
    }
}

/// The absolute path of the manifest that `path` is, or of the nearest one in or above that folder.
pub fn find_manifest(path: &Path) -> Result<String> {
    let missing = |error: io::Error| io::Error::new(error.kind(), format!("cannot find `{}`: {error}", path.display()));
    let manifest = if path.metadata().map_err(missing)?.is_dir() {
        let folder = dunce::simplified(&fs_err::canonicalize(path)?).to_owned();
        let found = folder.ancestors().map(|folder| folder.join(MANIFEST_NAME)).find(|manifest| manifest.exists());
        found.ok_or(Error::NoManifest(folder))?
    } else {
        std::path::absolute(path)?
    };
    let not_text =
        |path: std::ffi::OsString| io::Error::other(format!("the path `{}` is not UTF-8", path.display())).into();
    manifest.into_os_string().into_string().map_err(not_text)
}

fn cache_size() -> Result<Option<u64>> {
    let Some(text) = std::env::var("SHADERD_CACHE_SIZE").ok().filter(|text| !text.is_empty()) else { return Ok(None) };
    let size = text.parse::<bytesize::ByteSize>().map_err(|_| {
        Error::Refused(
            Diagnostic::error(format!("SHADERD_CACHE_SIZE is `{text}`, and not a size such as 500MiB")).into(),
        )
    })?;
    Ok(Some(size.as_u64()))
}

/// Where this process's environment says that compilers are.
pub fn tool_paths() -> ToolPaths {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let folder =
        |name| std::path::absolute(variable(name)).map(|path| path.to_string_lossy().into_owned()).unwrap_or_default();
    let usual_sdk = || std::env::var("ProgramFiles(x86)").map(|programs| programs + r"\Windows Kits\10");
    ToolPaths {
        slang: folder("SHADERD_SLANG"),
        dxc: folder("SHADERD_DXC"),
        vulkan_sdk: folder("VULKAN_SDK"),
        windows_sdk: std::env::var("WindowsSdkDir").or_else(|_| usual_sdk()).unwrap_or_default(),
        path: variable("PATH"),
        program: program_path(Path::new(&variable("SHADERD_BIN"))),
    }
}

/// Empty for a name that is looked up on `PATH`.
fn program_path(program: &Path) -> String {
    let has_folder = program.parent().is_some_and(|folder| folder != Path::new(""));
    let path = std::path::absolute(program).ok().filter(|_| has_folder);
    path.unwrap_or_default().to_string_lossy().into_owned()
}

/// What this process's `SHADERD_REMOTE_*` variables say.
pub fn remote_overrides() -> Result<RemoteOverrides> {
    let file = |name| remote_file(name).map(|text| text.map(String::into_bytes));
    let headers = remote_secret("HEADERS")?.unwrap_or_default();
    Ok(RemoteOverrides {
        cache: remote_variable("CACHE"),
        executor: remote_variable("EXECUTOR"),
        read_only: remote_variable("READ_ONLY").map(|value| !matches!(value.as_str(), "" | "0" | "false")),
        // A value such as `no` must not give a secret away.
        insecure: matches!(remote_variable("INSECURE").as_deref(), Some("1" | "true")),
        token: remote_secret("TOKEN")?,
        login: remote_secret("LOGIN")?,
        headers: headers.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect(),
        certificate: file("CERT_FILE")?,
        key: file("KEY_FILE")?,
        authority: file("CA_FILE")?,
    })
}

fn remote_variable(name: &str) -> Option<String> {
    std::env::var(format!("SHADERD_REMOTE_{name}")).ok()
}

/// The text of the file that a variable names. An error leaves out the path, in case the secret itself was put there.
fn remote_file(name: &str) -> Result<Option<String>> {
    let Some(path) = remote_variable(name).filter(|path| !path.is_empty()) else { return Ok(None) };
    let bytes = std::fs::read(path).map_err(|error| {
        let unreadable = Diagnostic::error(format!("cannot read the file that SHADERD_REMOTE_{name} names: {error}"));
        let hint = Some("set it to the path of the file, and not to its contents; or unset it".to_owned());
        Error::Refused(Diagnostic { hint, ..unreadable }.into())
    })?;
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// From the file that `NAME_FILE` names, or else from `NAME`.
fn remote_secret(name: &str) -> Result<Option<String>> {
    let text = remote_file(&format!("{name}_FILE"))?.or_else(|| remote_variable(name));
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty()))
}
