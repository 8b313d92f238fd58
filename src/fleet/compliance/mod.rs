//! Whether one template complies on a cluster's objects, and what enforcing it would write.

mod entry;
mod judgement;
mod object;
mod operator;
mod secret_fields;
mod template;
mod withheld;

pub use judgement::{Compliance, Judgement, Related, ShownObject, Verb, Write};
pub use operator::{PACKAGE_MANIFEST, judge_by_catalog, lack_in_catalog, package_of};
pub use secret_fields::{SecretFields, reads_secrets};
pub use template::judge_template;
