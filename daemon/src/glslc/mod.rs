//! The drop-in for glslc: compiles a command line's files through the engine, and words the result as glslc would.

pub mod args;

use std::path::Path;

use shaderd_build::depfile;
use shaderd_compiler::{
    AnyCompiler, BackOptions, Format, FrontEnd, FrontOptions, Glslang, GlslcOptions, GlslcOutput, Goal, Optimize,
    Request, Stage, StageSource, Topic, Version,
};
use shaderd_engine::project::Family;
use shaderd_engine::requests::{Call, standalone};
use shaderd_engine::vfs::{ProjectPath, Root, from_native};
use shaderd_engine::{Cancel, Engine, Error, Remark, Result};
use shaderd_proto::{Diagnostic, GlslcFile, GlslcRequest, GlslcResponse};
use shaderd_tools::count;

use self::args::{Command, Dependencies, Input, Invocation, STDIO, WordFormat};

/// The path that stands for standard input.
const STDIN_SOURCE: &str = "<stdin>";
const WORDS_PER_LINE: usize = 4;

/// What glslc would have printed and written so far.
#[derive(Default)]
struct Transcript {
    response: GlslcResponse,
    warnings: u64,
    errors: u64,
}

pub fn run(engine: &Engine, request: &GlslcRequest, cancel: &Cancel) -> Result<GlslcResponse> {
    let Command::Compile(invocation) = args::parse(&request.arguments).map_err(Error::invalid)? else {
        return Err(Error::invalid("the arguments ask for no compile"));
    };
    let setting = standalone::Setting {
        folder: Path::new(&request.directory),
        supplied: invocation.reads_stdin().then(|| (ProjectPath::verbatim(STDIN_SOURCE), request.stdin.clone())),
        remote: request.remote.clone(),
        cache_size: request.cache_size,
    };
    let call = Call { engine, session: standalone::open(engine, setting)?, cancel };
    let mut transcript = Transcript::default();
    for warning in &invocation.warnings {
        transcript.response.stderr += &format!("glslc: warning: {warning}\n");
    }
    for input in &invocation.inputs {
        transcript.compile(&call, &invocation, input)?;
    }
    transcript.show_counts();
    call.trim_cache();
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
        let compiled = standalone::compile(call, family(invocation, input, root))?;
        if compiled.remarks.iter().any(|remark| remark.topic == Topic::NoStage) {
            self.refuse(&no_stage_message(path));
            return Ok(());
        }
        let errors_before = self.errors;
        for remark in &compiled.remarks {
            self.show(invocation, remark);
        }
        match compiled.code {
            Some(code) if self.errors == errors_before => self.add_outputs(invocation, path, code, &compiled.files)?,
            _ => self.response.failed = true,
        }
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

    fn show(&mut self, invocation: &Invocation, Remark { diagnostic, topic }: &Remark) {
        // Builds take any text that glslc would not have printed for a failure.
        if matches!(topic, Topic::NotOptimized | Topic::LetterCase) {
            tracing::warn!("{diagnostic}");
            return;
        }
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

fn family(invocation: &Invocation, input: &Input, root: &Root) -> Family {
    let Invocation { opengl, assembly, auto_bind, auto_locations, only_preprocess, debug, .. } = *invocation;
    let hlsl = input.hlsl.unwrap_or(input.path.ends_with(".hlsl"));
    let (stage, stage_source) = match (input.stage, stage_of_extension(&input.path)) {
        (Some(stage), _) => (stage, StageSource::Given),
        (_, Some(stage)) => (stage, StageSource::FileName),
        _ => (Stage::Vertex, StageSource::Pragma),
    };
    let standard = invocation.standard.clone();
    let glslc =
        GlslcOptions { hlsl, stage: stage_source, standard, opengl, auto_bind, auto_locations, only_preprocess };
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
    let front = FrontEnd {
        compiler: AnyCompiler::Glslang(Glslang::Glslc(glslc)),
        identity: Vec::new(),
        options,
        goal: Goal::Code,
    };
    let back = BackOptions {
        format: Format::Spirv,
        version: None,
        units_per_set: 0,
        shares_slots: false,
        vulkan,
        optimize: invocation.optimize.unwrap_or(Optimize::None),
        debug,
        capabilities: None,
        finisher: Vec::new(),
        glslc: Some(GlslcOutput { opengl, assembly }),
    };
    let request = Request {
        source: from_native(Path::new(if input.path == STDIO { STDIN_SOURCE } else { &input.path })),
        include: invocation.include.iter().map(|folder| from_native(Path::new(folder))).collect(),
        defines: invocation.defines.clone(),
        ..Request::default()
    };
    // The output tells apart the compiles of one source, for what is remembered of each.
    let output = root.parse(invocation.output.as_deref().unwrap_or_default());
    Family::standalone(request, front, back, output.to_string())
}

/// glslc does not look behind `.glsl`.
fn stage_of_extension(path: &str) -> Option<Stage> {
    let (_, extension) = path.rsplit_once('.')?;
    // Unlike a manifest, glslc knows no extension in capitals.
    if extension.contains(char::is_uppercase) { None } else { Stage::from_file_name(&format!(".{extension}")) }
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
    let numbers: Vec<_> =
        code.as_chunks().0.iter().map(|word| format!("{:#010x}", u32::from_le_bytes(*word))).collect();
    let lines: Vec<_> = numbers.chunks(WORDS_PER_LINE).map(|line| line.join(",")).collect();
    format!("{open}{}{close}\n", lines.join(",\n")).into_bytes()
}

/// With the system's words for the error, and not its number.
pub fn cannot_open(kind: &str, path: &str, error: &std::io::Error) -> String {
    format!("cannot open {kind} file: '{path}': {}", error.to_string().split(" (os").next().unwrap_or_default())
}
