//! glslang's command line. Its long flags ignore letter case, and a shift takes as many arguments as look like its own.

use std::iter::Peekable;
use std::slice::Iter;

use shaderd_compiler::{
    BindingShift, DebugInfo, GLSLANG_RELEASE, Optimize, ShiftedResource, Stage, ValidatorOptions, Version,
};
use shaderd_engine::project::manifest::is_identifier;

use super::preamble::Line;
use crate::drop_in::{Command, own_version, version_after, vulkan_version};

const HELP: &str = "\
Usage: glslang [option]... file

shaderd's drop-in for glslang and glslangValidator. It compiles one file to SPIR-V.

  -V, -G, --client vulkan100|opengl100
                             For Vulkan, or for OpenGL
  --target-env ENV           vulkan1.0 to vulkan1.4, opengl, or spirv1.0 to spirv1.6
  -o FILE                    Write to FILE, and not to STAGE.spv
  -x, --vn NAME              Write numbers as text; write a C array
  --depfile FILE             Write a rule for Make or Ninja
  -S STAGE, --stdin          Give the stage; read standard input
  -D, -e NAME, --sep NAME    Read HLSL; name the entry point, and its function
  -DNAME[=VALUE], -UNAME, -PTEXT, -IDIR
                             Define; undefine; put a line first; search DIR
  -g, -gV, -gVS, -g0         Debug info with lines, with types, with the source too, or none
  -O, -Os, -Od               Optimise for speed or for size; never run the optimiser
  --quiet, -s, -w, -C        Hide the file's name, all messages or warnings; go on after an error
  --amb, --aml               Give out bindings, and locations
  --ssb, --stb, --sib, --sub, --sbb, --suavb, --scsb, --sab [STAGE] NUMBER [SET]...
                             Shift the bindings of samplers, textures, images, uniform buffers, storage
                             buffers, UAVs, combined samplers or acceleration structures
  --iy, --ku, --nsf, --nan-clamp, --auto-sampled-textures, -d, -l, -t
  --hlsl-iomap, --hlsl-offsets, --hlsl-enable-16bit-types, -fhlsl_functionality1
  --version, --help

The long names of these flags work too.
";

/// The version that glslang puts in the header of its SPIR-V, and before its own wherever it prints that.
pub const GENERATOR: u32 = 11;

#[derive(Default)]
pub struct Invocation {
    /// `None` for standard input.
    pub input: Option<String>,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    pub output: Option<String>,
    pub depfile: Option<String>,
    pub writes_text: bool,
    pub variable: Option<String>,
    pub preamble: Vec<Line>,
    pub include: Vec<String>,
    pub vulkan: Option<Version>,
    pub spirv: Option<Version>,
    pub debug: bool,
    pub strips: bool,
    pub optimize: Option<Optimize>,
    pub never_optimizes: bool,
    pub hides_name: bool,
    pub hides_messages: bool,
    pub hides_warnings: bool,
    /// The compiler's options, without the preamble.
    pub options: ValidatorOptions,
    has_client: bool,
    reads_stdin: bool,
}

type Rest<'a> = Peekable<Iter<'a, String>>;

/// An error is what follows `glslang: Error: `.
pub fn parse(arguments: &[String]) -> Result<Command<Invocation>, String> {
    let mut invocation = Invocation::default();
    let mut rest = arguments.iter().peekable();
    while let Some(argument) = rest.next() {
        let flag = if argument.starts_with("--") { argument.to_lowercase() } else { argument.clone() };
        match flag.as_str() {
            "-h" | "--help" => return Ok(Command::Print(HELP.to_owned())),
            "-v" | "--version" => {
                // Build scripts read the first line.
                let first_line = format!("Glslang Version: {GENERATOR}:{GLSLANG_RELEASE}\n");
                return Ok(Command::Print(first_line + &own_version("glslang")));
            }
            _ if flag.starts_with('-') => {
                invocation.set(&flag, &mut rest).map_err(|error| format!("{argument}: {error}"))?
            }
            _ if flag.ends_with(".conf") => return Err(format!("{argument}: {}", unsupported())),
            _ if invocation.input.is_some() => {
                return Err("shaderd's glslang links no files; compile each by itself".to_owned());
            }
            _ => invocation.input = Some(flag),
        }
    }
    invocation.finish()?;
    Ok(Command::Compile(invocation.into()))
}

fn unsupported() -> String {
    "shaderd's glslang does not take this option".to_owned()
}

fn value(rest: &mut Rest) -> Result<String, String> {
    rest.next().cloned().ok_or_else(|| "a value must follow".to_owned())
}

fn stage(name: &str) -> Result<Stage, String> {
    Stage::from_extension(name).ok_or_else(|| format!("`{name}` is not a stage, such as vert, frag or comp"))
}

impl Invocation {
    fn set(&mut self, flag: &str, rest: &mut Rest) -> Result<(), String> {
        if let Some(switch) = self.switch(flag) {
            *switch = true;
            return Ok(());
        }
        if let Some(resource) = shifted_by(flag) {
            return self.shift(resource, rest);
        }
        match flag {
            // They ask for linking, which SPIR-V implies, and for threads.
            "-l" | "-t" => {}
            "-V" | "-V100" => self.set_client(false),
            "-G" | "-G100" => self.set_client(true),
            "--client" => match value(rest)?.as_str() {
                "vulkan100" => self.set_client(false),
                "opengl100" => self.set_client(true),
                _ => return Err("expects vulkan100 or opengl100".to_owned()),
            },
            "--target-env" => self.set_environment(&value(rest)?)?,
            "-o" => self.output = Some(value(rest)?),
            "--depfile" => self.depfile = Some(value(rest)?),
            "--vn" | "--variable-name" => {
                let name = Some(value(rest)?).filter(|name| is_identifier(name));
                self.variable = Some(name.ok_or("expects a name that C allows")?);
                self.writes_text = true;
            }
            "-S" => self.stage = Some(stage(&value(rest)?)?),
            "-e" | "--entry-point" => self.entry = Some(value(rest)?),
            "--sep" | "--source-entrypoint" => self.options.source_entry = value(rest)?,
            "-g" => self.set_debug(Some(DebugInfo::Lines)),
            "-gV" => self.set_debug(Some(DebugInfo::WithoutSource)),
            "-gVS" => self.set_debug(Some(DebugInfo::Full)),
            "-g0" => self.set_debug(None),
            "-O" => self.optimize = Some(Optimize::Performance),
            "-Os" => self.optimize = Some(Optimize::Size),
            "--d" | "--define-macro" => self.preamble.push(Line::Define(value(rest)?)),
            "--u" | "--undef-macro" => self.preamble.push(Line::Undefine(value(rest)?)),
            "--p" | "--preamble-text" => self.preamble.push(Line::Text(value(rest)?)),
            "-I" | "-U" | "-P" => return Err("its value must follow it with no space".to_owned()),
            _ => match flag.split_at_checked(2) {
                Some(("-D", text)) => self.preamble.push(Line::Define(text.to_owned())),
                Some(("-U", name)) => self.preamble.push(Line::Undefine(name.to_owned())),
                Some(("-P", text)) => self.preamble.push(Line::Text(text.to_owned())),
                Some(("-I", folder)) => self.include.push(folder.to_owned()),
                _ => return Err(unsupported()),
            },
        }
        Ok(())
    }

    /// What a flag turns on, if that is all that it does.
    fn switch(&mut self, flag: &str) -> Option<&mut bool> {
        let options = &mut self.options;
        Some(match flag {
            "--stdin" => &mut self.reads_stdin,
            "-x" => &mut self.writes_text,
            "-Od" => &mut self.never_optimizes,
            "--quiet" => &mut self.hides_name,
            "-s" => &mut self.hides_messages,
            "-w" | "--suppress-warnings" => &mut self.hides_warnings,
            "-D" => &mut options.hlsl,
            "-d" => &mut options.defaults_to_desktop,
            "-C" => &mut options.cascades_errors,
            "--ku" | "--keep-uncalled" => &mut options.keeps_uncalled,
            "--nsf" | "--no-storage-format" => &mut options.no_storage_format,
            "--amb" | "--auto-map-binding" | "--auto-map-bindings" => &mut options.tuning.auto_bind,
            "--aml" | "--auto-map-locations" => &mut options.tuning.auto_locations,
            "--iy" | "--invert-y" => &mut options.tuning.invert_y,
            "--nan-clamp" => &mut options.tuning.nan_clamp,
            "--auto-sampled-textures" => &mut options.tuning.combines_samplers,
            "--hlsl-iomap" | "--hlsl-iomapper" | "--hlsl-iomapping" => &mut options.tuning.hlsl_iomap,
            "--hlsl-offsets" => &mut options.tuning.hlsl_offsets,
            "--hlsl-enable-16bit-types" => &mut options.tuning.hlsl_16_bit_types,
            "-fhlsl_functionality1" => &mut options.tuning.hlsl_functionality1,
            _ => return None,
        })
    }

    fn set_client(&mut self, is_opengl: bool) {
        self.has_client = true;
        self.options.tuning.opengl = is_opengl;
    }

    fn set_environment(&mut self, name: &str) -> Result<(), String> {
        if let Some(spirv) = version_after("spirv", name) {
            self.spirv = Some(spirv);
        } else if name == "opengl" {
            self.set_client(true);
            self.vulkan = None;
        } else {
            let expected = "expects vulkan1.0 to vulkan1.4, opengl, or spirv1.0 to spirv1.6";
            self.vulkan = Some(vulkan_version(name).ok_or(expected)?);
            self.set_client(false);
        }
        Ok(())
    }

    fn set_debug(&mut self, info: Option<DebugInfo>) {
        self.debug = info.is_some();
        self.strips = info.is_none();
        self.options.debug_info = info.unwrap_or_default();
    }

    /// It takes an optional stage, and then one number or pairs of a number and a set.
    fn shift(&mut self, resource: ShiftedResource, rest: &mut Rest) -> Result<(), String> {
        let is_number = |word: &&String| word.starts_with(|first: char| first.is_ascii_digit());
        let stage = rest.next_if(|word| !is_number(word)).map(|name| stage(name)).transpose()?;
        let mut numbers = Vec::new();
        while let Some(number) = rest.peek().and_then(|word| word.parse::<u32>().ok()) {
            numbers.push(number);
            rest.next();
        }
        let shifts = &mut self.options.tuning.shifts;
        match numbers.as_chunks() {
            ([], &[amount]) => shifts.push(BindingShift { resource, stage, set: None, amount }),
            (pairs @ [_, ..], []) => {
                shifts.extend(pairs.iter().map(|&[amount, set]| BindingShift {
                    resource,
                    stage,
                    set: Some(set),
                    amount,
                }));
            }
            _ => return Err("expects a number, or pairs of a number and a set".to_owned()),
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), String> {
        if self.reads_stdin {
            self.input = None;
            self.stage.ok_or("must provide -S when --stdin is given")?;
        } else if self.stage.is_none() {
            let path = self.input.as_deref().ok_or("no input file")?;
            self.options.hlsl |= path.ends_with(".hlsl");
            let bare = path.strip_suffix(".glsl").or(path.strip_suffix(".hlsl")).unwrap_or(path);
            let found = bare.rsplit_once('.').and_then(|(_, extension)| Stage::from_extension(extension));
            self.stage = Some(found.ok_or_else(|| format!("{path}: its name gives no stage; pass one with -S"))?);
        } else if self.input.is_none() {
            return Err("no input file".to_owned());
        }
        if !self.has_client {
            return Err("shaderd's glslang only generates SPIR-V; give -V, -G or --target-env".to_owned());
        }
        if self.options.hlsl && self.options.tuning.opengl {
            return Err("Using HLSL input under OpenGL semantics is not currently supported.".to_owned());
        }
        self.options.names_entry = self.entry.is_some();
        Ok(())
    }
}

fn shifted_by(flag: &str) -> Option<ShiftedResource> {
    let long = flag.strip_prefix("--shift-").and_then(|rest| rest.trim_end_matches('s').strip_suffix("-binding"));
    Some(match (flag, long) {
        ("--ssb", _) | (_, Some("sampler")) => ShiftedResource::Sampler,
        ("--stb", _) | (_, Some("texture")) => ShiftedResource::Texture,
        ("--sib", _) | (_, Some("image")) => ShiftedResource::Image,
        ("--sub" | "--scb", _) | (_, Some("ubo" | "cbuffer")) => ShiftedResource::UniformBuffer,
        ("--sbb", _) | (_, Some("ssbo")) => ShiftedResource::StorageBuffer,
        ("--suavb", _) | (_, Some("uav")) => ShiftedResource::UnorderedAccess,
        ("--scsb", _) | (_, Some("combined-sampler")) => ShiftedResource::CombinedSampler,
        ("--sab", _) | (_, Some("as")) => ShiftedResource::AccelerationStructure,
        _ => return None,
    })
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn any_arguments_give_an_error_or_a_stage(arguments in proptest::collection::vec(
        "a[.]frag|[0-9]|vert|-(|V|G|S|D|I|U|P|g|o|-|-stb|-stdin|-vn|-target-env)(|0|é|A=1|\n)",
        0..6,
    )) {
        if let Ok(Command::Compile(call)) = parse(&arguments) {
            assert!(call.stage.is_some() && call.has_client);
        }
    }
}
