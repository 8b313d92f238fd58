//! Stopping a run that has gone past its limit of steps or of memory.

use std::cell::Cell;

use super::fault::{Evaluated, Fault};
use super::limits::{self, MAX_MEMORY, MAX_STEPS};
use super::{series, steps};

thread_local! {
    static WORK_AT_CHECK: Cell<usize> = const { Cell::new(0) };
    static HELD_AT_START: Cell<usize> = const { Cell::new(0) };
}

pub fn start_run() {
    steps::reset();
    WORK_AT_CHECK.set(0);
    HELD_AT_START.set(limits::held());
}

/// Counts steps, and then does [`check`].
pub fn spend(count: usize) -> Evaluated<()> {
    steps::count_steps(count);
    check()
}

/// Fails if the run has gone past its limit of steps or of memory.
pub fn check() -> Evaluated<()> {
    let (work, held) = (
        steps::work(),
        limits::held().saturating_sub(HELD_AT_START.get()),
    );
    if steps::taken() > MAX_STEPS {
        return Err(Fault::limit(format!("{MAX_STEPS} steps")));
    }
    if held > MAX_MEMORY {
        return Err(Fault::limit(format!("{} MB of values", MAX_MEMORY >> 20)));
    }
    // A call that does much work, such as parsing, also takes memory that no value accounts for.
    if held > series::LARGE || work - WORK_AT_CHECK.replace(work) > series::LARGE {
        series::become_large();
    }
    Ok(())
}
