//! How much one run may do, and a count of the memory that its values hold.

use std::cell::Cell;

/// Actions, operands and rounds of a loop. `meter` says what functions and values add.
pub const MAX_STEPS: usize = 5_000_000;
/// Of one string, and of the whole output. The hub stores no object above 1.5 MB.
pub const MAX_BYTES: usize = 8 << 20;
/// Of one list or one document, the pieces of the output, and the words of the actions.
pub const MAX_ITEMS: usize = 500_000;
/// Of all values together.
pub const MAX_MEMORY: usize = 64 << 20;
/// Of all the runs of one policy on one cluster.
pub const MAX_SERIES_STEPS: usize = 10 * MAX_STEPS;
/// Of the results of those runs.
pub const MAX_SERIES_BYTES: usize = 64 << 20;
/// Of blocks, parentheses and `template` calls, and of values within values.
pub const MAX_DEPTH: usize = 150;

// Values never leave their thread, and they are dropped in places that have no run at hand.
thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
    static MAPS_MADE: Cell<u64> = const { Cell::new(0) };
}

pub fn held() -> usize {
    HELD.get()
}

pub fn hold(bytes: usize) {
    HELD.set(HELD.get() + bytes);
}

pub fn release(bytes: usize) {
    HELD.set(HELD.get().saturating_sub(bytes));
}

/// A number above that of every earlier map.
pub fn next_serial() -> u64 {
    MAPS_MADE.replace(MAPS_MADE.get() + 1)
}
