//! Faults that end a request. A shader that does not compile is not one of them.

use std::io;

use shaderd_proto::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    NotFound,
    Environment,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub diagnostic: Box<Diagnostic>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, diagnostic: Diagnostic::error(message).into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Environment, message)
    }

    /// `name` is not among the `known` names of its kind.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MAX_LISTED: usize = 12;
        /// Comparing takes the product of the lengths.
        const MAX_COMPARED_BYTES: usize = 256;
        let known: indexmap::IndexSet<&str> = known.into_iter().collect();
        let distance = |other: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
        let is_close = |other: &&str| {
            name.len().max(other.len()) <= MAX_COMPARED_BYTES
                && (distance(other) * 3 <= name.len() || (name.len() > 2 && other.contains(name)))
        };
        let nearest = known.iter().copied().filter(is_close).min_by_key(|other| distance(other));
        let listed: Vec<_> = known.iter().take(MAX_LISTED).map(|name| format!("`{name}`")).collect();
        let hint = match nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => "none is declared".to_owned(),
            None => {
                format!("expected one of {}{}", listed.join(", "), if known.len() > MAX_LISTED { ", …" } else { "" })
            }
        };
        Self::new(ErrorKind::NotFound, format!("unknown {what} `{name}`")).hint(hint)
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.diagnostic.hint = Some(hint.into());
        self
    }

    /// Says what was being done.
    pub fn context(mut self, context: impl std::fmt::Display) -> Self {
        self.diagnostic.message = format!("{context}: {}", self.diagnostic.message);
        self
    }

    /// A fault of the cache folder.
    pub fn cache(error: io::Error) -> Self {
        let hint = format!("{}, or set SHADERD_CACHE_DIR to another folder", remedy(&error).unwrap_or("repair it"));
        Self::from(error).context("cannot use the cache").hint(hint)
    }

    /// A fault of the data folder.
    pub fn data(error: io::Error) -> Self {
        let hint = format!("{}, or set SHADERD_DATA_DIR to another folder", remedy(&error).unwrap_or("repair it"));
        Self::from(error).context("cannot use the data folder").hint(hint)
    }

    /// A fault of the output folder.
    pub fn output(error: io::Error) -> Self {
        let hint =
            format!("{}, or pick another folder with `--out`", remedy(&error).unwrap_or("remove what is in the way"));
        Self::from(error).context("cannot write the output").hint(hint)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let mut converted = Self::environment(error.to_string());
        converted.diagnostic.hint = remedy(&error).map(str::to_owned);
        converted
    }
}

fn remedy(error: &io::Error) -> Option<&'static str> {
    match error.kind() {
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Some("check the folder's permissions"),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Some("free some disk space"),
        io::ErrorKind::ResourceBusy => Some("close the program that is using the file, and run the command again"),
        _ if shaderd_cache::is_exhaustion(error) => Some(crate::sys::EXHAUSTION_HINT),
        _ => None,
    }
}
