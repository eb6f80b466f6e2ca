//! The drop-in for glslc: compiles a command line's files through the engine, and words the result as glslc would.

pub mod args;

use std::path::Path;

use shaderd_build::depfile;
use shaderd_compiler::{
    AnyCompiler, BackOptions, Format, FrontEnd, FrontOptions, Glslang, GlslcOptions, GlslcOutput, Optimize, Request,
    Stage, StageSource, Topic, Version,
};
use shaderd_engine::project::Family;
use shaderd_engine::requests::{Call, standalone};
use shaderd_engine::vfs::{ProjectPath, Root};
use shaderd_engine::{Cancel, Engine, Error, Remark, Result};
use shaderd_proto::{Diagnostic, GlslcFile, GlslcRequest, GlslcResponse};

use self::args::{Command, Dependencies, Input, Invocation, STANDARD, Words};

/// The path that stands for standard input.
const STDIN: &str = "<stdin>";
const WORDS_PER_LINE: usize = 4;

#[derive(Default)]
struct Outcome {
    response: GlslcResponse,
    warnings: usize,
    errors: usize,
}

pub fn run(engine: &Engine, request: &GlslcRequest, cancel: &Cancel) -> Result<GlslcResponse> {
    let Command::Compile(invocation) = args::parse(&request.arguments).map_err(Error::invalid)? else {
        return Err(Error::invalid("the arguments ask for no compile"));
    };
    let reads_stdin = invocation.inputs.iter().any(|input| input.path == STANDARD);
    let setting = standalone::Setting {
        folder: Path::new(&request.directory),
        supplied: reads_stdin.then(|| (ProjectPath::verbatim(STDIN), request.stdin.clone())),
        remote: request.remote.clone(),
        cache_size: request.cache_size,
    };
    let call = Call { engine, session: standalone::open(engine, setting)?, cancel };
    let mut outcome = Outcome::default();
    invocation.warnings.iter().for_each(|warning| outcome.response.stderr += &format!("glslc: warning: {warning}\n"));
    for input in &invocation.inputs {
        outcome.compile(&call, &invocation, input)?;
    }
    let counts = [(outcome.warnings, "warning"), (outcome.errors, "error")].into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts.map(|(count, noun)| shaderd_tools::count(count as u64, noun)).collect();
    if !counts.is_empty() {
        outcome.response.stderr += &format!("{} generated.\n", counts.join(" and "));
    }
    call.trim_cache();
    Ok(outcome.response)
}

impl Outcome {
    fn compile(&mut self, call: &Call, invocation: &Invocation, input: &Input) -> Result<()> {
        let (path, root) = (input.path.as_str(), call.session.root());
        if let Some(error) = (path != STANDARD).then(|| root.folder().join(path).metadata().err()).flatten() {
            return self.refuse(cannot_open("input", path, &error));
        }
        let compiled = standalone::compile(call, family(invocation, input, root))?;
        if compiled.remarks.iter().any(|remark| remark.topic == Topic::NoStage) {
            return self.refuse(match path.rsplit_once('.') {
                Some((_, extension @ ("glsl" | "hlsl"))) => {
                    format!("'{path}': .{extension} file encountered but no -fshader-stage specified ahead")
                }
                _ if path == STANDARD => {
                    "'-': -fshader-stage required when input is from standard input \"-\"".to_owned()
                }
                _ => format!("'{path}': file not recognized: File format not recognized"),
            });
        }
        let errors_before = self.errors;
        for remark in &compiled.remarks {
            self.show(invocation, remark);
        }
        let Some(code) = compiled.code.filter(|_| self.errors == errors_before) else {
            self.response.failed = true;
            return Ok(());
        };
        let (usual, output) = (usual_output(invocation, path), invocation.output.as_deref());
        let mut write = |path: &str, data| self.response.files.push(GlslcFile { path: path.to_owned(), data });
        let rule = |target: &str| {
            let target = invocation.depfile_target.clone().map_or_else(|| depfile::escape(target), Ok)?;
            depfile::rule(&target, compiled.files.iter().map(|path| &**path).filter(|path| *path != STDIN))
                .map(String::into_bytes)
        };
        if invocation.dependencies == Some(Dependencies::Instead) {
            write(output.unwrap_or(STANDARD), rule(&usual)?);
            return Ok(());
        }
        let default = if invocation.only_preprocess {
            STANDARD
        } else if invocation.is_separate {
            &usual
        } else {
            "a.spv"
        };
        write(output.unwrap_or(default), format_words(code, invocation.words));
        if invocation.dependencies.is_some() {
            let target = output.unwrap_or(&usual);
            write(invocation.depfile.as_ref().unwrap_or(&format!("{target}.d")), rule(target)?);
        }
        Ok(())
    }

    fn show(&mut self, invocation: &Invocation, Remark { diagnostic, topic }: &Remark) {
        // Builds take any text that glslc would not have printed for a failure.
        if *topic == Topic::NotOptimized {
            return tracing::warn!("{diagnostic}");
        }
        if diagnostic.is_error() || !invocation.hide_warnings {
            let is_error = diagnostic.is_error() || invocation.warnings_as_errors;
            *if is_error { &mut self.errors } else { &mut self.warnings } += 1;
            let severity = if is_error { "error" } else { "warning" }.to_owned();
            self.response.stderr += &format!("{}\n", Diagnostic { severity, hint: None, ..diagnostic.clone() });
        }
    }

    fn refuse(&mut self, problem: String) -> Result<()> {
        self.response.stderr += &format!("glslc: error: {problem}\n");
        self.response.failed = true;
        Ok(())
    }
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
    let options = FrontOptions {
        stage,
        entry: input.entry.clone().filter(|_| hlsl).unwrap_or_else(|| "main".to_owned()),
        vulkan,
        spirv: invocation.spirv.unwrap_or(vulkan.default_spirv()),
        debug,
    };
    let front = FrontEnd { compiler: AnyCompiler::Glslang(Glslang::Glslc(glslc)), identity: Vec::new(), options };
    let back = BackOptions {
        format: Format::Spirv,
        version: None,
        units_per_set: 0,
        vulkan,
        optimize: invocation.optimize.unwrap_or(Optimize::None),
        debug,
        capabilities: None,
        glslc: Some(GlslcOutput { opengl, assembly }),
    };
    let request = Request {
        source: ProjectPath::verbatim(if input.path == STANDARD { STDIN } else { &input.path }),
        include: invocation.include.iter().map(|folder| ProjectPath::verbatim(folder)).collect(),
        defines: invocation.defines.clone(),
        ..Request::default()
    };
    // The output tells apart the compiles of one source, for what is remembered of each.
    let output = root.parse(invocation.output.as_deref().unwrap_or_default());
    Family::standalone(request, front, back, output.to_string())
}

/// glslc does not look behind `.glsl`.
fn stage_of_extension(path: &str) -> Option<Stage> {
    Stage::from_file_name(&format!(".{}", path.rsplit_once('.')?.1))
}

fn usual_output(invocation: &Invocation, path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    // Only these stay in the name, and not those of later stages.
    let is_kept = |extension: &str| matches!(extension, "vert" | "frag" | "tesc" | "tese" | "geom" | "comp");
    let stem = name.rsplit_once('.').filter(|(_, extension)| !is_kept(extension)).map_or(name, |(stem, _)| stem);
    format!("{stem}.{}", if invocation.assembly && !invocation.only_preprocess { "spvasm" } else { "spv" })
}

fn format_words(code: Vec<u8>, words: Words) -> Vec<u8> {
    let (open, close) = match words {
        Words::Binary => return code,
        Words::CList => ("{", "}"),
        Words::Numbers => ("", ""),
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
