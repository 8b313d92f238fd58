//! One call of kubectl.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};

use crate::cli::output::text::printable;
use crate::files::interrupt;
use crate::work::lock;

/// A person at the terminal gets this many times as long to sign in.
const SIGN_IN_FACTOR: u32 = 5;
const MOST_STDERR_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Program {
    path: PathBuf,
    pub context: Option<String>,
    /// How long a call may go without any output.
    timeout: Duration,
    is_debugging: bool,
}

pub(super) struct Ending<T> {
    pub output: T,
    pub is_success: bool,
    pub stderr: String,
}

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// The standard output of a call, which collects its standard error on the way.
struct Pipes {
    chunks: Receiver<Chunk>,
    unread: io::Cursor<Vec<u8>>,
    stderr: Vec<u8>,
    shows_stderr: bool,
    timeout: Duration,
    has_stalled: bool,
    has_ended: bool,
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.position() == self.unread.get_ref().len() as u64
            && !self.has_stalled
            && !self.has_ended
        {
            match self.chunks.recv_timeout(self.timeout) {
                Ok(Chunk::Stdout(bytes)) => self.unread = io::Cursor::new(bytes),
                Ok(Chunk::Stderr(bytes)) => self.add_stderr(&bytes),
                Err(RecvTimeoutError::Timeout) => self.has_stalled = true,
                Err(RecvTimeoutError::Disconnected) => self.has_ended = true,
            }
        }
        self.unread.read(buffer)
    }
}

impl Pipes {
    fn add_stderr(&mut self, bytes: &[u8]) {
        if self.shows_stderr {
            let text = String::from_utf8_lossy(bytes);
            eprint!(
                "{}",
                Vec::from_iter(text.split('\n').map(printable)).join("\n")
            );
        }
        if self.stderr.len() < MOST_STDERR_BYTES {
            self.stderr.extend(bytes);
        }
    }
}

/// The thread is not waited for, as a child of a program that is killed may keep the pipe open.
fn forward(
    mut pipe: impl Read + Send + 'static,
    to: SyncSender<Chunk>,
    chunk: fn(Vec<u8>) -> Chunk,
) {
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && to.send(chunk(buffer[..length].to_vec())).is_ok()
        {}
    });
}

impl Program {
    pub fn find(
        chosen: Option<&Path>,
        timeout: Duration,
        is_debugging: bool,
    ) -> anyhow::Result<Self> {
        let path = match chosen {
            Some(chosen) => which::which(chosen)
                .with_context(|| format!("cannot run `{}`", chosen.display()))?,
            None => which::which("kubectl")
                .or_else(|_| which::which("oc"))
                .ok()
                .context(
                    "neither kubectl nor oc is on PATH; install one, or name it with --kubectl",
                )?,
        };
        Ok(Self {
            path,
            context: None,
            timeout,
            is_debugging,
        })
    }

    /// The names of the contexts of the kubeconfig.
    pub fn contexts(&self) -> anyhow::Result<Vec<String>> {
        let ending = self.text(&["config", "get-contexts", "--output=name"])?;
        if !ending.is_success {
            return Err(self.failure("list the contexts", &ending));
        }
        Ok(ending.output.lines().map(String::from).collect())
    }

    pub(super) fn text(&self, arguments: &[&str]) -> anyhow::Result<Ending<String>> {
        self.run(arguments, read_text)
    }

    /// `read` may stop early, which stops the program.
    pub(super) fn run<T>(
        &self,
        arguments: &[&str],
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> anyhow::Result<Ending<T>> {
        self.call(arguments, false, read)
    }

    /// For the first call, in which a credential plugin may ask the user to sign in.
    pub(super) fn signing_in(&self, arguments: &[&str]) -> anyhow::Result<Ending<String>> {
        static TERMINAL: Mutex<()> = Mutex::new(());
        let _one_prompt_at_a_time = is_attended().then(|| lock(&TERMINAL));
        self.call(arguments, true, read_text)
    }

    fn call<T>(
        &self,
        arguments: &[&str],
        may_prompt: bool,
        read: impl FnOnce(&mut dyn Read) -> T,
    ) -> anyhow::Result<Ending<T>> {
        let mut command = Command::new(&self.path);
        // In one argument with its option, no name can be taken for another option.
        command.args(self.context.iter().map(|name| format!("--context={name}")));
        command.args(arguments).stdin(Stdio::null());
        let mut timeout = self.timeout;
        if may_prompt && is_attended() {
            command.stdin(Stdio::inherit());
            timeout = timeout.saturating_mul(SIGN_IN_FACTOR);
        }
        if self.is_debugging {
            eprintln!("debug: running {command:?}");
        }
        let cannot_run = || format!("cannot run `{}`", self.path.display());
        let (mut child, running) = interrupt::start(&mut command).with_context(cannot_run)?;
        let (sender, chunks) = mpsc::sync_channel(4);
        forward(
            child.stdout.take().expect("it is a pipe"),
            sender.clone(),
            Chunk::Stdout,
        );
        forward(
            child.stderr.take().expect("it is a pipe"),
            sender,
            Chunk::Stderr,
        );
        let mut pipes = Pipes {
            chunks,
            unread: io::Cursor::default(),
            stderr: Vec::new(),
            shows_stderr: may_prompt,
            timeout,
            has_stalled: false,
            has_ended: false,
        };
        let output = read(&mut pipes);
        if !pipes.has_ended {
            running.kill();
        }
        let status = child.wait().with_context(cannot_run)?;
        if pipes.has_stalled {
            bail!(
                "`{} {}` gave no answer in {} s; check the connection, or raise `--timeout`",
                self.path.display(),
                arguments[0],
                timeout.as_secs()
            );
        }
        Ok(Ending {
            output,
            is_success: status.success(),
            stderr: String::from_utf8_lossy(&pipes.stderr).into(),
        })
    }

    pub(super) fn failure<T>(&self, task: &str, ending: &Ending<T>) -> anyhow::Error {
        let program = self.path.display();
        anyhow::anyhow!("`{program}` could not {task}: {}", ending.complaint())
    }
}

fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn read_text(output: &mut dyn Read) -> String {
    io::read_to_string(output).unwrap_or_default()
}

impl<T> Ending<T> {
    /// The lines before the last are warnings, and retries.
    pub fn complaint(&self) -> &str {
        let last = self.stderr.lines().rfind(|line| !line.trim().is_empty());
        last.unwrap_or("it gave no answer that could be read")
    }
}
