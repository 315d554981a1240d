//! Threads, and the state that they share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::{Error, Result};

/// Another thread's panic is reported where that thread is joined, and not a second time here.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the parallel iterators of `work` this many threads, or with 0, one for each core.
pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.map_err(Error::machine)?.install(work)
}
