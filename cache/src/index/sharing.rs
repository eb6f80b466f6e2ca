//! One database for any number of processes. The first to come holds it, and answers the others. When that one exits, the
//! next that needs a record takes its place.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::database::{self, Database};
use super::operation::{IndexReply, Memory, Operation};
use crate::{encode, lock};

/// A holder that has just come or is just going can't be reached for a moment.
const PAUSE: Duration = Duration::from_millis(4);
const MAX_PAUSES: usize = 250;
const RETRY_AFTER_ABSENCE: Duration = Duration::from_secs(1);
/// Finding that a holder has been suspended, or that the database can't be opened, is costly each time.
const RETRY_AFTER_FAULT: Duration = Duration::from_secs(60);

/// How the processes of one user reach the holder of a cache's index.
pub trait Transport: Send + Sync {
    /// This process is the holder until the result is dropped. If `answer` gives nothing, that connection is closed.
    fn serve(&self, answer: Arc<Answerer>) -> io::Result<Serving>;

    fn connect(&self) -> io::Result<Box<dyn Exchange>>;
}

pub type Answerer = dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync;

pub type Serving = Box<dyn Send>;

pub trait Exchange: Send {
    /// Fails with `TimedOut` if the holder is there, and does not answer.
    fn exchange(&mut self, request: &[u8]) -> io::Result<Vec<u8>>;
}

/// Where a process's records go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeper {
    ThisProcess,
    AnotherProcess,
    /// They are lost when this process exits.
    Memory,
}

pub struct SharedIndex {
    cache: PathBuf,
    transport: Option<Box<dyn Transport>>,
    database: OnceLock<Database>,
    /// Held while the database is being opened, for which other processes must wait. It then keeps them served.
    opening: Mutex<Option<Serving>>,
    /// Stands in for a database that is out of reach or has failed. While another process holds the database, this has the
    /// changes that it has not been asked to flush, since it may exit without doing so.
    memory: Mutex<Memory>,
    link: Mutex<HolderLink>,
}

/// The way to another process's database.
#[derive(Default)]
struct HolderLink {
    connection: Option<Box<dyn Exchange>>,
    /// Once the holder was out of reach: when to try again.
    next_try: Option<Instant>,
}

impl SharedIndex {
    pub fn open(cache: &Path, transport: Option<Box<dyn Transport>>) -> io::Result<Arc<Self>> {
        let shared = Arc::new(Self {
            cache: cache.to_owned(),
            transport,
            database: OnceLock::new(),
            opening: Mutex::default(),
            memory: Mutex::default(),
            link: Mutex::default(),
        });
        shared.take_if_free()?;
        Ok(shared)
    }

    pub fn has_failed(&self) -> bool {
        self.database.get().is_some_and(Database::has_failed)
    }

    /// Who had the index open at the last operation.
    pub fn keeper(&self) -> Keeper {
        match self.database.get() {
            Some(database) if !database.has_failed() => Keeper::ThisProcess,
            None if lock(&self.link).connection.is_some() => Keeper::AnotherProcess,
            _ => Keeper::Memory,
        }
    }

    pub fn apply(self: &Arc<Self>, operation: Operation) -> IndexReply {
        if self.database.get().is_some() {
            return self.apply_here(operation);
        }
        let mut link = lock(&self.link);
        if matches!(operation, Operation::Flush) && lock(&self.memory).is_empty() {
            return IndexReply::Nothing;
        }
        let Some(answer) = self.ask_holder(&mut link, &operation) else { return self.apply_here(operation) };
        match operation {
            Operation::Flush => *lock(&self.memory) = Memory::default(),
            Operation::Put(..) | Operation::Remove(_) => drop(lock(&self.memory).apply(operation)),
            _ => {}
        }
        answer
    }

    fn apply_here(&self, operation: Operation) -> IndexReply {
        let answer = self.database.get().and_then(|database| database.apply(&operation));
        answer.unwrap_or_else(|| lock(&self.memory).apply(operation))
    }

    /// `None` if the holder is out of reach, or is now this process.
    fn ask_holder(self: &Arc<Self>, link: &mut HolderLink, operation: &Operation) -> Option<IndexReply> {
        if link.next_try.is_some_and(|time| Instant::now() < time) {
            return None;
        }
        let mut pauses_left = if link.next_try.is_none() && self.transport.is_some() { MAX_PAUSES } else { 0 };
        loop {
            if link.connection.is_none() {
                match self.take_if_free() {
                    Ok(false) => {}
                    Ok(true) => return None,
                    Err(error) => {
                        tracing::warn!("cannot open the cache's index: {error}");
                        link.next_try = Some(Instant::now() + RETRY_AFTER_FAULT);
                        return None;
                    }
                }
            }
            let error = match self.exchange(link, operation) {
                Ok(answer) => {
                    link.next_try = None;
                    return Some(answer);
                }
                Err(error) => error,
            };
            link.connection = None;
            let is_silent = error.kind() == io::ErrorKind::TimedOut;
            if is_silent || pauses_left == 0 {
                link.next_try = Some(Instant::now() + if is_silent { RETRY_AFTER_FAULT } else { RETRY_AFTER_ABSENCE });
                return None;
            }
            pauses_left -= 1;
            std::thread::sleep(PAUSE);
        }
    }

    fn exchange(&self, link: &mut HolderLink, operation: &Operation) -> io::Result<IndexReply> {
        let connection = match &mut link.connection {
            Some(connection) => connection,
            none => {
                let connection = none.insert(self.transport.as_ref().ok_or(io::ErrorKind::Unsupported)?.connect()?);
                for change in lock(&self.memory).changes() {
                    connection.exchange(&encode(&change))?;
                }
                connection
            }
        };
        postcard::from_bytes(&connection.exchange(&encode(operation))?).map_err(io::Error::other)
    }

    /// Returns whether this process now holds the database.
    fn take_if_free(self: &Arc<Self>) -> io::Result<bool> {
        let mut opening = lock(&self.opening);
        if self.database.get().is_some() {
            return Ok(true);
        }
        let Some(lock_file) = database::try_lock(&self.cache)? else { return Ok(false) };
        // Opening can take longer than others would wait for a connection.
        let serving = self.serve_others();
        let database = Database::open(&self.cache, lock_file)?;
        for change in std::mem::take(&mut *lock(&self.memory)).changes() {
            database.apply(&change);
        }
        *opening = serving;
        Ok(self.database.set(database).is_ok())
    }

    fn serve_others(self: &Arc<Self>) -> Option<Serving> {
        let transport = self.transport.as_ref()?;
        let this = Arc::downgrade(self);
        let answer = move |request: &[u8]| {
            let this = this.upgrade()?;
            drop(lock(&this.opening));
            this.database.get()?;
            Some(encode(&this.apply_here(postcard::from_bytes(request).ok()?)))
        };
        let serving = transport.serve(Arc::new(answer));
        serving.inspect_err(|error| tracing::warn!("cannot share the cache's index with other processes: {error}")).ok()
    }
}
