//! The drop-in for glslc.

pub mod args;

use shaderd_build::depfile;
use shaderd_compiler::{
    DropInOutput, FrontOptions, Glslang, GlslcOptions, Optimize, Request, Stage, StageSource, Topic, Version,
};
use shaderd_engine::requests::{Call, standalone};
use shaderd_engine::vfs::ProjectPath;
use shaderd_engine::{Cancel, Engine, Error, Result};
use shaderd_proto::{Diagnostic, GlslcFile, GlslcRequest, GlslcResponse};
use shaderd_tools::count;

use self::args::{Dependencies, Input, Invocation, WordFormat};
use super::{Command, CompileSpec, STDIO, cannot_open, check_destinations, hex_lines, open, shown};

/// The path that stands for standard input.
const STDIN_SOURCE: &str = "<stdin>";
const WORDS_PER_LINE: usize = 4;

/// What glslc would have printed and written so far.
#[derive(Default)]
struct Transcript {
    response: GlslcResponse,
    /// The inputs and their includes.
    sources: Vec<ProjectPath>,
    warnings: u64,
    errors: u64,
}

pub fn run(engine: &Engine, request: &GlslcRequest, cancel: &Cancel) -> Result<GlslcResponse> {
    let Command::Compile(mut invocation) = args::parse(&request.arguments).map_err(Error::invalid)? else {
        return Err(Error::invalid("the arguments do not ask for a compile"));
    };
    let call = open(engine, request, invocation.reads_stdin().then_some(STDIN_SOURCE), cancel)?;
    invocation.read_limits(call.session.root().folder()).map_err(Error::invalid)?;
    let mut transcript = Transcript::default();
    for warning in &invocation.warnings {
        transcript.response.stderr += &format!("glslc: warning: {warning}\n");
    }
    for input in &invocation.inputs {
        transcript.compile(&call, &invocation, input)?;
    }
    transcript.show_counts();
    call.trim_cache();
    check_destinations(call.session.root(), &transcript.response.files, &transcript.sources)?;
    Ok(transcript.response)
}

impl Transcript {
    fn compile(&mut self, call: &Call, invocation: &Invocation, input: &Input) -> Result<()> {
        let path = input.path.as_str();
        let root = call.session.root();
        if path != STDIO
            && let Err(error) = root.folder().join(path).metadata()
        {
            self.refuse(&cannot_open("input", path, &error));
            return Ok(());
        }
        let compiled = standalone::compile(call, compile_spec(invocation, input).into_family(root))?;
        if compiled.remarks.iter().any(|remark| remark.topic == Topic::NoStage) {
            self.refuse(&no_stage_message(path));
            return Ok(());
        }
        let errors_before = self.errors;
        for remark in shown(&compiled.remarks) {
            self.show(invocation, &remark.diagnostic);
        }
        match compiled.code {
            Some(code) if self.errors == errors_before => self.add_outputs(invocation, path, code, &compiled.files)?,
            _ => self.response.failed = true,
        }
        self.sources.extend(compiled.files);
        Ok(())
    }

    /// `sources` are the input at `path` and its includes.
    fn add_outputs(
        &mut self,
        invocation: &Invocation,
        path: &str,
        code: Vec<u8>,
        sources: &[ProjectPath],
    ) -> Result<()> {
        let usual = usual_output(invocation, path);
        let output = invocation.output.as_deref();
        if invocation.dependencies == Some(Dependencies::InsteadOfCode) {
            self.add_file(output.unwrap_or(STDIO), depfile_rule(invocation, &usual, sources)?);
            return Ok(());
        }
        let default = if invocation.only_preprocess {
            STDIO
        } else if invocation.is_separate {
            &usual
        } else {
            "a.spv"
        };
        self.add_file(output.unwrap_or(default), format_words(code, invocation.word_format));
        if invocation.dependencies == Some(Dependencies::BesideCode) {
            let target = output.unwrap_or(&usual);
            let depfile = invocation.depfile.clone().unwrap_or_else(|| format!("{target}.d"));
            self.add_file(&depfile, depfile_rule(invocation, target, sources)?);
        }
        Ok(())
    }

    fn add_file(&mut self, path: &str, data: Vec<u8>) {
        self.response.files.push(GlslcFile { path: path.to_owned(), data });
    }

    fn show(&mut self, invocation: &Invocation, diagnostic: &Diagnostic) {
        if !diagnostic.is_error() && invocation.hide_warnings {
            return;
        }
        let is_error = diagnostic.is_error() || invocation.warnings_as_errors;
        if is_error {
            self.errors += 1;
        } else {
            self.warnings += 1;
        }
        let severity = if is_error { "error" } else { "warning" };
        let shown = Diagnostic { severity: severity.to_owned(), hint: None, ..diagnostic.clone() };
        self.response.stderr += &format!("{shown}\n");
    }

    fn show_counts(&mut self) {
        let mut counts = Vec::new();
        if self.warnings > 0 {
            counts.push(count(self.warnings, "warning"));
        }
        if self.errors > 0 {
            counts.push(count(self.errors, "error"));
        }
        if !counts.is_empty() {
            self.response.stderr += &format!("{} generated.\n", counts.join(" and "));
        }
    }

    fn refuse(&mut self, problem: &str) {
        self.response.stderr += &format!("glslc: error: {problem}\n");
        self.response.failed = true;
    }
}

fn no_stage_message(path: &str) -> String {
    match path.rsplit_once('.') {
        Some((_, extension @ ("glsl" | "hlsl"))) => {
            format!("'{path}': .{extension} file encountered but no -fshader-stage specified ahead")
        }
        _ if path == STDIO => "'-': -fshader-stage required when input is from standard input \"-\"".to_owned(),
        _ => format!("'{path}': file not recognized: File format not recognized"),
    }
}

/// The rule is for `output`, unless `-MT` names another target.
fn depfile_rule(invocation: &Invocation, output: &str, sources: &[ProjectPath]) -> Result<Vec<u8>> {
    let target = match &invocation.depfile_target {
        Some(target) => target.clone(),
        None => depfile::escape(output)?,
    };
    let prerequisites = sources.iter().map(|path| &**path).filter(|path| *path != STDIN_SOURCE);
    Ok(depfile::rule(&target, prerequisites)?.into_bytes())
}

fn compile_spec<'a>(invocation: &'a Invocation, input: &'a Input) -> CompileSpec<'a> {
    let Invocation { assembly, only_preprocess, preserves_bindings, debug, .. } = *invocation;
    let hlsl = input.hlsl.unwrap_or(input.path.ends_with(".hlsl"));
    let (stage, stage_source) = match (input.stage, stage_of_extension(&input.path)) {
        (Some(stage), _) => (stage, StageSource::Given),
        (_, Some(stage)) => (stage, StageSource::FileName),
        _ => (Stage::Vertex, StageSource::Pragma),
    };
    let (standard, tuning) = (invocation.standard.clone(), invocation.tuning.clone());
    let vulkan = Version { minor: invocation.vulkan_minor };
    let entry = match &input.entry {
        Some(entry) if hlsl => entry,
        _ => "main",
    };
    let options = FrontOptions {
        stage,
        entry: entry.to_owned(),
        vulkan,
        spirv: invocation.spirv.unwrap_or(vulkan.default_spirv()),
        debug,
    };
    let strips = invocation.optimize.is_some() && !debug;
    CompileSpec {
        source: if input.path == STDIO { STDIN_SOURCE } else { &input.path },
        include: &invocation.include,
        request: Request { defines: invocation.defines.clone(), ..Request::default() },
        output: DropInOutput { opengl: tuning.opengl, assembly, strips, preserves_bindings, never_legalizes: false },
        compiler: Glslang::Glslc(GlslcOptions { hlsl, stage: stage_source, standard, tuning, only_preprocess }),
        options,
        optimize: invocation.optimize.unwrap_or(Optimize::None),
        output_path: invocation.output.as_deref(),
    }
}

/// Unlike a manifest, glslc does not look behind `.glsl`, and knows no extension in capitals.
fn stage_of_extension(path: &str) -> Option<Stage> {
    Stage::from_extension(path.rsplit_once('.')?.1)
}

fn usual_output(invocation: &Invocation, path: &str) -> String {
    let name = path.rsplit(std::path::is_separator).next().unwrap_or(path);
    // Only these stay in the name, and not those of later stages.
    let is_kept = |extension: &str| matches!(extension, "vert" | "frag" | "tesc" | "tese" | "geom" | "comp");
    let stem = match name.rsplit_once('.') {
        Some((stem, extension)) if !is_kept(extension) => stem,
        _ => name,
    };
    format!("{stem}.{}", if invocation.assembly && !invocation.only_preprocess { "spvasm" } else { "spv" })
}

fn format_words(code: Vec<u8>, format: WordFormat) -> Vec<u8> {
    let (open, close) = match format {
        WordFormat::Binary => return code,
        WordFormat::CList => ("{", "}"),
        WordFormat::Numbers => ("", ""),
    };
    format!("{open}{}{close}\n", hex_lines(&code, WORDS_PER_LINE, "")).into_bytes()
}
