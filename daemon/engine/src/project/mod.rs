//! What there is to build: the manifest, settled with its overrides and the files on disk into families of variants.

mod axes;
mod compilers;
mod families;
pub(crate) mod linkage;
pub mod manifest;
mod output_path;
mod overrides;
mod plan;
mod programs;
mod select;
mod sources;
mod space;
pub mod toolchain;
mod variant;

pub use self::output_path::{INDEX_NAME, PerFile, layout_path, slug};
pub(crate) use self::output_path::{SCRATCH_FOLDER, is_allowed_output};
pub(crate) use self::overrides::Overrides;
pub use self::plan::Plan;
pub(crate) use self::programs::StagePair;
pub(crate) use self::select::is_selected;
pub use self::sources::Signature;
pub use self::variant::{Family, FamilyId, Variant};
