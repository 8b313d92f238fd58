//! The work that the current run has done, in steps.
//!
//! Values count their own making, copying and comparing, and a call counts the text that it is
//! given, whether or not it succeeds. A function therefore adds only work that grows faster than
//! its arguments and its result.

use std::cell::Cell;

/// Work is counted in bytes copied, so that small amounts add up.
const STEP: usize = 64;
/// Copying or comparing one item, or examining one byte of text.
const ITEM: usize = STEP / 8;

// A thread does one run at a time, and values are made in places that have no run at hand.
thread_local! {
    static WORK: Cell<usize> = const { Cell::new(0) };
}

pub fn reset() {
    WORK.set(0);
}

/// The work so far, in bytes copied.
pub fn work() -> usize {
    WORK.get()
}

pub fn taken() -> usize {
    WORK.get() / STEP
}

/// Counts bytes that are only copied or compared.
pub fn count_bytes(bytes: usize) {
    WORK.set(WORK.get().saturating_add(bytes));
}

/// Counts items that are copied or compared, or bytes that are examined one by one.
pub fn count_items(items: usize) {
    count_bytes(items.saturating_mul(ITEM));
}

pub fn count_steps(steps: usize) {
    count_bytes(steps.saturating_mul(STEP));
}
