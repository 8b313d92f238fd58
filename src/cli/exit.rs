//! How a run ends.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Success = 0,
    /// Bad input; for `diff`, a difference; for `dry-run`, a violation.
    Failure = 1,
    /// Bad usage; for `diff` and `dry-run`, anything that keeps them from answering.
    Trouble = 2,
}

impl Exit {
    pub fn failure_if(has_failed: bool) -> Self {
        if has_failed {
            Self::Failure
        } else {
            Self::Success
        }
    }

    /// Ends the process here, once the output is written. Freeing a large run's trees would take a
    /// good part of its time.
    pub fn now(self) -> ! {
        std::process::exit(self as i32)
    }
}

/// An error for which every command ends with [`Exit::Trouble`].
#[derive(Debug)]
pub struct BadUsage(pub String);

impl fmt::Display for BadUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}
