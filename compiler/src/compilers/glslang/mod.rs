//! GLSL and HLSL, by glslang.

mod debug;
mod glslc;
mod includes;
mod log;
mod opengl;
mod run;
mod survey;

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{self, Debug, Job, Switches};

pub use self::glslc::{GlslcOptions, StageSource, Standard};
use self::includes::{ENABLE_INCLUDES, Includes};
use self::log::Wording;
use self::opengl::OpenGl;
pub use self::run::check_opengl;
use self::run::{native_stage, run};
pub use self::survey::survey_of_all_glsl_variants;
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::source::read_root;
use crate::{
    BufferLayout, Compiler, Description, Dialect, Expansion, Format, FrontOptions, HlslOptions, Intermediate, Knob,
    Language, MatrixOrder, Message, Outcome, Refusal, RegisterShifts, Request, Settings, Sources, Survey, Unit,
    UnitText, preprocess,
};

/// All of what glslang says of `[shader("…")]`, which the survey has read in its place.
const UNKNOWN_SHADER_ATTRIBUTE: &str = "'shader' : unrecognized attribute";

/// It is spelt as the preprocessor prints it.
const ROW_MAJOR_PRAGMA: &str = "#pragma pack_matrix(row_major)\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Glslang {
    /// Vulkan's GLSL.
    Vulkan,
    /// OpenGL's GLSL, which is checked and then emitted as text.
    OpenGl(OpenGl),
    Hlsl(HlslOptions),
    /// GLSL or HLSL, as glslc runs it. Messages keep glslang's own words.
    Glslc(GlslcOptions),
}

impl Configure for Glslang {
    const DESCRIPTION: Description = Description {
        name: "glslang",
        title: "glslang",
        languages: &[Language::Glsl, Language::Hlsl],
        default_for: &[Language::Glsl],
        own_formats: &[],
        has_link_time_axes: false,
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
            Dialect::Vulkan | Dialect::Dxc => Self::Vulkan,
            Dialect::OpenGl => Self::OpenGl(OpenGl { version: settings.version, es: settings.format == Format::Essl }),
        })
    }
}

impl Compiler for Glslang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        if let Self::OpenGl(opengl) = self
            && let Some(unit) = self.preprocess(options, request, sources)
        {
            return opengl.compile(&unit.text(), |text| self.compile_unit(options, text));
        }
        let source = match read_root(request, sources) {
            Ok(source) => source,
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let preamble = self.preamble(&request.define_lines());
        let job = self.job(options, &request.source, source.text(), &preamble);
        let mut outcome = match self {
            Self::Vulkan if options.debug => self.run_for_debugging(job, options, request, sources),
            _ => self.run(job, options, &mut Includes::new(request, sources)),
        };
        // Its artifact is the unit's text, and this source gave no unit.
        if matches!(self, Self::OpenGl(_)) && outcome.output.is_some() {
            return Outcome::failure(opengl::NO_UNIT);
        }
        if !outcome.messages.is_empty()
            && let Some(unit) = self.preprocess(options, request, sources)
        {
            outcome.messages = outcome.messages.into_iter().map(|message| unit.anchor(message)).collect();
        }
        outcome
    }

    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let (text, error) = self.run_preprocessor(options, request, sources);
        survey::survey(&text, matches!(self, Self::Hlsl(_)), error)
    }

    /// With debug info, positions reach the code.
    fn preprocess(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
        let is_plain_glsl = match self {
            Self::Vulkan | Self::OpenGl(_) => true,
            Self::Hlsl(_) => false,
            Self::Glslc(glslc) => glslc.sees_only_tokens(read_root(request, sources).ok()?.text()),
        };
        if is_plain_glsl && !options.debug { preprocess::slice(request, sources) } else { None }
    }

    fn can_expand(&self, options: &FrontOptions) -> bool {
        *self == Self::Vulkan && options.debug
    }

    /// Debug info has the whole text of each file that is included, and no define but those that are used.
    fn expand(&self, _: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Expansion> {
        Some(Expansion::with_positions(preprocess::slice(request, sources)?.digest_with_positions()))
    }

    fn compile_unit(&self, options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
        let preamble = self.preamble(&unit.defines);
        let mut outcome = self.run(self.job(options, "unit", &unit.code, &preamble), options, &mut Includes::none());
        for message in &mut outcome.messages {
            if !matches!(message.line, 0 | Message::END_OF_FILE) {
                let token = Some(message.line - 1);
                *message = Message { file: String::new(), line: 0, column: None, token, ..message.clone() };
            }
        }
        outcome
    }

    fn heeds(&self, knob: Knob) -> bool {
        let is_hlsl = matches!(self, Self::Hlsl(_));
        match knob {
            Knob::Args | Knob::Library => false,
            Knob::BufferLayout | Knob::MatrixOrder | Knob::RegisterShifts => is_hlsl,
            Knob::Dialect => !is_hlsl,
            Knob::FormatVersion => true,
            Knob::Debug | Knob::SpirvVersion | Knob::BackEnd => !matches!(self, Self::OpenGl(_)),
        }
    }

    /// A plain OpenGL source is its own artifact, uncalled functions and all.
    fn ignores_dead_code(&self) -> bool {
        match self {
            Self::Vulkan => true,
            Self::OpenGl(_) | Self::Hlsl(_) => false,
            Self::Glslc(glslc) => !glslc.auto_bind && !glslc.auto_locations && !glslc.opengl,
        }
    }
}

/// Whether HLSL comes to `#pragma pack_matrix(row_major)`.
pub fn asks_for_row_major(request: &Request, sources: &mut dyn Sources) -> bool {
    let (text, _) =
        Glslang::Hlsl(HlslOptions::default()).run_preprocessor(&FrontOptions::for_survey(), request, sources);
    text.lines().any(|line| line.trim() == ROW_MAJOR_PRAGMA.trim())
}

impl Glslang {
    /// The text, and the first error.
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
        let preamble = self.preamble(&request.define_lines());
        survey::preprocess(self.job(options, &request.source, &text, &preamble), &mut Includes::new(request, sources))
    }

    fn job<'a>(&self, options: &'a FrontOptions, name: &'a str, source: &'a str, preamble: &'a str) -> Job<'a> {
        Job {
            source,
            name,
            preamble,
            stage: native_stage(options.stage),
            vulkan_minor: options.vulkan.minor,
            spirv_minor: options.spirv.minor,
            debug: if options.debug { Debug::Full } else { Debug::None },
            dialect: match self {
                Self::Hlsl(_) | Self::Glslc(GlslcOptions { hlsl: true, .. }) => glslang::Dialect::Hlsl,
                Self::Vulkan | Self::Glslc(_) => glslang::Dialect::Vulkan,
                Self::OpenGl(_) => glslang::Dialect::OpenGl,
            },
            entry: &options.entry,
            switches: Switches::default(),
        }
    }

    fn run(&self, job: Job, options: &FrontOptions, includes: &mut Includes) -> Outcome<Intermediate> {
        match self {
            Self::Vulkan | Self::OpenGl(_) => {
                run(&job, includes, Wording::Tidied).map(|code| Intermediate { code, form: Form::Spirv })
            }
            Self::Hlsl(hlsl) => compile_hlsl(job, hlsl, includes),
            Self::Glslc(glslc) => glslc.compile(job, options, includes),
        }
    }

    fn run_for_debugging(
        &self,
        job: Job,
        options: &FrontOptions,
        request: &Request,
        sources: &mut dyn Sources,
    ) -> Outcome<Intermediate> {
        let mut obstacle = debug::obstacle_in_source(&self.run_preprocessor(options, request, sources).0);
        if obstacle.is_none() {
            let outcome = self.run(job, options, &mut Includes::new(request, sources));
            obstacle = outcome.output.as_ref().and_then(|output| debug::obstacle_in_code(&output.code, options));
            if obstacle.is_none() {
                return outcome;
            }
        }
        let mut outcome = self.run(Job { debug: Debug::Lines, ..job }, options, &mut Includes::new(request, sources));
        outcome.messages.extend(obstacle);
        outcome
    }

    fn preamble(&self, defines: &str) -> String {
        let settings = match self {
            Self::Hlsl(hlsl) if hlsl.matrix_order == MatrixOrder::Row => ROW_MAJOR_PRAGMA,
            Self::Hlsl(_) => "",
            Self::Vulkan | Self::OpenGl(_) | Self::Glslc(_) => ENABLE_INCLUDES,
        };
        [defines, settings].concat()
    }
}

fn compile_hlsl(job: Job, hlsl: &HlslOptions, includes: &mut Includes) -> Outcome<Intermediate> {
    let RegisterShifts { t, s, b, u, .. } = hlsl.register_shifts;
    let switches = Switches {
        shifts: [t, s, b, u],
        map_registers: true,
        auto_bind: true,
        auto_locations: true,
        needs_entry_point: true,
        ..Switches::default()
    };
    let mut outcome = run(&Job { switches, ..job }, includes, Wording::Tidied);
    outcome.messages.retain(|message| message.text != UNKNOWN_SHADER_ATTRIBUTE);
    outcome.map(|code| Intermediate { code, form: Form::HlslSpirv })
}
