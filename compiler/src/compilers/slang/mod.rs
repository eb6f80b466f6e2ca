//! Slang and HLSL, by Slang's library. Checked modules are kept, for the other entry points and link-time axes.

mod entry_points;
mod ffi;

mod layout;
mod link_time;
mod log;
mod members;
mod reflection;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::ffi::{Component, Library, Log, Session};
use self::log::ROOT_MODULE;
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::options::DEFAULT_SHADER_MODEL;
use crate::source::read_root;
use crate::{
    BufferLayout, Compiler, Description, Format, FrontOptions, HlslOptions, Intermediate, Language, MatrixOrder,
    Message, Outcome, Package, ProjectPath, Refusal, RegisterShifts, Request, Settings, Source, Sources, Stage,
};

const MAX_KEPT_MODULES: usize = 8;
/// Each link leaves something behind in its session.
const MAX_USES: u32 = 100;
/// Slang takes `b0`, `t0` and `u0` all for Metal's buffer 0. This makes each register a semantic that means nothing.
const IGNORE_REGISTERS: &str = "#define register(...) SHADERD_NO_REGISTER\n#line 1\n";
const LIBRARY_FILE: &str = "libslang-compiler.so";

thread_local! {
    static LIBRARY: Cell<Option<&'static Library>> = const { Cell::new(None) };
    /// The one used last is at the end.
    static KEPT: RefCell<Vec<Checked>> = const { RefCell::new(Vec::new()) };
}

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
            load,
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
        compile(options, self, request, sources)
    }
}

fn load(path: &Path) -> Result<(), String> {
    LIBRARY.set(Some(Library::open(path).map_err(|error| format!("cannot load Slang: {error}"))?));
    Ok(())
}

/// All that a checked module depends on, besides its files.
#[derive(PartialEq)]
struct Setup {
    arguments: Vec<String>,
    request: Request,
    order: MatrixOrder,
    shifts: Option<RegisterShifts>,
    /// What comes before the source's text.
    prelude: &'static str,
}

/// Each path that Slang asked for, with what it got.
type Files = BTreeMap<ProjectPath, Result<Option<Arc<Source>>, String>>;

struct Checked {
    module: Option<Component>,
    session: Session,
    setup: Setup,
    files: Files,
    log: Log,
    uses: u32,
}

fn compile(
    options: &FrontOptions,
    slang: &Slang,
    request: &Request,
    sources: &mut dyn Sources,
) -> Outcome<Intermediate> {
    let mut checked = match check(setup(options, slang, request), sources) {
        Ok(checked) => checked,
        Err(error) => return Outcome::of(Err(error), Vec::new()),
    };
    let mut log = checked.log.clone();
    let linked = link(&checked, options, slang, request, &mut log);
    let mut messages = log::messages(&log.0);
    messages.extend(checked.files.values().filter_map(|file| Some(Message::error(file.as_ref().err()?))));
    checked.uses += 1;
    KEPT.with_borrow_mut(|kept| {
        kept.extend((checked.uses < MAX_USES).then_some(checked));
        kept.drain(..kept.len().saturating_sub(MAX_KEPT_MODULES));
    });
    log::conclude(linked, messages)
}

fn setup(options: &FrontOptions, slang: &Slang, request: &Request) -> Setup {
    let target = match slang.format {
        Format::Hlsl => "hlsl",
        Format::Msl => "metal",
        Format::Wgsl => "wgsl",
        Format::Cuda => "cuda",
        Format::Cpp => "cpp",
        Format::Spirv | Format::Glsl | Format::Essl | Format::Binary => "spirv",
    };
    let mut flags = format!("-enable-machine-readable-diagnostics -target {target}");
    if target == "spirv" {
        // Slang's own optimiser is another library, which not every package of it has. The back end runs ours.
        flags += &format!(" -O0 -capability spirv_1_{}", options.spirv.minor);
        flags += match slang.hlsl.buffer_layout {
            Some(BufferLayout::Scalar) => " -fvk-use-scalar-layout",
            Some(BufferLayout::D3d) => " -fvk-use-dx-layout",
            Some(BufferLayout::Standard) | None => "",
        };
        flags += if options.debug { " -g2" } else { "" };
    } else {
        flags += " -line-directive-mode none";
    }
    if target == "hlsl" {
        let model = slang.shader_model.unwrap_or(DEFAULT_SHADER_MODEL);
        flags += &format!(" -profile sm_{}_{}", model / 10, model % 10);
    }
    let shifts = Some(slang.hlsl.register_shifts)
        .filter(|shifts| matches!(target, "spirv" | "wgsl") && *shifts != RegisterShifts::default());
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
        prelude: if is_hlsl && target == "metal" { IGNORE_REGISTERS } else { "" },
        arguments: flags.split(' ').map(str::to_owned).chain(slang.args.iter().cloned()).collect(),
        request,
        shifts,
        order: slang.hlsl.matrix_order,
    }
}

/// A kept module if every file that it read is as it was, and otherwise a new one.
fn check(setup: Setup, sources: &mut dyn Sources) -> Result<Checked, Message> {
    let root = read_root(&setup.request, sources)?;
    let kept = KEPT
        .with_borrow_mut(|kept| kept.iter().position(|checked| checked.setup == setup).map(|index| kept.remove(index)));
    let digest =
        |file: &Result<Option<Arc<Source>>, String>| file.clone().map(|source| source.map(|source| source.digest()));
    if let Some(kept) =
        kept.filter(|kept| kept.files.iter().all(|(path, file)| digest(&sources.read(path)) == digest(file)))
    {
        return Ok(kept);
    }

    let (library, request) = (LIBRARY.get().ok_or_else(|| Message::error("Slang is not loaded"))?, &setup.request);
    let macros: Vec<_> = request.defines.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let folders: Vec<_> = request
        .include
        .iter()
        .map(|folder| if folder.is_empty() { ".".to_owned() } else { folder.to_string() })
        .collect();
    let session = library.session(&setup.arguments, &folders, &macros, setup.order == MatrixOrder::Row, setup.shifts);
    let session = session.ok_or_else(|| {
        format!("Slang refuses the options `{}`; check `args` in the manifest", setup.arguments.join(" "))
    })?;
    let (mut files, mut log) = (Files::from([(request.source.clone(), Ok(Some(root.clone())))]), Log::default());
    let mut read = |path: &str| {
        // A stale binary module would win over its source.
        let path = Some(ProjectPath::parse(path)).filter(|path| !path.ends_with(".slang-module"))?;
        Some(files.entry(path).or_insert_with_key(|path| sources.read(path)).as_ref().ok()?.as_ref()?.text().clone())
    };
    let text = [setup.prelude, root.text()].concat();
    let module = session.reading(&mut read, || session.load(ROOT_MODULE, &request.source, &text, &mut log));
    check_pack_matrix(&files, setup.order)?;
    Ok(Checked { module, session, setup, files, log, uses: 0 })
}

/// Slang ignores the pragma, which would silently transpose every matrix.
fn check_pack_matrix(files: &Files, order: MatrixOrder) -> Result<(), Message> {
    let (contrary, remedy) =
        if order == MatrixOrder::Row { (MatrixOrder::Column, "column") } else { (MatrixOrder::Row, "row") };
    for (path, source) in files.iter().filter_map(|(path, file)| Some((path, file.as_ref().ok()?.as_ref()?))) {
        if let Some(position) = source.pack_matrix_pragma(contrary) {
            let error = Message::error(format!(
                "Slang ignores `#pragma pack_matrix`; set `matrix_order = \"{remedy}\"` in the manifest"
            ));
            return Err(error.at(path, position));
        }
    }
    Ok(())
}

/// `Err(None)` if the log says why it failed.
fn link(
    checked: &Checked,
    options: &FrontOptions,
    slang: &Slang,
    request: &Request,
    log: &mut Log,
) -> Result<Intermediate, Option<String>> {
    let (session, module) = (&checked.session, checked.module.as_ref().ok_or(None)?);
    let present = |path: &ProjectPath| checked.files.get(path)?.clone().ok()?;
    let files: Vec<_> = [&request.source].into_iter().chain(checked.files.keys()).filter_map(present).collect();
    let arguments = link_time::arguments(request, &options.entry, &files)?;
    let entry = module.entry_point(&options.entry, stage(options.stage), log).ok_or(None)?;

    let mut exports = None;
    if !arguments.exports.is_empty() {
        let name = format!("shaderd_{:.16}", blake3::hash(arguments.exports.as_bytes()).to_hex().as_str());
        let (path, text) =
            (format!("{}.{name}", request.source), format!("import {ROOT_MODULE};\n{}", arguments.exports));
        let mut read = |path: &str| Some(present(&ProjectPath::parse(path))?.text().clone());
        exports = Some(session.reading(&mut read, || session.load(&name, &path, &text, log)).ok_or(None)?);
    }
    let mut program =
        session.compose(&[module, &entry].into_iter().chain(&exports).collect::<Vec<_>>(), log).ok_or(None)?;
    if program.type_parameter_count() > 0 {
        let names = arguments.global_types.iter().take(module.type_parameter_count()).chain(&arguments.entry_types);
        let reflection = session.reflect(module, log).ok_or(None)?;
        let find = |name: &&str| {
            reflection
                .type_named(name)
                .ok_or_else(|| Some(format!("`types` names `{name}`, which the source does not declare")))
        };
        let types = names.map(find).collect::<Result<Vec<_>, _>>()?;
        // With none at all, interface parameters are dispatched at run time.
        if !types.is_empty() {
            program = program.specialize(&types, log).ok_or(None)?;
        }
    }
    let program = program.link(log).ok_or(None)?;
    let code = program.code(log).ok_or(None)?;
    let mut layout =
        layout::read(session.reflect(&program, log).ok_or(None)?, options, slang.format, &slang.hlsl, &program.usage());
    if matches!(slang.format, Format::Spirv | Format::Glsl | Format::Essl | Format::Binary) {
        return Ok(Intermediate { code, form: Form::DescribedSpirv(layout) });
    }
    layout::check_metal_indices(&layout)?;
    // A name that the target reserves, such as `main`, gets a suffix.
    let (text, renamed) = (String::from_utf8_lossy(&code), format!("{}_0", options.entry));
    if !text.contains(&format!(" {}(", options.entry)) && text.contains(&format!(" {renamed}(")) {
        layout.entry_point = renamed;
    }
    Ok(Intermediate { code, form: Form::Final(layout) })
}

/// As `SlangStage`.
fn stage(stage: Stage) -> u32 {
    match stage {
        Stage::Vertex => 1,
        Stage::TessControl => 2,
        Stage::TessEvaluation => 3,
        Stage::Geometry => 4,
        Stage::Fragment => 5,
        Stage::Compute => 6,
        Stage::RayGeneration => 7,
        Stage::Intersection => 8,
        Stage::AnyHit => 9,
        Stage::ClosestHit => 10,
        Stage::Miss => 11,
        Stage::Callable => 12,
        Stage::Mesh => 13,
        Stage::Task => 14,
    }
}
