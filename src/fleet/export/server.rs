//! What is asked of an API server. No request writes.

use crate::fleet::snapshot::CoveredKind;
use crate::yaml::{Node, Text};

pub enum Listing {
    /// With every version that is served, and the objects of all namespaces in some of them.
    Covered(CoveredKind, Vec<Node>),
    /// With the reason, such as that the account may not list it.
    NotCovered(String),
}

pub trait ApiServer {
    type Error;

    /// The objects of a kind, in each of `versions` that is served, or else in the preferred one.
    fn list(&mut self, group: &str, kind: &str, versions: &[Text]) -> Result<Listing, Self::Error>;
}
