//! One tree for manifests, patches, configuration and output, read and written as Go's yaml.v3 does.

mod de;
mod emit;
mod key_order;
mod load;
mod node;
mod scalar;

pub use de::{Decoded, decode, present};
pub use emit::{emit, emit_document, emit_item, emit_line, needs_quotes};
pub use load::{Budget, MAX_DEPTH, MAX_EXPANSION, parse, parse_embedded};
pub use node::{Entry, IntoField, Kind, Node, Str, Text};
pub use scalar::boolean;

/// A mapping from literal keys. A value that is `None` is left out.
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::yaml::Node::from_fields([$(($key, $crate::yaml::IntoField::into_field($value))),*])
    };
}
