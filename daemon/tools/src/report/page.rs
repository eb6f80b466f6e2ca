//! The report as one page, with no script and nothing to fetch. maud escapes all that is spliced in.

use bytesize::ByteSize;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use shaderd_proto::Member;

use super::{Block, Cost, Header, Report, Shader};
use crate::blocks::{Scalar, by_offset};
use crate::count;

/// Any more are folded away, so that a browser lays out none of them until asked.
const SHOWN: usize = 40;
const ROW_BYTES: u64 = 16;
/// The rest of an array is drawn as one piece.
const DRAWN_ELEMENTS: u64 = 2;
/// A narrower cell has room only for the last part of a name.
const NAMED_BYTES: u64 = 12;
const LISTED_SHADERS: usize = 3;

pub fn page(report: &Report) -> String {
    let Cost { variants, distinct, timed, compile_microseconds, bytes } = report.total;
    let slowest = report.shaders.iter().map(|shader| shader.cost.compile_microseconds).max().unwrap_or(0);
    let costliest = report.headers.iter().map(|header| header.compile_microseconds).max().unwrap_or(0);
    let dead: Vec<&Shader> = report.shaders.iter().filter(|shader| !shader.dead_axes.is_empty()).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Shader report" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Shader report" }
                p.totals {
                    @for (figure, label) in [
                        (report.shaders.len().to_string(), "shaders"),
                        (variants.to_string(), "variants"),
                        (distinct.to_string(), "distinct"),
                        (time(compile_microseconds), "compiling"),
                        (ByteSize(bytes).to_string(), "of code"),
                    ] { span { b { (figure) } " " (label) } }
                }
                @if report.failed > 0 { p.failed { (count(report.failed, "variant")) " failed, and the figures leave that out." } }
                @if timed < variants { p.note { "Times are for the " (count(timed, "variant")) " compiled in this checkout; the rest came from the cache." } }
                section #shaders {
                    h2 { "Shaders" }
                    (table(&["shader", "variants", "distinct", "size", "compile time", ""], &report.shaders, |shader| shader_row(shader, slowest)))
                }
                div.columns {
                    section #axes {
                        h2 { "Axes that change nothing" }
                        p.note { "No value changes any variant's code or layout, so the axis can go." }
                        (table(&["shader", "axes"], &dead, |shader| html! { td { (shader.shader) } td.dead { (shader.dead_axes.join(", ")) } }))
                    }
                    section #headers {
                        h2 { "Headers whose edits cost most" }
                        p.note { "The most that an edit can cost: every variant that reads the header." }
                        (table(&["header", "variants", "compile time", ""], &report.headers, |header| header_row(header, costliest)))
                    }
                }
                section #blocks {
                    h2 { "Blocks" }
                    p.note { "16 bytes to a row, with padding hatched. The most padded come first." }
                    (folded(&report.blocks, |blocks| html! { div.blocks { @for each in blocks { (block(each)) } } }))
                }
            }
        }
    };
    page.into_string()
}

fn folded<T>(items: &[T], draw: impl Fn(&[T]) -> Markup) -> Markup {
    let (shown, rest) = items.split_at(items.len().min(SHOWN));
    html! {
        @if items.is_empty() { p { "None." } } @else { (draw(shown)) }
        @if !rest.is_empty() { details { summary { (rest.len()) " more" } (draw(rest)) } }
    }
}

fn table<T>(headings: &[&str], items: &[T], row: impl Fn(&T) -> Markup) -> Markup {
    folded(items, |items| {
        html! {
            table {
                thead { tr { @for heading in headings { th { (heading) } } } }
                tbody { @for item in items { tr { (row(item)) } } }
            }
        }
    })
}

fn shader_row(Shader { shader, source, cost, axes, .. }: &Shader, slowest: u64) -> Markup {
    html! {
        td title=(source) { b { (shader) } @for axis in axes { " " small { (axis) } } }
        td { (cost.variants) }
        td { (cost.distinct) }
        td { (ByteSize(cost.bytes)) }
        (time_cells(cost.compile_microseconds, slowest))
    }
}

fn header_row(header: &Header, costliest: u64) -> Markup {
    html! { td { (header.path) } td { (header.variants) } (time_cells(header.compile_microseconds, costliest)) }
}

fn time_cells(microseconds: u64, longest: u64) -> Markup {
    html! { td { (time(microseconds)) } td.bar { i style={ "width:" (100 * microseconds / longest.max(1)) "%" } {} } }
}

fn time(microseconds: u64) -> String {
    match microseconds {
        0 => "–".to_owned(),
        1..1_000_000 => format!("{:.1} ms", microseconds as f64 / 1e3),
        _ => format!("{:.1} s", microseconds as f64 / 1e6),
    }
}

/// Bytes that hold data.
struct Piece {
    offset: u64,
    size: u64,
    name: String,
    /// Tells neighbouring members apart by colour.
    shade: usize,
}

fn block(block: &Block) -> Markup {
    let mut pieces = Vec::new();
    for (shade, member) in by_offset(&block.members).into_iter().enumerate() {
        add_pieces(member, 0, "", shade, &mut pieces);
    }
    let users = Vec::from_iter(block.shaders.iter().copied().take(LISTED_SHADERS)).join(", ");
    let starts = [0].into_iter().chain(pieces.iter().map(|piece| piece.offset + piece.size));
    let last_element_ends =
        block.members.iter().map(|member| member.offset + member.size.max(member.array_stride.unwrap_or(0)));
    let size = last_element_ends.fold(block.size, u64::max);
    let ends = pieces.iter().map(|piece| piece.offset).chain([size]);
    html! {
        figure {
            figcaption {
                b { (block.r#type) } " " (size) " bytes" @if size > block.size { " with one element" }
                @if block.padding > 0 { ", " span.dead { (block.padding) " of padding" } }
                br;
                small { (block.kind.replace('_', " ")) " in " (users) @if block.shaders.len() > LISTED_SHADERS { " and " (block.shaders.len() - LISTED_SHADERS) " more" } }
            }
            div.bytes {
                @for (index, (start, end)) in starts.zip(ends).enumerate() {
                    (cells(start, end, "", "padding"))
                    @if let Some(piece) = pieces.get(index) { (cells(piece.offset, piece.offset + piece.size, &piece.name, &format!("shade{}", piece.shade % 3))) }
                }
            }
        }
    }
}

fn add_pieces(member: &Member, base: u64, parent: &str, shade: usize, pieces: &mut Vec<Piece>) {
    let stride = member.array_stride.unwrap_or(member.size);
    let (offset, elements) = (base + member.offset, member.size.div_ceil(stride.max(1)).max(1));
    for element in 0..elements.min(DRAWN_ELEMENTS) {
        let index = if member.array.is_empty() { String::new() } else { format!("[{element}]") };
        let (offset, name) = (offset + element * stride, format!("{parent}{}{index}", member.name));
        if !member.members.is_empty() {
            by_offset(&member.members)
                .iter()
                .for_each(|inner| add_pieces(inner, offset, &format!("{name}."), shade, pieces));
            continue;
        }
        let size = Scalar::of(member).map_or(stride, |(scalar, count)| scalar.bytes * count);
        let vectors = u64::from(if member.row_major() { member.rows() } else { member.columns() }).max(1);
        let vectors = if member.matrix_stride() * vectors > size { vectors } else { 1 };
        pieces.extend((0..vectors).map(|vector| Piece {
            offset: offset + vector * member.matrix_stride(),
            size: size / vectors,
            name: name.clone(),
            shade,
        }));
    }
    if elements > DRAWN_ELEMENTS {
        let (drawn, name) =
            (DRAWN_ELEMENTS * stride, format!("{parent}{}[{DRAWN_ELEMENTS}…{}]", member.name, elements - 1));
        pieces.push(Piece { offset: offset + drawn, size: member.size - drawn, name, shade });
    }
}

/// The bytes from `start` to `end`, cut at the ends of rows. Whole rows in a run are drawn as one.
fn cells(start: u64, end: u64, name: &str, class: &str) -> Markup {
    let first_cut = start.next_multiple_of(ROW_BYTES).min(end);
    let cuts = [start, first_cut, (end - end % ROW_BYTES).max(first_cut), end];
    html! {
        @for [from, to] in cuts.array_windows().filter(|[from, to]| from < to) {
            @if from % ROW_BYTES == 0 { u { (from) } }
            span class=(class) style={ "grid-column:span " ((to - from).min(ROW_BYTES)) } title={ (name) " " (end - start) " bytes at " (start) } {
                (if to - from < NAMED_BYTES { name.rsplit('.').next().unwrap_or(name) } else { name }) @if to - from > ROW_BYTES { " (" (to - from) " bytes)" }
            }
        }
    }
}
