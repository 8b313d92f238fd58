//! A file for each command.

pub mod build;
pub mod check;
pub mod diff;
pub mod dry_run;
pub mod explain;
pub mod export;
pub mod generate;
pub mod init;
pub mod install;
pub mod migrate;
pub mod preview;
pub mod resolve;
pub mod test;
