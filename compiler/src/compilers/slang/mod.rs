//! Slang and HLSL, by Slang's library, which is run on the command line that slangc would be given.

mod arguments;
mod callbacks;
mod command;
mod compilation;
mod emit;
mod externs;
mod ffi;
mod files;
mod hazards;
mod imports;
mod layout;
mod library;
mod like_dxc;
mod link_time;
mod log;
mod matrix_arrays;
mod members;
mod module;
mod options;
mod patch_constants;
mod placement;
mod ports;
mod program;
mod reflection;
mod respelling;
mod routes;
mod run;
mod spirv;
mod stated;
mod survey;
mod varyings;
mod written;

use self::arguments::SlangTarget;
use self::compilation::Compilation;
use self::log::Failure;
pub use self::options::Slang;
use self::program::Program;
use self::routes::Router;
use crate::interface::Configure;
use crate::source::OneFile;
use crate::{
    Compiler, Description, Dialect, Excerpt, Feature, Fingerprint, Format, FrontOptions, Intermediate, Language,
    Outcome, Refusal, Request, Settings, Sources, Survey,
};

impl Configure for Slang {
    const DESCRIPTION: Description = Description {
        name: "slang",
        title: "Slang",
        languages: &[Language::Hlsl, Language::Slang],
        default_for: &[Language::Hlsl, Language::Slang],
        own_formats: &[Format::Hlsl, Format::Msl, Format::Wgsl, Format::Cuda, Format::Cpp],
        has_profiles: false,
        library: Some(library::DESCRIPTION),
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        arguments::check(settings.args)?;
        // GLSL and ESSL are made from the same SPIR-V, and DXIL is made from the HLSL, so each pair shares a parse.
        let format = match settings.format {
            Format::Essl => Format::Glsl,
            Format::Dxil => Format::Hlsl,
            format => format,
        };
        let shader_model = if format == Format::Hlsl { settings.version } else { None };
        Ok(Self {
            language: settings.language,
            format,
            shader_model,
            hlsl: settings.hlsl.clone(),
            args: settings.args.to_vec(),
            is_library: settings.is_library && matches!(format, Format::Spirv | Format::Hlsl),
            imitates_dxc: settings.dialect == Dialect::Dxc && settings.language == Language::Hlsl,
            ignores_registers: settings.language == Language::Hlsl && format == Format::Msl,
            draws_start_at_zero: settings.draws_start_at_zero && matches!(format, Format::Msl | Format::Wgsl),
            is_cleared: false,
        })
    }
}

impl Compiler for Slang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let compilation = Compilation { slang: self, options, request };
        match compilation.compile(sources) {
            Ok(Outcome { output: Some(emitted), messages }) => {
                Outcome::of(Router::new(compilation, &emitted, sources).finish(emitted), messages)
            }
            Ok(Outcome { output: None, messages }) => Outcome { output: None, messages },
            Err(error) => Outcome::of(Err(error), Vec::new()),
        }
    }

    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let command = Compilation { slang: self, options, request }.command(&request.source);
        survey::survey(&command, sources).unwrap_or_else(|error| Survey::unreadable(&error.text))
    }

    fn arguments(&self) -> &[String] {
        &self.args
    }

    fn fingerprint_rules(&self, options: &FrontOptions) -> Option<Language> {
        arguments::hides_positions(self, options).then_some(Language::Hlsl)
    }

    fn fingerprint(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Fingerprint> {
        let compilation = Compilation { slang: self, options, request };
        Some(Program::of(&compilation, sources)?.fingerprint(&compilation))
    }

    fn check(&self, options: &FrontOptions, excerpt: &Excerpt) -> Outcome<()> {
        let mut file = OneFile::new("check", &excerpt.code);
        let request = file.request();
        let command = Compilation { slang: self, options, request: &request }.command(&request.source);
        match command.with(&["-no-codegen"]).run(&mut file) {
            Ok(run) => log::conclude(if run.succeeded { Ok(()) } else { Err(Failure::Logged) }, run.messages),
            Err(error) => Outcome::of(Err(error), Vec::new()),
        }
    }

    fn supports(&self, feature: Feature) -> bool {
        let target = SlangTarget::of(self.format);
        let always_detours = self.can_detour() && self.hlsl.buffer_layout.is_some();
        match feature {
            Feature::Args | Feature::Constants | Feature::MatrixOrder | Feature::Types => true,
            Feature::AutoMap | Feature::GlslPrelude => false,
            Feature::Dialect => self.imitates_dxc,
            Feature::SixteenBitTypes => self.language == Language::Hlsl,
            Feature::Library => self.is_library,
            Feature::RegisterShifts => matches!(target, SlangTarget::Spirv | SlangTarget::Wgsl),
            Feature::FormatVersion => target != SlangTarget::Metal || always_detours,
            Feature::BufferLayout | Feature::BackEnd => target == SlangTarget::Spirv || always_detours,
            Feature::Debug | Feature::SpirvVersion => target == SlangTarget::Spirv,
        }
    }
}
