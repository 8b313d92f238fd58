//! For hosts that install the program with `cargo install`.

use std::env;
use std::path::Path;
use std::process::Command;

/// Lets a sandboxed command use this machine's Rust, offline and without a release's slow build.
pub fn allow_cargo(command: &mut Command) -> &mut Command {
    let home = env::home_dir().unwrap();
    for (variable, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let directory = env::var_os(variable).unwrap_or_else(|| home.join(usual).into());
        command.env(variable, directory);
    }
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("installed");
    command
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_NET_OFFLINE", "true")
        .env("CARGO_PROFILE_RELEASE_LTO", "off")
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "16")
}
