//! What counts as a secret. Whatever shows a user's text asks here first.

mod copies;
mod mark;
mod text;
mod withheld;

pub use copies::{conceal, mark_copies, mark_like};
pub use mark::{
    PLACEHOLDER, digest, has_value_in_key, hide, hide_all, mark, mark_and_hide, shown_identity,
};
pub use text::{SecretText, secrets_in};
pub use withheld::{WHY_WITHHELD, is_withheld, recognize_elided, withhold};
