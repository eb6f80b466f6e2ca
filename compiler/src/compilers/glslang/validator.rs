//! glslang as its own program runs it, which is also called glslangValidator.

use serde::{Deserialize, Serialize};
use shaderd_native::glslang::{Debug, Invocation, Switches};

use super::includes::Includes;
use super::log::Wording;
use super::run::run;
use super::tuning::Tuning;
use crate::intermediate::Form;
use crate::languages::glsl::{IncludeRules, enables_includes};
use crate::{FrontOptions, Intermediate, Outcome};

/// The versions of a source that has no `#version`.
const DEFAULT_ES_VERSION: u32 = 100;
const DEFAULT_DESKTOP_VERSION: u32 = 110;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValidatorOptions {
    pub hlsl: bool,
    pub tuning: Tuning,
    /// Lines that come after the request's defines, and before the source.
    pub preamble: String,
    /// The lines in which debug info tells of the preamble.
    pub processes: String,
    /// It only counts with [`FrontOptions::debug`].
    pub debug_info: DebugInfo,
    /// Whether debug info lists the entry point among the settings.
    pub names_entry: bool,
    /// The function that the entry point is made from, unless this is empty.
    pub source_entry: String,
    pub defaults_to_desktop: bool,
    pub no_storage_format: bool,
    pub keeps_uncalled: bool,
    pub cascades_errors: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DebugInfo {
    #[default]
    Lines,
    WithoutSource,
    Full,
}

impl ValidatorOptions {
    /// Whether a line of the preamble can go beside a request's defines without changing what they mean.
    pub fn is_plain_line(line: &str) -> bool {
        enables_includes(line)
    }

    pub(super) fn include_rules(&self) -> IncludeRules {
        IncludeRules { are_enabled: self.preamble.lines().any(enables_includes), search_all_includers: true }
    }

    pub(super) fn sees_only_tokens(&self) -> bool {
        !self.hlsl && self.preamble.lines().all(Self::is_plain_line)
    }

    /// The search for what is called starts at `main`.
    pub(super) fn ignores_dead_code(&self) -> bool {
        self.tuning.ignores_dead_code() && !self.keeps_uncalled && !self.names_entry && self.source_entry.is_empty()
    }

    pub(super) fn compile(
        &self,
        invocation: Invocation,
        options: &FrontOptions,
        includes: &mut Includes,
    ) -> Outcome<Intermediate> {
        let invocation = Invocation {
            debug: match self.debug_info {
                _ if !options.debug => Debug::None,
                DebugInfo::Lines => Debug::Lines,
                DebugInfo::WithoutSource => Debug::WithoutSource,
                DebugInfo::Full => Debug::Full,
            },
            entry: if self.names_entry { invocation.entry } else { "" },
            source_entry: &self.source_entry,
            processes: &self.processes,
            shifts: &self.tuning.shifts_of(options.stage),
            switches: Switches {
                default_version: if self.defaults_to_desktop { DEFAULT_DESKTOP_VERSION } else { DEFAULT_ES_VERSION },
                no_storage_format: self.no_storage_format,
                keeps_uncalled: self.keeps_uncalled,
                stops_at_first_error: !self.cascades_errors,
                has_glslang_limits: true,
                ..self.tuning.switches()
            },
            ..invocation
        };
        let form = if self.hlsl { Form::HlslSpirv } else { Form::Spirv };
        run(&invocation, includes, Wording::Verbatim).map(|code| Intermediate { code, form })
    }
}
