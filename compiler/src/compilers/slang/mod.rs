//! Slang and HLSL, by Slang's library. Checked modules are kept, for the other entry points and link-time axes.

mod entry_points;
mod ffi;
mod layout;
mod link_time;
mod log;
mod members;
mod modules;
mod reflection;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::ffi::{Component, Log};
use self::link_time::Arguments;
use self::log::ROOT_MODULE;
use self::modules::{Checked, Setup};
use self::reflection::Type;
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::options::DEFAULT_SHADER_MODEL;
use crate::{
    BufferLayout, Compiler, Description, Format, FrontOptions, HlslOptions, Intermediate, Language, Message, Outcome,
    Package, ProjectPath, Refusal, RegisterShifts, Request, Settings, Sources,
};

/// Slang takes `b0`, `t0` and `u0` all for Metal's buffer 0. This makes each register a semantic that means nothing.
const IGNORE_REGISTERS: &str = "#define register(...) SHADERD_NO_REGISTER\n#line 1\n";
const LIBRARY_FILE: &str = "libslang-compiler.so";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slang {
    /// The target's format. Slang emits some itself, and SPIR-V for the others.
    format: Format,
    /// For HLSL, as in [`BackOptions::version`](crate::BackOptions::version).
    shader_model: Option<u32>,
    hlsl: HlslOptions,
    args: Vec<String>,
}

impl Configure for Slang {
    const DESCRIPTION: Description = Description {
        name: "slang",
        title: "Slang",
        languages: &[Language::Hlsl, Language::Slang],
        default_for: &[Language::Hlsl, Language::Slang],
        own_formats: &[Format::Hlsl, Format::Msl, Format::Wgsl, Format::Cuda, Format::Cpp],
        has_link_time_axes: true,
        entry_points: entry_points::find,
        library: Some(crate::Library {
            variable: "SHADERD_SLANG",
            file_name: LIBRARY_FILE,
            companion: "slangc",
            // The real file is `libslang-compiler.so.0.VERSION`.
            version_of: |file_name| file_name.strip_prefix(LIBRARY_FILE)?.strip_prefix(".0."),
            // Slang's makers put their library in this package.
            package: Package { requirement: "slangtorch==1.3.22", version: "2026.14.1", folder: "slangtorch/bin" },
            load: modules::load_library,
        }),
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        // GLSL and ESSL are made from the same SPIR-V, so they share a parse.
        let format = if settings.format == Format::Essl { Format::Glsl } else { settings.format };
        let shader_model = if format == Format::Hlsl { settings.version } else { None };
        Ok(Self { format, shader_model, hlsl: settings.hlsl.clone(), args: settings.args.to_vec() })
    }
}

impl Compiler for Slang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let checked = match modules::check(setup(options, self, request), sources) {
            Ok(checked) => checked,
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let mut log = checked.log.clone();
        let linked = link(&checked, options, self, request, &mut log);
        let mut messages = log::messages(&log.0);
        for file in checked.files.values() {
            if let Err(error) = file {
                messages.push(Message::error(error));
            }
        }
        modules::keep(checked);
        log::conclude(linked.map_err(LinkError::into_reason), messages)
    }
}

/// What Slang itself writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SlangTarget {
    Spirv,
    Hlsl,
    Metal,
    Wgsl,
    Cuda,
    Cpp,
}

impl SlangTarget {
    fn of(format: Format) -> Self {
        match format {
            Format::Spirv | Format::Glsl | Format::Essl | Format::Binary => Self::Spirv,
            Format::Hlsl => Self::Hlsl,
            Format::Msl => Self::Metal,
            Format::Wgsl => Self::Wgsl,
            Format::Cuda => Self::Cuda,
            Format::Cpp => Self::Cpp,
        }
    }

    /// As slangc's `-target` spells it.
    fn name(self) -> &'static str {
        match self {
            Self::Spirv => "spirv",
            Self::Hlsl => "hlsl",
            Self::Metal => "metal",
            Self::Wgsl => "wgsl",
            Self::Cuda => "cuda",
            Self::Cpp => "cpp",
        }
    }
}

fn setup(options: &FrontOptions, slang: &Slang, request: &Request) -> Setup {
    let target = SlangTarget::of(slang.format);
    let shifts = slang.hlsl.register_shifts;
    let has_shifts = matches!(target, SlangTarget::Spirv | SlangTarget::Wgsl) && shifts != RegisterShifts::default();
    let mut request = Request { constants: BTreeMap::new(), types: Vec::new(), ..request.clone() };
    if matches!(slang.format, Format::Glsl | Format::Essl) {
        // Slang subtracts the base from these, which most versions of GL can't read.
        for (id, built_in) in [("VertexID", "SV_VulkanVertexID"), ("InstanceID", "SV_VulkanInstanceID")] {
            let spellings = [id.to_owned(), id.to_uppercase(), id.replace("ID", "Id")];
            request.defines.extend(spellings.map(|id| (format!("SV_{id}"), built_in.to_owned())));
        }
    }
    let is_hlsl = Language::from_file_name(&request.source) == Language::Hlsl;
    Setup {
        prelude: if is_hlsl && target == SlangTarget::Metal { IGNORE_REGISTERS } else { "" },
        arguments: slangc_arguments(options, slang, target),
        request,
        shifts: if has_shifts { Some(shifts) } else { None },
        order: slang.hlsl.matrix_order,
    }
}

fn slangc_arguments(options: &FrontOptions, slang: &Slang, target: SlangTarget) -> Vec<String> {
    let mut flags = format!("-enable-machine-readable-diagnostics -target {}", target.name());
    if target == SlangTarget::Spirv {
        // Slang's own optimiser is another library, which not every package of it has. The back end runs ours.
        flags += &format!(" -O0 -capability spirv_1_{}", options.spirv.minor);
        flags += match slang.hlsl.buffer_layout {
            Some(BufferLayout::Scalar) => " -fvk-use-scalar-layout",
            Some(BufferLayout::D3d) => " -fvk-use-dx-layout",
            Some(BufferLayout::Standard) | None => "",
        };
        if options.debug {
            flags += " -g2";
        }
    } else {
        flags += " -line-directive-mode none";
    }
    if target == SlangTarget::Hlsl {
        let model = slang.shader_model.unwrap_or(DEFAULT_SHADER_MODEL);
        flags += &format!(" -profile sm_{}_{}", model / 10, model % 10);
    }
    flags.split(' ').map(str::to_owned).chain(slang.args.iter().cloned()).collect()
}

enum LinkError {
    /// Slang's log says why it failed.
    Logged,
    Reason(String),
}

impl LinkError {
    fn into_reason(self) -> Option<String> {
        match self {
            Self::Logged => None,
            Self::Reason(reason) => Some(reason),
        }
    }
}

fn link(
    checked: &Checked,
    options: &FrontOptions,
    slang: &Slang,
    request: &Request,
    log: &mut Log,
) -> Result<Intermediate, LinkError> {
    let session = &checked.session;
    let module = checked.module.as_ref().ok_or(LinkError::Logged)?;
    let paths = std::iter::once(&request.source).chain(checked.files.keys());
    let files: Vec<_> = paths.filter_map(|path| checked.source(path)).collect();
    let arguments = link_time::arguments(request, &options.entry, &files).map_err(LinkError::Reason)?;
    let entry = module.entry_point(&options.entry, options.stage, log).ok_or(LinkError::Logged)?;
    let exports = load_exports(checked, request, &arguments.exports, log)?;

    let mut parts = vec![module, &entry];
    if let Some(exports) = &exports {
        parts.push(exports);
    }
    let mut program = session.compose(&parts, log).ok_or(LinkError::Logged)?;
    if program.type_parameter_count() > 0 {
        let types = find_types(checked, module, &arguments, log)?;
        // With none at all, interface parameters are dispatched at run time.
        if !types.is_empty() {
            program = program.specialize(&types, log).ok_or(LinkError::Logged)?;
        }
    }
    let program = program.link(log).ok_or(LinkError::Logged)?;
    let code = program.code(log).ok_or(LinkError::Logged)?;
    let reflection = session.reflect(&program, log).ok_or(LinkError::Logged)?;
    let mut layout = layout::read(reflection, options, slang.format, &slang.hlsl, &program.usage());
    if SlangTarget::of(slang.format) == SlangTarget::Spirv {
        return Ok(Intermediate { code, form: Form::DescribedSpirv(layout) });
    }
    layout::check_metal_indices(&layout).map_err(LinkError::Reason)?;
    layout.entry_point = emitted_entry_name(&code, &options.entry);
    Ok(Intermediate { code, form: Form::Final(layout) })
}

/// The module that defines the source's `extern` declarations. It is `None` if there is nothing to define.
fn load_exports(
    checked: &Checked,
    request: &Request,
    exports: &str,
    log: &mut Log,
) -> Result<Option<Component>, LinkError> {
    if exports.is_empty() {
        return Ok(None);
    }
    let name = format!("shaderd_{:.16}", blake3::hash(exports.as_bytes()).to_hex().as_str());
    let path = format!("{}.{name}", request.source);
    let text = format!("import {ROOT_MODULE};\n{exports}");
    let mut read = |path: &str| Some(checked.source(&ProjectPath::parse(path))?.text().clone());
    let session = &checked.session;
    let module = session.reading(&mut read, || session.load(&name, &path, &text, log)).ok_or(LinkError::Logged)?;
    Ok(Some(module))
}

/// The types for the module's type parameters, and then those for the entry point's.
fn find_types<'m>(
    checked: &Checked,
    module: &'m Component,
    arguments: &Arguments,
    log: &mut Log,
) -> Result<Vec<Type<'m>>, LinkError> {
    let names = arguments.global_types.iter().take(module.type_parameter_count()).chain(&arguments.entry_types);
    let reflection = checked.session.reflect(module, log).ok_or(LinkError::Logged)?;
    let mut types = Vec::new();
    for name in names {
        let Some(found) = reflection.type_named(name) else {
            return Err(LinkError::Reason(format!("`types` names `{name}`, which the source does not declare")));
        };
        types.push(found);
    }
    Ok(types)
}

/// A name that the target reserves, such as `main`, gets a suffix.
fn emitted_entry_name(code: &[u8], entry: &str) -> String {
    let text = String::from_utf8_lossy(code);
    let has_function = |name: &str| text.contains(&format!(" {name}("));
    let renamed = format!("{entry}_0");
    if !has_function(entry) && has_function(&renamed) { renamed } else { entry.to_owned() }
}
