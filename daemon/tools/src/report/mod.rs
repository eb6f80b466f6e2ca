//! What a project's shaders cost. `report --json` prints these structs, and `page` draws them.

mod page;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
pub use page::page;
use serde::Serialize;
use shaderd_engine::Result;
use shaderd_proto::{Family, Member};

use crate::Catalog;
use crate::blocks::{Components, blocks, element_size};

const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report<'a> {
    version: u32,
    #[serde(flatten)]
    total: Cost,
    failed: u64,
    /// The slowest first.
    shaders: Vec<Shader<'a>>,
    /// The costliest first.
    headers: Vec<Header<'a>>,
    /// The most padded first.
    blocks: Vec<Block<'a>>,
}

#[derive(Serialize)]
struct Cost {
    variants: u64,
    /// How many different artifacts they have.
    distinct: u64,
    /// How many of the variants `compile_microseconds` is the sum for.
    timed: u64,
    compile_microseconds: u64,
    bytes: u64,
}

#[derive(Serialize)]
struct Shader<'a> {
    shader: &'a str,
    source: &'a str,
    #[serde(flatten)]
    cost: Cost,
    axes: IndexSet<&'a str>,
    /// The axes that change no variant's code or layout.
    dead_axes: Vec<&'a str>,
}

#[derive(Default, Serialize)]
struct Header<'a> {
    path: &'a str,
    variants: u64,
    compile_microseconds: u64,
}

#[derive(Serialize)]
struct Block<'a> {
    r#type: String,
    kind: String,
    size: u64,
    padding: u64,
    shaders: IndexSet<&'a str>,
    members: Vec<Member>,
}

impl<'a> Report<'a> {
    pub fn of(catalog: &Catalog<'a>, failed: u64) -> Result<Self> {
        let mut shaders: Vec<_> =
            catalog.group_by(|family| &family.shader).values().map(|families| Shader::of(families)).collect();
        shaders.sort_by_key(|shader| Reverse((shader.cost.compile_microseconds, shader.cost.bytes)));
        let total = Cost::of(&Vec::from_iter(catalog.families));
        Ok(Self {
            version: VERSION,
            total,
            failed,
            shaders,
            headers: headers(catalog.families),
            blocks: distinct_blocks(catalog)?,
        })
    }
}

impl Cost {
    fn of(families: &[&Family]) -> Self {
        let variants = || families.iter().flat_map(|family| &family.variants);
        let times = || variants().filter_map(|variant| variant.compile_microseconds);
        Self {
            variants: variants().count() as u64,
            distinct: variants().map(|variant| &variant.digest).collect::<HashSet<_>>().len() as u64,
            timed: times().count() as u64,
            compile_microseconds: times().sum(),
            bytes: variants().map(|variant| variant.size).sum(),
        }
    }
}

impl<'a> Shader<'a> {
    fn of(families: &[&'a Family]) -> Self {
        let axes: IndexSet<&str> =
            families.iter().flat_map(|family| &family.axes).map(|axis| axis.name.as_str()).collect();
        let dead_axes = axes.iter().copied().filter(|axis| is_dead(axis, families)).collect();
        Self { shader: &families[0].shader, source: &families[0].source, cost: Cost::of(families), axes, dead_axes }
    }
}

#[derive(PartialEq, Eq)]
enum AxisEffect {
    /// No two of the variants differ in this axis alone.
    Unknown,
    ChangesNothing,
    ChangesOutput,
}

fn is_dead(axis: &str, families: &[&Family]) -> bool {
    let effects: Vec<_> = families.iter().map(|family| axis_effect(family, axis)).collect();
    effects.contains(&AxisEffect::ChangesNothing) && !effects.contains(&AxisEffect::ChangesOutput)
}

fn axis_effect(family: &Family, axis: &str) -> AxisEffect {
    let Some(position) = family.axes.iter().position(|known| known.name == axis) else { return AxisEffect::Unknown };
    let mut first_variants = HashMap::new();
    for variant in &family.variants {
        let other_values = (&variant.values[..position], &variant.values[position + 1..]);
        let first = *first_variants.entry(other_values).or_insert(variant);
        if first.digest != variant.digest || first.layout_digest != variant.layout_digest {
            return AxisEffect::ChangesOutput;
        }
    }
    if first_variants.len() < family.variants.len() { AxisEffect::ChangesNothing } else { AxisEffect::Unknown }
}

fn headers(families: &[Family]) -> Vec<Header<'_>> {
    let mut headers: BTreeMap<&str, Header> = BTreeMap::new();
    for file in families.iter().flat_map(|family| family.files.iter().filter(|file| file.path != family.source)) {
        let header = headers.entry(&file.path).or_insert_with(|| Header { path: &file.path, ..Header::default() });
        header.variants += file.variants;
        header.compile_microseconds += file.compile_microseconds;
    }
    let mut headers = Vec::from_iter(headers.into_values());
    headers.sort_by_key(|header| Reverse((header.compile_microseconds, header.variants)));
    headers
}

fn distinct_blocks<'a>(catalog: &Catalog<'a>) -> Result<Vec<Block<'a>>> {
    let layouts = catalog.layouts()?;
    let mut distinct = IndexMap::new();
    let uses = catalog
        .families
        .iter()
        .flat_map(|family| family.variants.iter().map(|variant| (&family.shader, &variant.layout_digest)));
    for (shader, layout) in uses.collect::<IndexSet<_>>() {
        for block in blocks(&layouts[layout.as_str()]) {
            let identity = serde_json::to_vec(&(block.type_name, block.kind, block.size, block.members))
                .expect("a block is plain data");
            let new = || Block {
                r#type: block.type_name.to_owned(),
                kind: block.kind.to_owned(),
                size: block.size,
                padding: padding(block.members, block.size),
                shaders: IndexSet::new(),
                members: block.members.to_vec(),
            };
            distinct.entry(identity).or_insert_with(new).shaders.insert(shader);
        }
    }
    let mut blocks = Vec::from_iter(distinct.into_values());
    blocks.sort_by_key(|block| Reverse(block.padding));
    Ok(blocks)
}

/// The unused bytes between the members and inside them. A runtime-sized array counts as one element.
fn padding(members: &[Member], size: u64) -> u64 {
    let between = size.saturating_sub(members.iter().map(|member| member.size).sum());
    let inside: u64 = members.iter().map(padding_inside).sum();
    between + inside
}

fn padding_inside(member: &Member) -> u64 {
    let elements =
        member.array.iter().fold(1, |count: u64, dimension| count.saturating_mul(dimension.length.max(1).into()));
    let stride = element_size(member);
    let per_element = match Components::of(member) {
        Some(components) => stride.saturating_sub(components.bytes()),
        None if member.members.is_empty() => 0,
        None => padding(&member.members, stride),
    };
    // D3D leaves the last element unpadded.
    let unpadded = if member.size == 0 { 0 } else { elements.saturating_mul(stride).saturating_sub(member.size) };
    elements.saturating_mul(per_element).saturating_sub(unpadded)
}
