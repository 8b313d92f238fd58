//! Text for people and for programs.

pub mod diff;
pub mod diff_json;
mod field_lines;
pub mod findings;
pub mod junit;
mod markdown;
pub mod migration;
mod outline;
pub mod preview;
pub mod preview_json;
pub mod progress;
mod repeats;
pub mod resolved;
pub mod sarif;
pub mod test_results;
pub mod text;
mod update;
pub mod verdicts;
