//! Text for people and for programs.

pub mod audit;
pub mod check;
mod code_quality;
pub mod diff;
pub mod diff_json;
pub mod failure;
mod field_lines;
pub mod findings;
mod hub_objects;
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
mod shorten;
pub mod test_results;
pub mod text;
pub mod verdicts;
