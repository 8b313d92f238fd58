//! Findings about what ships. They belong to `check`: generation and `build` refuse none of this.

mod check;

pub use check::check;
