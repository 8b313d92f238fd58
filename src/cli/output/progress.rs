//! A status line for runs that take over a second. It exists only on a terminal.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::diagnostic::Sources;

pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn start(sources: &Arc<Sources>) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        let sources = sources.clone();
        let status = move |state: &ProgressState, out: &mut dyn Write| {
            let seconds = state.elapsed().as_secs();
            if seconds > 0 {
                // Writing to indicatif's buffer cannot fail.
                let _ = write!(out, "working: {} files read, {seconds} s", sources.count());
            }
        };
        let style = ProgressStyle::with_template("{status}")
            .expect("the template is valid")
            .with_key("status", status);
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self(Some(bar))
    }

    /// Keeps the line off the screen while something else is written.
    pub fn suspend(&self, write: impl FnOnce()) {
        match &self.0 {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// Removes the line for good.
    pub fn finish(&self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}
