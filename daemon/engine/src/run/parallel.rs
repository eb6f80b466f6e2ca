//! Threads for work that blocks. Each call has its own, so that no request waits for another's.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

/// Runs `work` on each item until one fails, and gives what it returned in their order.
pub fn filter_map<I, T: Send, U: Send>(
    items: I,
    threads: usize,
    work: impl Fn(T) -> Result<Option<U>> + Sync,
) -> Result<Vec<U>>
where
    I: IntoIterator<Item = T> + IntoParallelIterator<Item = T, Iter: IndexedParallelIterator> + Send,
{
    let work = |item| work(item).transpose();
    match pool(threads) {
        // Items can differ a thousandfold in cost, so no thread takes more than a few at a time.
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(4).filter_map(work).collect()),
        None => items.into_iter().filter_map(work).collect(),
    }
}

/// Gives each item a thread.
pub fn all_at_once<T: Sync>(items: &[T], work: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    match pool(items.len()) {
        Some(pool) => pool.broadcast(|thread| work(&items[thread.index()])).into_iter().collect(),
        None => items.iter().try_for_each(work),
    }
}

/// `None` if this thread is enough, or the system has no more. The work then only takes longer.
fn pool(threads: usize) -> Option<ThreadPool> {
    (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
}
