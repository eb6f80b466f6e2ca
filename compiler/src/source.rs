//! Source text, and how includes find it.

use std::sync::{Arc, OnceLock};

use crate::Request;
use crate::message::MISSING_INCLUDE;
use crate::preprocess::Outline;

/// A file's text. Files that differ only in BOM, UTF-16 or line ends are the same source.
pub struct Source {
    text: Arc<str>,
    digest: [u8; 32],
    outline: OnceLock<Option<Outline>>,
}

impl Source {
    pub fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Err("it holds NUL bytes, so it is binary, or UTF-16 with no BOM; save it as UTF-8");
        }
        Ok(Self::new(text.replace("\r\n", "\n").replace('\r', "\n").into()))
    }

    /// For text that [`Source::text`] gave.
    pub fn new(text: Arc<str>) -> Self {
        Self { digest: blake3::hash(text.as_bytes()).into(), text, outline: OnceLock::new() }
    }

    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// A digest that ignores comments and spacing. Sources that agree in it give the same [`UnitText`](crate::UnitText).
    pub fn token_digest(&self) -> [u8; 32] {
        self.outline().map_or(self.digest, |outline| outline.digest)
    }

    pub(crate) fn outline(&self) -> Option<&Outline> {
        self.outline.get_or_init(|| Outline::parse(&self.text)).as_ref()
    }
}

/// The only way that a stage reads a file. Paths use `/`, and are absolute or start at the project's root.
pub trait Sources {
    /// `Ok(None)` if there is no such file; `Err` says why one that exists can't be used.
    fn read(&mut self, path: &str) -> Result<Option<Arc<Source>>, String>;
}

/// Looks for `header` beside its includer (unless it is in angle brackets), then in each include folder.
pub(crate) fn find_include(
    request: &Request,
    sources: &mut dyn Sources,
    header: &str,
    includer: Option<&str>,
) -> Result<(String, Arc<Source>), String> {
    let header = header.replace('\\', "/");
    let own_folder = includer.map(|path| path.rfind('/').map_or("", |slash| &path[..=slash]));
    for folder in own_folder.into_iter().chain(request.include.iter().map(String::as_str)) {
        let path = join(folder, &header);
        if let Some(source) = sources.read(&path)? {
            return Ok((path, source));
        }
    }
    Err(format!("{MISSING_INCLUDE}`{header}`"))
}

/// `..` is kept, because only the file system knows where it leads after a symbolic link.
fn join(folder: &str, header: &str) -> String {
    let folder = if header.starts_with('/') { "/" } else { folder };
    let mut path = String::from(if folder.starts_with('/') { "/" } else { "" });
    for part in folder.split('/').chain(header.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(part);
    }
    path
}
