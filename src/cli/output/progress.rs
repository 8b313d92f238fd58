//! A status line for runs that take over a second. It exists only on a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::diagnostic::Sources;

const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(PartialEq)]
pub enum State {
    Hidden,
    Shown,
    Stopped,
}

static STATE: Mutex<State> = Mutex::new(State::Hidden);

pub fn start(sources: &'static Sources) {
    if !io::stderr().is_terminal() {
        return;
    }
    let started = Instant::now();
    thread::spawn(move || {
        thread::sleep(Duration::from_secs(1));
        while let Some(mut state) = STATE.lock().ok().filter(|state| **state != State::Stopped) {
            *state = State::Shown;
            eprint!(
                "{CLEAR_LINE}working: {} files read, {} s",
                sources.count(),
                started.elapsed().as_secs()
            );
            drop(state);
            thread::sleep(Duration::from_millis(200));
        }
    });
}

/// Takes the line off the screen, and keeps it off for as long as the result lives.
pub fn hide() -> MutexGuard<'static, State> {
    let mut state = STATE.lock().unwrap_or_else(PoisonError::into_inner);
    if *state == State::Shown {
        eprint!("{CLEAR_LINE}");
        *state = State::Hidden;
    }
    state
}

/// Removes the line for good. Call it before printing the result.
pub fn stop() {
    *hide() = State::Stopped;
}
