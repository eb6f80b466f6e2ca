//! `glslc`: sends the command line to the daemon, and writes the files that come back.

use std::ffi::OsString;
use std::io::{self, Read, Write};

use shaderd_engine::Error;
use shaderd_engine::project::manifest::{Limits, mib};
use shaderd_proto::{GlslcFile, GlslcRequest, GlslcResponse};

use super::args::Globals;
use super::backend::with_connection;
use super::failure::{Failure, Result};
use super::files::print;
use super::render;
use crate::glslc::args::{self, Command, HELP, STDIO};
use crate::glslc::cannot_open;

/// Every failure is worded as glslc words them, and exits with 1.
pub async fn run(globals: &Globals, arguments: Vec<OsString>) -> Result<()> {
    try_run(globals, arguments).await.map_err(|failure| match failure.diagnostic() {
        Some(diagnostic) => {
            render::note(format!("glslc: {diagnostic}"));
            Failure::Shader
        }
        None => failure,
    })
}

async fn try_run(globals: &Globals, arguments: Vec<OsString>) -> Result<()> {
    let arguments = arguments.into_iter().map(into_utf8).collect::<Result<Vec<_>, _>>()?;
    let invocation = match args::parse(&arguments).map_err(Error::invalid)? {
        Command::Help => return print(HELP),
        Command::Version => {
            return print(format!(
                "shaderd {} as glslc\n{}\n\nTarget: SPIR-V 1.0\n",
                env!("CARGO_PKG_VERSION"),
                shaderd_compiler::toolchain()
            ));
        }
        Command::Compile(invocation) => invocation,
    };
    let mut stdin = Vec::new();
    if invocation.reads_stdin() {
        io::stdin().take(mib(Limits::default().source_mib) + 1).read_to_end(&mut stdin)?;
    }
    let directory = into_utf8(std::env::current_dir()?.into())?;
    let remote = Some(shaderd_client::remote_overrides()?);
    let request = GlslcRequest { directory, arguments, stdin, remote, cache_size: globals.cache_size() };
    let response =
        with_connection(globals, async |mut connection| Ok(connection.glslc(request.clone()).await?.into_inner()))
            .await?;
    write_response(response)
}

fn write_response(response: GlslcResponse) -> Result<()> {
    let _ = io::stderr().write_all(response.stderr.as_bytes());
    for GlslcFile { path, data } in response.files {
        if path == STDIO {
            print(data)?;
        } else {
            shaderd_cache::retrying(|| std::fs::write(&path, &data))
                .map_err(|error| Error::environment(cannot_open("output", &path, &error)))?;
        }
    }
    if response.failed { Err(Failure::Shader) } else { Ok(()) }
}

fn into_utf8(text: OsString) -> Result<String, Error> {
    text.into_string().map_err(|text| Error::invalid(format!("'{}' is not UTF-8", text.display())))
}
