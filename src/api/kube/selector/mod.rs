//! Label selectors. Every spelling, in every field, becomes the one checked type [`Selector`].

mod model;
mod read;
mod string;
mod write;

pub use model::{Requirement, Selector, Test};
pub use read::{SelectorDialect, USUAL_OPERATORS, is_blank, operator_words, read};
pub use string::parse_string;
