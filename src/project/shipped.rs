//! An object of a build, with where it came from and the warnings that it allows.

use crate::api::admission::hub::Sent;
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::generate::config::allowed_warnings;
use crate::kustomize::Origin;
use crate::yaml::Node;

/// An object as the hub gets it.
#[derive(Clone)]
pub struct Shipped {
    pub object: Node,
    /// `None` if the real kustomize built it, unless it has been traced.
    pub origin: Option<Origin>,
}

impl Shipped {
    /// An object that no kustomization has touched.
    pub fn unchanged(object: Node, generator: Option<&Node>) -> Self {
        let origin = Origin {
            object: object.clone(),
            generator: generator.cloned(),
        };
        Self {
            object,
            origin: Some(origin),
        }
    }

    /// The object before any kustomization changed it, as far as that is known.
    pub fn original(&self) -> &Node {
        self.origin
            .as_ref()
            .map_or(&self.object, |origin| &origin.object)
    }

    pub fn generator(&self) -> Option<&Node> {
        self.origin.as_ref()?.generator.as_ref()
    }

    /// Where the user named it.
    pub fn span(&self) -> Span {
        self.as_sent().span()
    }

    pub fn as_sent(&self) -> Sent<'_> {
        Sent {
            object: &self.object,
            original: self.original(),
        }
    }

    /// Whether the annotation on it, or on the generator that made it, silences a warning.
    pub fn allows(&self, diagnostic: &Diagnostic) -> bool {
        let allows =
            |node| allowed_warnings(node, &mut Report::default()).contains(&diagnostic.code);
        !diagnostic.is_error()
            && self
                .generator()
                .into_iter()
                .chain([&self.object])
                .any(allows)
    }
}
