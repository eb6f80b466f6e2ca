//! GLSL and HLSL, by glslang.

mod constants;
mod debug;
mod glslc;
mod includes;
mod log;
mod opengl;
mod run;
mod survey;
mod tuning;
mod unnumbered;
mod validator;

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{self, Debug, Invocation, Resource, Shift, Switches};

pub use self::glslc::{GlslcOptions, StageSource, Standard};
use self::includes::{ENABLE_INCLUDES, FORCED_INCLUDE, Includes};
use self::opengl::OpenGl;
pub use self::run::check_opengl;
use self::run::native_stage;
pub use self::survey::survey_of_all_glsl_variants;
pub use self::tuning::{BindingShift, ShiftedResource, Tuning};
use self::unnumbered::run_and_number;
pub use self::validator::{DebugInfo, ValidatorOptions};
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::languages::glsl;
use crate::languages::glsl::IncludeRules;
use crate::pattern::pattern;
use crate::source::{read_forced, read_root};
use crate::{
    BufferLayout, Compiler, Description, Dialect, Excerpt, Feature, Fingerprint, Format, FrontOptions, GlslOptions,
    HlslOptions, Intermediate, Language, MatrixOrder, Message, Note, Outcome, ProjectPath, Refusal, RegisterShifts,
    Request, Settings, Source, Sources, Survey,
};

/// All of what glslang says of `[shader("…")]`, which the survey has read in its place.
const UNKNOWN_SHADER_ATTRIBUTE: &str = "'shader' : unrecognized attribute";
const UNKNOWN_OFFSET_ATTRIBUTE: &str = "'offset' : unrecognized attribute";

/// It is spelt as the preprocessor prints it.
const ROW_MAJOR_PRAGMA: &str = "#pragma pack_matrix(row_major)\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Glslang {
    /// Vulkan's GLSL.
    Vulkan(GlslOptions),
    /// OpenGL's GLSL, which is checked and then emitted as text.
    OpenGl(OpenGl),
    Hlsl(HlslOptions),
    /// GLSL or HLSL, as glslc runs it. Messages keep glslang's own words.
    Glslc(GlslcOptions),
    /// The same, as glslang's own program runs it.
    Validator(ValidatorOptions),
}

impl Configure for Glslang {
    const DESCRIPTION: Description = Description {
        name: "glslang",
        title: "glslang",
        languages: &[Language::Glsl, Language::Hlsl],
        default_for: &[Language::Glsl],
        own_formats: &[],
        has_profiles: false,
        library: None,
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        if settings.language == Language::Hlsl {
            if settings.hlsl.buffer_layout.is_some_and(|rules| rules != BufferLayout::D3d) {
                return Err(Refusal {
                    problem: "glslang lays out HLSL by D3D's rules only".to_owned(),
                    hint: "remove `buffer_layout`, or use Slang",
                });
            }
            if settings.hlsl.register_shifts.spaces.is_some() {
                let problem = "glslang shifts the registers of every space".to_owned();
                return Err(Refusal { problem, hint: "remove `spaces`, or use Slang or DXC" });
            }
            return Ok(Self::Hlsl(settings.hlsl.clone()));
        }
        Ok(match settings.dialect {
            Dialect::Vulkan | Dialect::Dxc => Self::Vulkan(settings.glsl),
            Dialect::OpenGl => Self::OpenGl(OpenGl { version: settings.version, es: settings.format == Format::Essl }),
        })
    }
}

impl Compiler for Glslang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        if let Self::OpenGl(opengl) = self
            && !options.debug
            && let Some(unit) = glsl::slice(request, self.include_rules(), sources)
        {
            return opengl.compile(&unit.text(), |excerpt| self.compile_excerpt(options, excerpt));
        }
        let source = match read_forced(request, sources).and_then(|_| read_root(request, sources)) {
            Ok(source) => source,
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let preamble = self.preamble_of(request);
        let invocation = self.invocation(options, request, source.text(), &preamble);
        let mut outcome = match self {
            Self::Vulkan(_) if options.debug => self.run_for_debugging(invocation, options, request, sources),
            _ => self.run(invocation, options, &mut self.includes(request, sources)),
        };
        if !request.constants.is_empty()
            && let Some(Intermediate { code, form }) = outcome.output
        {
            let fixed = constants::fix(&code, &request.constants, options).map(|code| Intermediate { code, form });
            outcome = Outcome::of(fixed.map_err(Message::from), outcome.messages);
        }
        if let Some(error) = outcome.messages.iter_mut().find(|message| message.is_error())
            && matches!(self, Self::Vulkan(_) | Self::OpenGl(_))
            && looks_like_hlsl(&source)
        {
            error.add_note(Note::new("this looks like HLSL; if it is, set `language = \"hlsl\"` in its table"));
        }
        // Its artifact is the unit's text, and this source gave no unit.
        if matches!(self, Self::OpenGl(_)) && outcome.output.is_some() {
            return Outcome::failure(opengl::NO_UNIT);
        }
        outcome
    }

    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let (text, error) = self.run_preprocessor(options, request, sources);
        survey::survey(&text, request, matches!(self, Self::Hlsl(_)), error)
    }

    fn fingerprint_rules(&self, options: &FrontOptions) -> Option<Language> {
        let is_plain_glsl = match self {
            Self::Vulkan(_) => true,
            Self::Hlsl(_) => false,
            Self::OpenGl(_) | Self::Glslc(_) => !options.debug,
            Self::Validator(validator) => !options.debug && validator.sees_only_tokens(),
        };
        is_plain_glsl.then_some(Language::Glsl)
    }

    fn fingerprint(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Fingerprint> {
        if let Self::Glslc(glslc) = self
            && !glslc.sees_only_tokens(read_root(request, sources).ok()?.text())
        {
            return None;
        }
        let unit = glsl::slice(request, self.include_rules(), sources)?;
        Some(match (options.debug, self.ignores_dead_code()) {
            // Debug info has the whole text of each file that is included, and no define but those that are used.
            (true, _) => Fingerprint::positioned(request, unit.digest_with_positions()),
            (false, true) => Fingerprint::of_glsl(unit),
            (false, false) => Fingerprint::of_glsl(unit).with_all_code_live(),
        })
    }

    fn check(&self, options: &FrontOptions, excerpt: &Excerpt) -> Outcome<()> {
        self.compile_excerpt(options, excerpt).map(drop)
    }

    fn supports(&self, feature: Feature) -> bool {
        let is_hlsl = matches!(self, Self::Hlsl(_));
        match feature {
            Feature::Args | Feature::Library | Feature::Types => false,
            Feature::AutoMap | Feature::Constants => matches!(self, Self::Vulkan(_)),
            Feature::BufferLayout | Feature::MatrixOrder | Feature::RegisterShifts | Feature::SixteenBitTypes => {
                is_hlsl
            }
            Feature::Dialect | Feature::GlslPrelude => !is_hlsl,
            Feature::FormatVersion => true,
            Feature::Debug | Feature::SpirvVersion | Feature::BackEnd => !matches!(self, Self::OpenGl(_)),
        }
    }
}

/// Whether a file that is named as GLSL has no `#version`, and has what only HLSL would. It decides no result.
pub fn looks_like_hlsl(source: &Source) -> bool {
    let signs = pattern!(
        r":\s*(?i:SV_)\w+|:\s*(register\s*\(|(POSITION|TEXCOORD|COLOR)\d*\b)|\[\s*numthreads\s*\(|\bcbuffer\s"
    );
    !source.text().contains("#version") && signs.is_match(source.text())
}

/// Whether HLSL comes to `#pragma pack_matrix(row_major)`.
pub fn asks_for_row_major(request: &Request, sources: &mut dyn Sources) -> bool {
    let (text, _) =
        Glslang::Hlsl(HlslOptions::default()).run_preprocessor(&FrontOptions::for_survey(), request, sources);
    text.lines().any(|line| line.trim() == ROW_MAJOR_PRAGMA.trim())
}

impl Glslang {
    /// An excerpt has one token on each line, so its messages are tied to tokens.
    pub(crate) fn compile_excerpt(&self, options: &FrontOptions, excerpt: &Excerpt) -> Outcome<Intermediate> {
        let preamble = self.preamble(&excerpt.defines);
        let request = Request { source: ProjectPath::verbatim("unit"), ..Request::default() };
        let mut outcome =
            self.run(self.invocation(options, &request, &excerpt.code, &preamble), options, &mut Includes::none());
        for message in &mut outcome.messages {
            if !matches!(message.line, 0 | Message::END_OF_FILE) {
                let token = Some(message.line - 1);
                *message = Message { file: String::new(), line: 0, column: None, token, ..message.clone() };
            }
        }
        outcome
    }

    /// A plain OpenGL source is its own artifact, uncalled functions and all.
    fn ignores_dead_code(&self) -> bool {
        match self {
            Self::Vulkan(glsl) => *glsl == GlslOptions::default(),
            Self::OpenGl(_) | Self::Hlsl(_) => false,
            Self::Glslc(glslc) => glslc.tuning.ignores_dead_code(),
            Self::Validator(validator) => validator.ignores_dead_code(),
        }
    }

    /// Returns the preprocessed text, and the first error.
    fn run_preprocessor(
        &self,
        options: &FrontOptions,
        request: &Request,
        sources: &mut dyn Sources,
    ) -> (String, Option<Message>) {
        let source = match read_root(request, sources) {
            Ok(source) => source,
            Err(error) => return (String::new(), Some(error)),
        };
        // The preprocessor alone refuses a directive on a last line that has no end, and a whole compile does not.
        let text = format!("{}\n", source.text());
        let preamble = self.preamble_of(request);
        survey::preprocess(self.invocation(options, request, &text, &preamble), &mut self.includes(request, sources))
    }

    fn include_rules(&self) -> IncludeRules {
        match self {
            Self::Validator(validator) => validator.include_rules(),
            _ => IncludeRules::USUAL,
        }
    }

    fn includes<'a>(&self, request: &'a Request, sources: &'a mut dyn Sources) -> Includes<'a> {
        Includes::new(request, self.include_rules(), sources)
    }

    fn invocation<'a>(
        &self,
        options: &'a FrontOptions,
        request: &'a Request,
        source: &'a str,
        preamble: &'a str,
    ) -> Invocation<'a> {
        let GlslOptions { auto_bind, auto_locations } = match self {
            Self::Vulkan(glsl) => *glsl,
            _ => GlslOptions::default(),
        };
        let default_version = request.default_version.unwrap_or(0);
        Invocation {
            source,
            name: &request.source,
            preamble,
            stage: native_stage(options.stage),
            vulkan_minor: options.vulkan.minor,
            spirv_minor: options.spirv.minor,
            debug: if options.debug { Debug::Full } else { Debug::None },
            dialect: match self {
                Self::Hlsl(_)
                | Self::Glslc(GlslcOptions { hlsl: true, .. })
                | Self::Validator(ValidatorOptions { hlsl: true, .. }) => glslang::Dialect::Hlsl,
                Self::Vulkan(_) | Self::Glslc(_) | Self::Validator(_) => glslang::Dialect::Vulkan,
                Self::OpenGl(_) => glslang::Dialect::OpenGl,
            },
            entry: &options.entry,
            source_entry: "",
            limits: "",
            processes: "",
            shifts: &[],
            switches: Switches { default_version, auto_bind, auto_locations, ..Switches::default() },
        }
    }

    fn run(&self, invocation: Invocation, options: &FrontOptions, includes: &mut Includes) -> Outcome<Intermediate> {
        match self {
            Self::Vulkan(_) | Self::OpenGl(_) => {
                run_and_number(&invocation, includes).map(|code| Intermediate { code, form: Form::Spirv })
            }
            Self::Hlsl(hlsl) => compile_hlsl(invocation, hlsl, includes),
            Self::Glslc(glslc) => glslc.compile(invocation, options, includes),
            Self::Validator(validator) => validator.compile(invocation, options, includes),
        }
    }

    fn run_for_debugging(
        &self,
        invocation: Invocation,
        options: &FrontOptions,
        request: &Request,
        sources: &mut dyn Sources,
    ) -> Outcome<Intermediate> {
        let mut obstacle = debug::obstacle_in_source(&self.run_preprocessor(options, request, sources).0);
        if obstacle.is_none() {
            let outcome = self.run(invocation, options, &mut self.includes(request, sources));
            obstacle = outcome.output.as_ref().and_then(|output| debug::obstacle_in_code(&output.code, options));
            if obstacle.is_none() {
                return outcome;
            }
        }
        let mut outcome =
            self.run(Invocation { debug: Debug::Lines, ..invocation }, options, &mut self.includes(request, sources));
        outcome.messages.extend(obstacle);
        outcome
    }

    fn preamble_of(&self, request: &Request) -> String {
        self.preamble(&request.define_lines()) + &FORCED_INCLUDE.repeat(request.force_include.len())
    }

    fn preamble(&self, defines: &str) -> String {
        let settings = match self {
            Self::Hlsl(hlsl) if hlsl.matrix_order == MatrixOrder::Row => ROW_MAJOR_PRAGMA,
            Self::Hlsl(_) => "",
            Self::Vulkan(_) | Self::OpenGl(_) | Self::Glslc(_) => ENABLE_INCLUDES,
            Self::Validator(validator) => &validator.preamble,
        };
        [defines, settings].concat()
    }
}

fn compile_hlsl(invocation: Invocation, hlsl: &HlslOptions, includes: &mut Includes) -> Outcome<Intermediate> {
    let RegisterShifts { t, s, b, u, .. } = hlsl.register_shifts;
    let shifts =
        [(Resource::Texture, t), (Resource::Sampler, s), (Resource::UniformBuffer, b), (Resource::UnorderedAccess, u)]
            .map(|(resource, amount)| Shift::new(resource, None, amount));
    let switches = Switches {
        map_registers: true,
        auto_bind: true,
        auto_locations: true,
        needs_entry_point: true,
        hlsl_16_bit_types: hlsl.has_16_bit_types,
        hlsl_position_w: true,
        ..Switches::default()
    };
    let mut outcome = run_and_number(&Invocation { shifts: &shifts, switches, ..invocation }, includes);
    outcome.messages.retain(|message| message.text != UNKNOWN_SHADER_ATTRIBUTE);
    if let Some(warning) = outcome.messages.iter_mut().find(|message| message.text == UNKNOWN_OFFSET_ATTRIBUTE) {
        let refusal = Message::unsupported("glslang has no `vk::offset`", "use `packoffset`, or another `compiler`");
        *warning = refusal.at(&warning.file, (warning.line, warning.column.unwrap_or(1)));
        outcome.output = None;
    }
    outcome.map(|code| Intermediate { code, form: Form::HlslSpirv })
}
