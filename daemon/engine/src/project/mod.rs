//! What there is to build: the manifest, settled with its overrides and the files on disk into families of variants.

mod axes;
mod buildable;
mod compilers;
mod doubtful;
mod entry_points;
mod families;
mod library_version;
pub(crate) mod linkage;
mod listed;
pub mod manifest;
mod names;
mod output_path;
mod overrides;
mod passed_over;
mod plan;
mod planning;
mod programs;
mod selection;
mod slips;
mod sources;
mod space;
mod subject;
pub mod toolchain;
mod unheeded;
mod variant;

pub(crate) use self::doubtful::Doubtful;
pub use self::library_version::{VERSION_COMMAND, print_library_version};
pub use self::output_path::{PerFile, is_allowed_output, layout_path, slug};
pub(crate) use self::overrides::Overrides;
pub use self::plan::Plan;
pub(crate) use self::plan::Setting;
pub(crate) use self::planning::plan;
pub(crate) use self::programs::StagePair;
pub(crate) use self::selection::{Planned, is_selected};
pub(crate) use self::subject::{Coverage, Scope, Surveyor, Surveys};
pub use self::variant::{Family, FamilyId, Variant};
