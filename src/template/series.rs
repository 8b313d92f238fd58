//! The runs of one policy on one cluster, which are limited together.
//!
//! A policy may have any number of templates, and each may run for any number of objects. Threads
//! would multiply what those take, so only a few may work on a large series at one time.

use std::cell::RefCell;
use std::sync::{Condvar, Mutex};

use super::fault::{Evaluated, Fault};
use super::limits::{MAX_SERIES_BYTES, MAX_SERIES_STEPS};
use crate::yaml::Node;

/// Values or results of more bytes make a series large.
pub const LARGE: usize = 2 << 20;
/// The same for text, which takes many times its size once it is parsed.
pub const LARGE_TEXT: usize = 128 << 10;
const MOST_LARGE_AT_ONCE: usize = 2;

static LARGE_COUNT: Mutex<usize> = Mutex::new(0);
static LARGE_ENDED: Condvar = Condvar::new();

thread_local! {
    static CURRENT: RefCell<Option<Series>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Series {
    steps: usize,
    bytes: usize,
    is_large: bool,
}

/// Does `work` as one series. Other threads may wait for its end, so it must not wait for them.
pub fn run<T>(work: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Some(Series::default()));
    debug_assert!(outer.is_none(), "a series starts within another");
    let _end = End;
    work()
}

/// Ends the series even after a panic, so that no thread waits for ever.
struct End;

impl Drop for End {
    fn drop(&mut self) {
        if CURRENT.take().is_some_and(|series| series.is_large) {
            *LARGE_COUNT.lock().expect("no thread panics") -= 1;
            LARGE_ENDED.notify_one();
        }
    }
}

/// Roughly how many bytes the results of the current series take so far.
pub fn size() -> usize {
    CURRENT.with_borrow(|series| series.as_ref().map_or(0, |series| series.bytes))
}

/// Waits until the current series may take much memory.
pub(super) fn become_large() {
    CURRENT.with_borrow_mut(|series| {
        if let Some(series) = series
            && !series.is_large
        {
            let count = LARGE_COUNT.lock().expect("no thread panics");
            let count = LARGE_ENDED.wait_while(count, |count| *count == MOST_LARGE_AT_ONCE);
            *count.expect("no thread panics") += 1;
            series.is_large = true;
        }
    });
}

/// Adds the steps and the result of a run.
pub(super) fn add(steps: usize, bytes: usize) {
    CURRENT.with_borrow_mut(|series| {
        if let Some(series) = series {
            series.steps = series.steps.saturating_add(steps);
            series.bytes += bytes;
        }
    });
    if size() > LARGE {
        become_large();
    }
}

/// Fails if the current series has gone past a limit.
pub(super) fn check() -> Evaluated<()> {
    let what = CURRENT.with_borrow(|series| match series {
        Some(series) if series.steps > MAX_SERIES_STEPS => {
            Some(format!("{MAX_SERIES_STEPS} steps"))
        }
        Some(series) if series.bytes > MAX_SERIES_BYTES => {
            Some(format!("{} MB of results", MAX_SERIES_BYTES >> 20))
        }
        _ => None,
    });
    match what {
        Some(what) => Err(Fault::limit(what + " for one policy on one cluster")),
        None => Ok(()),
    }
}

/// Roughly how many bytes a result takes, with what its aliases repeat.
pub(super) fn size_of_tree(tree: &Node) -> usize {
    let mut size = 0;
    tree.walk(&mut |node| {
        size += size_of::<Node>() + node.text().len();
        for entry in node.entries() {
            size += size_of_val(entry) - size_of::<Node>() + entry.key.len();
        }
    });
    size
}
