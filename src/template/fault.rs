//! Why a function or an operand gives no value.

use super::limits::{MAX_BYTES, MAX_DEPTH, MAX_ITEMS};
use super::note::{Concern, Note};
use super::value::{Value, Why};

pub type Evaluated<T = Value> = Result<T, Fault>;

pub enum Fault {
    Error(Box<Note>),
    Unknown(Why),
}

impl From<Note> for Fault {
    fn from(note: Note) -> Self {
        Self::Error(Box::new(note))
    }
}

impl From<Why> for Fault {
    fn from(why: Why) -> Self {
        Self::Unknown(why)
    }
}

impl Fault {
    /// An error whatever the data.
    pub fn mistake(message: impl Into<String>, help: impl Into<String>) -> Self {
        Concern::Mistake.note(message, help).into()
    }

    /// An error that other data might not give.
    pub fn failure(message: impl Into<String>, help: impl Into<String>) -> Self {
        Concern::Failure.note(message, help).into()
    }

    /// An error for a value of the wrong type. That it is nil is up to the data.
    pub fn unsuitable(value: &Value, message: impl Into<String>, help: &str) -> Self {
        if value.is_nil() {
            let help = "check the names that lead to it, or give it a `default` first";
            Self::failure(message, help)
        } else {
            Self::mistake(message, help)
        }
    }

    pub fn unknown(why: impl AsRef<str>) -> Self {
        Self::Unknown(why.as_ref().into())
    }

    pub fn limit(what: impl AsRef<str>) -> Self {
        let message = format!("the template goes past the limit of {}", what.as_ref());
        let help = "look for a loop that does not end or a value that keeps growing";
        Concern::Limit.note(message, help).into()
    }

    pub fn too_deep() -> Self {
        Self::limit(format!("{MAX_DEPTH} levels of nesting"))
    }

    pub fn too_large() -> Self {
        Self::limit(format!(
            "{} MB for one value or the output",
            MAX_BYTES >> 20
        ))
    }
}

/// Refuses a string of this length, before it is made.
pub fn check_bytes(length: usize) -> Evaluated<()> {
    if length > MAX_BYTES {
        return Err(Fault::too_large());
    }
    Ok(())
}

/// Refuses a list of this length, before it is made.
pub fn check_items(count: usize) -> Evaluated<()> {
    if count > MAX_ITEMS {
        return Err(Fault::limit(format!("{MAX_ITEMS} items")));
    }
    Ok(())
}
