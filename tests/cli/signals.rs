//! A run that is stopped leaves nothing behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

/// A stand-in for kustomize that makes a temporary file and a child, and then waits.
const SLOW_KUSTOMIZE: &str = "#!/bin/sh\nmktemp >/dev/null\nsleep 60 &\ncd \"${0%/*}\"\n\
    echo $$ $! > pids.new\nmv pids.new pids\nwait\n";

/// A process that has ended, but that nobody has waited for yet, is in the state `Z`.
fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn a_signal_leaves_no_child_and_no_temporary_directory() {
    let signal = Signal::TERM;
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
    sandbox.write("slow", SLOW_KUSTOMIZE);
    fs::set_permissions(sandbox.path("slow"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.program(BINARY, &["build"]);
    command
        .env("POLICY_GEN_FORCE_KUSTOMIZE", "true")
        .env("POLICY_GEN_KUSTOMIZE", "./slow");
    let mut child = command
        .env("TMPDIR", sandbox.path("tmp"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let started = Instant::now();
    while !sandbox.path("pids").exists() {
        assert!(
            started.elapsed() < Duration::from_secs(30),
            "kustomize was never started"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_ne!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    kill_process(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0,);
    assert!(!sandbox.read("pids").split_whitespace().any(is_running),);
}
