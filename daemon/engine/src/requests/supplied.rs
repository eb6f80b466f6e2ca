//! Variants that are built with sources from a client's memory. Each has a session of its own, which only shares the
//! project's files and the cache. So no other request can see the text.

use std::sync::Arc;

use shaderd_compiler::{Source, Stage};
use shaderd_proto::Supplied;

use super::call::{Call, Watched};
use super::get::{self, Answers, Wanted};
use crate::error::{Error, Result};
use crate::project::manifest::{DefineValue, Focus};
use crate::run::parallel;
use crate::vfs::{MidSave, Overlay, Snapshot};

/// What a client has given, checked and decoded.
pub struct Given {
    files: Overlay,
    defines: Vec<(String, DefineValue)>,
    stage: Option<String>,
}

/// The answer, and the snapshots that finding the variant and building it took.
pub struct Outcome {
    pub result: Result<Answers>,
    pub snapshots: Vec<Snapshot>,
}

impl Given {
    pub fn new(call: &Call, supplied: &Supplied) -> Result<Self> {
        let mut files = Vec::new();
        for file in &supplied.files {
            let path = call.session.root().parse(&file.path);
            let refuse =
                |problem: &str| Error::invalid(format!("the supplied file `{}`: {problem}", file.path.escape_debug()));
            if path.is_empty() || path.contains(char::is_control) {
                return Err(refuse("its path is empty, or holds a control character"));
            }
            if path.tidy() == call.session.manifest_name().as_str() {
                return Err(refuse("the manifest is always read from the disk"));
            }
            files.push((path, Ok(Source::decode(&file.text).map_err(refuse)?)));
        }
        let define =
            |argument: &String| DefineValue::from_argument(argument).map(|(name, value)| (name.to_owned(), value));
        let stage = Some(supplied.stage.clone()).filter(|stage| !stage.is_empty());
        if let Some(name) = stage.as_ref().filter(|name| Stage::from_name(name).is_none()) {
            return Err(Error::unknown("stage", name, Stage::names()));
        }
        let defines = supplied.defines.iter().map(define).collect::<Result<_>>()?;
        Ok(Self { files: Overlay::new(files), defines, stage })
    }
}

/// The outcomes are in the order of the requests.
pub fn get_each(call: &Call, requests: &[(&Given, Wanted)], mid_save: MidSave) -> Vec<Outcome> {
    let work = |(given, wanted): &(&Given, Wanted)| Ok(Some(get(call, given, *wanted, mid_save)));
    parallel::filter_map(requests, call.engine.pool.cores.min(requests.len()), work).expect("the work never fails")
}

pub fn get(call: &Call, given: &Given, wanted: Wanted, mid_save: MidSave) -> Outcome {
    let Watched { result, snapshot } = focus(call, given, wanted, mid_save);
    let focus = match result {
        Ok(focus) => focus,
        Err(error) => return Outcome { result: Err(error), snapshots: vec![snapshot] },
    };
    let shader = focus.declared_name.clone().unwrap_or_else(|| focus.source.to_string());
    let name = shaderd_proto::VariantName { shader, ..wanted.name.clone() };
    let session = Arc::new(call.session.with_supplied(given.files.clone(), &given.defines, focus));
    let own = get::get(&Call { session, ..*call }, &[Wanted { name: &name, ..wanted }], mid_save);
    Outcome { result: own.result, snapshots: vec![snapshot, own.snapshot] }
}

/// A name that is the path of a supplied file needs no plan of the project.
fn focus(call: &Call, given: &Given, wanted: Wanted, mid_save: MidSave) -> Watched<Focus> {
    let name = wanted.name;
    let session = &call.session;
    let stage = given.stage.clone();
    let entry = Some(name.entry.clone()).filter(|entry| !entry.is_empty());
    let source = session.root().parse(&name.shader);
    if given.files.has(&source) {
        let snapshot = session.snapshot(mid_save);
        let table = session.whole_manifest(&snapshot).map(|manifest| manifest.table_for(&source, session.root()));
        let result = table.map(|table| Focus { source, table, declared_name: None, stage, entry });
        return Watched { result, snapshot };
    }
    let Watched { result, snapshot } = get::plan_for(call, name, mid_save);
    let result = result.and_then(|plan| {
        let (table, source) = plan.declaration_of(&name.shader)?;
        Ok(Focus { source, table: Some(table), declared_name: Some(name.shader.clone()), stage, entry })
    });
    Watched { result, snapshot }
}
