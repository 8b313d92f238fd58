//! What counts as a secret. Whatever shows a user's text asks here first.

mod copies;
mod mark;
mod text;

pub use copies::{conceal, mark_copies};
pub use mark::{PLACEHOLDER, has_value_in_key, hide, hide_all, mark};
pub use text::{SecretText, secrets_in};
