//! Slang's reflection API. Every function takes a null object and answers with zero or null.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char};
use std::marker::PhantomData;

use crate::compilers::com::{Raw, Text};

/// `SlangParameterCategory`: what a parameter takes up.
pub mod category {
    pub const CONSTANT_BUFFER: u32 = 2;
    pub const SHADER_RESOURCE: u32 = 3;
    pub const UNORDERED_ACCESS: u32 = 4;
    pub const INPUT: u32 = 5;
    pub const OUTPUT: u32 = 6;
    pub const SAMPLER: u32 = 7;
    pub const BYTES: u32 = 8;
    pub const DESCRIPTOR: u32 = 9;
    pub const SPECIALIZATION_CONSTANT: u32 = 10;
    pub const PUSH_CONSTANTS: u32 = 11;
    pub const SHADER_RECORD: u32 = 17;
    pub const SPACES: u32 = 20;
    pub const COUNT: usize = 25;
}

/// `SlangTypeKind`.
pub mod kind {
    pub const NONE: u32 = 0;
    pub const STRUCT: u32 = 1;
    pub const ARRAY: u32 = 2;
    pub const MATRIX: u32 = 3;
    pub const VECTOR: u32 = 4;
    pub const SCALAR: u32 = 5;
    pub const CONSTANT_BUFFER: u32 = 6;
    pub const RESOURCE: u32 = 7;
    pub const SAMPLER: u32 = 8;
    pub const TEXTURE_BUFFER: u32 = 9;
    pub const STORAGE_BUFFER: u32 = 10;
    pub const PARAMETER_BLOCK: u32 = 11;
    pub const OUTPUT_STREAM: u32 = 14;
    pub const POINTER: u32 = 18;
}

/// A value of `SlangMatrixLayoutMode`.
pub const ROW_MAJOR: u32 = 1;

/// `SlangResourceShape`: a base shape in the low bits, and flags above it.
pub mod shape {
    pub const BASE_MASK: u32 = 0xf;
    pub const TEXTURE_1D: u32 = 1;
    pub const TEXTURE_2D: u32 = 2;
    pub const TEXTURE_3D: u32 = 3;
    pub const TEXTURE_CUBE: u32 = 4;
    pub const TEXTURE_BUFFER: u32 = 5;
    pub const STRUCTURED_BUFFER: u32 = 6;
    pub const BYTE_ADDRESS_BUFFER: u32 = 7;
    pub const ACCELERATION_STRUCTURE: u32 = 9;
    pub const TEXTURE_SUBPASS: u32 = 10;
    pub const SHADOW_FLAG: u32 = 0x20;
    pub const ARRAY_FLAG: u32 = 0x40;
    pub const MULTISAMPLE_FLAG: u32 = 0x80;
    pub const COMBINED_FLAG: u32 = 0x100;
}

/// `SlangResourceAccess`. Every value above `READ` allows writing.
pub mod access {
    pub const READ: u32 = 1;
    pub const WRITE: u32 = 6;
}

/// A value of `SlangModifierID`.
const OUT_MODIFIER: u32 = 9;

/// A value of `SlangLayoutRules`.
const METAL_ARGUMENT_BUFFER_TIER_2: u32 = 1;

/// A C value as the Rust value that a method returns.
trait Wrap<C> {
    fn wrap(functions: &'static Functions, value: C) -> Self;
}

impl<T> Wrap<T> for T {
    fn wrap(_: &'static Functions, value: T) -> T {
        value
    }
}

impl Wrap<Text> for String {
    fn wrap(_: &'static Functions, text: Text) -> Self {
        text.read()
    }
}

/// Declares each kind of object, with a safe method for each C function that takes it first.
macro_rules! objects {
    ($($object:ident { $($method:ident = $symbol:ident($($argument:ident: $type:ty),*) -> $raw:ty => $result:ty;)* })*) => {
        #[allow(non_snake_case, reason = "these are the library's names")]
        pub struct Functions {
            $($($symbol: unsafe extern "C" fn(Raw $(, $type)*) -> $raw,)*)*
        }

        impl Functions {
            /// # Safety
            ///
            /// The library must be Slang's.
            pub unsafe fn load(library: &'static libloading::Library) -> Result<&'static Self, libloading::Error> {
                // SAFETY: the table below repeats the signatures in slang-deprecated.h.
                Ok(Box::leak(Box::new(unsafe { Self { $($($symbol: *library.get(stringify!($symbol).as_bytes())?,)*)* } })))
            }
        }

        $(
            #[derive(Clone, Copy)]
            pub struct $object<'a> {
                functions: &'static Functions,
                raw: Raw,
                owner: PhantomData<&'a ()>,
            }

            impl Wrap<Raw> for $object<'_> {
                fn wrap(functions: &'static Functions, raw: Raw) -> Self {
                    Self { functions, raw, owner: PhantomData }
                }
            }

            impl<'a> $object<'a> {
                $(pub fn $method(self $(, $argument: $type)*) -> $result {
                    // SAFETY: the object is null or lives for 'a.
                    Wrap::wrap(self.functions, unsafe { (self.functions.$symbol)(self.raw $(, $argument)*) })
                })*
            }
        )*
    };
}

objects! {
    ProgramLayout {
        globals = spReflection_getGlobalParamsVarLayout() -> Raw => Variable<'a>;
        entry_point_count = spReflection_getEntryPointCount() -> u64 => u64;
        entry_point = spReflection_getEntryPointByIndex(index: u64) -> Raw => EntryPoint<'a>;
        find_type = spReflection_FindTypeByName(name: &c_char) -> Raw => Type<'a>;
        lay_out = spReflection_GetTypeLayout(of: TypePointer, rules: u32) -> Raw => TypeLayout<'a>;
    }
    EntryPoint {
        name = spReflectionEntryPoint_getName() -> Text => String;
        stage = spReflectionEntryPoint_getStage() -> u32 => u32;
        parameters = spReflectionEntryPoint_getVarLayout() -> Raw => Variable<'a>;
        result = spReflectionEntryPoint_getResultVarLayout() -> Raw => Variable<'a>;
        read_workgroup_size = spReflectionEntryPoint_getComputeThreadGroupSize(axes: u64, out: &mut [u64; 3]) -> () => ();
    }
    Declaration {
        name = spReflectionVariable_GetName() -> Text => String;
        modifier = spReflectionVariable_FindModifier(id: u32) -> Raw => Raw;
    }
    Variable {
        declaration = spReflectionVariableLayout_GetVariable() -> Raw => Declaration<'a>;
        layout = spReflectionVariableLayout_GetTypeLayout() -> Raw => TypeLayout<'a>;
        offset = spReflectionVariableLayout_GetOffset(category: u32) -> usize => usize;
        space = spReflectionVariableLayout_GetSpace(category: u32) -> usize => usize;
        semantic = spReflectionVariableLayout_GetSemanticName() -> Text => String;
        semantic_index = spReflectionVariableLayout_GetSemanticIndex() -> usize => usize;
    }
    TypeLayout {
        of = spReflectionTypeLayout_GetType() -> Raw => Type<'a>;
        kind = spReflectionTypeLayout_getKind() -> u32 => u32;
        size = spReflectionTypeLayout_GetSize(category: u32) -> usize => usize;
        stride = spReflectionTypeLayout_GetStride(category: u32) -> usize => usize;
        element_stride = spReflectionTypeLayout_GetElementStride(category: u32) -> usize => usize;
        field_count = spReflectionTypeLayout_GetFieldCount() -> u32 => u32;
        field = spReflectionTypeLayout_GetFieldByIndex(index: u32) -> Raw => Variable<'a>;
        element = spReflectionTypeLayout_GetElementTypeLayout() -> Raw => TypeLayout<'a>;
        contents = spReflectionTypeLayout_GetElementVarLayout() -> Raw => Variable<'a>;
        container = spReflectionTypeLayout_getContainerVarLayout() -> Raw => Variable<'a>;
        counter = spReflectionTypeLayout_GetExplicitCounter() -> Raw => Variable<'a>;
        matrix_mode = spReflectionTypeLayout_GetMatrixLayoutMode() -> u32 => u32;
    }
    Type {
        name = spReflectionType_GetName() -> Text => String;
        length = spReflectionType_GetSpecializedElementCount(program: ProgramPointer) -> usize => usize;
        rows = spReflectionType_GetRowCount() -> u32 => u32;
        columns = spReflectionType_GetColumnCount() -> u32 => u32;
        scalar = spReflectionType_GetScalarType() -> u32 => u32;
        shape = spReflectionType_GetResourceShape() -> u32 => u32;
        access = spReflectionType_GetResourceAccess() -> u32 => u32;
        texel = spReflectionType_GetResourceResultType() -> Raw => Type<'a>;
    }
}

/// A [`Type`] as an argument.
#[repr(transparent)]
pub struct TypePointer(Raw);

/// A [`ProgramLayout`] as an argument.
#[repr(transparent)]
pub struct ProgramPointer(Raw);

impl<'a> ProgramLayout<'a> {
    /// # Safety
    ///
    /// `raw` must be a program layout that lives for 'a.
    pub unsafe fn new(functions: &'static Functions, raw: Raw) -> Self {
        Self::wrap(functions, raw)
    }

    pub fn type_named(self, name: &str) -> Option<Type<'a>> {
        let name = CString::new(name).ok()?;
        // SAFETY: a C string has at least its NUL.
        let found = self.find_type(unsafe { &*name.as_ptr() });
        if found.raw.is_null() { None } else { Some(found) }
    }

    /// 0 for an unbounded array. A link-time constant may set it.
    pub fn length_of(self, array: TypeLayout) -> u32 {
        const UNBOUNDED: u32 = i32::MAX as u32;
        array.of().length(ProgramPointer(self.raw)).try_into().ok().filter(|length| *length < UNBOUNDED).unwrap_or(0)
    }

    /// How a type is laid out in a Metal argument buffer, where resources take bytes too.
    pub fn as_argument_buffer(self, of: Type) -> TypeLayout<'a> {
        self.lay_out(TypePointer(of.raw), METAL_ARGUMENT_BUFFER_TIER_2)
    }
}

impl<'a> TypeLayout<'a> {
    pub fn fields(self) -> impl Iterator<Item = Variable<'a>> {
        let count = if self.kind() == kind::STRUCT { self.field_count() } else { 0 };
        (0..count).map(move |index| self.field(index))
    }
}

impl Declaration<'_> {
    pub fn is_out(self) -> bool {
        !self.modifier(OUT_MODIFIER).is_null()
    }
}

impl Variable<'_> {
    pub fn exists(self) -> bool {
        !self.raw.is_null()
    }
}

impl Type<'_> {
    pub fn raw(self) -> Raw {
        self.raw
    }
}
