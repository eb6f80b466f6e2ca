//! GLSL and HLSL, by glslang.

mod glslc;
mod includes;
mod log;
mod opengl;
mod run;

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{self, Debug, Job, Switches};

use self::glslc::STAGE_PRAGMA;
pub use self::glslc::{GlslcOptions, StageSource, Standard};
use self::includes::{ENABLE_INCLUDES, Includes};
use self::log::Wording;
use self::opengl::OpenGl;
pub use self::run::check_opengl;
use self::run::{native_stage, run};
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::source::read_root;
use crate::{
    BufferLayout, Compiler, Description, Dialect, EntryPoint, Format, FrontOptions, HlslOptions, Intermediate,
    Language, MatrixOrder, Outcome, Refusal, RegisterShifts, Request, Settings, Source, Sources, Stage, Unit, UnitText,
    preprocess,
};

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
        entry_points,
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
            return Ok(Self::Hlsl(settings.hlsl.clone()));
        }
        match (settings.dialect, settings.format) {
            (Dialect::Vulkan, _) => Ok(Self::Vulkan),
            (Dialect::OpenGl, Format::Glsl) => Ok(Self::OpenGl(OpenGl { version: settings.version, es: false })),
            (Dialect::OpenGl, Format::Essl) => Ok(Self::OpenGl(OpenGl { version: settings.version, es: true })),
            (Dialect::OpenGl, format) => Err(Refusal {
                problem: format!("`dialect = \"opengl\"` can't become {format}"),
                hint: "limit its `targets` to glsl and essl ones",
            }),
        }
    }
}

impl Compiler for Glslang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let source = match read_root(request, sources) {
            Ok(source) => source,
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let mut code = source.text().to_string();
        // glslang refuses a directive on a last line that has no end.
        if !code.ends_with('\n') {
            code.push('\n');
        }
        let text = UnitText { defines: request.define_lines(), code };
        let outcome = self.compile_text(options, &request.source, &text, &mut Includes::new(request, sources));
        // Its artifact is the unit's text, and this source gave no unit.
        if matches!(self, Self::OpenGl(_)) && outcome.output.is_some() {
            return Outcome::failure(opengl::NO_UNIT);
        }
        outcome
    }

    /// With debug info, positions reach the code.
    fn preprocess(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
        let is_plain_glsl = match self {
            Self::Vulkan | Self::OpenGl(_) => true,
            Self::Hlsl(_) => false,
            Self::Glslc(glslc) => !glslc.hlsl && !glslc.only_preprocess && glslc.standard.is_none(),
        };
        if is_plain_glsl && !options.debug { preprocess::slice(request, sources) } else { None }
    }

    fn compile_unit(&self, options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
        let compile = |text: &UnitText| self.compile_text(options, "unit", text, &mut Includes::none());
        match self {
            Self::OpenGl(opengl) => opengl.compile(unit, compile),
            _ => compile(unit),
        }
    }

    /// A plain OpenGL source is its own artifact, uncalled functions and all.
    fn ignores_dead_code(&self) -> bool {
        match self {
            Self::Vulkan => true,
            Self::OpenGl(_) | Self::Hlsl(_) => false,
            Self::Glslc(glslc) => !glslc.auto_bind && !glslc.auto_locations,
        }
    }
}

impl Glslang {
    fn compile_text(
        &self,
        options: &FrontOptions,
        name: &str,
        text: &UnitText,
        includes: &mut Includes,
    ) -> Outcome<Intermediate> {
        let job = Job {
            source: &text.code,
            name,
            preamble: &[&text.defines, self.preamble()].concat(),
            stage: native_stage(options.stage),
            vulkan_minor: options.vulkan.minor,
            spirv_minor: options.spirv.minor,
            debug: if options.debug { Debug::Full } else { Debug::None },
            dialect: glslang::Dialect::Vulkan,
            entry: &options.entry,
            switches: Switches::default(),
        };
        let spirv = |code| Intermediate { code, form: Form::Spirv };
        match self {
            Self::Vulkan => run(&job, includes, Wording::Tidied).map(spirv),
            Self::OpenGl(_) => {
                run(&Job { dialect: glslang::Dialect::OpenGl, ..job }, includes, Wording::Tidied).map(spirv)
            }
            Self::Hlsl(hlsl) => compile_hlsl(job, hlsl, includes),
            Self::Glslc(glslc) => glslc.compile(job, options, includes),
        }
    }

    fn preamble(&self) -> &'static str {
        match self {
            Self::Hlsl(hlsl) if hlsl.matrix_order == MatrixOrder::Row => "#pragma pack_matrix(row_major)\n",
            Self::Hlsl(_) => "",
            Self::Vulkan | Self::OpenGl(_) | Self::Glslc(_) => ENABLE_INCLUDES,
        }
    }
}

fn compile_hlsl(job: Job, hlsl: &HlslOptions, includes: &mut Includes) -> Outcome<Intermediate> {
    let RegisterShifts { t, s, b, u } = hlsl.register_shifts;
    let switches = Switches {
        shifts: [t, s, b, u],
        map_registers: true,
        auto_bind: true,
        auto_locations: true,
        ..Switches::default()
    };
    let mut outcome = run(&Job { dialect: glslang::Dialect::Hlsl, switches, ..job }, includes, Wording::Tidied);
    // The plan has read that attribute.
    outcome.messages.retain(|message| message.text != "'shader' : unrecognized attribute");
    // This is only a warning, and the code is an empty function.
    if outcome.messages.iter().any(|message| message.text.ends_with("Entry point not found")) {
        return Outcome::failure(format!("there is no function `{}`; set `entry` in the manifest", job.entry));
    }
    outcome.map(|code| Intermediate { code, form: Form::HlslSpirv })
}

/// `main`, if `#pragma shader_stage(...)` names its stage, as in glslc.
fn entry_points(_: Language, source: &Source) -> Vec<EntryPoint> {
    if !source.text().contains(STAGE_PRAGMA) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for [hash, directive, name, _, argument] in source.tokens().array_windows() {
        if [hash.text, directive.text, name.text] == ["#", "pragma", STAGE_PRAGMA]
            && let Some(stage) = Stage::from_name(argument.text)
        {
            found.push(EntryPoint::new("main", stage));
        }
    }
    found
}
