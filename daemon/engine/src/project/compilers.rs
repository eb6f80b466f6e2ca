//! Picks the compiler for one shader and one target, and settles its options. Only the manifest decides.

use shaderd_compiler::{
    AnyCompiler, BackOptions, BufferLayout, COMPILERS, Conventions, Dialect, EntryPoint, Feature, Format, FrontEnd,
    FrontOptions, GlslOptions, Goal, HlslOptions, KnownCompiler, Language, Optimize, Outside, Refusal, Settings, Stage,
    template,
};
use toml::Spanned;

use super::manifest::{CompilerTable, Environment, Manifest, Options, ShaderTable, TargetTable};
use super::toolchain::{CompilerLibrary, Tool, ToolFinder, ToolName};
use crate::error::{Error, Result};

const DEFAULT_UNITS_PER_SET: u32 = 8;
const REQUIRED_PLACEHOLDERS: [&str; 3] = ["source", "output", "depfile"];

pub struct Chooser<'a> {
    pub manifest: &'a Manifest,
    pub tools: &'a ToolFinder<'a>,
    pub shader: &'a ShaderTable,
    pub target_name: &'a str,
    pub target: &'a TargetTable,
    /// The shader's and the target's options, with the client's overrides.
    pub options: Options,
}

pub struct Choice {
    pub front: FrontEnd,
    pub back: BackOptions,
    pub tool: Option<Tool>,
    pub finisher: Option<Tool>,
    pub extension: String,
}

/// A compiler, and the files that make it up. The first is the one to load or run.
struct Configured {
    compiler: AnyCompiler,
    files: Vec<Tool>,
}

impl Chooser<'_> {
    /// Why the target can't take this entry point, whatever its code is.
    pub fn obstacle(&self, language: Language, stage: Stage) -> Result<Option<Error>> {
        if self.outside_table()?.is_some() {
            return Ok(None);
        }
        let format = self.target.format();
        let known = self.known_compiler(language).map_err(|error| self.blame_pair(error))?;
        let is_plain_opengl = language == Language::Glsl && self.settings(language, None).dialect == Dialect::OpenGl;
        let reach = check_stage(format, stage).and_then(|()| check_reach(known, format));
        Ok(reach.and_then(|()| check_dialect(is_plain_opengl, format)).err().map(|error| self.blame_pair(error)))
    }

    /// Settles the compiler and its options. `is_in_program` says that the entry point is a stage of a program.
    pub fn choose(&self, language: Language, entry: &EntryPoint, is_in_program: bool) -> Result<Choice> {
        let Self { target, options, .. } = self;
        let format = target.format();
        let version = self.version()?;
        let outside = self.outside_table()?;
        let conventions = self.conventions().map_err(|error| self.blame_pair(error))?;
        let mut settings = self.settings(language, version);
        // SDL's back ends disagree on what the indices count from, so it allows no other draws to read them.
        settings.draws_start_at_zero =
            entry.stage == Stage::Vertex && options.draws_start_at_zero.unwrap_or(conventions.slots.is_some());
        // The stages of a pipeline must go the same way, or their slots and semantics would not fit.
        let is_adapted = conventions.for_pipeline_of(entry.stage) != Conventions::default();
        if is_adapted && matches!(format, Format::Hlsl | Format::Dxil | Format::Msl | Format::Wgsl) {
            // Every compiler comes to this format by way of SPIR-V.
            settings.format = Format::Glsl;
        }
        let is_packed_for_d3d =
            matches!(language, Language::Hlsl | Language::Slang) && matches!(format, Format::Hlsl | Format::Dxil);
        // A host fills the same buffers for all of SDL's back ends. Any other keeps the offsets of the direct way.
        if is_adapted && is_packed_for_d3d && conventions.slots.is_none() {
            settings.hlsl.buffer_layout.get_or_insert(BufferLayout::D3d);
        }
        settings.hlsl.bindings_may_overlap =
            conventions.slots.is_some() || (is_adapted && matches!(format, Format::Hlsl | Format::Dxil | Format::Msl));
        let Configured { compiler, files } = match outside {
            Some((name, table)) => self.configure_outside(name, table, entry.stage)?,
            None => {
                self.configure(self.known_compiler(language)?, &settings).map_err(|error| self.blame_pair(error))?
            }
        };
        self.check_needs(&compiler, language).map_err(|error| self.blame_pair(error))?;

        let format_traits = shaderd_compiler::target(format);
        let finishing = format_traits.finisher.map(|finisher| finisher.compiler);
        let is_finished = compiler.description().is_none_or(|known| Some(known.name) == finishing && !is_adapted);
        let finisher = finishing.filter(|_| !is_finished).map(|name| self.library(name)).transpose();
        let finisher = finisher.map_err(|error| self.blame_pair(error))?;
        // SDL asks its drivers for no more than this.
        let usual_env = conventions.slots.filter(|_| format == Format::Spirv).map(|_| Environment::Vulkan10);
        let vulkan = options.env.or(usual_env).unwrap_or_default().version();
        let spirv = options.spirv.or(format_traits.preferred_spirv).unwrap_or(vulkan.default_spirv());
        let wants_debug = options.debug.unwrap_or(false);
        let debug = wants_debug && matches!(format, Format::Spirv | Format::Dxil);
        // An outside compiler's own arguments say how to optimise.
        let optimize =
            options.optimize.unwrap_or(if outside.is_some() { Optimize::None } else { Optimize::Performance });
        let extension = outside.and_then(|(_, table)| table.extension.as_deref()).unwrap_or(format_traits.extension);
        Ok(Choice {
            front: FrontEnd {
                compiler,
                identity: files.iter().flat_map(Tool::identity).collect(),
                goal: Goal::Code,
                options: FrontOptions {
                    stage: entry.stage,
                    entry: entry.name.clone(),
                    vulkan,
                    spirv,
                    // Where a finisher follows, the debug info is its own.
                    debug: debug && finisher.is_none(),
                },
            },
            back: BackOptions {
                format,
                version,
                units_per_set: options.units_per_set.unwrap_or(DEFAULT_UNITS_PER_SET),
                shares_slots: is_in_program
                    && matches!(format, Format::Glsl | Format::Essl | Format::Hlsl | Format::Dxil),
                vulkan,
                optimize,
                debug,
                capabilities: options.capabilities.clone(),
                finisher: finisher.iter().flat_map(Tool::identity).collect(),
                conventions: conventions.for_stage(entry.stage),
                draws_start_at_zero: settings.draws_start_at_zero,
                drop_in: None,
            },
            tool: files.into_iter().next(),
            finisher,
            extension: extension.to_owned(),
        })
    }

    /// An outside compiler can't be asked. One that can't be configured is an error only if the source is a shader.
    pub fn choose_for_survey(&self, language: Language) -> (FrontEnd, Option<Tool>) {
        let known = self.known_compiler(language).ok().filter(|_| matches!(self.outside_table(), Ok(None)));
        let mut settings = self.settings(language, None);
        // These don't reach the preprocessor, and without them the targets share their surveys.
        settings.glsl = GlslOptions::default();
        settings.hlsl = HlslOptions { has_16_bit_types: settings.hlsl.has_16_bit_types, ..HlslOptions::default() };
        settings.optimize = Optimize::Performance;
        settings.is_library = false;
        if known.is_some_and(|known| known.description.has_profiles) {
            settings.version = self.version().unwrap_or_default();
        } else if settings.dialect == Dialect::Vulkan {
            settings.format = Format::Spirv;
        }
        let stand_in = || Configured { compiler: AnyCompiler::stand_in(language), files: Vec::new() };
        let Configured { compiler, files } =
            known.and_then(|known| self.configure(known, &settings).ok()).unwrap_or_else(stand_in);
        let identity = files.iter().flat_map(Tool::identity).collect();
        (
            FrontEnd { compiler, identity, options: FrontOptions::for_survey(), goal: Goal::Survey },
            files.into_iter().next(),
        )
    }

    /// Refuses settings that the compiler can't take, where ignoring them would change the source's meaning.
    fn check_needs(&self, compiler: &AnyCompiler, language: Language) -> Result<()> {
        let Self { shader, manifest, .. } = *self;
        if !shader.types.is_empty() && !compiler.supports(Feature::Types) {
            return Err(Error::invalid("only Slang has `types`").hint("use `axes`"));
        }
        if !shader.constants.is_empty() && !compiler.supports(Feature::Constants) {
            return Err(
                Error::invalid("only Slang, and glslang with GLSL for Vulkan, have `constants`").hint("use `axes`")
            );
        }
        let project = &manifest.tables.project;
        let has_prelude =
            !shader.own_keys_in_use().is_empty() || !project.force_include.is_empty() || project.glsl_version.is_some();
        if has_prelude && language == Language::Glsl && !compiler.supports(Feature::GlslPrelude) {
            return Err(Error::invalid("an outside compiler takes no `force_include` or `glsl_version`")
                .hint("set them only in the tables of other shaders"));
        }
        Ok(())
    }

    /// The conventions that mean something to the format.
    fn conventions(&self) -> Result<Conventions> {
        let Self { target, options, .. } = self;
        let format = target.format();
        let has_views = matches!(format, Format::Glsl | Format::Essl | Format::Msl);
        let conventions = Conventions {
            flip_y: options.flip_y.unwrap_or(false),
            depth_range: options.depth_range.unwrap_or_default(),
            slots: options.slots,
            argument_buffers: format == Format::Msl && options.argument_buffers == Some(true),
            views: options.views.filter(|_| has_views).map(|views| views.get().into()),
        };
        if conventions.slots.is_some() && !matches!(format, Format::Spirv | Format::Hlsl | Format::Dxil | Format::Msl) {
            return Err(Error::invalid(format!("SDL takes no {format}"))
                .hint("SDL takes only the formats spirv, hlsl, dxil and msl"));
        }
        if conventions.slots.is_some() && (conventions.argument_buffers || conventions.views.is_some()) {
            return Err(Error::invalid("SDL has no argument buffers and no multiview").hint("remove them, or `slots`"));
        }
        Ok(conventions)
    }

    fn blame_pair(&self, error: Error) -> Error {
        self.manifest.blame(self.shader.source.span(), error.context(format!("target `{}`", self.target_name)))
    }

    fn settings(&self, language: Language, version: Option<u32>) -> Settings<'_> {
        let Self { target, options, .. } = self;
        Settings {
            language,
            format: target.format(),
            version,
            optimize: options.optimize.unwrap_or(Optimize::Performance),
            dialect: options.dialect.unwrap_or_default(),
            glsl: GlslOptions {
                auto_bind: options.auto_bind.unwrap_or(false),
                auto_locations: options.auto_locations.unwrap_or(false),
            },
            hlsl: HlslOptions {
                register_shifts: options.register_shifts.unwrap_or_default(),
                matrix_order: options.matrix_order.unwrap_or_default(),
                buffer_layout: options.buffer_layout,
                bindings_may_overlap: false,
                has_16_bit_types: language == Language::Hlsl && options.enable_16bit_types.unwrap_or(false),
            },
            draws_start_at_zero: false,
            is_library: options.library.unwrap_or(false),
            args: options.args.as_deref().unwrap_or_default(),
        }
    }

    fn configure(&self, known: &KnownCompiler, settings: &Settings) -> Result<Configured> {
        let compiler =
            (known.configure)(settings).map_err(|Refusal { problem, hint }| Error::invalid(problem).hint(hint))?;
        let mut files = Vec::new();
        if let Some(library) = CompilerLibrary::used_by(&compiler) {
            files.push(self.library(library.name)?);
        }
        Ok(Configured { compiler, files })
    }

    fn library(&self, compiler: &'static str) -> Result<Tool> {
        self.tools.find(ToolName::Library { compiler, pin: self.manifest.tables.toolchain.pin(compiler) })
    }

    /// A target's choice is for the languages that it compiles; a shader's must be met.
    fn known_compiler(&self, language: Language) -> Result<&'static KnownCompiler> {
        let named = |name: &Option<Spanned<String>>| KnownCompiler::named(name.as_ref()?.get_ref());
        let compiles = |known: &&KnownCompiler| known.description.languages.contains(&language);
        match named(&self.shader.compiler) {
            Some(own) if compiles(&own) => Ok(own),
            Some(own) => Err(Error::invalid(format!("{} does not compile {language:?}", own.description.name))
                .hint("remove `compiler`, or set `language`")),
            None => {
                let finisher = shaderd_compiler::target(self.target.format()).finisher;
                let finisher = finisher.and_then(|finisher| KnownCompiler::named(finisher.compiler));
                let chosen = named(&self.target.compiler).into_iter().chain(finisher).find(compiles);
                Ok(chosen.unwrap_or(KnownCompiler::default_for(language)))
            }
        }
    }

    /// The `[compilers]` table that `compiler` picks, and its name. It wins over a known compiler of that name.
    fn outside_table(&self) -> Result<Option<(&Spanned<String>, &CompilerTable)>> {
        let Some(name) = self.options.compiler.as_ref() else { return Ok(None) };
        let tables = &self.manifest.tables.compilers;
        if !tables.contains_key(name) && KnownCompiler::named(name.get_ref()).is_none() {
            let declared = tables.keys().map(|declared| declared.get_ref().as_str());
            let names = declared.chain(COMPILERS.iter().map(|known| known.description.name));
            return Err(self.manifest.blame(name.span(), Error::unknown("compiler", name.get_ref(), names)));
        }
        Ok(tables.get_key_value(name))
    }

    fn configure_outside(&self, name: &Spanned<String>, table: &CompilerTable, stage: Stage) -> Result<Configured> {
        let used = placeholders(table.args.get_ref()).map_err(|error| self.manifest.blame(table.args.span(), error))?;
        let profile = table.profiles.iter().find(|(name, _)| Stage::from_name(name.get_ref()) == Some(stage));
        if profile.is_none() && used.contains(&"profile") {
            let error = Error::invalid(format!("the compiler `{name}` has no profile for the {} stage", stage.name()));
            return Err(self.manifest.blame(name.span(), error.hint("add one to its `profiles`")));
        }
        let mut files = Vec::new();
        for file in [&table.program].into_iter().chain(&table.libraries) {
            let found = self.tools.find(ToolName::File(file.get_ref().clone()));
            files.push(found.map_err(|error| self.manifest.blame(file.span(), error))?);
        }
        let compiler = AnyCompiler::Outside(Outside {
            name: name.get_ref().clone(),
            args: table.args.get_ref().clone(),
            profile: profile.map(|(_, profile)| profile.clone()).unwrap_or_default(),
            env: table.env.clone(),
        });
        Ok(Configured { compiler, files })
    }

    /// "410", "300 es", "2.4" and "6_0" all become their digits.
    fn version(&self) -> Result<Option<u32>> {
        let Self { target, options, .. } = self;
        let Some(written) = options.version.as_ref() else { return Ok(None) };
        let format = target.format();
        let mut named = [&self.shader.compiler, &target.compiler].into_iter().flatten();
        let is_shader_model = format == Format::Spirv
            && named
                .any(|name| KnownCompiler::named(name.get_ref()).is_some_and(|known| known.description.has_profiles));
        let known = shaderd_compiler::target(if is_shader_model { Format::Dxil } else { format }).versions;
        let text = written.get_ref().as_str().map_or_else(|| written.get_ref().to_string(), str::to_owned);
        let digits = |text: &str| text.replace(|character: char| !character.is_ascii_digit(), "").parse::<u32>().ok();
        let error = match digits(&text) {
            Some(number) if known.iter().any(|each| digits(each) == Some(number)) => return Ok(Some(number)),
            _ if known.is_empty() => Error::invalid(format!("the format {format} has no `version`")),
            _ => Error::invalid(format!("unknown {format} version `{text}`"))
                .hint(format!("expected one of {}", known.join(", "))),
        };
        Err(self.manifest.blame(written.span(), error))
    }
}

/// The placeholders that an outside compiler's arguments use.
fn placeholders(args: &[String]) -> Result<Vec<&str>> {
    let mut used = Vec::new();
    for argument in args {
        used.extend(template::split(argument).map_err(Error::invalid)?.iter().filter_map(|each| each.placeholder));
    }
    if let Some(unknown) = used.iter().find(|name| !Outside::PLACEHOLDERS.contains(name)) {
        return Err(Error::unknown("placeholder", unknown, Outside::PLACEHOLDERS));
    }
    if let Some(missing) = REQUIRED_PLACEHOLDERS.into_iter().find(|name| !used.contains(name)) {
        return Err(Error::invalid(format!("`args` must hold `{{{missing}}}`")));
    }
    Ok(used)
}

fn check_stage(format: Format, stage: Stage) -> Result<()> {
    if (shaderd_compiler::target(format).has_stage)(stage) {
        return Ok(());
    }
    Err(Error::invalid(format!("{format} has no {} stage", stage.name()))
        .hint("leave the target out of this shader's `targets`"))
}

fn check_dialect(is_plain_opengl: bool, format: Format) -> Result<()> {
    if !is_plain_opengl || matches!(format, Format::Glsl | Format::Essl) {
        return Ok(());
    }
    Err(Error::invalid(format!("`dialect = \"opengl\"` can't become {format}"))
        .hint("limit its `targets` to glsl and essl ones"))
}

fn check_reach(known: &KnownCompiler, format: Format) -> Result<()> {
    let emits = |known: &KnownCompiler| known.description.own_formats.contains(&format);
    if emits(known) || shaderd_compiler::target(format).is_made_from_spirv() {
        return Ok(());
    }
    let titles = COMPILERS.iter().filter(|known| emits(known)).map(|known| known.description.title);
    let able = Vec::from_iter(titles).join(" or ");
    if able.is_empty() {
        let error = Error::invalid(format!("the format {format} is for outside compilers"));
        return Err(error.hint("set the target's `compiler`"));
    }
    Err(Error::invalid(format!("only {able} emits {format}, and this source is for {}", known.description.name))
        .hint("leave the target out of its `targets`"))
}
