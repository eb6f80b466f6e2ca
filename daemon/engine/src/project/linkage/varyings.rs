//! Whether a stage's inputs are the outputs of the one before, as the target's linker sees it.

use shaderd_compiler::Format;
use shaderd_proto::{Layout, Varying};

use super::linker::Linker;

/// From this version on, desktop GL takes the interpolation from the fragment stage alone.
const FIRST_GL_WITH_FREE_INTERPOLATION: u32 = 440;
const COMPONENTS_PER_REGISTER: u8 = 4;

pub fn mismatches(earlier: &Layout, later: &Layout, linker: Linker) -> Vec<String> {
    if linker.format == Format::Dxil {
        return later.inputs.iter().filter_map(|input| dxil_mismatch(earlier, &later.stage, input, linker)).collect();
    }
    let first = &earlier.stage;
    let second = &later.stage;
    let mut problems = Vec::new();
    // WebGPU looks at every input that is declared.
    let is_checked = |input: &&Varying| input.used || (linker.format == Format::Wgsl && input.semantic.is_some());
    // In HLSL, a hull shader's layout does not list its patch constants.
    let is_listed = |input: &&Varying| !input.patch() || linker.format != Format::Hlsl;
    for input in later.inputs.iter().filter(is_checked).filter(is_listed) {
        let by_semantic = matches!(linker.format, Format::Hlsl | Format::Msl)
            && input.semantic.is_some()
            && earlier.outputs.iter().all(|output| output.semantic.is_some());
        let place = match (&input.semantic, input.location) {
            (Some(semantic), _) if by_semantic => format!(" as {semantic}"),
            (_, Some(location)) => format!(" at location {location}"),
            _ => String::new(),
        };
        let reads = format!("the {second} stage reads {} `{}`{place}", input.r#type, input.name);
        let namesake = earlier.outputs.iter().find(|output| has_same_semantic(output, input));
        let output =
            if by_semantic { namesake } else { earlier.outputs.iter().find(|output| is_same_place(output, input)) };
        let Some(output) = output else {
            problems.push(format!("{reads}, which the {first} stage does not write"));
            continue;
        };
        let writes = format!("where the {first} stage writes {} `{}`", output.r#type, output.name);
        // Slang keeps no semantics of a hull shader's patch constants.
        let goes_by_order =
            linker.has_automatic_locations || (input.patch() && input.semantic.is_some() && output.semantic.is_none());
        if goes_by_order && is_crossed(output, input, earlier, later) {
            let way_out = "declare the same varyings in the same order in both stages, or give them locations";
            problems.push(format!("{reads}, {writes}; {way_out}"));
        } else if let Some(problem) = rate_mismatch(output, input, linker) {
            problems.push(format!("{reads}, {writes}, and {problem}"));
        } else if !satisfies(&output.r#type, &input.r#type, linker) {
            problems.push(format!("{reads}, {writes}"));
        } else if namesake.is_some() && !has_same_semantic(output, input) {
            let semantic = input.semantic();
            problems.push(format!("{reads}, {writes}, and not {semantic}; declare both stages' varyings in one order"));
        } else if second == "fragment"
            && needs_same_interpolation(linker)
            && output.interpolation != input.interpolation
        {
            problems.push(format!("{reads}, {writes} with another interpolation; qualify both alike"));
        } else if linker.format == Format::Wgsl && output.sampling != input.sampling {
            problems.push(format!("{reads}, {writes} with another sampling; qualify both alike"));
        }
    }
    if problems.is_empty() && first != "mesh" && !earlier.output_signature.is_empty() {
        problems.extend(signature_mismatch(earlier, later));
    }
    problems
}

/// Whether two varyings at one location have different names, of which one belongs to another varying of the other stage.
fn is_crossed(output: &Varying, input: &Varying, earlier: &Layout, later: &Layout) -> bool {
    !has_same_name(output, input)
        && (earlier.outputs.iter().any(|other| has_same_name(other, input))
            || later.inputs.iter().any(|other| has_same_name(output, other)))
}

/// D3D and Metal tell by themselves what is written once for each primitive.
fn rate_mismatch(output: &Varying, input: &Varying, linker: Linker) -> Option<&'static str> {
    if output.patch() != input.patch() {
        return Some("only one is for each patch; qualify both alike");
    }
    (output.per_primitive() != input.per_primitive() && linker.format == Format::Spirv).then_some(
        "only one is for each primitive; qualify both with `perprimitiveEXT`, or for DXC the input with \
         `[[vk::ext_decorate(5271)]]`, or else write it for each vertex and read it flat",
    )
}

/// The locations of DXIL are its registers. Those must agree even for an unused input, unless a mesh writes it.
fn dxil_mismatch(earlier: &Layout, second: &str, input: &Varying, linker: Linker) -> Option<String> {
    let first = &earlier.stage;
    let reads = format!("the {second} stage reads {} `{}`", input.r#type, input.name);
    let Some(output) = earlier.outputs.iter().find(|output| output.semantic().eq_ignore_ascii_case(input.semantic()))
    else {
        return Some(format!("{reads}, which the {first} stage does not write"));
    };
    if !satisfies(&output.r#type, &input.r#type, linker) {
        return Some(format!("{reads}, where the {first} stage writes {}", output.r#type));
    }
    let way_out = "declare the same varyings in the same order";
    let is_misplaced = first != "mesh" && !is_same_place(output, input);
    is_misplaced.then(|| format!("{reads} from another register than the {first} stage writes it to; {way_out}"))
}

fn needs_same_interpolation(linker: Linker) -> bool {
    match linker.format {
        Format::Wgsl | Format::Essl => true,
        Format::Glsl => linker.version.is_some_and(|version| version < FIRST_GL_WITH_FREE_INTERPOLATION),
        _ => false,
    }
}

fn has_same_semantic(output: &Varying, input: &Varying) -> bool {
    input.semantic.is_some()
        && output.semantic().eq_ignore_ascii_case(input.semantic())
        && output.component == input.component
        && output.patch == input.patch
}

fn is_same_place(output: &Varying, input: &Varying) -> bool {
    if output.location.is_some() && input.location.is_some() {
        return output.location == input.location && output.component() == input.component();
    }
    has_same_name(output, input)
}

/// The instance names of a block may differ.
fn has_same_name(output: &Varying, input: &Varying) -> bool {
    output.name.rsplit('.').next() == input.name.rsplit('.').next()
}

/// Vulkan and D3D let a vector be written wider than it is read. Structs are not compared, since their names may differ.
fn satisfies(written: &str, read: &str, linker: Linker) -> bool {
    let is_struct = |name: &str| name.starts_with(char::is_uppercase);
    if matches!(linker.format, Format::Spirv | Format::Binary | Format::Hlsl | Format::Dxil)
        && let (Some(written), Some(read)) = (Vector::parse(written), Vector::parse(read))
    {
        return written.scalar == read.scalar && written.components >= read.components;
    }
    written == read || (is_struct(written) && is_struct(read))
}

/// A scalar has one component.
struct Vector {
    scalar: &'static str,
    components: u8,
}

impl Vector {
    fn parse(name: &str) -> Option<Self> {
        let scalar = ["float", "half", "double", "int", "uint"].into_iter().find(|scalar| name.starts_with(scalar))?;
        let components = match &name[scalar.len()..] {
            "" => 1,
            count => count.parse().ok().filter(|count| *count <= 4)?,
        };
        Some(Self { scalar, components })
    }
}

/// D3D packs each signature into registers by itself, and a semantic must come to the same place in both.
fn signature_mismatch(earlier: &Layout, later: &Layout) -> Option<String> {
    let written: Vec<String> = earlier.output_signature.iter().map(|semantic| semantic.to_uppercase()).collect();
    let mut read: Vec<String> = later.input_signature.iter().map(|semantic| semantic.to_uppercase()).collect();
    // The rasteriser makes the other built-ins, and they come last.
    read.retain(|semantic| written.contains(semantic) || !semantic.starts_with("SV_"));
    if written.starts_with(&read) {
        return None;
    }
    let places = pack(&written, &earlier.outputs);
    let is_misplaced = |(semantic, place): &(&String, PackedLocation)| {
        written.iter().position(|other| other == *semantic).is_none_or(|index| places[index] != *place)
    };
    let (semantic, _) = read.iter().zip(pack(&read, &later.inputs)).find(is_misplaced)?;
    Some(format!(
        "D3D puts {semantic} in another register in the {} stage, which reads {}, than in the {} stage, which \
         writes {}; declare the same varyings in the same order",
        later.stage,
        read.join(", "),
        earlier.stage,
        written.join(", ")
    ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct PackedLocation {
    register: usize,
    component: u8,
}

/// Each element goes into the first register that has room, and the same interpolation.
fn pack(signature: &[String], varyings: &[Varying]) -> Vec<PackedLocation> {
    struct Register<'a> {
        filled: u8,
        interpolation: &'a str,
    }
    let mut registers: Vec<Register> = Vec::new();
    let mut places = Vec::new();
    for semantic in signature {
        let varying = varyings.iter().find(|varying| varying.semantic().eq_ignore_ascii_case(semantic));
        let vector = varying.and_then(|varying| Vector::parse(&varying.r#type));
        let is_integer = vector.as_ref().is_some_and(|vector| vector.scalar.ends_with("int"));
        let interpolation = if is_integer { "flat" } else { varying.map_or("", Varying::interpolation) };
        let components = vector.map_or(COMPONENTS_PER_REGISTER, |vector| vector.components);
        let has_room = |register: &Register| {
            register.interpolation == interpolation && register.filled + components <= COMPONENTS_PER_REGISTER
        };
        let register = registers.iter().position(has_room).unwrap_or(registers.len());
        if register == registers.len() {
            registers.push(Register { filled: 0, interpolation });
        }
        places.push(PackedLocation { register, component: registers[register].filled });
        registers[register].filled += components;
    }
    places
}
