//! The work that the current run has done, in steps.
//!
//! Values count their own making, copying and comparing, and a call counts the text that it is
//! given, whether or not it succeeds. A function therefore adds only work that grows faster than
//! its arguments and its result.

use std::cell::Cell;

use super::fault::{Evaluated, Fault};
use super::limits::{self, MAX_MEMORY, MAX_STEPS};
use super::series;

/// Work is counted in bytes copied, so that small amounts add up.
const STEP: usize = 64;
/// Copying or comparing one item, or examining one byte of text.
const ITEM: usize = STEP / 8;

// A thread does one run at a time, and values are made in places that have no run at hand.
thread_local! {
    static WORK: Cell<usize> = const { Cell::new(0) };
    static WORK_AT_CHECK: Cell<usize> = const { Cell::new(0) };
    static HELD_AT_START: Cell<usize> = const { Cell::new(0) };
}

pub fn start_run() {
    WORK.set(0);
    WORK_AT_CHECK.set(0);
    HELD_AT_START.set(limits::held());
}

pub fn steps() -> usize {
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

/// Counts steps, and then does [`check`].
pub fn spend(steps: usize) -> Evaluated<()> {
    count_steps(steps);
    check()
}

/// Fails if the run has gone past its limit of steps or of memory.
pub fn check() -> Evaluated<()> {
    let (work, held) = (
        WORK.get(),
        limits::held().saturating_sub(HELD_AT_START.get()),
    );
    if work / STEP > MAX_STEPS {
        return Err(Fault::limit(format!("{MAX_STEPS} steps")));
    }
    if held > MAX_MEMORY {
        return Err(Fault::limit(format!("{} MB of values", MAX_MEMORY >> 20)));
    }
    // Much work at once announces memory that no value holds, such as a parser's.
    if held > series::LARGE || work - WORK_AT_CHECK.replace(work) > series::LARGE {
        series::become_large();
    }
    Ok(())
}
