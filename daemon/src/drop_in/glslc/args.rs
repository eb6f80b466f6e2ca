//! glslc's command line. Its flags apply in order and glue their values on, which no argument library parses.

use std::collections::BTreeMap;
use std::path::Path;

use shaderd_compiler::{BindingShift, Optimize, ShiftedResource, Source, Stage, Standard, Tuning, Version};
use shaderd_engine::project::manifest::{ends_on_its_line, macro_name};

use crate::drop_in::{Command, STDIO, cannot_open, own_version, version_after, vulkan_version};

const GLSL_VERSIONS: [u32; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];
const GLSL_VERSION_DIGITS: usize = 3;
const GLSL_PROFILES: [&str; 4] = ["", "core", "compatibility", "es"];
/// These take their value glued on, or from the next argument.
const SEPARABLE_FLAGS: [&str; 5] = ["-o", "-I", "-x", "-MF", "-MT"];

const HELP: &str = "\
Usage: glslc [options] file...

shaderd's drop-in for glslc. A file of - is standard input.

  -c, -S, -E                 Write SPIR-V, assembly or preprocessed text for each file
  -o FILE                    Write to FILE; - is standard output
  -DNAME[=VALUE], -I DIR     Define a macro; search DIR for includes
  -O, -Os, -O0, -g           Optimise for speed, for size or not at all; keep debug info
  -w, -Werror                Hide warnings; make them errors
  -x glsl|hlsl, -fshader-stage=STAGE, -fentry-point=NAME
                             For the files that follow
  -std=VERSION[PROFILE]      Override #version
  --target-env=vulkan[1.0-1.4]|opengl[4.5], --target-spv=spv1.0-1.6
  -fauto-bind-uniforms, -fauto-map-locations, -fauto-combined-image-sampler
  -fKIND-binding-base [STAGE] NUMBER
                             KIND is image, texture, sampler, ubo, cbuffer, ssbo or uav
  -finvert-y, -fnan-clamp, -fpreserve-bindings
  -fhlsl-iomap, -fhlsl-offsets, -fhlsl-16bit-types, -fhlsl-functionality1
  -flimit='NAME NUMBER...', -flimit-file FILE
  -mfmt=bin|c|num            Write words, a C initialiser list, or numbers
  -M, -MM, -MD, -MF FILE, -MT TARGET
                             Write a depfile instead of the code, or beside it
  --version, --help
";

#[derive(Default)]
pub struct Invocation {
    pub inputs: Vec<Input>,
    pub output: Option<String>,
    /// `-c`, or a flag that implies it.
    pub is_separate: bool,
    pub assembly: bool,
    pub only_preprocess: bool,
    pub word_format: WordFormat,
    pub defines: BTreeMap<String, String>,
    pub include: Vec<String>,
    pub optimize: Option<Optimize>,
    pub debug: bool,
    pub hide_warnings: bool,
    pub warnings_as_errors: bool,
    pub standard: Option<Standard>,
    pub tuning: Tuning,
    pub preserves_bindings: bool,
    /// They are in `tuning` only once they have been read.
    limits: Vec<LimitsArgument>,
    pub vulkan_minor: u8,
    pub spirv: Option<Version>,
    pub dependencies: Option<Dependencies>,
    pub depfile: Option<String>,
    pub depfile_target: Option<String>,
    /// Warnings about the arguments themselves.
    pub warnings: Vec<String>,
}

enum LimitsArgument {
    Text(String),
    File(String),
}

#[derive(Clone, Default)]
pub struct Input {
    pub path: String,
    pub stage: Option<Stage>,
    pub hlsl: Option<bool>,
    pub entry: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WordFormat {
    #[default]
    Binary,
    CList,
    Numbers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependencies {
    InsteadOfCode,
    BesideCode,
}

/// An error is what follows `glslc: error: `.
pub fn parse(arguments: &[String]) -> Result<Command<Invocation>, String> {
    let mut invocation = Invocation::default();
    // Some flags apply only to the files that follow them.
    let mut next_input = Input::default();
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let separable = SEPARABLE_FLAGS.into_iter().find(|flag| argument.starts_with(flag));
        if let Some(flag) = separable {
            let missing = || format!("argument to '{flag}' is missing (expected 1 value)");
            let value = if argument == flag { rest.next().ok_or_else(missing)? } else { &argument[flag.len()..] };
            invocation.set_separable(flag, value.to_owned(), &mut next_input)?;
            continue;
        }
        match argument.as_str() {
            "-h" | "--help" => return Ok(Command::Print(HELP.to_owned())),
            "--version" => return Ok(Command::Print(own_version("glslc") + "\nTarget: SPIR-V 1.0\n")),
            path if path == STDIO || !path.starts_with('-') => {
                invocation.inputs.push(Input { path: path.to_owned(), ..next_input.clone() })
            }
            "-flimit-file" => {
                let path = rest.next().ok_or("argument to '-flimit-file' is missing")?;
                invocation.limits.push(LimitsArgument::File(path.clone()));
            }
            flag if let Some(resource) = shifted_by(flag) => {
                invocation.tuning.shifts.push(shift(flag, resource, &mut rest)?)
            }
            flag => invocation.set(flag, &mut next_input)?,
        }
    }
    invocation.check()?;
    Ok(Command::Compile(invocation.into()))
}

impl Invocation {
    pub fn reads_stdin(&self) -> bool {
        self.inputs.iter().any(|input| input.path == STDIO)
    }

    /// Files are found from `folder`.
    pub fn read_limits(&mut self, folder: &Path) -> Result<(), String> {
        for limits in &self.limits {
            match limits {
                LimitsArgument::Text(text) => {
                    self.tuning.add_limits(text).map_err(|error| format!("-flimit error: {error}"))?
                }
                LimitsArgument::File(path) => {
                    let bytes = std::fs::read(folder.join(path)).map_err(|error| cannot_open("input", path, &error))?;
                    let text = Source::decode(&bytes)?;
                    self.tuning.add_limits(text.text()).map_err(|error| format!("-flimit-file error: {error}"))?;
                }
            }
        }
        Ok(())
    }

    fn set_separable(&mut self, flag: &str, value: String, next_input: &mut Input) -> Result<(), String> {
        match flag {
            "-o" => self.output = Some(value),
            "-I" => self.include.push(value),
            "-MF" => self.depfile = Some(value),
            "-MT" if value.contains(char::is_control) => {
                return Err("the value of '-MT' holds a control character".to_owned());
            }
            "-MT" => self.depfile_target = Some(value),
            "-x" => match value.as_str() {
                "glsl" => next_input.hlsl = Some(false),
                "hlsl" => next_input.hlsl = Some(true),
                _ => return Err(format!("language not recognized: '{value}'")),
            },
            _ => unreachable!("`{flag}` is not one of SEPARABLE_FLAGS"),
        }
        Ok(())
    }

    fn set(&mut self, flag: &str, next_input: &mut Input) -> Result<(), String> {
        let (name, value) = flag.split_at(flag.find('=').map_or(flag.len(), |at| at + 1));
        let invalid = || format!("invalid value '{value}' in '{flag}'");
        match name {
            _ if flag.starts_with("-D") => return self.define(flag),
            "-c" => self.is_separate = true,
            "-S" => {
                self.is_separate = true;
                self.assembly = true;
            }
            "-E" => {
                self.is_separate = true;
                self.only_preprocess = true;
            }
            "-M" | "-MM" => self.set_dependencies(Dependencies::InsteadOfCode)?,
            "-MD" => self.set_dependencies(Dependencies::BesideCode)?,
            "-O" => self.optimize = Some(Optimize::Performance),
            "-Os" => self.optimize = Some(Optimize::Size),
            "-O0" => self.optimize = None,
            _ if flag.starts_with("-O") => return Err(format!("invalid value '{}' in '{flag}'", &flag[2..])),
            "-g" => self.debug = true,
            "-w" => self.hide_warnings = true,
            "-Werror" => self.warnings_as_errors = true,
            "-fauto-bind-uniforms" => self.tuning.auto_bind = true,
            "-fauto-map-locations" => self.tuning.auto_locations = true,
            "-fauto-combined-image-sampler" => self.tuning.combines_samplers = true,
            "-finvert-y" => self.tuning.invert_y = true,
            "-fnan-clamp" => self.tuning.nan_clamp = true,
            "-fpreserve-bindings" => self.preserves_bindings = true,
            "-fhlsl-iomap" => self.tuning.hlsl_iomap = true,
            "-fhlsl-offsets" => self.tuning.hlsl_offsets = true,
            "-fhlsl-16bit-types" => self.tuning.hlsl_16_bit_types = true,
            "-fhlsl-functionality1" | "-fhlsl_functionality1" => self.tuning.hlsl_functionality1 = true,
            "-flimit=" => self.limits.push(LimitsArgument::Text(value.to_owned())),
            "-fentry-point=" => next_input.entry = Some(value.to_owned()),
            "-fshader-stage=" => {
                next_input.stage =
                    Some(Stage::from_name(value).ok_or_else(|| format!("stage not recognized: '{value}'"))?);
            }
            "-std=" => self.standard = Some(standard(value).ok_or_else(invalid)?),
            "--target-env=" => {
                self.tuning.opengl = matches!(value, "opengl" | "opengl4.5");
                let is_first = self.tuning.opengl || value == "vulkan";
                self.vulkan_minor = if is_first { 0 } else { vulkan_version(value).ok_or_else(invalid)?.minor };
            }
            "--target-spv=" => self.spirv = Some(version_after("spv", value).ok_or_else(invalid)?),
            "-mfmt=" => {
                self.word_format = match value {
                    "bin" => WordFormat::Binary,
                    "c" => WordFormat::CList,
                    "num" => WordFormat::Numbers,
                    _ => return Err(invalid()),
                }
            }
            _ => {
                return Err(format!(
                    "unsupported argument: '{flag}' (this is shaderd's glslc; --help lists what it takes)"
                ));
            }
        }
        Ok(())
    }

    fn set_dependencies(&mut self, wanted: Dependencies) -> Result<(), String> {
        if self.dependencies.is_some_and(|earlier| earlier != wanted) {
            return Err("both -M (or -MM) and -MD are specified. Only one should be used at one time.".to_owned());
        }
        self.dependencies = Some(wanted);
        if wanted == Dependencies::InsteadOfCode {
            self.is_separate = true;
            self.only_preprocess = true;
            self.hide_warnings = true;
        }
        Ok(())
    }

    fn define(&mut self, flag: &str) -> Result<(), String> {
        let (head, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], ""));
        if head.is_empty() {
            return Err("argument to '-D' is missing".to_owned());
        }
        if head.starts_with("GL_") {
            return Err(format!("names beginning with 'GL_' cannot be defined: {flag}"));
        }
        let name = macro_name(head).filter(|_| ends_on_its_line(&format!("{head} {value}")));
        let name = name.ok_or_else(|| format!("'{}' is not a macro that ends on its line", flag.escape_debug()))?;
        if name.contains("__") {
            self.warnings.push(format!("names containing consecutive underscores are reserved: {flag}"));
        }
        self.defines.insert(head.to_owned(), value.to_owned());
        Ok(())
    }

    fn check(&self) -> Result<(), &'static str> {
        let has_several_inputs = self.inputs.len() > 1;
        let names_depfile = self.depfile.is_some() || self.depfile_target.is_some();
        if self.inputs.is_empty() {
            return Err("no input files");
        }
        if has_several_inputs && !self.is_separate {
            return Err("linking multiple files is not supported yet. Use -c to compile files individually.");
        }
        if has_several_inputs && self.output.is_some() {
            return Err("cannot specify -o when generating multiple output files");
        }
        if names_depfile && self.dependencies.is_none() {
            return Err("to generate dependencies you must specify either -M (-MM) or -MD");
        }
        if names_depfile && has_several_inputs {
            return Err(
                "to specify dependency info file name or dependency info target, only one input file is allowed.",
            );
        }
        if self.word_format != WordFormat::Binary && (self.assembly || self.only_preprocess) {
            return Err("cannot use -mfmt when the output is not SPIR-V binary code");
        }
        Ok(())
    }
}

fn shifted_by(flag: &str) -> Option<ShiftedResource> {
    Some(match flag.strip_prefix("-f")?.strip_suffix("-binding-base")? {
        "image" => ShiftedResource::Image,
        "texture" => ShiftedResource::Texture,
        "sampler" => ShiftedResource::Sampler,
        "ubo" | "cbuffer" => ShiftedResource::UniformBuffer,
        "ssbo" => ShiftedResource::StorageBuffer,
        "uav" => ShiftedResource::UnorderedAccess,
        _ => return None,
    })
}

/// Takes an optional stage, and then a number.
fn shift<'a>(
    flag: &str,
    resource: ShiftedResource,
    rest: &mut impl Iterator<Item = &'a String>,
) -> Result<BindingShift, String> {
    let mut next = || rest.next().ok_or_else(|| format!("Option {flag} requires at least one argument"));
    let first = next()?;
    let stage = Stage::from_name(first);
    let number = if stage.is_some() { next()? } else { first };
    let amount = number.parse().map_err(|_| format!("invalid offset value {number} for {flag}"))?;
    Ok(BindingShift { resource, stage, set: None, amount })
}

fn standard(value: &str) -> Option<Standard> {
    let (digits, profile) = value.split_at_checked(GLSL_VERSION_DIGITS)?;
    let version = digits.parse().ok()?;
    if !GLSL_VERSIONS.contains(&version) || !GLSL_PROFILES.contains(&profile) {
        return None;
    }
    Some(Standard { version, profile: profile.to_owned() })
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn any_arguments_give_an_error_or_one_line_for_each_define(arguments in proptest::collection::vec(
        "a[.]frag|-[cSEgw]|-(|D|DA|DA=|DF[(]x[)]=|I|o|x|O|M|MD|MF|MT|std=|mfmt=|fshader-stage=|-target-env=|-target-spv=)(|45|0|es|c|s|spv1[.]|vulkan|vert|é|=|\n|\\\\|/[*]){0,2}",
        0..5,
    )) {
        if let Ok(Command::Compile(call)) = parse(&arguments) {
            assert!(!call.inputs.is_empty() && (call.inputs.len() == 1 || call.output.is_none()));
            assert!(call.defines.iter().all(|(name, value)| ![name, value].iter().any(|text| text.contains('\n')) && !value.ends_with('\\')));
        }
    }
}
