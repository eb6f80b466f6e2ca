//! Where compiles run. Compilers crash, hang and leak, so none runs in the daemon.

mod executor;
mod farm;
mod local;
mod worker;

#[cfg(test)]
pub use self::executor::Collect;
pub use self::executor::{Compile, Context, Executor, Fault, Priority, Task, Timed};
pub use self::farm::{BATCH_COMMAND, FarmExecutor, Package, serve_batch, write_worker};
pub use self::local::{Pool, WORKER_COMMAND, serve_worker};
