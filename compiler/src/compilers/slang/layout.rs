//! A layout from Slang's reflection, which gives each offset from the enclosing variable.

use std::collections::HashMap;

use shaderd_proto::{Binding, Block, Image, Layout, NamedBlock, SpecializationConstant, Varying};

use super::members::{Members, bytes, length, scalar};
use super::reflection::{Program, TypeLayout, Variable, category, kind};
use crate::intermediate::bare_layout;
use crate::reflect::sort_bindings;
use crate::{BufferLayout, Format, FrontOptions, HlslOptions, Stage};

const GLOBALS: &str = "globalParams";

/// The categories that a resource's slot can be in, with D3D's letter for each.
const SLOTS: [(u32, char); 5] = [
    (category::DESCRIPTOR, ' '),
    (category::CONSTANT_BUFFER, 'b'),
    (category::SHADER_RESOURCE, 't'),
    (category::UNORDERED_ACCESS, 'u'),
    (category::SAMPLER, 's'),
];

pub fn read(
    program: Program,
    options: &FrontOptions,
    format: Format,
    hlsl: &HlslOptions,
    is_used: &dyn Fn(u32, u32, u32) -> bool,
) -> Layout {
    let packs_matrices = format == Format::Hlsl || hlsl.buffer_layout == Some(BufferLayout::D3d);
    let members = Members { packs_matrices, referenced: Vec::new() };
    let mut reader = Reader { program, format, is_used, members, layout: bare_layout(options) };
    let entry = program.entry_point(0);
    reader.scope(program.globals(), GLOBALS);
    reader.scope(entry.parameters(), "entryPointParams");
    reader.varyings(entry.parameters(), &Place::default());
    reader.varyings(entry.result(), &Place::default());

    let mut layout = Layout { buffer_references: reader.members.buffer_references(), ..reader.layout };
    if matches!(options.stage, Stage::Compute | Stage::Task | Stage::Mesh) {
        let mut size = [1; 3];
        entry.read_workgroup_size(3, &mut size);
        layout.workgroup_size = size.map(|threads| threads as u32).to_vec();
    }
    sort_bindings(&mut layout);
    layout
}

/// Slang only warns where explicit registers put two resources at one index.
pub fn check_metal_indices(layout: &Layout) -> Result<(), String> {
    let mut taken = HashMap::new();
    for (binding, index) in layout.bindings.iter().filter_map(|binding| Some((binding, binding.metal_index?))) {
        if let Some(other) = taken.insert((metal_category(binding), index), &binding.name) {
            return Err(format!(
                "`{other}` and `{}` are both at Metal's index {index}; give their registers different numbers",
                binding.name
            ));
        }
    }
    Ok(())
}

/// The category that stands for the resource's table in Metal.
fn metal_category(binding: &Binding) -> u32 {
    match binding.kind.as_str() {
        "uniform_buffer" | "storage_buffer" | "acceleration_structure" => category::CONSTANT_BUFFER,
        "sampler" => category::SAMPLER,
        _ => category::SHADER_RESOURCE,
    }
}

struct Reader<'a> {
    program: Program<'a>,
    format: Format,
    is_used: &'a dyn Fn(u32, u32, u32) -> bool,
    members: Members<'a>,
    layout: Layout,
}

/// The sums of the offsets on the way to a variable.
#[derive(Clone, Default)]
struct Place {
    name: String,
    index: [u32; category::COUNT],
    space: [u32; category::COUNT],
    /// The lengths of the arrays on the way, multiplied.
    count: Option<u32>,
    /// The buffer that the variable's bytes are in.
    parent: String,
}

impl Place {
    fn enter(&self, variable: Variable) -> Self {
        let (mut place, name) = (self.clone(), variable.declaration().name());
        for category in 0..category::COUNT {
            place.index[category] += bytes(variable.offset(category as u32)) as u32;
            place.space[category] += bytes(variable.space(category as u32)) as u32;
        }
        place.name =
            [self.name.as_str(), if self.name.is_empty() || name.is_empty() { "" } else { "." }, &name].concat();
        place
    }
}

impl<'a> Reader<'a> {
    /// Loose uniforms are gathered into a buffer called `name`, which is no part of their own names.
    fn scope(&mut self, scope: Variable<'a>, name: &str) {
        let (layout, place) =
            (scope.layout(), Place { name: String::new(), parent: name.to_owned(), ..Place::default().enter(scope) });
        if layout.kind() != kind::STRUCT {
            // The global scope's offsets are those of its buffer alone. Each global already has its final slot.
            return self.group(layout, &place, name, (name == GLOBALS).then(Place::default));
        }
        if layout.size(category::BYTES) > 0 {
            let block = Some(self.members.block(layout));
            let binding = Binding {
                name: name.to_owned(),
                kind: "uniform_buffer".to_owned(),
                count: 1,
                used: true,
                block,
                ..Binding::default()
            };
            self.layout.bindings.push(binding);
        }
        self.value(layout, &place);
    }

    fn value(&mut self, layout: TypeLayout<'a>, place: &Place) {
        match layout.kind() {
            kind::STRUCT => layout.fields().for_each(|field| self.value(field.layout(), &place.enter(field))),
            kind::ARRAY => {
                let count = Some(place.count.unwrap_or(1).saturating_mul(length(layout)));
                self.value(layout.element(), &Place { count, ..place.clone() });
            }
            kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK | kind::TEXTURE_BUFFER | kind::STORAGE_BUFFER => {
                self.group(layout, place, &place.name, None)
            }
            kind::RESOURCE => self.resource(layout, place),
            kind::SAMPLER => self.bind(layout, place, Binding { kind: "sampler".to_owned(), ..Binding::default() }),
            _ if layout.size(category::SPECIALIZATION_CONSTANT) > 0 => {
                let (id, r#type) =
                    (place.index[category::SPECIALIZATION_CONSTANT as usize], scalar(layout.of()).0.to_owned());
                let constant =
                    SpecializationConstant { name: place.name.clone(), id, r#type, default: String::new(), used: true };
                self.layout.specialization_constants.push(constant);
            }
            _ => {}
        }
    }

    /// A constant buffer or parameter block: the buffer itself if it has bytes, and the resources inside it.
    /// Those count from `place` too, unless `contents_from` is given.
    fn group(&mut self, layout: TypeLayout<'a>, place: &Place, name: &str, contents_from: Option<Place>) {
        let mut place = place.clone();
        if layout.kind() == kind::PARAMETER_BLOCK && layout.size(category::SPACES) > 0 {
            let space = place.index[category::SPACES as usize];
            for (category, _) in SLOTS {
                (place.index[category as usize], place.space[category as usize]) = (0, space);
            }
        }
        let (container, contents) = (layout.container(), layout.contents());
        let is_argument_buffer = self.format == Format::Msl && layout.kind() == kind::PARAMETER_BLOCK;
        let inner = if is_argument_buffer {
            self.program.as_argument_buffer(contents.layout().of())
        } else {
            contents.layout()
        };
        if inner.size(category::BYTES) > 0 {
            let block = self.members.block(inner);
            let named = |Block { size, members, .. }| NamedBlock {
                name: name.to_owned(),
                size,
                members,
                used: true,
                ..NamedBlock::default()
            };
            if container.layout().size(category::PUSH_CONSTANTS) > 0 {
                self.layout.push_constants.push(named(block));
            } else if container.layout().size(category::SHADER_RECORD) > 0 {
                self.layout.shader_records.push(named(block));
            } else {
                let is_uniform = matches!(layout.kind(), kind::CONSTANT_BUFFER | kind::PARAMETER_BLOCK);
                let kind = if is_uniform { "uniform_buffer" } else { "storage_buffer" }.to_owned();
                let (at, slots) = (Place { name: name.to_owned(), ..place.enter(container) }, container.layout());
                let is_handle = SLOTS.iter().all(|(category, _)| slots.size(*category) == 0);
                self.bind(
                    if is_handle { layout } else { slots },
                    &at,
                    Binding { kind, block: Some(block), ..Binding::default() },
                );
            }
        }
        let mut inside = Place {
            name: place.name.clone(),
            parent: name.to_owned(),
            ..contents_from.as_ref().unwrap_or(&place).enter(contents)
        };
        inside.index[category::BYTES as usize] = 0;
        self.value(inner, &inside);
    }

    fn resource(&mut self, layout: TypeLayout<'a>, place: &Place) {
        // The bits of `SlangResourceShape` and the values of `SlangResourceAccess`.
        let (shape, access) = (layout.of().shape(), layout.of().access());
        let (base, is_written) = (shape & 0xf, access > 1);
        let dimension = ["", "1d", "2d", "3d", "cube", "buffer", "", "", "", "", "subpass"]
            .get(base as usize)
            .copied()
            .unwrap_or("");
        let kind = match (base, is_written) {
            (6 | 7, _) => "storage_buffer",
            (9, _) => "acceleration_structure",
            (10, _) => "input_attachment",
            (5, true) => "storage_texel_buffer",
            (5, false) => "uniform_texel_buffer",
            (_, true) => "storage_image",
            _ if shape & 0x100 != 0 => "combined_image_sampler",
            _ => "sampled_image",
        };
        let image = (!dimension.is_empty()).then(|| Image {
            dimension: dimension.to_owned(),
            sampled_type: scalar(layout.of().texel()).0.to_owned(),
            depth: shape & 0x20 != 0,
            arrayed: shape & 0x40 != 0,
            multisampled: shape & 0x80 != 0,
            ..Image::default()
        });
        let stride = Some(bytes(layout.element().stride(category::BYTES)));
        let block = (base == 6).then(|| Block { stride, ..self.members.block(layout.element()) });
        let access = kind.starts_with("storage_").then_some(match (access, is_written) {
            (6, _) => "write",
            (_, true) => "read_write",
            (_, false) => "read",
        });
        let binding =
            Binding { kind: kind.to_owned(), access: access.map(str::to_owned), image, block, ..Binding::default() };
        self.bind(layout, place, binding.clone());
        if layout.counter().exists() {
            let at = Place { name: format!("{}.counter", place.name), ..place.enter(layout.counter()) };
            self.bind(layout.counter().layout(), &at, Binding { block: None, ..binding });
        }
    }

    /// Adds `binding`, with the address that `place` has in whichever category `layout` takes up.
    fn bind(&mut self, layout: TypeLayout, place: &Place, binding: Binding) {
        let mut binding = Binding { name: place.name.clone(), count: place.count.unwrap_or(1), used: true, ..binding };
        // For Metal, a register makes a resource seem to take up every category.
        let own = (self.format == Format::Msl).then(|| metal_category(&binding));
        let has_sampler = binding.kind == "combined_image_sampler";
        let is_own = |category| own.is_none_or(|own| own == category || (has_sampler && category == category::SAMPLER));
        let mut slots = SLOTS.iter().filter(|(category, _)| layout.size(*category) > 0 && is_own(*category));
        let address = |category: u32| (place.space[category as usize], place.index[category as usize]);
        match slots.next().filter(|_| layout.size(category::BYTES) == 0) {
            None => {
                (binding.parent, binding.offset) =
                    (Some(place.parent.clone()), Some(place.index[category::BYTES as usize].into()))
            }
            Some(&(category, letter)) => {
                (binding.set, binding.binding) = address(category);
                binding.used = (self.is_used)(category, binding.set, binding.binding);
                let sampler = slots.next().map(|(category, _)| address(*category).1);
                match self.format {
                    Format::Hlsl => {
                        (binding.register, binding.space) =
                            (Some(format!("{letter}{}", binding.binding)), Some(binding.set));
                        binding.sampler_register = sampler.map(|index| format!("s{index}"));
                    }
                    Format::Msl => {
                        (binding.metal_index, binding.metal_sampler_index) = (Some(binding.binding), sampler)
                    }
                    // The sampler has the next number.
                    Format::Wgsl if binding.kind == "combined_image_sampler" => {
                        let (name, kind) = (format!("{}_sampler", binding.name), "sampler".to_owned());
                        self.layout.bindings.push(Binding {
                            name,
                            kind,
                            binding: binding.binding + 1,
                            image: None,
                            ..binding.clone()
                        });
                        binding.kind = "sampled_image".to_owned();
                    }
                    _ => {}
                }
            }
        }
        self.layout.bindings.push(binding);
    }

    fn varyings(&mut self, variable: Variable<'a>, outer: &Place) {
        let (layout, place) = (variable.layout(), outer.enter(variable));
        match layout.kind() {
            kind::STRUCT => return layout.fields().for_each(|field| self.varyings(field, &place)),
            kind::CONSTANT_BUFFER => return self.varyings(layout.contents(), &place),
            _ => {}
        }
        let semantic = variable.semantic();
        let is_built_in = semantic.to_uppercase().strip_prefix("SV_").is_some_and(|rest| rest != "TARGET");
        for category in [category::INPUT, category::OUTPUT]
            .into_iter()
            .filter(|category| layout.size(*category) > 0 && !is_built_in)
        {
            let varying = Varying {
                name: place.name.clone(),
                location: Some(place.index[category as usize]),
                r#type: self.members.member(layout).r#type,
                semantic: (!semantic.is_empty()).then(|| format!("{semantic}{}", variable.semantic_index())),
                used: true,
                ..Varying::default()
            };
            if category == category::INPUT {
                self.layout.inputs.push(varying)
            } else {
                self.layout.outputs.push(varying)
            }
        }
    }
}
