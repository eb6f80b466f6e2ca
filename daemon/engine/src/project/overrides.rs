//! What a client sets over the manifest, as an outer build system does.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use shaderd_compiler::Optimize;
use shaderd_proto::{Project, RemoteOverrides};

use super::manifest::DefineValue;
use super::toolchain::SearchPaths;
use crate::data::DataFolder;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    pub out: Option<String>,
    pub include: Vec<String>,
    pub defines: Vec<(String, DefineValue)>,
    pub debug: Option<bool>,
    pub optimize: Option<Optimize>,
    pub tools: SearchPaths,
    pub remote: RemoteOverrides,
    pub data: DataFolder,
}

impl Overrides {
    /// `usual_data` is for a client that names no data folder.
    pub fn of(project: &Project, usual_data: &DataFolder) -> Result<Self> {
        let data = project.data_dir.as_ref().map_or_else(|| usual_data.clone(), |folder| DataFolder(folder.into()));
        if !data.0.is_absolute() {
            return Err(Error::invalid(format!("the data folder must be absolute, and `{}` is not", data.0.display())));
        }
        let define =
            |argument: &String| DefineValue::from_argument(argument).map(|(name, value)| (name.to_owned(), value));
        let optimize = |level: &str| {
            Optimize::deserialize(level.into_deserializer())
                .map_err(|error: serde::de::value::Error| Error::invalid(format!("--optimize: {error}")))
        };
        Ok(Self {
            out: project.out.clone(),
            include: project.include.clone(),
            defines: project.defines.iter().map(define).collect::<Result<_>>()?,
            debug: project.debug,
            optimize: project.optimize.as_deref().map(optimize).transpose()?,
            remote: project.remote.clone().unwrap_or_default(),
            tools: SearchPaths::new(project.tools.clone().unwrap_or_default(), &data),
            data,
        })
    }
}
