//! The interfaces in d3d12shader.h, read into plain data.

#![allow(unsafe_code)]

use super::ffi::Library;
use crate::compilers::com::{Guid, Raw, Status, Text, call};

const SHADER_REFLECTION: Guid = Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e);
const LIBRARY_REFLECTION: Guid = Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

/// `D3D12_SHVER_LIBRARY`, the kind of a function that is no entry point.
const PLAIN_FUNCTION: u32 = 6;

mod slot {
    // ID3D12ShaderReflection
    pub const SHADER_CONSTANT_BUFFER: usize = 4;
    pub const SHADER_RESOURCE: usize = 6;
    pub const INPUT_PARAMETER: usize = 7;
    pub const OUTPUT_PARAMETER: usize = 8;
    pub const PATCH_CONSTANT_PARAMETER: usize = 9;
    pub const THREAD_GROUP_SIZE: usize = 20;
    pub const REQUIRES_FLAGS: usize = 21;
    // ID3D12LibraryReflection
    pub const LIBRARY_DESCRIPTION: usize = 3;
    pub const FUNCTION: usize = 4;
    // The others have no methods of `IUnknown`, and all start with this.
    pub const DESCRIPTION: usize = 0;
    // ID3D12FunctionReflection
    pub const FUNCTION_CONSTANT_BUFFER: usize = 1;
    pub const FUNCTION_RESOURCE: usize = 3;
    // ID3D12ShaderReflectionConstantBuffer
    pub const VARIABLE: usize = 1;
    // ID3D12ShaderReflectionVariable
    pub const TYPE: usize = 1;
    // ID3D12ShaderReflectionType
    pub const MEMBER_TYPE: usize = 1;
    pub const MEMBER_NAME: usize = 3;
}

#[derive(Default)]
pub struct Reflection {
    pub resources: Vec<Named<Bind>>,
    /// The contents of constant and structured buffers. The name of an array of the latter ends in `[0]`.
    pub buffers: Vec<Named<Vec<Field>>>,
    pub inputs: Vec<Named<Parameter>>,
    pub outputs: Vec<Named<Parameter>>,
    /// The patch constants of tessellation, or a mesh's outputs for each primitive.
    pub patch_constants: Vec<Named<Parameter>>,
    pub threads: [u32; 3],
    /// `D3D_SHADER_REQUIRES_*`.
    pub requirements: u64,
}

pub struct Named<T> {
    pub name: String,
    pub value: T,
}

/// A buffer's variable, or a struct's member.
pub struct Field {
    pub name: String,
    /// From the start of the buffer or struct.
    pub offset: u32,
    pub shape: TypeShape,
    pub type_name: String,
    /// Those of a struct, or the bit fields that share one integer.
    pub members: Vec<Field>,
}

/// A description that starts with a name.
#[derive(Default)]
#[repr(C)]
struct NameAnd<T>(Text, T);

impl<T> NameAnd<T> {
    fn read(self) -> Named<T> {
        Named { name: self.0.read(), value: self.1 }
    }
}

/// `D3D12_SHADER_INPUT_BIND_DESC`, after its name.
#[derive(Default)]
#[repr(C)]
pub struct Bind {
    pub input_type: u32,
    pub register: u32,
    pub count: u32,
    pub flags: u32,
    pub return_type: u32,
    pub dimension: u32,
    /// For a structured buffer, its stride.
    pub samples: u32,
    pub space: u32,
    _id: u32,
}

/// `D3D12_SIGNATURE_PARAMETER_DESC`, after its name.
#[derive(Default)]
#[repr(C)]
pub struct Parameter {
    pub index: u32,
    pub register: u32,
    pub system_value: u32,
    pub component_type: u32,
    pub mask: u8,
    /// The components that are read of an input, or never written of an output.
    pub read_write_mask: u8,
    pub stream: u32,
    pub min_precision: u32,
}

/// `D3D12_SHADER_BUFFER_DESC`, after its name.
#[derive(Default)]
#[repr(C)]
struct BufferDescription {
    _kind: u32,
    variables: u32,
    _size_and_flags: [u32; 2],
}

/// `D3D12_SHADER_VARIABLE_DESC`, after its name.
#[derive(Default)]
#[repr(C)]
struct VariableDescription {
    offset: u32,
    _size_and_flags: [u32; 2],
    _default_value: usize,
    _textures_and_samplers: [u32; 4],
}

/// `D3D12_SHADER_TYPE_DESC`, before its name.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct TypeShape {
    pub class: u32,
    pub scalar: u32,
    pub rows: u32,
    pub columns: u32,
    /// The lengths of all of an array's dimensions, multiplied. It is 0 for what is no array.
    pub elements: u32,
    members: u32,
    offset: u32,
}

#[derive(Default)]
#[repr(C)]
struct TypeDescription(TypeShape, Text);

/// `D3D12_LIBRARY_DESC`, after its creator's name.
#[derive(Default)]
#[repr(C)]
struct LibraryDescription {
    _flags: u32,
    functions: u32,
}

/// `D3D12_FUNCTION_DESC`.
#[derive(Default)]
#[repr(C)]
struct FunctionDescription {
    /// Its upper half is the kind of shader.
    version: u32,
    _creator: Text,
    _flags_and_counts: [u32; 24],
    _feature_level: u32,
    requirements: u64,
    name: Text,
    _parameters: [u32; 4],
}

/// An object that lives as long as the reflection that gave it.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Part(Raw);

impl Part {
    fn raw(self) -> Raw {
        self.0
    }

    /// Past the end of a list, DXC gives an object that has no description.
    fn child(self, slot: usize, index: u32) -> Self {
        call!(self, slot, (index => u32) -> Part)
    }

    fn describe<T: Default>(self, slot: usize) -> Option<T> {
        let mut description = T::default();
        (call!(self, slot, ((&raw mut description).cast() => Raw) -> Status) >= 0).then_some(description)
    }

    /// Asks for each index, until one is refused.
    fn list<T: Default>(self, slot: usize) -> Vec<Named<T>> {
        let describe = |index| {
            let mut description = NameAnd::<T>::default();
            let status = call!(self, slot, (index => u32, (&raw mut description).cast() => Raw) -> Status);
            (status >= 0).then(|| description.read())
        };
        (0..).map_while(describe).collect()
    }

    fn buffers(self, slot: usize) -> Vec<Named<Vec<Field>>> {
        let read = |index| {
            let buffer = self.child(slot, index);
            let Named { name, value } = buffer.describe::<NameAnd<BufferDescription>>(slot::DESCRIPTION)?.read();
            let variables = (0..value.variables).filter_map(|index| buffer.child(slot::VARIABLE, index).as_variable());
            Some(Named { name, value: variables.collect() })
        };
        (0..).map_while(read).collect()
    }

    fn as_variable(self) -> Option<Field> {
        let Named { name, value } = self.describe::<NameAnd<VariableDescription>>(slot::DESCRIPTION)?.read();
        let field = call!(self, slot::TYPE, () -> Part).as_type_of(name)?;
        Some(Field { offset: value.offset, ..field })
    }

    fn as_type_of(self, name: String) -> Option<Field> {
        let TypeDescription(shape, type_name) = self.describe(slot::DESCRIPTION)?;
        let member = |index| {
            let name = call!(self, slot::MEMBER_NAME, (index => u32) -> Text).read();
            self.child(slot::MEMBER_TYPE, index).as_type_of(name)
        };
        let members = (0..shape.members).filter_map(member).collect();
        Some(Field { name, offset: shape.offset, shape, type_name: type_name.read(), members })
    }
}

impl Reflection {
    pub fn of_shader(library: &Library, data: &[u8]) -> Option<Self> {
        let owner = library.reflect(data, &SHADER_REFLECTION)?;
        let shader = Part(owner.raw());
        let mut threads = [0; 3];
        let [x, y, z] = &mut threads;
        call!(shader, slot::THREAD_GROUP_SIZE, (x => &mut u32, y => &mut u32, z => &mut u32) -> u32);
        Some(Self {
            resources: shader.list(slot::SHADER_RESOURCE),
            buffers: shader.buffers(slot::SHADER_CONSTANT_BUFFER),
            inputs: shader.list(slot::INPUT_PARAMETER),
            outputs: shader.list(slot::OUTPUT_PARAMETER),
            patch_constants: shader.list(slot::PATCH_CONSTANT_PARAMETER),
            threads,
            requirements: call!(shader, slot::REQUIRES_FLAGS, () -> u64),
        })
    }

    /// `entry` has no namespace. Nothing says who calls a function that was not inlined, so its resources count for all.
    pub fn of_function(library: &Library, data: &[u8], entry: &str) -> Option<Self> {
        let owner = library.reflect(data, &LIBRARY_REFLECTION)?;
        let all = Part(owner.raw());
        let NameAnd(_, LibraryDescription { functions, .. }) = all.describe(slot::LIBRARY_DESCRIPTION)?;
        let mangled_start = format!("\x01?{entry}@");
        let mut found = Self::default();
        let mut has_entry = false;
        for function in (0..functions).map(|index| all.child(slot::FUNCTION, index)) {
            let FunctionDescription { name, requirements, version, .. } = function.describe(slot::DESCRIPTION)?;
            let is_entry = !has_entry && name.read().starts_with(&mangled_start);
            if is_entry || version >> 16 == PLAIN_FUNCTION {
                add_new(&mut found.resources, function.list(slot::FUNCTION_RESOURCE));
                add_new(&mut found.buffers, function.buffers(slot::FUNCTION_CONSTANT_BUFFER));
                found.requirements |= requirements;
            }
            has_entry |= is_entry;
        }
        has_entry.then_some(found)
    }
}

fn add_new<T>(known: &mut Vec<Named<T>>, mut more: Vec<Named<T>>) {
    more.retain(|each| known.iter().all(|other| other.name != each.name));
    known.extend(more);
}
