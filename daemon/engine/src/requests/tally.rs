//! Merges the diagnostics of many variants, in an order that does not depend on which finished first.

use std::collections::HashMap;

use shaderd_proto::Diagnostic;

use crate::project::Variant;

/// Keeps a reply well under gRPC's usual limit of 4 MiB.
const MAX_DIAGNOSTICS: usize = 1000;

#[derive(Default)]
pub struct Tally {
    groups: HashMap<Identity, Group>,
}

/// Diagnostics that agree in these are shown as one.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    is_error: bool,
    file: String,
    line: u32,
    message: String,
}

struct Group {
    first: Occurrence,
    example: Diagnostic,
    variants: u64,
    /// The position of the variant that was counted last, which may have it more than once.
    last_counted: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    /// The variant's place in its request.
    position: usize,
    /// The diagnostic's place among that variant's.
    index: usize,
}

impl Tally {
    /// `position` is the variant's place in its request.
    pub fn add<'d>(
        &mut self,
        position: usize,
        variant: &Variant,
        diagnostics: impl IntoIterator<Item = &'d Diagnostic>,
    ) {
        for (index, diagnostic) in diagnostics.into_iter().enumerate() {
            let occurrence = Occurrence { position, index };
            let example = || Diagnostic { example: Some(variant.name().to_string()), ..diagnostic.clone() };
            let identity = Identity {
                is_error: diagnostic.is_error(),
                file: diagnostic.file.clone(),
                line: diagnostic.line,
                message: diagnostic.message.clone(),
            };
            let new = || Group { first: occurrence, example: example(), variants: 1, last_counted: position };
            let group = self.groups.entry(identity).or_insert_with(new);
            if group.last_counted != position {
                group.last_counted = position;
                group.variants += 1;
            }
            if occurrence < group.first {
                group.first = occurrence;
                group.example = example();
            }
        }
    }

    /// Warnings come first, so that errors are what a terminal shows last. They are also the first to be left out.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut groups: Vec<Group> = self.groups.into_values().collect();
        groups.sort_by_key(|group| (!group.example.is_error(), group.first));
        let left_out = groups.len().saturating_sub(MAX_DIAGNOSTICS);
        groups.truncate(MAX_DIAGNOSTICS);
        groups.sort_by_key(|group| group.example.is_error());
        let mut shown: Vec<_> =
            groups.into_iter().map(|group| Diagnostic { variants: Some(group.variants), ..group.example }).collect();
        if left_out > 0 {
            shown.push(Diagnostic::warning(format!("{left_out} more diagnostics are not shown")));
        }
        shown
    }
}
