//! Picks the compiler for a language and a target, and settles its options. Only the manifest decides.

use shaderd_compiler::{
    BackOptions, BufferLayout, Compiler, EntryPoint, Format, FrontOptions, HlslOptions, Language, Optimize,
    OutsideCompiler, SlangOptions, Stage, Version,
};
use toml::{Spanned, Value};

use super::families::Settler;
use super::split_template;
use crate::error::{Error, Result};
use crate::manifest::schema::{self, Dialect, Shader, Target};
use crate::toolchain::{Tool, Wanted};
use crate::worker::outside::PLACEHOLDERS;

const DEFAULT_UNITS_PER_SET: u32 = 8;
/// naga does not read all that glslang writes for later versions.
const SPIRV_FOR_WGSL: Version = Version { minor: 3 };
const BUILT_IN: [&str; 3] = ["glslang", "slang", "naga"];

pub struct Choice {
    pub front: FrontOptions,
    pub back: BackOptions,
    pub tool: Option<Tool>,
    pub extension: String,
}

impl Settler<'_> {
    pub fn choose(
        &self,
        table: &Shader,
        (target_name, target): (&str, &Target),
        language: Language,
        entry: &EntryPoint,
    ) -> Result<Choice> {
        let refuse =
            |error: Error| self.manifest.blame(table.source.span(), error.context(format!("target `{target_name}`")));
        let format = target.format;
        let version = table
            .version
            .as_ref()
            .or(target.version.as_ref())
            .map(|version| self.version(version, format))
            .transpose()?;
        let (compiler, tool, extension) = match self.outside(table.compiler.as_ref().or(target.compiler.as_ref()))? {
            Some((name, settings)) => {
                let (compiler, tool) = self.outside_compiler(name, settings, entry.stage)?;
                (Compiler::Outside(compiler), Some(tool), settings.extension.clone())
            }
            None => {
                check_pair(format, entry.stage).map_err(refuse)?;
                let (compiler, tool) = self.built_in(table, target, language, version).map_err(refuse)?;
                (compiler, tool, None)
            }
        };
        if !(matches!(compiler, Compiler::Slang(_)) || table.constants.is_empty() && table.types.is_empty()) {
            return Err(refuse(Error::invalid("only Slang has `constants` and `types`").hint("use `axes`")));
        }

        let vulkan = table.env.or(target.env).unwrap_or_default().version();
        let spirv = table.spirv.or(target.spirv).unwrap_or(if format == Format::Wgsl {
            SPIRV_FOR_WGSL
        } else {
            vulkan.default_spirv()
        });
        let debug = format == Format::Spirv && self.overrides.debug.or(table.debug).or(target.debug).unwrap_or(false);
        // An outside compiler's own arguments say how to optimise.
        let usual = if matches!(compiler, Compiler::Outside(_)) { Optimize::None } else { Optimize::Performance };
        let back = BackOptions {
            format,
            version,
            units_per_set: table.units_per_set.or(target.units_per_set).unwrap_or(DEFAULT_UNITS_PER_SET),
            vulkan,
            optimize: self.overrides.optimize.or(table.optimize).or(target.optimize).unwrap_or(usual),
            debug,
            capabilities: table.capabilities.as_ref().or(target.capabilities.as_ref()).cloned(),
            glslc: None,
        };
        let front = FrontOptions { compiler, stage: entry.stage, entry: entry.name.clone(), vulkan, spirv, debug };
        Ok(Choice { front, back, tool, extension: extension.unwrap_or_else(|| usual_extension(format).to_owned()) })
    }

    fn built_in(
        &self,
        table: &Shader,
        target: &Target,
        language: Language,
        version: Option<u32>,
    ) -> Result<(Compiler, Option<Tool>)> {
        let format = target.format;
        let hlsl = HlslOptions {
            register_shifts: table.register_shifts.or(target.register_shifts).unwrap_or_default(),
            matrix_order: table.matrix_order.or(target.matrix_order).unwrap_or_default(),
            buffer_layout: table.buffer_layout.or(target.buffer_layout),
        };
        // A target's choice is for the languages that have one; a shader's must be met.
        let name = |compiler: &Option<Spanned<String>>| compiler.as_ref().map(|name| name.get_ref().clone());
        let (own, inherited) = (name(&table.compiler), name(&target.compiler));
        let chosen = match language {
            Language::Glsl => "glslang",
            Language::Hlsl if own.as_ref().or(inherited.as_ref()).is_some_and(|name| name == "glslang") => "glslang",
            Language::Hlsl | Language::Slang => "slang",
            Language::Wgsl => "naga",
        };
        if let Some(other) = own.filter(|own| own != chosen) {
            return Err(Error::invalid(format!("{other} does not compile {language:?}"))
                .hint("remove `compiler`, or set `language`"));
        }
        if matches!(format, Format::Cuda | Format::Cpp) && chosen != "slang" {
            return Err(Error::invalid(format!("only Slang emits {format}, and this source is for {chosen}"))
                .hint("leave the target out of its `targets`"));
        }
        let compiler = match (chosen, language) {
            (_, Language::Glsl) if table.dialect.or(target.dialect) == Some(Dialect::OpenGl) => {
                if !matches!(format, Format::Glsl | Format::Essl) {
                    return Err(Error::invalid(format!("`dialect = \"opengl\"` can't become {format}"))
                        .hint("limit its `targets` to glsl and essl ones"));
                }
                Compiler::OpenGl { version, es: format == Format::Essl }
            }
            (_, Language::Glsl) => Compiler::Glsl,
            (_, Language::Wgsl) => Compiler::Wgsl { as_text: format == Format::Wgsl },
            ("glslang", _) if hlsl.buffer_layout.is_some_and(|rules| rules != BufferLayout::D3d) => {
                return Err(Error::invalid("glslang lays out HLSL by D3D's rules only")
                    .hint("remove `buffer_layout`, or use Slang"));
            }
            ("glslang", _) => Compiler::Hlsl(hlsl),
            _ => {
                let pin = self.manifest.tables.toolchain.slang.as_ref().map(|pin| pin.get_ref().clone());
                let tool = self.tools.find(Wanted::Slang { pin })?;
                let args = table.args.as_ref().or(target.args.as_ref()).cloned().unwrap_or_default();
                let format = if format == Format::Essl { Format::Glsl } else { format };
                return Ok((
                    Compiler::Slang(SlangOptions {
                        library: tool.digest.to_string(),
                        format,
                        shader_model: version.filter(|_| format == Format::Hlsl),
                        hlsl,
                        args,
                    }),
                    Some(tool),
                ));
            }
        };
        Ok((compiler, None))
    }

    /// The `[compilers]` table that `name` picks; `None` for a built-in compiler.
    fn outside(&self, name: Option<&Spanned<String>>) -> Result<Option<(&Spanned<String>, &schema::OutsideCompiler)>> {
        let (Some(name), tables) = (name, &self.manifest.tables.compilers) else { return Ok(None) };
        if !tables.contains_key(name) && !BUILT_IN.contains(&name.get_ref().as_str()) {
            let known = tables.keys().map(|known| known.get_ref().as_str()).chain(BUILT_IN);
            return Err(self.manifest.blame(name.span(), Error::unknown("compiler", name.get_ref(), known)));
        }
        Ok(tables.get_key_value(name))
    }

    fn outside_compiler(
        &self,
        name: &Spanned<String>,
        settings: &schema::OutsideCompiler,
        stage: Stage,
    ) -> Result<(OutsideCompiler, Tool)> {
        let blame_args = |error| self.manifest.blame(settings.args.span(), error);
        let pieces = settings
            .args
            .get_ref()
            .iter()
            .map(|argument| split_template(argument))
            .collect::<Result<Vec<_>>>()
            .map_err(blame_args)?;
        let used: Vec<&str> = pieces.iter().flatten().filter_map(|(_, placeholder)| *placeholder).collect();
        if let Some(unknown) = used.iter().find(|name| !PLACEHOLDERS.contains(name)) {
            return Err(blame_args(Error::unknown("placeholder", unknown, PLACEHOLDERS)));
        }
        if let Some(missing) = ["source", "output", "depfile"].into_iter().find(|name| !used.contains(name)) {
            return Err(blame_args(Error::invalid(format!("`args` must hold `{{{missing}}}`"))));
        }
        let profile = settings.profiles.iter().find(|(name, _)| Stage::from_name(name.get_ref()) == Some(stage));
        if profile.is_none() && used.contains(&"profile") {
            let error = Error::invalid(format!("the compiler `{name}` has no profile for the {} stage", stage.name()));
            return Err(self.manifest.blame(name.span(), error.hint("add one to its `profiles`")));
        }
        let find = |file: &Spanned<String>| {
            self.tools
                .find(Wanted::File(file.get_ref().clone()))
                .map_err(|error| self.manifest.blame(file.span(), error))
        };
        let mut files =
            [&settings.program].into_iter().chain(&settings.libraries).map(find).collect::<Result<Vec<_>>>()?;
        let compiler = OutsideCompiler {
            name: name.get_ref().clone(),
            identity: files.iter().map(|file| file.digest.to_string()).collect(),
            args: settings.args.get_ref().clone(),
            profile: profile.map(|(_, profile)| profile.clone()).unwrap_or_default(),
            env: settings.env.clone(),
        };
        Ok((compiler, files.swap_remove(0)))
    }

    /// "410", "300 es", "2.4" and "6_0" all become their digits.
    fn version(&self, written: &Spanned<Value>, format: Format) -> Result<u32> {
        let known = match format {
            Format::Glsl => "330 400 410 420 430 440 450 460",
            Format::Essl => "300 310 320",
            Format::Msl => "2.0 2.1 2.2 2.3 2.4 3.0 3.1 3.2",
            Format::Hlsl => "5.0 5.1 6.0 6.1 6.2 6.3 6.4 6.5 6.6 6.7 6.8",
            _ => {
                return Err(self
                    .manifest
                    .blame(written.span(), Error::invalid(format!("the format {format} has no `version`"))));
            }
        };
        let digits = |text: &str| text.replace(|character: char| !character.is_ascii_digit(), "").parse::<u32>().ok();
        let text = written.get_ref().as_str().map_or_else(|| written.get_ref().to_string(), str::to_owned);
        let unknown = || {
            Error::invalid(format!("unknown {format} version `{text}`"))
                .hint(format!("expected one of {}", known.replace(' ', ", ")))
        };
        digits(&text)
            .filter(|number| known.split(' ').any(|each| digits(each) == Some(*number)))
            .ok_or_else(|| self.manifest.blame(written.span(), unknown()))
    }
}

fn check_pair(format: Format, stage: Stage) -> Result<()> {
    let is_possible = match format {
        Format::Binary => {
            return Err(
                Error::invalid("the format binary is for outside compilers").hint("set the target's `compiler`")
            );
        }
        Format::Spirv | Format::Hlsl => true,
        Format::Glsl => stage <= Stage::Compute,
        Format::Essl => stage <= Stage::Compute && !matches!(stage, Stage::Task | Stage::Mesh),
        Format::Msl => matches!(stage, Stage::Vertex | Stage::Task | Stage::Mesh | Stage::Fragment | Stage::Compute),
        Format::Wgsl => matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute),
        Format::Cuda => stage >= Stage::Compute,
        Format::Cpp => stage == Stage::Compute,
    };
    let error = || {
        Error::invalid(format!("{format} has no {} stage", stage.name()))
            .hint("leave the target out of this shader's `targets`")
    };
    is_possible.then_some(()).ok_or_else(error)
}

fn usual_extension(format: Format) -> &'static str {
    match format {
        Format::Spirv => "spv",
        Format::Glsl | Format::Essl => "glsl",
        Format::Msl => "metal",
        Format::Hlsl => "hlsl",
        Format::Wgsl => "wgsl",
        Format::Cuda => "cu",
        Format::Cpp => "cpp",
        Format::Binary => "bin",
    }
}
