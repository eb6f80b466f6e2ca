//! Answers glslang's `#include`s, within the request's limits.

use std::collections::HashMap;
use std::sync::Arc;

use shaderd_native::glslang::Include;

use super::log::Wording;
use crate::languages::glsl::IncludeRules;
use crate::source::{Included, find_include};
use crate::{Message, ProjectPath, Request, Sources, Topic};

/// glslc turns this on unasked, and sources rely on that.
pub const ENABLE_INCLUDES: &str = "#extension GL_GOOGLE_include_directive : enable\n";

/// It stands for the next of the request's forced headers, whose path might not fit between the brackets.
pub const FORCED_INCLUDE: &str = "#include <force_include>\n";

pub struct Includes<'a> {
    /// `None` for a text that has no includes.
    search: Option<Search<'a>>,
    rules: IncludeRules,
    /// The files that are being read, outermost first.
    includers: Vec<ProjectPath>,
    /// How many of the forced headers have been given.
    forced: usize,
    followed: usize,
    /// After an error glslang carries on, so headers that include each other twice would take 2^depth steps.
    has_been_too_deep: bool,
    /// The headers that were not found, by the error that glslang was given to report for each.
    missing: HashMap<String, String>,
}

struct Search<'a> {
    request: &'a Request,
    sources: &'a mut dyn Sources,
}

impl<'a> Includes<'a> {
    pub fn new(request: &'a Request, rules: IncludeRules, sources: &'a mut dyn Sources) -> Self {
        Self { search: Some(Search { request, sources }), rules, ..Self::none() }
    }

    pub fn none() -> Self {
        Self {
            search: None,
            rules: IncludeRules::USUAL,
            includers: Vec::new(),
            forced: 0,
            followed: 0,
            has_been_too_deep: false,
            missing: HashMap::new(),
        }
    }

    /// For another run over the same source.
    pub fn restart(&mut self) {
        self.forced = 0;
        self.followed = 0;
    }

    pub fn any_was_met(&self) -> bool {
        self.followed > 0 || self.has_been_too_deep
    }

    /// The header's path and text, or the error for glslang to report.
    pub fn resolve(&mut self, include: Include, wording: Wording) -> Result<(String, Arc<str>), String> {
        let Some(Search { request, sources }) = &mut self.search else {
            return Err("this text has no includes".to_owned());
        };
        self.has_been_too_deep |= include.depth > request.max_include_depth;
        if self.has_been_too_deep {
            return Err(format!(
                "includes nest more than {} deep (`limits.include_depth`); do headers include each other with no guard?",
                request.max_include_depth
            ));
        }
        self.followed += 1;
        if self.followed > request.max_includes {
            let limit = request.max_includes;
            return Err(format!("the source has more than {limit} includes in all (`limits.includes`)"));
        }
        self.includers.truncate(include.depth.saturating_sub(1));
        self.includers.push(ProjectPath::verbatim(include.includer));
        let found = match request.force_include.get(self.forced) {
            Some(path) if include.depth == 1 => {
                self.forced += 1;
                sources.read(path)?.map(|source| Included { path: path.clone(), source })
            }
            _ => {
                let includers = self.includers.iter().rev().take(self.rules.includers_searched(include.quoted));
                find_include(request, *sources, include.header, includers)?
            }
        };
        if let Some(Included { path, source }) = found {
            return Ok((path.to_string(), source.text().clone()));
        }
        if wording == Wording::Verbatim {
            return Err("Cannot find or open include file.".to_owned());
        }
        let header = include.header.replace('\\', "/");
        let error = format!("cannot find the include `{header}`");
        self.missing.insert(error.clone(), header);
        Err(error)
    }

    /// Marks the message if it is one that [`Includes::resolve`] gave for a missing header.
    pub fn set_topic(&self, message: &mut Message) {
        if let Some(header) = self.missing.get(&message.text) {
            message.topic = Topic::MissingInclude(header.clone());
        }
    }
}
