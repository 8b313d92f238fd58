//! Whether one template complies on a cluster's objects, and what enforcing it would write.

mod entry;
mod judgement;
mod object;
mod secret_fields;
mod template;
mod withheld;

pub use judgement::{Compliance, Judgement, Related, ShownObject, Verb, Write};
pub use secret_fields::{SecretFields, reads_secrets};
pub use template::judge_template;
