//! What gets built: shader × entry point × target × permutation.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shaderd_compiler::{BackOptions, EntryPoint, FrontOptions, Request};
use shaderd_proto::VariantName;

use super::output_path::OutputPath;
use super::space::{Point, Space};
use crate::manifest::schema::Limits;
use crate::toolchain::Tool;

/// One entry point of one shader for one target, with every option settled.
#[derive(Debug, PartialEq, Eq)]
pub struct Family {
    pub shader: String,
    pub target: String,
    /// Without the axes' defines.
    pub request: Request,
    pub entry_point: EntryPoint,
    pub front: FrontOptions,
    /// Slang's library, or the outside compiler. Keys hold its digest, and not where it is.
    pub tool: Option<Tool>,
    pub back: BackOptions,
    pub space: Arc<Space>,
    pub output: OutputPath,
    pub on_demand: bool,
    pub warnings_as_errors: bool,
    pub limits: Limits,
}

impl Family {
    /// One variant that no manifest declares, with the default limits.
    pub fn loose(request: Request, front: FrontOptions, back: BackOptions, target: String) -> Self {
        let limits = Limits::default();
        Self {
            shader: request.source.clone(),
            target,
            request: Request {
                max_include_depth: limits.include_depth.into(),
                max_includes: limits.includes as usize,
                ..request
            },
            entry_point: EntryPoint::new(&front.entry, front.stage),
            front,
            tool: None,
            back,
            space: Arc::default(),
            output: OutputPath::default(),
            on_demand: false,
            warnings_as_errors: false,
            limits,
        }
    }
}

/// Variants compare by the identity of their family, which outlives a plan for as long as it is unchanged.
#[derive(Clone)]
pub struct Variant {
    pub family: Arc<Family>,
    pub point: Point,
}

impl Variant {
    pub fn request(&self) -> Request {
        let mut request = self.family.request.clone();
        self.family.space.apply(&self.point, &mut request);
        request
    }

    /// False if `@if` removes its entry point.
    pub fn exists(&self) -> bool {
        !self.family.entry_point.is_conditional() || self.family.entry_point.exists_with(&self.request().defines)
    }

    pub fn name(&self) -> VariantName {
        let settings = self.family.space.settings(&self.point);
        VariantName {
            shader: self.family.shader.clone(),
            entry: self.family.front.entry.clone(),
            target: self.family.target.clone(),
            permutation: settings.map(|(axis, value)| (axis.to_owned(), value.label.clone())).collect(),
        }
    }

    /// Where its code goes under the output folder.
    pub fn artifact_path(&self) -> String {
        self.family.output.render(&self.family.space, &self.point)
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.family, &other.family) && self.point == other.point
    }
}

impl Eq for Variant {}

impl Hash for Variant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.family), &self.point).hash(state);
    }
}
