//! What counts as a secret. Whatever shows a user's text asks here first.

mod mark;
mod text;

pub use mark::{hide, hide_all, mark};
pub use text::{SecretText, secrets_in};
