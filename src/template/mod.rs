//! Go templates as OCM's controllers resolve them, apart from files and policies.
//!
//! A [`Template`] is parsed once and resolved in many [`Setting`]s. Data comes only through
//! [`Lookup`]. What that cannot tell is an unknown value, which spoils only what depends on it, so
//! a run that knows nothing still finds the mistakes that the text shows.

mod call;
mod control;
mod convert;
mod dialect;
mod evaluate;
mod fault;
mod format;
mod functions;
mod host;
mod lexer;
mod limits;
mod literal;
mod lookup;
mod meter;
mod note;
mod opaque;
mod output;
mod output_cache;
mod parameter;
mod parser;
mod pattern;
mod pipeline;
mod printing;
mod readback;
mod reads;
mod resolution;
mod rewrite;
pub mod series;
mod steps;
mod syntax;
mod time;
mod value;
mod version;

pub use convert::{from_object, string_map};
pub use dialect::{Dialect, HOLE};
pub use functions::{depends_on_chance, is_function, is_true, names as function_names, signature};
pub use host::{Restriction, Setting};
pub use lookup::{Lookup, Miss, ObjectKind, Stored, Wanted};
pub use note::{Concern, Note, Place, is_landmark, redact};
pub use readback::time_as_go_prints;
pub use reads::Read;
pub use resolution::{Failure, Outcome, Resolution, Stage, Template};
pub use rewrite::{ENCRYPTED, decrypt, switches_encryption_on};
pub use value::{Type, Value};
