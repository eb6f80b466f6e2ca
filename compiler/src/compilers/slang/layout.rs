//! A layout from Slang's reflection, which gives each offset from the enclosing variable.

use shaderd_proto::{Binding, BindingKind, Block, Image, Layout, NamedBlock, SpecializationConstant};

use super::members::{Members, bytes, scalar};
use super::reflection::{ProgramLayout, Type, TypeLayout, Variable, access, category, kind, shape};
use super::varyings;
use crate::intermediate::bare_layout;
use crate::layout::{is_storage, sort_bindings};
use crate::{BufferLayout, Format, FrontOptions, HlslOptions};

pub const GLOBALS: &str = "globalParams";
pub const ENTRY_PARAMETERS: &str = "entryPointParams";

/// A category that a resource's slot can be in.
struct SlotKind {
    category: u32,
    d3d_letter: char,
}

const SLOT_KINDS: [SlotKind; 5] = [
    SlotKind { category: category::DESCRIPTOR, d3d_letter: ' ' },
    SlotKind { category: category::CONSTANT_BUFFER, d3d_letter: 'b' },
    SlotKind { category: category::SHADER_RESOURCE, d3d_letter: 't' },
    SlotKind { category: category::UNORDERED_ACCESS, d3d_letter: 'u' },
    SlotKind { category: category::SAMPLER, d3d_letter: 's' },
];

pub fn read(
    program: ProgramLayout,
    entry_index: u64,
    options: &FrontOptions,
    format: Format,
    hlsl: &HlslOptions,
    is_used: &dyn Fn(u32, u32, u32) -> bool,
) -> Layout {
    let packs_matrices = format == Format::Hlsl || hlsl.buffer_layout == Some(BufferLayout::D3d);
    let members = Members::new(program, packs_matrices);
    let mut reader = Reader { program, format, is_used, members, layout: bare_layout(options) };
    let entry = program.entry_point(entry_index);
    reader.scope(program.globals(), GLOBALS);
    reader.scope(entry.parameters(), ENTRY_PARAMETERS);
    varyings::add(entry, format, &mut reader.members, &mut reader.layout);

    let mut layout = Layout { buffer_references: reader.members.buffer_references(), ..reader.layout };
    if options.stage.has_workgroups() {
        let mut size = [1; 3];
        entry.read_workgroup_size(3, &mut size);
        layout.workgroup_size = size.map(|threads| threads as u32).to_vec();
    }
    sort_bindings(&mut layout);
    layout
}

/// The category that stands for the resource's table in Metal.
fn metal_category(binding: &Binding) -> u32 {
    match binding.known_kind() {
        Some(BindingKind::UniformBuffer | BindingKind::StorageBuffer | BindingKind::AccelerationStructure) => {
            category::CONSTANT_BUFFER
        }
        Some(BindingKind::Sampler) => category::SAMPLER,
        _ => category::SHADER_RESOURCE,
    }
}

struct Reader<'a> {
    program: ProgramLayout<'a>,
    format: Format,
    is_used: &'a dyn Fn(u32, u32, u32) -> bool,
    members: Members<'a>,
    layout: Layout,
}

/// The sums of the offsets on the way to a variable.
#[derive(Clone, Default)]
struct AccessPath {
    name: String,
    index: [u32; category::COUNT],
    space: [u32; category::COUNT],
    /// The lengths of the arrays on the way, multiplied.
    count: Option<u32>,
    /// The buffer that the variable's bytes are in.
    parent: String,
}

impl AccessPath {
    fn enter(&self, variable: Variable) -> Self {
        let mut path = self.clone();
        for category in 0..category::COUNT {
            path.index[category] += bytes(variable.offset(category as u32)) as u32;
            path.space[category] += bytes(variable.space(category as u32)) as u32;
        }
        let name = variable.declaration().name();
        if !path.name.is_empty() && !name.is_empty() {
            path.name.push('.');
        }
        path.name += &name;
        path
    }
}

impl<'a> Reader<'a> {
    /// Loose uniforms are gathered into a buffer called `name`, which is no part of their own names.
    fn scope(&mut self, scope: Variable<'a>, name: &str) {
        let layout = scope.layout();
        let path = AccessPath { name: String::new(), parent: name.to_owned(), ..AccessPath::default().enter(scope) };
        if layout.kind() != kind::STRUCT {
            // The global scope's offsets are those of its buffer alone. Each global already has its final slot.
            let contents_from = if name == GLOBALS { Some(AccessPath::default()) } else { None };
            self.group(layout, &path, name, contents_from);
            return;
        }
        if layout.size(category::BYTES) > 0 {
            let block = Some(self.members.block(layout));
            let binding = Binding {
                name: name.to_owned(),
                kind: BindingKind::UniformBuffer.into(),
                count: 1,
                used: true,
                block,
                ..Binding::default()
            };
            self.layout.bindings.push(binding);
        }
        self.value(layout, &path);
    }

    fn value(&mut self, layout: TypeLayout<'a>, path: &AccessPath) {
        match layout.kind() {
            kind::STRUCT => {
                for field in layout.fields() {
                    self.value(field.layout(), &path.enter(field));
                }
            }
            kind::ARRAY => {
                let count = Some(path.count.unwrap_or(1).saturating_mul(self.program.length_of(layout)));
                self.value(layout.element(), &AccessPath { count, ..path.clone() });
            }
            kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK | kind::TEXTURE_BUFFER | kind::STORAGE_BUFFER => {
                self.group(layout, path, &path.name, None)
            }
            kind::RESOURCE => self.resource(layout, path),
            kind::SAMPLER => {
                let comparison = (layout.of().name() == "SamplerComparisonState").then_some(true);
                self.bind(layout, path, Binding { kind: BindingKind::Sampler.into(), comparison, ..Binding::default() })
            }
            _ if layout.size(category::SPECIALIZATION_CONSTANT) > 0 => {
                self.layout.specialization_constants.push(SpecializationConstant {
                    name: path.name.clone(),
                    id: path.index[category::SPECIALIZATION_CONSTANT as usize],
                    r#type: scalar(layout.of()).name.to_owned(),
                    default: String::new(),
                    used: true,
                });
            }
            _ => {}
        }
    }

    /// A constant buffer or parameter block: the buffer itself if it has bytes, and the resources inside it.
    /// Those count from `path` too, unless `contents_from` is given.
    fn group(&mut self, layout: TypeLayout<'a>, path: &AccessPath, name: &str, contents_from: Option<AccessPath>) {
        let mut path = path.clone();
        if layout.kind() == kind::PARAMETER_BLOCK && layout.size(category::SPACES) > 0 {
            let space = path.index[category::SPACES as usize];
            for slot in SLOT_KINDS {
                path.index[slot.category as usize] = 0;
                path.space[slot.category as usize] = space;
            }
        }
        let contents = layout.contents();
        let is_argument_buffer = self.format == Format::Msl && layout.kind() == kind::PARAMETER_BLOCK;
        let inner = if is_argument_buffer {
            self.program.as_argument_buffer(contents.layout().of())
        } else {
            contents.layout()
        };
        if inner.size(category::BYTES) > 0 {
            let block = self.members.block(inner);
            self.add_buffer(layout, &path, name, block);
        }
        let mut inside = AccessPath {
            name: path.name.clone(),
            parent: name.to_owned(),
            ..contents_from.as_ref().unwrap_or(&path).enter(contents)
        };
        inside.index[category::BYTES as usize] = 0;
        self.value(inner, &inside);
    }

    /// Adds the buffer that holds a group's bytes.
    fn add_buffer(&mut self, group: TypeLayout<'a>, path: &AccessPath, name: &str, block: Block) {
        let container = group.container();
        let slots = container.layout();
        let named = |Block { size, members, .. }| NamedBlock {
            name: name.to_owned(),
            size,
            members,
            used: true,
            ..NamedBlock::default()
        };
        if slots.size(category::PUSH_CONSTANTS) > 0 {
            self.layout.push_constants.push(named(block));
            return;
        }
        if slots.size(category::SHADER_RECORD) > 0 {
            self.layout.shader_records.push(named(block));
            return;
        }
        let kind = match group.kind() {
            kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK => BindingKind::UniformBuffer,
            _ => BindingKind::StorageBuffer,
        };
        let binding = Binding { kind: kind.into(), block: Some(block), ..Binding::default() };
        let path = AccessPath { name: name.to_owned(), ..path.enter(container) };
        let is_handle = SLOT_KINDS.iter().all(|slot| slots.size(slot.category) == 0);
        self.bind(if is_handle { group } else { slots }, &path, binding);
    }

    fn resource(&mut self, layout: TypeLayout<'a>, path: &AccessPath) {
        let resource = layout.of();
        let kind = resource_kind(resource);
        let mut binding = Binding { kind: kind.into(), image: image(resource), ..Binding::default() };
        if kind == BindingKind::CombinedImageSampler && resource.shape() & shape::SHADOW_FLAG != 0 {
            binding.comparison = Some(true);
        }
        if is_storage(kind) {
            binding.access = Some(access_name(resource).to_owned());
        }
        if resource.shape() & shape::BASE_MASK == shape::STRUCTURED_BUFFER {
            let stride = Some(bytes(layout.element().stride(category::BYTES)));
            binding.block = Some(Block { stride, ..self.members.block(layout.element()) });
        }
        self.bind(layout, path, binding.clone());
        let counter = layout.counter();
        if counter.exists() {
            let path = AccessPath { name: format!("{}.counter", path.name), ..path.enter(counter) };
            self.bind(counter.layout(), &path, Binding { block: None, ..binding });
        }
    }

    /// Adds `binding`, with the address that `path` has in whichever category `layout` takes up.
    fn bind(&mut self, layout: TypeLayout, path: &AccessPath, binding: Binding) {
        let mut binding = Binding { name: path.name.clone(), count: path.count.unwrap_or(1), used: true, ..binding };
        let mut slots = SLOT_KINDS.iter().filter(|slot| self.takes_up(layout, &binding, slot.category));
        let own_slot = slots.next();
        let sampler_index = slots.next().map(|slot| path.index[slot.category as usize]);
        if let Some(slot) = own_slot
            && layout.size(category::BYTES) == 0
        {
            binding.set = path.space[slot.category as usize];
            binding.binding = path.index[slot.category as usize];
            binding.used = (self.is_used)(slot.category, binding.set, binding.binding);
            self.adapt_to_target(&mut binding, slot, sampler_index);
        } else if binding.name != path.parent {
            binding.parent = Some(path.parent.clone());
            binding.offset = Some(path.index[category::BYTES as usize].into());
        }
        self.layout.bindings.push(binding);
    }

    fn takes_up(&self, layout: TypeLayout, binding: &Binding, category: u32) -> bool {
        if layout.size(category) == 0 {
            return false;
        }
        if self.format != Format::Msl {
            return true;
        }
        // For Metal, a register makes a resource seem to take up every category.
        category == metal_category(binding)
            || (category == category::SAMPLER && binding.is(BindingKind::CombinedImageSampler))
    }

    /// Gives the address in the target's own terms. For WGSL, this adds a combined sampler's other half.
    fn adapt_to_target(&mut self, binding: &mut Binding, slot: &SlotKind, sampler_index: Option<u32>) {
        match self.format {
            Format::Hlsl => {
                binding.register = Some(format!("{}{}", slot.d3d_letter, binding.binding));
                binding.space = Some(binding.set);
                binding.sampler_register = sampler_index.map(|index| format!("s{index}"));
            }
            Format::Msl => {
                binding.metal_index = Some(binding.binding);
                binding.metal_sampler_index = sampler_index;
            }
            Format::Wgsl if binding.is(BindingKind::CombinedImageSampler) => {
                // The sampler has the next number.
                self.layout.bindings.push(Binding {
                    name: format!("{}_sampler", binding.name),
                    kind: BindingKind::Sampler.into(),
                    binding: binding.binding + 1,
                    image: None,
                    ..binding.clone()
                });
                binding.kind = BindingKind::SampledImage.into();
                binding.comparison = None;
            }
            _ => {}
        }
    }
}

fn resource_kind(resource: Type) -> BindingKind {
    let is_written = resource.access() > access::READ;
    match resource.shape() & shape::BASE_MASK {
        shape::STRUCTURED_BUFFER | shape::BYTE_ADDRESS_BUFFER => BindingKind::StorageBuffer,
        shape::ACCELERATION_STRUCTURE => BindingKind::AccelerationStructure,
        shape::TEXTURE_SUBPASS => BindingKind::InputAttachment,
        shape::TEXTURE_BUFFER if is_written => BindingKind::StorageTexelBuffer,
        shape::TEXTURE_BUFFER => BindingKind::UniformTexelBuffer,
        _ if is_written => BindingKind::StorageImage,
        _ if resource.shape() & shape::COMBINED_FLAG != 0 => BindingKind::CombinedImageSampler,
        _ => BindingKind::SampledImage,
    }
}

fn access_name(resource: Type) -> &'static str {
    match resource.access() {
        ..=access::READ => "read",
        access::WRITE => "write",
        _ => "read_write",
    }
}

/// `None` for a resource that is not an image.
fn image(resource: Type) -> Option<Image> {
    let bits = resource.shape();
    let dimension = match bits & shape::BASE_MASK {
        shape::TEXTURE_1D => "1d",
        shape::TEXTURE_2D => "2d",
        shape::TEXTURE_3D => "3d",
        shape::TEXTURE_CUBE => "cube",
        shape::TEXTURE_BUFFER => "buffer",
        shape::TEXTURE_SUBPASS => "subpass",
        _ => return None,
    };
    Some(Image {
        dimension: dimension.to_owned(),
        sampled_type: scalar(resource.texel()).name.to_owned(),
        depth: bits & shape::SHADOW_FLAG != 0,
        arrayed: bits & shape::ARRAY_FLAG != 0,
        multisampled: bits & shape::MULTISAMPLE_FLAG != 0,
        ..Image::default()
    })
}
