//! The report as one page, with no script and nothing to fetch. maud escapes all that is spliced in.

use bytesize::ByteSize;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use shaderd_proto::Member;

use super::{Block, Cost, Header, Report, Shader};
use crate::blocks::{Components, by_offset, element_size};
use crate::count;

/// Any more are folded away, so that a browser lays out none of them until asked.
const SHOWN_ITEMS: usize = 40;
const ROW_BYTES: u64 = 16;
/// The rest of an array is drawn as one piece.
const DRAWN_ELEMENTS: u64 = 2;
/// A narrower cell has room only for the last part of a name.
const NAMED_BYTES: u64 = 12;
const LISTED_SHADERS: usize = 3;
/// How many `shade` classes page.css has.
const SHADES: usize = 3;

pub fn page(report: &Report) -> String {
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
                (totals(report))
                (shaders_section(&report.shaders))
                div.columns {
                    (dead_axes_section(&report.shaders))
                    (headers_section(&report.headers))
                }
                (blocks_section(&report.blocks))
            }
        }
    };
    page.into_string()
}

fn totals(report: &Report) -> Markup {
    let Cost { variants, distinct, timed, compile_microseconds, bytes } = report.total;
    let figures = [
        (report.shaders.len().to_string(), "shaders"),
        (variants.to_string(), "variants"),
        (distinct.to_string(), "distinct"),
        (time(compile_microseconds), "compiling"),
        (ByteSize(bytes).to_string(), "of code"),
    ];
    html! {
        p.totals {
            @for (figure, label) in figures { span { b { (figure) } " " (label) } }
        }
        @if report.failed > 0 {
            p.failed { (count(report.failed, "variant")) " failed, and the figures leave that out." }
        }
        @if timed < variants {
            p.note {
                "Times are for the " (count(timed, "variant"))
                " compiled in this checkout; the rest came from the cache."
            }
        }
    }
}

fn shaders_section(shaders: &[Shader]) -> Markup {
    let slowest = shaders.iter().map(|shader| shader.cost.compile_microseconds).max().unwrap_or(0);
    let headings = ["shader", "variants", "distinct", "size", "compile time", ""];
    html! {
        section #shaders {
            h2 { "Shaders" }
            (table(&headings, shaders, |shader| shader_row(shader, slowest)))
        }
    }
}

fn dead_axes_section(shaders: &[Shader]) -> Markup {
    let with_dead_axes: Vec<&Shader> = shaders.iter().filter(|shader| !shader.dead_axes.is_empty()).collect();
    let row = |shader: &&Shader| html! { td { (shader.shader) } td.dead { (shader.dead_axes.join(", ")) } };
    html! {
        section #axes {
            h2 { "Axes that change nothing" }
            p.note { "No value changes any variant's code or layout, so the axis can be removed." }
            (table(&["shader", "axes"], &with_dead_axes, row))
        }
    }
}

fn headers_section(headers: &[Header]) -> Markup {
    let costliest = headers.iter().map(|header| header.compile_microseconds).max().unwrap_or(0);
    html! {
        section #headers {
            h2 { "Headers whose edits cost most" }
            p.note { "The most that an edit can cost: every variant that reads the header." }
            (table(&["header", "variants", "compile time", ""], headers, |header| header_row(header, costliest)))
        }
    }
}

fn blocks_section(blocks: &[Block]) -> Markup {
    html! {
        section #blocks {
            h2 { "Blocks" }
            p.note { "16 bytes to a row, with padding hatched. The most padded come first." }
            (folded(blocks, |blocks| html! { div.blocks { @for block in blocks { (block_figure(block)) } } }))
        }
    }
}

fn folded<T>(items: &[T], draw: impl Fn(&[T]) -> Markup) -> Markup {
    let (shown, rest) = items.split_at(items.len().min(SHOWN_ITEMS));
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

fn block_figure(block: &Block) -> Markup {
    let last_element_ends =
        block.members.iter().map(|member| member.offset + member.size.max(member.array_stride.unwrap_or(0)));
    let size = last_element_ends.fold(block.size, u64::max);
    html! { figure { (block_caption(block, size)) (block_bytes(block, size)) } }
}

fn block_caption(block: &Block, size: u64) -> Markup {
    let listed = Vec::from_iter(block.shaders.iter().copied().take(LISTED_SHADERS)).join(", ");
    let unlisted = block.shaders.len().saturating_sub(LISTED_SHADERS);
    html! {
        figcaption {
            b { (block.r#type) } " " (size) " bytes"
            @if size > block.size { " with one element" }
            @if block.padding > 0 { ", " span.dead { (block.padding) " of padding" } }
            br;
            small {
                (block.kind.replace('_', " ")) " in " (listed)
                @if unlisted > 0 { " and " (unlisted) " more" }
            }
        }
    }
}

fn block_bytes(block: &Block, size: u64) -> Markup {
    let mut pieces = Vec::new();
    for (shade, member) in by_offset(&block.members).into_iter().enumerate() {
        add_pieces(member, 0, "", shade, &mut pieces);
    }
    let mut drawn = Vec::new();
    let mut end = 0;
    for piece in pieces {
        drawn.push(cells(end, piece.offset, "", "padding"));
        end = piece.offset + piece.size;
        drawn.push(cells(piece.offset, end, &piece.name, &format!("shade{}", piece.shade % SHADES)));
    }
    drawn.push(cells(end, size, "", "padding"));
    html! { div.bytes { @for part in drawn { (part) } } }
}

fn add_pieces(member: &Member, base: u64, parent: &str, shade: usize, pieces: &mut Vec<Piece>) {
    let stride = element_size(member);
    let start = base + member.offset;
    let elements = member.size.div_ceil(stride.max(1)).max(1);
    for element in 0..elements.min(DRAWN_ELEMENTS) {
        let index = if member.array.is_empty() { String::new() } else { format!("[{element}]") };
        let name = format!("{parent}{}{index}", member.name);
        let offset = start + element * stride;
        if member.members.is_empty() {
            add_element_pieces(member, offset, &name, shade, pieces);
        } else {
            for inner in by_offset(&member.members) {
                add_pieces(inner, offset, &format!("{name}."), shade, pieces);
            }
        }
    }
    if elements > DRAWN_ELEMENTS {
        let drawn = DRAWN_ELEMENTS * stride;
        let name = format!("{parent}{}[{DRAWN_ELEMENTS}…{}]", member.name, elements - 1);
        pieces.push(Piece { offset: start + drawn, size: member.size - drawn, name, shade });
    }
}

/// An element that is no struct is one piece, unless it is a matrix with padding between its vectors.
fn add_element_pieces(member: &Member, offset: u64, name: &str, shade: usize, pieces: &mut Vec<Piece>) {
    let size = Components::of(member).map_or(element_size(member), Components::bytes);
    let vectors = u64::from(if member.row_major() { member.rows() } else { member.columns() }).max(1);
    let is_padded = member.matrix_stride() * vectors > size;
    let parts = if is_padded { vectors } else { 1 };
    for part in 0..parts {
        let offset = offset + part * member.matrix_stride();
        pieces.push(Piece { offset, size: size / parts, name: name.to_owned(), shade });
    }
}

/// The bytes from `start` to `end`, cut at the ends of rows. Whole rows in a run are drawn as one.
fn cells(start: u64, end: u64, name: &str, class: &str) -> Markup {
    let first_cut = start.next_multiple_of(ROW_BYTES).min(end);
    let last_cut = (end - end % ROW_BYTES).max(first_cut);
    let cuts = [start, first_cut, last_cut, end];
    let short_name = name.rsplit('.').next().unwrap_or(name);
    html! {
        @for [from, to] in cuts.array_windows().filter(|[from, to]| from < to) {
            @let bytes = to - from;
            @if from % ROW_BYTES == 0 { u { (from) } }
            span
                class=(class)
                style={ "grid-column:span " (bytes.min(ROW_BYTES)) }
                title={ (name) " " (end - start) " bytes at " (start) }
            {
                @if bytes < NAMED_BYTES { (short_name) } @else { (name) }
                @if bytes > ROW_BYTES { " (" (bytes) " bytes)" }
            }
        }
    }
}
