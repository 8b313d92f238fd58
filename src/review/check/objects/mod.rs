//! The objects that policies wrap. `search.rs` runs the rules, of which each has a file.

mod against_schema;
mod aggregated_role;
mod constraint;
mod embedded_yaml;
mod encoded_twice;
mod enforced_status;
mod folded_certificate;
mod leftover_placeholder;
mod random_value;
mod resolved;
mod search;
mod unserved_kind;
mod ways;
mod written;
mod yaml_text;

pub(super) use search::ObjectSearch;
