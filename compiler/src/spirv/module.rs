//! Reads SPIR-V without a grammar, so that instructions newer than any linked library do no harm.

use std::collections::HashSet;

use spirv::{Capability, Decoration, ExecutionModel as Model, Op};

use crate::{FrontOptions, Stage};

pub const HEADER_WORDS: usize = 5;
const VERSION_WORD: usize = 1;
pub const ID_BOUND_WORD: usize = 3;
/// The extended instructions that every shader may use.
pub const STANDARD_SET: &str = "GLSL.std.450";

#[derive(Clone)]
pub struct Module {
    pub words: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// `None` for an opcode that is newer than the `spirv` crate.
    pub op: Option<Op>,
    pub opcode: u32,
    pub operands: &'a [u32],
}

pub struct EntryPoint<'a> {
    pub stage: Option<Stage>,
    pub function: u32,
    pub name: String,
    /// The ids of its variables.
    pub interface: &'a [u32],
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (words, odd_bytes) = bytes.as_chunks();
        let module = Self { words: words.iter().copied().map(u32::from_le_bytes).collect() };
        let length =
            HEADER_WORDS + module.instructions().map(|instruction| instruction.operands.len() + 1).sum::<usize>();
        if module.words.first() != Some(&spirv::MAGIC_NUMBER) || length != module.words.len() || !odd_bytes.is_empty() {
            return Err("the compiler's output is not SPIR-V".to_owned());
        }
        Ok(module)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let mut rest = self.words.get(HEADER_WORDS..).unwrap_or_default();
        std::iter::from_fn(move || {
            // An instruction's first word has its length in the high half, and its opcode in the low half.
            let length = (*rest.first()? >> 16) as usize;
            let (first, operands) = rest.split_off(..length)?.split_first()?;
            let opcode = first & 0xffff;
            Some(Instruction { op: Op::from_u32(opcode), opcode, operands })
        })
    }

    /// The instructions that come before the first function.
    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.instructions().take_while(|instruction| instruction.op != Some(Op::Function))
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.declared(Op::EntryPoint).filter_map(|operands| {
            let [model, function, rest @ ..] = operands else { return None };
            let name = string(rest);
            let interface = rest.get(name.len() / 4 + 1..)?;
            Some(EntryPoint { stage: stage_of(*model), function: *function, name, interface })
        })
    }

    /// The stage of its first entry point.
    pub fn stage(&self) -> Option<Stage> {
        self.entry_points().next()?.stage
    }

    /// The second number of the module's SPIR-V version, such as 3 for 1.3.
    pub fn minor_version(&self) -> u8 {
        (self.words[VERSION_WORD] >> 8) as u8
    }

    /// Every id in the module is below this.
    pub fn id_bound(&self) -> u32 {
        self.words[ID_BOUND_WORD]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// A copy in which `edit` may change each instruction's operands, or drop it by returning false.
    pub fn rewritten(&self, mut edit: impl FnMut(Option<Op>, &mut [u32]) -> bool) -> Self {
        let mut words = self.words[..HEADER_WORDS].to_vec();
        let mut start = HEADER_WORDS;
        for instruction in self.instructions() {
            let copy_start = words.len();
            let length = instruction.operands.len() + 1;
            words.extend(&self.words[start..start + length]);
            if !edit(instruction.op, &mut words[copy_start + 1..]) {
                words.truncate(copy_start);
            }
            start += length;
        }
        Self { words }
    }

    /// A copy in which each decoration that has one number takes the number that `new_value` gives, if it gives any.
    /// That function is passed the decorated id, the decoration and the old number.
    pub fn redecorated(&self, new_value: impl Fn(u32, Decoration, u32) -> Option<u32>) -> Self {
        self.rewritten(|op, operands| {
            if let (Some(Op::Decorate), [id, decoration, value]) = (op, operands)
                && let Some(decoration) = Decoration::from_u32(*decoration)
            {
                *value = new_value(*id, decoration, *value).unwrap_or(*value);
            }
            true
        })
    }

    /// The operands of each instruction with this opcode, in functions too.
    pub fn operands_of(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.instructions().filter(move |each| each.op == Some(op)).map(|each| each.operands)
    }

    /// The operands of each declaration with this opcode.
    pub fn declared(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.declarations()
            .filter(move |instruction| instruction.op == Some(op))
            .map(|instruction| instruction.operands)
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.declared(Op::Capability).any(|operands| operands == [capability as u32])
    }

    pub fn extensions(&self) -> impl Iterator<Item = String> {
        self.declared(Op::Extension).map(string)
    }
}

pub fn string(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The ids that a computed or composite specialization constant is made from. `operands` are those after its id.
pub fn constant_sources(op: Op, operands: &[u32]) -> Option<&[u32]> {
    match (op, operands) {
        (Op::SpecConstantComposite, parts) => Some(parts),
        (Op::SpecConstantOp, [inner, rest @ ..]) => match Op::from_u32(*inner)? {
            // These three end in literals.
            Op::CompositeExtract => rest.get(..1),
            Op::CompositeInsert | Op::VectorShuffle => rest.get(..2),
            _ => Some(rest),
        },
        _ => None,
    }
}

/// The ids in `pending`, and all that following `next` from them leads to.
pub fn reachable<'a>(mut pending: Vec<u32>, next: impl Fn(u32) -> Option<&'a [u32]>) -> HashSet<u32> {
    let mut reached = HashSet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id).unwrap_or_default());
        }
    }
    reached
}

/// The inverse of [`string`].
pub fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The stage that a SPIR-V execution model stands for.
pub fn stage_of(model: u32) -> Option<Stage> {
    Some(match Model::from_u32(model)? {
        Model::Vertex => Stage::Vertex,
        Model::TessellationControl => Stage::TessControl,
        Model::TessellationEvaluation => Stage::TessEvaluation,
        Model::Geometry => Stage::Geometry,
        Model::Fragment => Stage::Fragment,
        Model::GLCompute | Model::Kernel => Stage::Compute,
        Model::TaskNV | Model::TaskEXT => Stage::Task,
        Model::MeshNV | Model::MeshEXT => Stage::Mesh,
        Model::RayGenerationKHR => Stage::RayGeneration,
        Model::IntersectionKHR => Stage::Intersection,
        Model::AnyHitKHR => Stage::AnyHit,
        Model::ClosestHitKHR => Stage::ClosestHit,
        Model::MissKHR => Stage::Miss,
        Model::CallableKHR => Stage::Callable,
    })
}

/// Finds the wanted entry point's function. Many compilers call their only one `main`, whatever the source does.
pub fn entry_function(module: &Module, options: &FrontOptions) -> Result<u32, String> {
    let stage = options.stage.name();
    let of_stage: Vec<_> = module.entry_points().filter(|entry| entry.stage == Some(options.stage)).collect();
    match (of_stage.iter().find(|entry| entry.name == options.entry), &of_stage[..]) {
        (Some(entry), _) | (None, [entry]) => Ok(entry.function),
        (None, []) => Err(format!("the compiler's output has no {stage} stage")),
        (None, _) => Err(format!("the compiler's output has several {stage} stages, and none is `{}`", options.entry)),
    }
}
