//! Leaving no child process and no temporary directory behind when a signal stops the run.
//!
//! Signals are caught only from the moment that there is something to clean up, so most runs never
//! start the thread.

use std::fs::Permissions;
use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long a child gets to clean up after itself.
const GRACE: Duration = Duration::from_secs(2);

struct Cleanup {
    directories: Vec<PathBuf>,
    children: Vec<Pid>,
}

/// What a signal must clean up. Holding the lock delays the handler, which never releases it.
static CLEANUP: Mutex<Cleanup> = Mutex::new(Cleanup {
    directories: Vec::new(),
    children: Vec::new(),
});

fn cleanup() -> MutexGuard<'static, Cleanup> {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        let heeded = [SIGHUP, SIGINT, SIGTERM]
            .into_iter()
            .filter(|&signal| !is_ignored(signal));
        // Without a handler, a signal still ends the run.
        if let Ok(mut signals) = Signals::new(heeded) {
            thread::spawn(move || signals.forever().next().map(clean_up_and_stop));
        }
    });
    CLEANUP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the parent told this process to ignore a signal, as `nohup` does. Only Linux says.
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|digits| u64::from_str_radix(digits.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

fn clean_up_and_stop(signal: i32) {
    let cleanup = cleanup();
    // A child or a directory that is gone already needs no cleaning up, so failures mean nothing
    // here.
    for &child in &cleanup.children {
        let _ =
            kill_process_group(child, Signal::TERM).or_else(|_| kill_process(child, Signal::TERM));
    }
    let started = Instant::now();
    let is_running = |&child: &Pid| {
        rustix::process::test_kill_process_group(child)
            .or_else(|_| rustix::process::test_kill_process(child))
            .is_ok()
    };
    while cleanup.children.iter().any(is_running) && started.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    for &child in &cleanup.children {
        let _ = kill_process_group(child, Signal::KILL);
    }
    for directory in &cleanup.directories {
        let _ = fs::remove_dir_all(directory);
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Does some work to its end. A signal that arrives meanwhile stops the run afterwards.
///
/// The work must start no program and make no scratch directory, as those wait for it.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _keeps_signals_waiting = cleanup();
    work()
}

/// Runs a command to its end, with no input, and collects its output.
pub fn output_of(command: &mut Command) -> io::Result<Output> {
    let (child, _running) = start(command.stdin(Stdio::null()))?;
    child.wait_with_output()
}

/// Starts a command with pipes for its output. A signal stops it while the second result lives.
pub fn start(command: &mut Command) -> io::Result<(Child, Running)> {
    // A group lets us stop the child's own children. A terminal signals all of them itself, and
    // would keep a group of their own from asking for a password.
    if !io::stderr().is_terminal() {
        command.process_group(0);
    }
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut known = cleanup();
    let child = command.spawn()?;
    let id = Pid::from_child(&child);
    known.children.push(id);
    Ok((child, Running(id)))
}

pub struct Running(Pid);

impl Running {
    pub fn kill(&self) {
        // It may have ended by itself.
        let _ = kill_process_group(self.0, Signal::KILL)
            .or_else(|_| kill_process(self.0, Signal::KILL));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        cleanup().children.retain(|&other| other != self.0);
    }
}

const SCRATCH_PREFIX: &str = ".policy-generator-scratch-";

/// A directory that only its owner can enter, as it may hold secrets. It is removed when this is
/// dropped, or when a signal stops the run.
pub struct ScratchDirectory(PathBuf);

impl ScratchDirectory {
    pub fn new() -> io::Result<Self> {
        let mut known = cleanup();
        let directory = tempfile::Builder::new()
            .prefix(SCRATCH_PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(fs::canonicalize(env::temp_dir())?)?;
        let path = directory.keep();
        known.directories.push(path.clone());
        Ok(Self(path))
    }

    /// Whether a directory is one of these. TMPDIR may lie in a tree that is being copied.
    pub fn is_one(directory: &Path) -> bool {
        let name = directory.file_name().unwrap_or_default();
        name.as_encoded_bytes()
            .starts_with(SCRATCH_PREFIX.as_bytes())
    }

    /// The directory's resolved path.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchDirectory {
    fn drop(&mut self) {
        let mut known = cleanup();
        // There is nobody to tell of a failure.
        let _ = fs::remove_dir_all(&self.0);
        known.directories.retain(|other| *other != self.0);
    }
}
