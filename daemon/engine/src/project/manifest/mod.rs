//! Reads `shaderd.toml`.

mod defines;
mod excerpt;
mod limits;
mod parsed;
mod schema;
mod table_index;
mod wording;

pub use self::defines::{DefineValue, ends_on_its_line, is_identifier, macro_name};
pub(crate) use self::excerpt::Focus;
pub use self::limits::{Limits, mib};
pub use self::parsed::{Manifest, json_schema};
pub(crate) use self::schema::{
    CompilerTable, Environment, HasOptions, Options, RemoteTable, ShaderTable, SpannedMap, TargetTable,
};
pub(crate) use self::wording::BACKSLASH_HINT;
