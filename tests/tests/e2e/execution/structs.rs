//! Random structs, and shaders that copy each of their numbers out as a float.

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Glsl,
    Hlsl,
    Wgsl,
}

/// What a language and its rules allow.
#[derive(Clone, Copy)]
pub struct Palette {
    pub scalars: &'static [&'static str],
    /// WGSL's uniform buffers take only arrays of 16-byte elements, and std140 cannot hold its two-row matrices.
    pub only_wide_arrays: bool,
    pub mixes_matrix_orders: bool,
    /// D3D packs a member into the padding at the end of a matrix, array or struct, which Vulkan does not allow.
    pub pads_tails: bool,
    /// The layout of HLSL as DXIL has only one.
    pub max_dimensions: u8,
}

#[derive(Clone)]
pub enum Type {
    /// A scalar by its name in a layout, and its number of components.
    Vector(&'static str, u32),
    Matrix {
        columns: u32,
        rows: u32,
        row_major: Option<bool>,
    },
    Array(Box<Type>, u32),
    Struct(String, Vec<(String, Type)>),
}

/// One step from a value to a number in it.
#[derive(Clone)]
pub enum Step {
    Field(String),
    Element(u32),
    Component(u32),
    Cell { column: u32, row: u32 },
}

impl Type {
    pub fn random_struct(random: &mut fastrand::Rng, palette: Palette, name: &str, depth: u32) -> Self {
        let mut field = |index| {
            let name = format!("{name}{}", char::from(b'a' + index));
            let mut kind = match random.u8(0..8) {
                0 | 1 if depth < 2 && !palette.only_wide_arrays => {
                    Self::random_struct(random, palette, &format!("{name}S"), depth + 1)
                }
                2 | 3 => {
                    let rows = random.u32(if palette.only_wide_arrays { 3..5 } else { 2..5 });
                    Self::Matrix {
                        columns: random.u32(2..5),
                        rows,
                        row_major: (palette.mixes_matrix_orders && depth == 0).then(|| random.bool()),
                    }
                }
                _ => Self::Vector(palette.scalars[random.usize(..palette.scalars.len())], random.u32(1..5)),
            };
            let may_repeat =
                !palette.only_wide_arrays || !matches!(kind, Self::Vector(_, ..=2) | Self::Vector("half", _));
            for _ in 0..[0, 0, 0, 1, 1, 2][random.usize(..6)].min(palette.max_dimensions) * u8::from(may_repeat) {
                kind = Self::Array(kind.into(), random.u32(2..4) - u32::from(depth > 0));
            }
            let padding = (palette.pads_tails && !matches!(kind, Self::Vector(..)))
                .then(|| (format!("{name}x"), Self::Vector("float", 4)));
            [(name, kind)].into_iter().chain(padding).map(|(name, kind)| (name.to_lowercase(), kind))
        };
        Self::Struct(name.to_owned(), (0..7 - 2 * depth as u8).flat_map(&mut field).collect())
    }

    /// The declarations of the structs inside this one, and then its own fields.
    pub fn declare(&self, syntax: Syntax) -> (String, String) {
        let Self::Struct(_, fields) = self else { unreachable!("only structs are declared") };
        let (mut before, mut body) = (String::new(), String::new());
        for (name, kind) in fields {
            let (mut element, mut lengths) = (kind, Vec::new());
            while let Self::Array(inner, length) = element {
                (element, _) = (inner, lengths.push(*length));
            }
            if let Self::Struct(inner, _) = element {
                let (nested, fields) = element.declare(syntax);
                before += &format!(
                    "{nested}struct {inner} {{ {fields} }}{}\n",
                    if syntax == Syntax::Wgsl { "" } else { ";" }
                );
            }
            let base = element.name(syntax);
            body += &match syntax {
                Syntax::Wgsl => format!(
                    "{name}: {}, ",
                    lengths.iter().rfold(base, |inner, length| format!("array<{inner}, {length}>"))
                ),
                _ => {
                    format!("{base} {name}{}; ", lengths.iter().map(|length| format!("[{length}]")).collect::<String>())
                }
            };
        }
        (before, body)
    }

    fn name(&self, syntax: Syntax) -> String {
        let order = |row_major: &Option<bool>| row_major.map(|is| if is { "row_major" } else { "column_major" });
        match (self, syntax) {
            (Self::Struct(name, _), _) => name.clone(),
            (Self::Matrix { columns, rows, row_major }, Syntax::Glsl) => {
                format!(
                    "{}mat{columns}x{rows}",
                    order(row_major).map(|order| format!("layout({order}) ")).unwrap_or_default()
                )
            }
            (Self::Matrix { columns, rows, row_major }, Syntax::Hlsl) => {
                format!("{} float{rows}x{columns}", order(row_major).unwrap_or(""))
            }
            (Self::Matrix { columns, rows, .. }, Syntax::Wgsl) => format!("mat{columns}x{rows}<f32>"),
            (Self::Vector(scalar, count), _) => {
                let letter = &scalar.replace("half", "f").replace("double", "f")[..1];
                let short = format!("{letter}{}", size_of_scalar(scalar) * 8);
                let sized = if scalar.ends_with(char::is_numeric) { format!("{scalar}_t") } else { scalar.to_string() };
                match (syntax, count, *scalar) {
                    (Syntax::Wgsl, 1, _) => short,
                    (Syntax::Wgsl, ..) => format!("vec{count}<{short}>"),
                    (Syntax::Glsl, 1, "half") => "float16_t".to_owned(),
                    (_, 1, _) => sized,
                    (Syntax::Glsl, _, "float" | "int" | "uint") => format!("{}vec{count}", letter.replace('f', "")),
                    (Syntax::Glsl, ..) => format!("{short}vec{count}"),
                    (Syntax::Hlsl, ..) => format!("vector<{sized}, {count}>"),
                }
            }
            (Self::Array(..), _) => unreachable!("arrays are spelled with their field"),
        }
    }

    /// The way to each number.
    pub fn leaves(&self) -> Vec<Vec<Step>> {
        let below = |step: Step, inner: &Type| {
            inner.leaves().into_iter().map(move |rest| [vec![step.clone()], rest].concat()).collect::<Vec<_>>()
        };
        match self {
            Self::Vector(_, 1) => vec![Vec::new()],
            Self::Vector(_, count) => (0..*count).map(|index| vec![Step::Component(index)]).collect(),
            Self::Matrix { columns, rows, .. } => {
                (0..columns * rows).map(|cell| vec![Step::Cell { column: cell / rows, row: cell % rows }]).collect()
            }
            Self::Array(inner, length) => (0..*length).flat_map(|index| below(Step::Element(index), inner)).collect(),
            Self::Struct(_, fields) => {
                fields.iter().flat_map(|(name, inner)| below(Step::Field(name.clone()), inner)).collect()
            }
        }
    }
}

pub fn expression(steps: &[Step], syntax: Syntax) -> String {
    let spell = |step: &Step| match step {
        Step::Field(name) => format!(".{name}"),
        Step::Element(index) | Step::Component(index) => format!("[{index}]"),
        Step::Cell { column, row } if syntax == Syntax::Hlsl => format!("[{row}][{column}]"),
        Step::Cell { column, row } => format!("[{column}][{row}]"),
    };
    steps.iter().map(spell).collect()
}

pub fn size_of_scalar(scalar: &str) -> u64 {
    match scalar.trim_start_matches('u') {
        "int8" => 1,
        "int16" | "half" => 2,
        "int64" | "double" => 8,
        _ => 4,
    }
}
