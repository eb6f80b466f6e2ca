//! glslc's command line. Its flags apply in order and glue their values on, which no argument library parses.

use std::collections::BTreeMap;

use shaderd_compiler::{Optimize, Stage, Standard, Version};
use shaderd_engine::project::manifest::{ends_on_its_line, is_identifier};

/// The file name for standard input and output.
pub const STANDARD: &str = "-";

const VERSIONS: [u32; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];

pub const HELP: &str = "\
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
  -fauto-bind-uniforms, -fauto-map-locations
  -mfmt=bin|c|num            Write words, a C initialiser list, or numbers
  -M, -MM, -MD, -MF FILE, -MT TARGET
                             Write a depfile instead of the code, or beside it
  --version, --help
";

pub enum Command {
    Help,
    Version,
    Compile(Box<Invocation>),
}

#[derive(Default)]
pub struct Invocation {
    pub inputs: Vec<Input>,
    pub output: Option<String>,
    /// `-c`, or a flag that implies it.
    pub is_separate: bool,
    pub assembly: bool,
    pub only_preprocess: bool,
    pub words: Words,
    pub defines: BTreeMap<String, String>,
    pub include: Vec<String>,
    pub optimize: Option<Optimize>,
    pub debug: bool,
    pub hide_warnings: bool,
    pub warnings_as_errors: bool,
    pub standard: Option<Standard>,
    pub opengl: bool,
    pub vulkan_minor: u8,
    pub spirv: Option<Version>,
    pub auto_bind: bool,
    pub auto_locations: bool,
    pub dependencies: Option<Dependencies>,
    pub depfile: Option<String>,
    pub depfile_target: Option<String>,
    /// About the arguments themselves.
    pub warnings: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Input {
    pub path: String,
    pub stage: Option<Stage>,
    pub hlsl: Option<bool>,
    pub entry: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Words {
    #[default]
    Binary,
    CList,
    Numbers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependencies {
    Instead,
    Beside,
}

/// An error is what follows `glslc: error: `.
pub fn parse(arguments: &[String]) -> Result<Command, String> {
    let (mut call, mut next, mut rest) = (Invocation::default(), Input::default(), arguments.iter());
    while let Some(argument) = rest.next() {
        let separable = ["-o", "-I", "-x", "-MF", "-MT"].into_iter().find(|flag| argument.starts_with(flag));
        if let Some(flag) = separable {
            let missing = || format!("argument to '{flag}' is missing (expected 1 value)");
            let value = if argument == flag { rest.next().ok_or_else(missing)? } else { &argument[flag.len()..] };
            call.set_separable(flag, value.to_owned(), &mut next)?;
            continue;
        }
        match argument.as_str() {
            "-h" | "--help" => return Ok(Command::Help),
            "--version" => return Ok(Command::Version),
            path if path == STANDARD || !path.starts_with('-') => {
                call.inputs.push(Input { path: path.to_owned(), ..next.clone() })
            }
            flag => call.set(flag, &mut next)?,
        }
    }
    call.check()?;
    Ok(Command::Compile(call.into()))
}

impl Invocation {
    fn set_separable(&mut self, flag: &str, value: String, next: &mut Input) -> Result<(), String> {
        match flag {
            "-o" => self.output = Some(value),
            "-I" => self.include.push(value),
            "-MF" => self.depfile = Some(value),
            "-MT" if value.contains(char::is_control) => {
                return Err("the value of '-MT' holds a control character".to_owned());
            }
            "-MT" => self.depfile_target = Some(value),
            _ if value == "glsl" || value == "hlsl" => next.hlsl = Some(value == "hlsl"),
            _ => return Err(format!("language not recognized: '{value}'")),
        }
        Ok(())
    }

    fn set(&mut self, flag: &str, next: &mut Input) -> Result<(), String> {
        let (name, value) = flag.split_at(flag.find('=').map_or(flag.len(), |at| at + 1));
        let invalid = || format!("invalid value '{value}' in '{flag}'");
        match name {
            _ if flag.starts_with("-D") => return self.define(flag),
            "-c" => self.is_separate = true,
            "-S" => (self.is_separate, self.assembly) = (true, true),
            "-E" => (self.is_separate, self.only_preprocess) = (true, true),
            "-M" | "-MM" | "-MD" => {
                let wanted = if name == "-MD" { Dependencies::Beside } else { Dependencies::Instead };
                if self.dependencies.replace(wanted).is_some_and(|earlier| earlier != wanted) {
                    return Err(
                        "both -M (or -MM) and -MD are specified. Only one should be used at one time.".to_owned()
                    );
                }
                if wanted == Dependencies::Instead {
                    (self.is_separate, self.only_preprocess, self.hide_warnings) = (true, true, true);
                }
            }
            "-O" => self.optimize = Some(Optimize::Performance),
            "-Os" => self.optimize = Some(Optimize::Size),
            "-O0" => self.optimize = None,
            _ if flag.starts_with("-O") => return Err(format!("invalid value '{}' in '{flag}'", &flag[2..])),
            "-g" => self.debug = true,
            "-w" => self.hide_warnings = true,
            "-Werror" => self.warnings_as_errors = true,
            "-fauto-bind-uniforms" => self.auto_bind = true,
            "-fauto-map-locations" => self.auto_locations = true,
            "-fentry-point=" => next.entry = Some(value.to_owned()),
            "-fshader-stage=" => {
                next.stage = Some(Stage::from_name(value).ok_or_else(|| format!("stage not recognized: '{value}'"))?);
            }
            "-std=" => self.standard = Some(standard(value).ok_or_else(invalid)?),
            "--target-env=" => {
                let vulkan = ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"]
                    .iter()
                    .position(|name| *name == value);
                self.opengl = matches!(value, "opengl" | "opengl4.5");
                self.vulkan_minor =
                    vulkan.or((self.opengl || value == "vulkan").then_some(0)).ok_or_else(invalid)? as u8;
            }
            "--target-spv=" => {
                self.spirv = Some(
                    value
                        .strip_prefix("spv")
                        .and_then(|version| version.to_owned().try_into().ok())
                        .ok_or_else(invalid)?,
                );
            }
            "-mfmt=" => {
                self.words = match value {
                    "bin" => Words::Binary,
                    "c" => Words::CList,
                    "num" => Words::Numbers,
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

    fn define(&mut self, flag: &str) -> Result<(), String> {
        let (head, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], ""));
        if head.is_empty() {
            return Err("argument to '-D' is missing".to_owned());
        }
        if head.starts_with("GL_") {
            return Err(format!("names beginning with 'GL_' cannot be defined: {flag}"));
        }
        let name = head.strip_suffix(')').and_then(|head| head.split_once('(')).map_or(head, |(name, _)| name);
        if !is_identifier(name) || !ends_on_its_line(&format!("{head} {value}")) {
            return Err(format!("'{}' is not a macro that ends on its line", flag.escape_debug()));
        }
        self.warnings.extend(
            name.contains("__").then(|| format!("names containing consecutive underscores are reserved: {flag}")),
        );
        self.defines.insert(head.to_owned(), value.to_owned());
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        let (several, names_depfile) = (self.inputs.len() > 1, self.depfile.is_some() || self.depfile_target.is_some());
        let problems = [
            (self.inputs.is_empty(), "no input files"),
            (
                several && !self.is_separate,
                "linking multiple files is not supported yet. Use -c to compile files individually.",
            ),
            (several && self.output.is_some(), "cannot specify -o when generating multiple output files"),
            (
                names_depfile && self.dependencies.is_none(),
                "to generate dependencies you must specify either -M (-MM) or -MD",
            ),
            (
                names_depfile && several,
                "to specify dependency info file name or dependency info target, only one input file is allowed.",
            ),
            (
                self.words != Words::Binary && (self.assembly || self.only_preprocess),
                "cannot use -mfmt when the output is not SPIR-V binary code",
            ),
        ];
        problems.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, problem)| Err(problem.to_owned()))
    }
}

fn standard(value: &str) -> Option<Standard> {
    let (number, profile) = value.split_at_checked(3)?;
    let number = number.parse().ok().filter(|number| VERSIONS.contains(number))?;
    ["", "core", "compatibility", "es"]
        .contains(&profile)
        .then(|| Standard { version: number, profile: profile.to_owned() })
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
