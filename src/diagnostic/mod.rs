//! Errors and warnings as data.
//!
//! A [`Diagnostic`] is cheap and points at a [`Span`]. A [`Finding`] is one with its file, line and
//! column worked out.

mod code;
mod finding;
mod placeholder;
mod report;
mod source;
mod span;
mod suggest;

pub use code::{Code, Severity};
pub use finding::{Finding, RelatedPlace};
pub use report::{Diagnostic, Report, Result};
pub use source::{LONGEST_LINE, Location, Source, Sources};
pub use span::{Span, Spanned, overlaps};
pub use suggest::{Names, closest, did_you_mean, or_list};
