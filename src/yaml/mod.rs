//! One tree for manifests, patches, configuration and output, read and written as Go's yaml.v3
//! does.

mod budget;
mod convert;
mod de;
mod emit;
mod json;
mod key_order;
mod kind;
mod load;
mod node;
mod scalar;
mod style;
mod timestamp;
mod version;

pub use budget::{Budget, MAX_DEPTH};
pub use convert::IntoField;
pub use de::{decode, present};
pub use emit::{emit, emit_document, emit_for_template, emit_item, emit_line, emit_source};
pub use json::Json;
pub use kind::Kind;
pub use load::{
    parse, parse_as, parse_embedded, parse_embedded_as, parse_first, parse_first_counted,
    parse_first_with_repeats, parse_with_repeats, parse_within, parse_without_positions,
};
pub use node::{Entry, Node, Str, Text};
pub use scalar::{boolean, classify, format_float, integer};
pub use style::needs_quotes;
pub use version::{Version, json_text};
