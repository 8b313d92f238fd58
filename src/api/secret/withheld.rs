//! Secret values that an export leaves out.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::mark::mark;
use crate::yaml::Node;

/// What stands for such a value. Users commit exports, so it must not change. It is not base64, so
/// a server refuses a Secret that has it.
pub const WITHHELD: &str = "(not exported)";

pub const WHY_WITHHELD: &str = "the export leaves out the values of Secrets";

pub fn is_withheld(value: &Node) -> bool {
    value.text() == WITHHELD
}

/// The object with every secret value left out. The keys stay.
pub fn withhold(object: &Node) -> Node {
    mark(object).map_scalars(&|value| value.is_secret().then(|| WITHHELD.into()))
}

/// A must-gather has a text such as `16 bytes long` in place of each of a Secret's values.
pub fn recognize_elided(object: Node) -> Node {
    if !object.is_a("", "Secret") {
        return object;
    }
    let recognize = |value: &Node| is_elided(value.text()).then(|| WITHHELD.into());
    match object["data"].map_children(recognize) {
        Some(data) => object.with("data", data),
        None => object,
    }
}

fn is_elided(encoded: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    let length = decoded.strip_suffix(b" bytes long").unwrap_or_default();
    !length.is_empty() && length.iter().all(u8::is_ascii_digit)
}
