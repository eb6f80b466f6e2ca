//! What gets built: shader × entry point × target × permutation.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use shaderd_compiler::{BackOptions, EntryPoint, FrontEnd, Request};
use shaderd_proto::VariantName;

use super::manifest::Limits;
use super::output_path::OutputPath;
use super::space::{Point, Space};
use super::toolchain::Tool;
use crate::error::Result;

/// One entry point of one shader for one target. It outlives its plan for as long as its recipe is unchanged.
pub struct Family {
    pub id: FamilyId,
    pub(super) recipe: Recipe,
}

/// No two families of a process share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FamilyId(u64);

/// Every option of a family, settled.
#[derive(PartialEq, Eq)]
pub struct Recipe {
    pub shader: String,
    pub target: String,
    pub entry: EntryPoint,
    /// Without the axes' defines.
    pub request: Request,
    pub front: FrontEnd,
    /// The compiler's library or program. Keys hold its digest, and not where it is.
    pub tool: Option<Tool>,
    /// The library that the target needs besides.
    pub finisher: Option<Tool>,
    pub back: BackOptions,
    pub space: Arc<Space>,
    pub output: OutputPath,
    /// The table's `blob`, which is a path for `shaderd blobs`.
    pub blob: Option<String>,
    pub on_demand: bool,
    pub warnings_as_errors: bool,
    pub limits: Limits,
}

impl Recipe {
    /// A recipe with no axes, tools or output path, which is named after its source and has the default limits.
    pub(super) fn plain(request: Request, front: FrontEnd, back: BackOptions, target: String) -> Self {
        Self {
            shader: request.source.to_string(),
            target,
            entry: EntryPoint::new(&front.options.entry, front.options.stage),
            request,
            front,
            tool: None,
            finisher: None,
            back,
            space: Arc::default(),
            output: OutputPath::default(),
            blob: None,
            on_demand: false,
            warnings_as_errors: false,
            limits: Limits::default(),
        }
    }
}

impl Family {
    pub(super) fn new(recipe: Recipe) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: FamilyId(NEXT_ID.fetch_add(1, Ordering::Relaxed)), recipe }
    }

    /// One variant that no manifest declares, with the default limits.
    pub fn standalone(request: Request, front: FrontEnd, back: BackOptions, target: String) -> Self {
        Self::new(Recipe::plain(Limits::default().apply_to(request), front, back, target))
    }

    pub(super) fn variants(self: &Arc<Self>) -> Result<impl Iterator<Item = Variant>> {
        let points = self.space.points()?.into_iter();
        Ok(points.map(|point| Variant { family: self.clone(), point }))
    }
}

impl Deref for Family {
    type Target = Recipe;

    fn deref(&self) -> &Recipe {
        &self.recipe
    }
}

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

    pub fn name(&self) -> VariantName {
        let settings = self.family.space.settings(&self.point);
        VariantName {
            shader: self.family.shader.clone(),
            entry: self.family.entry.name.clone(),
            target: self.family.target.clone(),
            permutation: settings.map(|(axis, value)| (axis.to_owned(), value.label.clone())).collect(),
        }
    }

    /// Where its code goes under the output folder.
    pub fn artifact_path(&self) -> String {
        self.family.output.render(&self.family.space, &self.point)
    }

    /// Its values on the axes that `other` has too, by axis name.
    pub fn settings_shared_with(&self, other: &Family) -> Vec<(&str, &str)> {
        let settings = self.family.space.settings(&self.point);
        let shared = settings.filter(|(axis, _)| other.space.has_axis(axis));
        let mut shared: Vec<_> = shared.map(|(axis, value)| (axis, value.label.as_str())).collect();
        shared.sort_unstable();
        shared
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        self.family.id == other.family.id && self.point == other.point
    }
}

impl Eq for Variant {}

impl Hash for Variant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.family.id.hash(state);
        self.point.hash(state);
    }
}
