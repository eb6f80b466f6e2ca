//! The drop-in for glslang, which is also called glslangValidator.

pub mod args;
mod preamble;

use shaderd_build::depfile;
use shaderd_compiler::{
    DropInOutput, FrontOptions, GLSLANG_RELEASE, Glslang, Optimize, Request, Stage, Topic, ValidatorOptions, Version,
};
use shaderd_engine::requests::standalone::{self, Compiled};
use shaderd_engine::{Cancel, Engine, Error, Result};
use shaderd_proto::{Diagnostic, GlslcFile, GlslcRequest, GlslcResponse};

use self::args::{GENERATOR, Invocation};
use self::preamble::Preamble;
use super::{Command, CompileSpec, STDIO, cannot_open, check_destinations, hex_lines, open, shown};

const COMPILE_FAILED: u32 = 2;
const LINK_FAILED: u32 = 3;
/// The path that stands for standard input.
const STDIN_SOURCE: &str = "stdin";
const WORDS_PER_LINE: usize = 8;

pub fn run(engine: &Engine, request: &GlslcRequest, cancel: &Cancel) -> Result<GlslcResponse> {
    let Command::Compile(invocation) = args::parse(&request.arguments).map_err(Error::invalid)? else {
        return Err(Error::invalid("the arguments do not ask for a compile"));
    };
    let stage = invocation.stage.expect("the arguments have been checked");
    let call = open(engine, request, invocation.input.is_none().then_some(STDIN_SOURCE), cancel)?;
    let root = call.session.root();
    if let Some(path) = &invocation.input {
        root.folder().join(path).metadata().map_err(|error| Error::invalid(cannot_open("input", path, &error)))?;
    }
    let compiled = standalone::compile(&call, compile_spec(&invocation, stage).into_family(root))?;
    call.trim_cache();

    let mut response = GlslcResponse { stderr: log(&invocation, &compiled), ..GlslcResponse::default() };
    let Some(code) = compiled.code else {
        let is_parsed = compiled.remarks.iter().any(|remark| remark.topic == Topic::Linking);
        let notice = b"SPIR-V is not generated for failed compile or link\n".to_vec();
        response.files.push(GlslcFile { path: STDIO.to_owned(), data: notice });
        response.failed = true;
        response.exit_code = Some(if is_parsed { LINK_FAILED } else { COMPILE_FAILED });
        return Ok(response);
    };
    let output = invocation.output.clone().unwrap_or_else(|| format!("{}.spv", stage.extension()));
    let data = if invocation.writes_text { as_text(&code, invocation.variable.as_deref()).into_bytes() } else { code };
    response.files.push(GlslcFile { path: output.clone(), data });
    if let Some(path) = &invocation.depfile {
        let on_disk = compiled.files.iter().skip(usize::from(invocation.input.is_none()));
        let rule = depfile::rule(&depfile::escape(&output)?, on_disk.map(|path| &**path))?;
        response.files.push(GlslcFile { path: path.clone(), data: rule.into_bytes() });
    }
    check_destinations(root, &response.files, &compiled.files)?;
    Ok(response)
}

fn compile_spec(invocation: &Invocation, stage: Stage) -> CompileSpec<'_> {
    let Preamble { defines, text, processes } = Preamble::new(&invocation.preamble, invocation.debug);
    let vulkan = invocation.vulkan.unwrap_or(Version { minor: 0 });
    CompileSpec {
        source: invocation.input.as_deref().unwrap_or(STDIN_SOURCE),
        include: &invocation.include,
        request: Request { defines, ..Request::default() },
        compiler: Glslang::Validator(ValidatorOptions { preamble: text, processes, ..invocation.options.clone() }),
        options: FrontOptions {
            stage,
            entry: invocation.entry.clone().unwrap_or_else(|| "main".to_owned()),
            vulkan,
            spirv: invocation.spirv.unwrap_or(vulkan.default_spirv()),
            debug: invocation.debug,
        },
        optimize: invocation.optimize.filter(|_| !invocation.never_optimizes).unwrap_or(Optimize::None),
        output: DropInOutput {
            opengl: invocation.options.tuning.opengl,
            strips: invocation.strips,
            never_legalizes: invocation.never_optimizes,
            ..DropInOutput::default()
        },
        output_path: invocation.output.as_deref(),
    }
}

fn log(invocation: &Invocation, compiled: &Compiled) -> String {
    let mut log = String::new();
    if invocation.hides_messages {
        return log;
    }
    if !invocation.hides_name {
        log += &format!("{}\n", invocation.input.as_deref().unwrap_or(STDIN_SOURCE));
    }
    for remark in shown(&compiled.remarks).filter(|remark| remark.diagnostic.is_error() || !invocation.hides_warnings) {
        let Diagnostic { severity, file, line, message, .. } = &remark.diagnostic;
        let place = if *line == 0 { String::new() } else { format!("{file}:{line}: ") };
        log += &format!("{}: {place}{message}\n", severity.to_uppercase());
    }
    log
}

fn as_text(code: &[u8], variable: Option<&str>) -> String {
    let comment = format!("\t// {GENERATOR}{GLSLANG_RELEASE}");
    let numbers = hex_lines(code, WORDS_PER_LINE, "\t");
    match variable {
        Some(name) => format!("{comment}\n\t #pragma once\nconst uint32_t {name}[] = {{\n{numbers}\n}};\n"),
        None => format!("{comment}\n{numbers}\n"),
    }
}
