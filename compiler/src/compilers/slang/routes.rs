//! The ways from what Slang has emitted to code that means what the source says.
//!
//! Slang writes Metal and WGSL itself, but not all that a source can state. Such a variant takes a *detour*: Slang writes
//! SPIR-V, and the back end translates that. Its varyings still fit those of a stage that has gone the direct way.

use std::collections::{BTreeMap, HashMap, HashSet};

use shaderd_proto::{Binding, Layout, Member, Varying};
use spirv::StorageClass;

use super::arguments::{self, SlangTarget};
use super::compilation::Compilation;
use super::emit::Emitted;
use super::options::Slang;
use super::ports::Ports;
use super::respelling::CONSTANT_ATTRIBUTES;
use super::stated::Stated;
use super::written::{self, DrawIndices};
use super::{hazards, like_dxc, matrix_arrays, patch_constants, placement, spirv as mends};
use crate::intermediate::Form;
use crate::layout::sort_bindings;
use crate::spirv::module::Module;
use crate::spirv::reflect::{self, merge};
use crate::spirv::rewrite::interface;
use crate::{Format, Intermediate, Message, RegisterShifts, Sources, Stage};

/// SPIR-V, and the source's declarations.
struct Spirv {
    module: Module,
    declared: Layout,
}

impl Spirv {
    fn layout(&self) -> Result<Layout, String> {
        merge::merge(&self.declared, reflect::layout(&self.module, &self.module)?)
    }

    fn into_intermediate(self, metal_varyings: BTreeMap<u32, String>) -> Intermediate {
        Intermediate {
            code: self.module.to_bytes(),
            form: Form::DescribedSpirv { declared: self.declared, metal_varyings },
        }
    }
}

pub struct Router<'a> {
    compilation: Compilation<'a>,
    stated: Stated,
    sources: &'a mut dyn Sources,
}

impl<'a> Router<'a> {
    pub fn new(compilation: Compilation<'a>, emitted: &Emitted, sources: &'a mut dyn Sources) -> Self {
        Self { compilation, stated: Stated::of(&compilation, &emitted.files, sources), sources }
    }

    pub fn finish(mut self, mut emitted: Emitted) -> Result<Intermediate, Message> {
        let slang = self.compilation.slang;
        matrix_arrays::check(self.stated.text(), slang.hlsl.matrix_order)?;
        if SlangTarget::of(slang.format) == SlangTarget::Spirv {
            return Ok(self.mended(slang, emitted)?.into_intermediate(BTreeMap::new()));
        }
        if emitted.is_doubtful && !hazards::are_in(&self.as_spirv()?.module) {
            emitted = self.compile_as(&Slang { is_cleared: true, ..slang.clone() })?;
        }
        let Emitted { code, layout, ports, .. } = emitted;
        let text = String::from_utf8_lossy(&code).into_owned();
        let is_precise = written::has_precise(&text);
        let needs_detour = match slang.format {
            Format::Msl => is_precise,
            Format::Wgsl => layout.workgroup_size.contains(&0) || !self.wrongly_shifted(slang).is_empty(),
            _ => false,
        };
        if slang.can_detour()
            && (needs_detour
                || text.is_empty()
                || slang.hlsl.buffer_layout.is_some()
                || self.may_lose_qualifiers(&ports)?)
        {
            return self.detour(&ports);
        }
        let (text, layout) = match self.direct(text, layout, &ports) {
            // Slang writes much that WGSL forbids, such as a `bool` in a buffer.
            Err(_) if slang.format == Format::Wgsl => return self.detour(&ports),
            result => result.map_err(|error| error.while_writing(slang.format))?,
        };
        match self.misplaced_buffer(&layout)? {
            None => Ok(Intermediate { code: text.into_bytes(), form: Form::Final(layout) }),
            Some(_) if slang.can_detour() => self.detour(&ports),
            Some(name) => {
                let problem = format!("Slang can't give `{name}` the offsets that the source states");
                let way_out = "declare its members in order, with members for the gaps, and state none";
                Err(Message::unsupported(problem, way_out).while_writing(slang.format))
            }
        }
    }

    /// Slang does not pass a struct's qualifiers on to the varyings in it.
    fn may_lose_qualifiers(&mut self, ports: &Ports) -> Result<bool, Message> {
        let mut structs = ports.structs.inputs.iter().chain(&ports.structs.outputs);
        if !matches!(self.compilation.options.stage, Stage::Vertex | Stage::Fragment)
            || !structs.any(|name| self.stated.qualifies(name))
        {
            return Ok(false);
        }
        let Layout { inputs, outputs, .. } = self.as_spirv()?.layout()?;
        Ok(inputs.iter().chain(&outputs).any(|varying| varying.interpolation.is_some() || varying.sampling.is_some()))
    }

    fn direct(&mut self, text: String, mut layout: Layout, ports: &Ports) -> Result<(String, Layout), Message> {
        let Compilation { slang, options, .. } = self.compilation;
        if slang.respelling().fixes_constants && CONSTANT_ATTRIBUTES.iter().any(|word| self.stated.has_attribute(word))
        {
            let problem = "Slang would make a specialization constant a uniform, without its default";
            return Err(Message::unsupported(problem, "write its attribute in brackets of its own"));
        }
        if slang.can_detour() {
            let has_two_sources = layout.outputs.array_windows().any(|[a, b]| a.location == b.location);
            let is_sampled = self.stated.has_sampling() && matches!(options.stage, Stage::Vertex | Stage::Fragment);
            if has_two_sources || is_sampled || layout.workgroup_size.contains(&0) {
                placement::adopt_qualifiers(&mut layout, self.as_spirv()?.layout()?);
            }
            placement::locate(&mut layout, slang.format, self.stated.locations(ports), ports);
        }
        let subtracts =
            |semantic| !slang.draws_start_at_zero && options.stage == Stage::Vertex && ports.reads(semantic);
        let indices = DrawIndices { vertex: subtracts("SV_VERTEXID"), instance: subtracts("SV_INSTANCEID") };
        let text = written::finish(text, slang.format, arguments::shader_model(slang, options), indices, &mut layout)?;
        Ok((text, layout))
    }

    fn detour(&mut self, ports: &Ports) -> Result<Intermediate, Message> {
        let format = self.compilation.slang.format;
        let Spirv { mut module, mut declared } = self.as_spirv()?;
        let before = declared.clone();
        placement::locate(&mut declared, format, self.stated.locations(ports), ports);
        let sides = [
            (StorageClass::Input, &before.inputs, &declared.inputs),
            (StorageClass::Output, &before.outputs, &declared.outputs),
        ];
        for (class, old, new) in sides {
            let moves = |(old, new): (&Varying, &Varying)| Some((old.location?, new.location?));
            module = interface::with_locations_moved(&module, class, &old.iter().zip(new).filter_map(moves).collect());
        }
        if format == Format::Wgsl && self.compilation.options.stage == Stage::Fragment {
            // The text will not declare the others, and nothing tells how they are qualified.
            let read = reflect::layout(&module, &module)?.inputs;
            declared.inputs.retain(|input| read.iter().any(|other| other.location == input.location));
        }
        let names = if format == Format::Msl { placement::metal_names(&declared) } else { BTreeMap::new() };
        Ok(Spirv { module, declared }.into_intermediate(names))
    }

    /// A buffer for which the source states other offsets than the text has.
    fn misplaced_buffer(&mut self, direct: &Layout) -> Result<Option<String>, Message> {
        let ruled = self.stated.ruled_buffers();
        // HLSL has `packoffset`, and `vk::offset` is not for D3D.
        let placed =
            if self.compilation.slang.format == Format::Hlsl { HashSet::new() } else { self.stated.placed_members() };
        let is_stated = |buffer: &Buffer| ruled.contains(own_name(buffer.name)) || has_member(buffer.members, &placed);
        let stated = Vec::from_iter(buffers(direct).filter(is_stated));
        if stated.is_empty() {
            return Ok(None);
        }
        let wanted = self.as_spirv()?.layout()?;
        let differs =
            |ours: &&Buffer| buffers(&wanted).any(|other| other.name == ours.name && !other.is_packed_like(ours));
        Ok(stated.iter().find(differs).map(|buffer| buffer.name.to_owned()))
    }

    fn as_spirv(&mut self) -> Result<Spirv, Message> {
        let mut slang = Slang { format: Format::Glsl, draws_start_at_zero: false, ..self.compilation.slang.clone() };
        slang.hlsl.bindings_may_overlap = true;
        slang.args.push("-fvk-use-entrypoint-name".to_owned());
        if self.compilation.slang.format != Format::Wgsl {
            slang.hlsl.register_shifts = RegisterShifts::default();
        }
        let mut emitted = self.compile_as(&slang)?;
        // The SPIR-V tells this only of the inputs that it reads. WebGPU holds the others against the outputs too.
        if self.compilation.options.stage == Stage::Fragment {
            for input in &mut emitted.layout.inputs {
                input.sampling =
                    input.name.split('.').find_map(|name| self.stated.sampling_of(name)).map(str::to_owned);
            }
        }
        self.mended(&slang, emitted)
    }

    /// Compiles the variant again with other options. Its warnings are dropped, as they were given already.
    fn compile_as(&mut self, slang: &Slang) -> Result<Emitted, Message> {
        let outcome = Compilation { slang, ..self.compilation }.compile(self.sources)?;
        let first_error = || outcome.messages.into_iter().find(Message::is_error).expect("a failure has an error");
        outcome.output.ok_or_else(first_error)
    }

    fn mended(&mut self, slang: &Slang, mut emitted: Emitted) -> Result<Spirv, Message> {
        if self.uses_precise(slang) {
            let args = [&["-fp-mode".to_owned(), "precise".to_owned()], &slang.args[..]].concat();
            emitted = self.compile_as(&Slang { args, ..slang.clone() })?;
        }
        let Emitted { code, layout: mut declared, ports, .. } = emitted;
        let mut module = mends::mend(&code, &mut declared, || self.stated.locations(&ports).outputs)?;
        module = patch_constants::mend(module, &declared, &self.stated)?;
        if arguments::wants_dxc_offsets(slang) {
            module = like_dxc::with_offsets(&module, &mut declared, &self.stated.placed_members())?;
        }
        let names = self.wrongly_shifted(slang);
        if !names.is_empty() {
            let mut unshifted = slang.clone();
            unshifted.hlsl.register_shifts = RegisterShifts::default();
            let wanted = self.compile_as(&unshifted)?.layout.bindings;
            module = with_bindings_of(&module, &mut declared, wanted.iter().filter(|each| names.contains(&each.name)));
        }
        Ok(Spirv { module, declared })
    }

    /// In SPIR-V, Slang ignores `precise` on a variable. Its HLSL keeps the word wherever the entry point reaches it.
    fn uses_precise(&mut self, slang: &Slang) -> bool {
        let as_hlsl = || Slang { format: Format::Hlsl, shader_model: None, ..slang.clone() };
        self.stated.has_word("precise")
            && self
                .compile_as(&as_hlsl())
                .ok()
                .is_none_or(|hlsl| written::has_precise(&String::from_utf8_lossy(&hlsl.code)))
    }

    /// With register shifts, Slang ignores a resource's `vk::binding`, which DXC goes by.
    fn wrongly_shifted(&self, slang: &Slang) -> HashSet<String> {
        let names = arguments::shifts_registers(slang).then(|| self.stated.bound_resources());
        names.into_iter().flatten().map(str::to_owned).collect()
    }
}

fn with_bindings_of<'b>(module: &Module, layout: &mut Layout, wanted: impl Iterator<Item = &'b Binding>) -> Module {
    let mut moves = HashMap::new();
    for wanted in wanted {
        for binding in layout.bindings.iter_mut().filter(|binding| binding.name == wanted.name) {
            moves.insert((binding.set, binding.binding), (wanted.set, wanted.binding));
            (binding.set, binding.binding) = (wanted.set, wanted.binding);
        }
    }
    sort_bindings(layout);
    interface::with_bindings_moved(module, &moves)
}

struct Buffer<'a> {
    name: &'a str,
    stride: Option<u64>,
    members: &'a [Member],
}

impl Buffer<'_> {
    fn is_packed_like(&self, other: &Self) -> bool {
        self.stride == other.stride && have_same_offsets(self.members, other.members)
    }
}

/// The buffers and push constants that the code uses.
fn buffers(layout: &Layout) -> impl Iterator<Item = Buffer<'_>> {
    let bound = layout.bindings.iter().filter(|binding| binding.used).filter_map(|binding| {
        let block = binding.block.as_ref()?;
        Some(Buffer { name: &binding.name, stride: block.stride, members: &block.members })
    });
    bound.chain(layout.push_constants.iter().map(|block| Buffer {
        name: &block.name,
        stride: None,
        members: &block.members,
    }))
}

fn have_same_offsets(ours: &[Member], theirs: &[Member]) -> bool {
    ours.iter().zip(theirs).all(|(a, b)| {
        (a.offset, &a.array, a.matrix_stride, a.row_major) == (b.offset, &b.array, b.matrix_stride, b.row_major)
            && have_same_offsets(&a.members, &b.members)
    })
}

fn has_member(members: &[Member], names: &HashSet<&str>) -> bool {
    members.iter().any(|member| names.contains(member.name.as_str()) || has_member(&member.members, names))
}

fn own_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}
