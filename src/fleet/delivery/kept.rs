//! A limit on the results that a command keeps, over all its policies and clusters.
//!
//! The count only grows, so whether a command goes past the limit does not depend on its threads.
//! Which results it has by then does, so it must show none of them.

use std::sync::atomic::{AtomicUsize, Ordering};

const MAX_BYTES: usize = 256 << 20;

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// Counts the bytes of a result that is kept, or of what is made of one and kept.
pub fn count(bytes: usize) {
    BYTES.fetch_add(bytes, Ordering::Relaxed);
}

pub(super) fn is_past_limit() -> bool {
    BYTES.load(Ordering::Relaxed) > MAX_BYTES
}

/// Fails if results have been left out. A command asks before it shows anything.
pub fn check() -> anyhow::Result<()> {
    anyhow::ensure!(
        !is_past_limit(),
        "the results of the templates go past the limit of {} MB for one command; take fewer \
         policies or clusters at a time, or make the results smaller",
        MAX_BYTES >> 20
    );
    Ok(())
}

/// A place that holds one result at a time, and so counts only the largest.
#[derive(Default)]
pub struct Slot {
    largest: usize,
}

impl Slot {
    pub fn hold(&mut self, bytes: usize) {
        let growth = bytes.saturating_sub(self.largest);
        if growth > 0 {
            self.largest += growth;
            count(growth);
        }
    }
}
