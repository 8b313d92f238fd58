//! Spreading work over cores, and doing each piece of it once.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Starting threads costs about as much as building this many small policies.
pub const MANY: usize = 16;

/// Maps `items` in order, on all cores if there are at least `threshold` of them.
pub fn map<T: Sync, U: Send>(
    items: &[T],
    threshold: usize,
    work: impl Fn(&T) -> U + Sync + Send,
) -> Vec<U> {
    if items.len() < threshold {
        return items.iter().map(work).collect();
    }
    start_threads();
    items.par_iter().map(work).collect()
}

/// Maps `items` in order on some threads of their own, for work that waits for other programs. No
/// item is begun after one has failed.
pub fn try_in_threads<T: Sync, U: Send, E: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let (next, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let take = || lock(&next).next();
    std::thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                while let Some((position, item)) = take() {
                    let result = work(item);
                    if result.is_err() {
                        *lock(&next) = [].iter().enumerate();
                    }
                    lock(&results).push((position, result));
                }
            });
        }
    });
    let mut results = std::mem::take(&mut *lock(&results));
    results.sort_by_key(|it| it.0);
    results.into_iter().map(|it| it.1).collect()
}

/// Does two things, at the same time if they are worth a thread.
pub fn both<A: Send, B: Send>(
    in_parallel: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if in_parallel {
        start_threads();
        rayon::join(a, b)
    } else {
        (a(), b())
    }
}

/// The calling thread becomes one of the workers, which saves starting one and waking it.
fn start_threads() {
    static START: Once = Once::new();
    START.call_once(|| {
        let builder = rayon::ThreadPoolBuilder::new().use_current_thread();
        // This fails only if there is a pool already, which serves as well.
        let _ = builder.build_global();
    });
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panics")
}

/// Results by key, shared between threads.
pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn cell(&self, key: K) -> Arc<OnceLock<V>> {
        let mut cells = lock(&self.0);
        cells.entry(key).or_default().clone()
    }

    /// The value for `key`. A thread that asks while another computes it waits, so `compute` must
    /// neither come back to this memo nor call [`map`].
    pub fn once(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.cell(key).get_or_init(compute).clone()
    }

    /// As [`Memo::once`] for work that recurses: no thread waits, so two may compute the same
    /// value.
    pub fn recursive(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self.cell(key);
        if let Some(value) = cell.get() {
            return value.clone();
        }
        let value = compute();
        cell.get_or_init(|| value).clone()
    }
}

/// The texts that `write` makes of `items`, to be joined in order.
pub fn in_chunks<T: Sync>(items: &[T], write: impl Fn(&T, &mut String) + Sync) -> Vec<String> {
    let chunks: Vec<&[T]> = items.chunks(2 * MANY).collect();
    map(&chunks, 4, |chunk| {
        let mut text = String::with_capacity(1024 * chunk.len());
        for item in *chunk {
            write(item, &mut text);
        }
        text
    })
}
