use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    ExitCode::from(policy_generator::cli::Cli::parse().run() as u8)
}
