//! What counts as a secret. Whatever shows a user's text asks here first.

mod copies;
mod embedded;
mod hide;
mod like;
mod maker;
mod mark;
mod masked;
mod messages;
mod name_hashes;
mod stand_in;
mod text;
mod withheld;

pub use copies::Copies;
pub use hide::{
    PLACEHOLDER, has_braces_in_value, hide, hide_change, mark_and_hide, shown_identity,
};
pub use like::mark_like;
pub use maker::{Maker, made_by};
pub use mark::{has_value_in_key, mark, mark_values};
pub use masked::entries_with_actions_marked;
pub use messages::{conceal, concealed};
pub use name_hashes::hide_name_hashes;
pub use stand_in::{
    STAND_IN_PREFIX, Shape, has_stand_in, is_opaque, opaque_text, replace_stand_ins, stand_in,
    stand_ins,
};
pub use text::{SecretText, secrets_in};
pub use withheld::{WHY_WITHHELD, WITHHELD, is_withheld, recognize_elided, withhold};
