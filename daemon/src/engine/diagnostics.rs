//! Merges the diagnostics of many variants, in an order that does not depend on which finished first.

use std::collections::HashMap;

use shaderd_proto::Diagnostic;

use crate::plan::Variant;

/// Keeps a reply well under gRPC's usual limit of 4 MiB.
const MAX_DIAGNOSTICS: usize = 1000;

#[derive(Default)]
pub struct Tally {
    groups: HashMap<(String, String, u32, String), Group>,
}

struct Group {
    /// The first variant that has it, and its place among that variant's diagnostics.
    order: (usize, usize),
    example: Diagnostic,
    variants: u64,
    last_counted: usize,
}

impl Tally {
    /// `position` is the variant's place in its request.
    pub fn add(&mut self, position: usize, variant: &Variant, diagnostics: &[Diagnostic]) {
        for (index, diagnostic) in diagnostics.iter().enumerate() {
            let Diagnostic { severity, file, line, message, .. } = diagnostic.clone();
            let example = || Diagnostic { example: Some(variant.name().to_string()), ..diagnostic.clone() };
            let new = || Group { order: (position, index), example: example(), variants: 1, last_counted: position };
            let group = self.groups.entry((severity, file, line, message)).or_insert_with(new);
            group.variants += u64::from(std::mem::replace(&mut group.last_counted, position) != position);
            if (position, index) < group.order {
                (group.order, group.example) = ((position, index), example());
            }
        }
    }

    /// Warnings come first, so that errors are what a terminal shows last.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut groups: Vec<Group> = self.groups.into_values().collect();
        groups.sort_by_key(|group| (!group.example.is_error(), group.order));
        let left_out = groups.len().saturating_sub(MAX_DIAGNOSTICS);
        groups.truncate(MAX_DIAGNOSTICS);
        groups.sort_by_key(|group| group.example.is_error());
        let shown = groups.into_iter().map(|group| Diagnostic { variants: Some(group.variants), ..group.example });
        shown
            .chain((left_out > 0).then(|| Diagnostic::warning(format!("{left_out} more diagnostics are not shown"))))
            .collect()
    }
}
