//! Text for people and for programs.

pub mod findings;
pub mod progress;
pub mod text;
