//! Loads a source as a checked module, and keeps it for the other entry points and link-time axes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::ffi::{Component, Library, Log, Session};
use super::log::ROOT_MODULE;
use crate::source::read_root;
use crate::{MatrixOrder, Message, ProjectPath, RegisterShifts, Request, Source, Sources};

const MAX_KEPT_MODULES: usize = 8;
/// Each link leaves something behind in its session.
const MAX_USES: u32 = 100;

thread_local! {
    static LIBRARY: Cell<Option<&'static Library>> = const { Cell::new(None) };
    /// The one used last is at the end.
    static KEPT: RefCell<Vec<Checked>> = const { RefCell::new(Vec::new()) };
}

/// All that a checked module depends on, besides its files.
#[derive(PartialEq)]
pub struct Setup {
    pub arguments: Vec<String>,
    pub request: Request,
    pub order: MatrixOrder,
    pub shifts: Option<RegisterShifts>,
    /// What comes before the source's text.
    pub prelude: &'static str,
}

/// What reading a path gave. It is `Ok(None)` if there is no such file.
type File = Result<Option<Arc<Source>>, String>;

/// Each path that Slang asked for, with what it got.
type Files = BTreeMap<ProjectPath, File>;

pub struct Checked {
    /// `None` if it failed to load. It comes first so that it is dropped before its session.
    pub module: Option<Component>,
    pub session: Session,
    setup: Setup,
    pub files: Files,
    pub log: Log,
    uses: u32,
}

impl Checked {
    /// The file at `path`, if Slang asked for it and got it.
    pub fn source(&self, path: &ProjectPath) -> Option<Arc<Source>> {
        match self.files.get(path) {
            Some(Ok(source)) => source.clone(),
            _ => None,
        }
    }

    fn is_up_to_date(&self, sources: &mut dyn Sources) -> bool {
        let digest = |file: File| file.map(|source| source.map(|source| source.digest()));
        self.files.iter().all(|(path, file)| digest(sources.read(path)) == digest(file.clone()))
    }
}

pub fn load_library(path: &Path) -> Result<(), String> {
    let library = Library::open(path).map_err(|error| format!("cannot load Slang: {error}"))?;
    LIBRARY.set(Some(library));
    Ok(())
}

/// A kept module if every file that it read is as it was, and otherwise a new one.
pub fn check(setup: Setup, sources: &mut dyn Sources) -> Result<Checked, Message> {
    let root = read_root(&setup.request, sources)?;
    if let Some(kept) = take_kept(&setup)
        && kept.is_up_to_date(sources)
    {
        return Ok(kept);
    }
    load_module(setup, &root, sources)
}

/// Counts a use of the module, and keeps it if it has any left.
pub fn keep(mut checked: Checked) {
    checked.uses += 1;
    if checked.uses >= MAX_USES {
        return;
    }
    KEPT.with_borrow_mut(|kept| {
        kept.push(checked);
        if kept.len() > MAX_KEPT_MODULES {
            kept.remove(0);
        }
    });
}

fn take_kept(setup: &Setup) -> Option<Checked> {
    KEPT.with_borrow_mut(|kept| {
        let index = kept.iter().position(|checked| checked.setup == *setup)?;
        Some(kept.remove(index))
    })
}

fn load_module(setup: Setup, root: &Arc<Source>, sources: &mut dyn Sources) -> Result<Checked, Message> {
    let session = open_session(&setup)?;
    let root_path = &setup.request.source;
    let mut files = Files::from([(root_path.clone(), Ok(Some(root.clone())))]);
    let mut read = |path: &str| {
        let path = ProjectPath::parse(path);
        // A stale binary module would win over its source.
        if path.ends_with(".slang-module") {
            return None;
        }
        match files.entry(path).or_insert_with_key(|path| sources.read(path)) {
            Ok(Some(source)) => Some(source.text().clone()),
            _ => None,
        }
    };
    let text = [setup.prelude, root.text()].concat();
    let mut log = Log::default();
    let module = session.reading(&mut read, || session.load(ROOT_MODULE, root_path, &text, &mut log));
    check_pack_matrix(&files, setup.order)?;
    Ok(Checked { module, session, setup, files, log, uses: 0 })
}

fn open_session(setup: &Setup) -> Result<Session, Message> {
    let library = LIBRARY.get().ok_or_else(|| Message::error("Slang is not loaded"))?;
    let request = &setup.request;
    let macros: Vec<_> = request.defines.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let folders: Vec<_> = request
        .include
        .iter()
        .map(|folder| if folder.is_empty() { ".".to_owned() } else { folder.to_string() })
        .collect();
    library.session(&setup.arguments, &folders, &macros, setup.order, setup.shifts).ok_or_else(|| {
        format!("Slang refuses the options `{}`; check `args` in the manifest", setup.arguments.join(" ")).into()
    })
}

/// Slang ignores the pragma, which would silently transpose every matrix.
fn check_pack_matrix(files: &Files, order: MatrixOrder) -> Result<(), Message> {
    let (contrary, remedy) = match order {
        MatrixOrder::Row => (MatrixOrder::Column, "column"),
        MatrixOrder::Column => (MatrixOrder::Row, "row"),
    };
    for (path, file) in files {
        if let Ok(Some(source)) = file
            && let Some(position) = source.pack_matrix_pragma(contrary)
        {
            let error = Message::error(format!(
                "Slang ignores `#pragma pack_matrix`; set `matrix_order = \"{remedy}\"` in the manifest"
            ));
            return Err(error.at(path, position));
        }
    }
    Ok(())
}
