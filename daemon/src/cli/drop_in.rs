//! `glslc` and `glslang`: send the command line to the daemon, and write the files that come back.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use shaderd_engine::Error;
use shaderd_engine::project::manifest::{Limits, mib};
use shaderd_proto::{GlslcFile, GlslcRequest, GlslcResponse};

use super::args::Globals;
use super::backend::with_connection;
use super::failure::{Failure, Result};
use super::files::{print, refuse_index};
use super::render;
use crate::drop_in::{Command, STDIO, cannot_open, glslang, glslc};

/// The program that a drop-in stands in for.
#[derive(Clone, Copy)]
pub enum Model {
    Glslc,
    Glslang,
}

impl Model {
    pub fn of_command(word: &str) -> Option<Self> {
        match word {
            "glslc" => Some(Self::Glslc),
            "glslang" => Some(Self::Glslang),
            _ => None,
        }
    }

    /// On Windows, a caller may leave out `.exe`, and use any letter case.
    pub fn of_program(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_str()?.to_ascii_lowercase();
        match name.strip_suffix(".exe").unwrap_or(&name) {
            "glslangvalidator" => Some(Self::Glslang),
            name => Self::of_command(name),
        }
    }
}

/// Every failure is worded as the model words those of its own, and exits with 1.
pub async fn run(model: Model, globals: &Globals, arguments: Vec<OsString>) -> Result<()> {
    try_run(model, globals, arguments).await.map_err(|failure| {
        let Some(diagnostic) = failure.diagnostic() else { return failure };
        render::note(match model {
            Model::Glslc => format!("glslc: {diagnostic}"),
            Model::Glslang => format!("glslang: Error: {} (use -h for usage)", diagnostic.message),
        });
        Failure::Shader
    })
}

async fn try_run(model: Model, globals: &Globals, arguments: Vec<OsString>) -> Result<()> {
    let arguments = arguments.into_iter().map(into_utf8).collect::<Result<Vec<_>, _>>()?;
    let reads_stdin = match model {
        Model::Glslc => match glslc::args::parse(&arguments).map_err(Error::invalid)? {
            Command::Print(text) => return print(text),
            Command::Compile(invocation) => invocation.reads_stdin(),
        },
        Model::Glslang => match glslang::args::parse(&arguments).map_err(Error::invalid)? {
            Command::Print(text) => return print(text),
            Command::Compile(invocation) => invocation.input.is_none(),
        },
    };
    let mut stdin = Vec::new();
    if reads_stdin {
        io::stdin().take(mib(Limits::default().source_mib) + 1).read_to_end(&mut stdin)?;
    }
    let directory = into_utf8(std::env::current_dir()?.into())?;
    let remote = Some(shaderd_client::remote_overrides()?);
    let request = GlslcRequest { directory, arguments, stdin, remote, cache_size: globals.cache_size() };
    let response = with_connection(globals, async |mut connection| match model {
        Model::Glslc => Ok(connection.glslc(request.clone()).await?),
        Model::Glslang => Ok(connection.glslang(request.clone()).await?),
    });
    write_response(response.await?.into_inner())
}

fn write_response(response: GlslcResponse) -> Result<()> {
    let _ = io::stderr().write_all(response.stderr.as_bytes());
    for GlslcFile { path, data } in response.files {
        if path == STDIO {
            print(data)?;
        } else {
            refuse_index(Path::new(&path))?;
            shaderd_cache::retrying(|| std::fs::write(&path, &data))
                .map_err(|error| Error::environment(cannot_open("output", &path, &error)))?;
        }
    }
    match response.exit_code {
        _ if !response.failed => Ok(()),
        Some(code) => Err(Failure::Exit(code as u8)),
        None => Err(Failure::Shader),
    }
}

fn into_utf8(text: OsString) -> Result<String, Error> {
    text.into_string().map_err(|text| Error::invalid(format!("'{}' is not UTF-8", text.display())))
}
