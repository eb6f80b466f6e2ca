//! The layout of DXIL.

use shaderd_proto::{Binding, Layout, Varying};

use super::declarations::Declarations;
use super::members::Members;
use super::reflection::{Named, Parameter, Reflection};
use super::resource::{NONE, Resource, Shape};
use crate::emitted::hlsl::D3D_HEAPS;
use crate::intermediate::bare_layout;
use crate::layout::{shaped, sort_bindings};
use crate::{FrontOptions, Stage};

/// The bits of `D3D_SHADER_REQUIRES_*` for what a root signature must allow.
const HEAPS: [(u64, &str); 2] = [(0x200_0000, D3D_HEAPS[0]), (0x400_0000, D3D_HEAPS[1])];

/// Values of `D3D_NAME`.
const NO_SYSTEM_VALUE: u32 = 0;
const RENDER_TARGET: u32 = 64;

pub fn read(reflection: &Reflection, declared: &Declarations, options: &FrontOptions) -> Result<Layout, String> {
    let mut outputs = Vec::from_iter(&reflection.outputs);
    if options.stage == Stage::Mesh {
        outputs.extend(&reflection.patch_constants);
    }
    let is_read = |input: &Parameter| input.read_write_mask != 0;
    let is_written = |output: &Parameter| output.mask & !output.read_write_mask != 0;
    let heaps = HEAPS.iter().filter(|(bit, _)| reflection.requirements & bit != 0);
    let mut layout = Layout {
        entry_point: options.entry.replace('.', "::"),
        bindings: bindings(reflection, declared)?,
        inputs: reflection.inputs.iter().filter_map(|input| varying(input, is_read)).collect(),
        outputs: outputs.iter().filter_map(|output| varying(output, is_written)).collect(),
        input_signature: reflection.inputs.iter().map(semantic).collect(),
        output_signature: outputs.into_iter().map(semantic).collect(),
        extensions: heaps.map(|(_, heap)| (*heap).to_owned()).collect(),
        ..bare_layout(options)
    };
    if options.stage.has_workgroups() {
        layout.workgroup_size = reflection.threads.to_vec();
    }
    sort_bindings(&mut layout);
    for varyings in [&mut layout.inputs, &mut layout.outputs] {
        varyings.sort_by_key(|varying| (varying.location, varying.component));
    }
    Ok(layout)
}

fn bindings(reflection: &Reflection, declared: &Declarations) -> Result<Vec<Binding>, String> {
    let mut bindings = Vec::new();
    // Two constant buffers may have one name, and are then in the same order here.
    let mut buffers = Vec::from_iter(&reflection.buffers);
    for bind in &reflection.resources {
        let name = &bind.name;
        let resource = Resource::reflected(bind).ok_or_else(|| format!("`{name}` is a new kind of resource"))?;
        let mut binding = resource.binding(true);
        if matches!(resource.shape, Shape::Constants | Shape::StructuredBuffer)
            && let Some(index) = buffers.iter().position(|buffer| buffer.name.trim_end_matches("[0]") == name)
        {
            let variables = &buffers.remove(index).value;
            let is_in_registers = resource.shape == Shape::Constants;
            let members = Members { is_in_registers, struct_names: &declared.struct_names };
            binding.block = match resource.shape {
                Shape::Constants => Some(members.constants(name, variables)),
                _ => variables.first().map(|element| members.structured(element, bind.value.samples)),
            };
        }
        bindings.push(binding);
    }
    // DXC gives no register to an unused resource that names none.
    let is_unused = |resource: &&Resource| reflection.resources.iter().all(|used| used.name != resource.name);
    let unused = declared.resources.iter().filter(is_unused).filter(|resource| resource.register != NONE);
    bindings.extend(unused.map(|resource| resource.binding(false)));
    Ok(bindings)
}

fn semantic(parameter: &Named<Parameter>) -> String {
    format!("{}{}", parameter.name, parameter.value.index)
}

/// DXIL knows a varying only by its semantic. Its location is its register.
fn varying(named: &Named<Parameter>, is_used: impl Fn(&Parameter) -> bool) -> Option<Varying> {
    let parameter = &named.value;
    if !matches!(parameter.system_value, NO_SYSTEM_VALUE | RENDER_TARGET) || parameter.stream > 0 {
        return None;
    }
    // By `D3D_REGISTER_COMPONENT_TYPE`, and whether it has a minimum precision.
    let scalar = match (parameter.component_type, parameter.min_precision > 0) {
        (1, false) => "uint",
        (2, false) => "int",
        (3, false) => "float",
        (1 | 4, _) => "uint16",
        (2 | 5, _) => "int16",
        _ => "half",
    };
    let components = parameter.mask.count_ones();
    Some(Varying {
        name: semantic(named),
        location: Some(parameter.register),
        component: Some(parameter.mask.trailing_zeros()).filter(|first| *first > 0),
        r#type: if components == 1 { scalar.to_owned() } else { shaped(scalar, &[components]) },
        used: is_used(parameter),
        semantic: Some(semantic(named)),
        ..Varying::default()
    })
}
