//! From a manifest entry to its objects.

mod allowance;
mod lint;
mod loader;
mod object;
mod patches;

pub use lint::lint;
pub use loader::Loader;
pub use object::is_raw;
pub use patches::patched;
