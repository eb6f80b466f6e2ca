//! Scoped threads for work that blocks.

use std::sync::Mutex;

use shaderd_cache::lock;

use crate::error::Result;

/// Runs `work` on each item in turn, on this thread and up to `threads - 1` others, until one fails. Gives what it
/// returned, in no order.
pub fn filter_map<T, U: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    work: impl Fn(T) -> Result<Option<U>> + Sync,
) -> Result<Vec<U>> {
    let remaining = Mutex::new(Some(items));
    let results = Mutex::new(Vec::new());
    let next = || lock(&remaining).as_mut()?.next();
    let take_turns = || {
        while let Some(item) = next() {
            match work(item) {
                Ok(Some(result)) => lock(&results).push(result),
                Ok(None) => {}
                Err(error) => {
                    *lock(&remaining) = None;
                    return Err(error);
                }
            }
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        // With fewer threads than were asked for, the work only takes longer.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut result = take_turns();
        for thread in others {
            result = result.and(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        result
    })?;
    Ok(std::mem::take(&mut *lock(&results)))
}
