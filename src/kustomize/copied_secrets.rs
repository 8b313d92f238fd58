//! The secrets in what the real kustomize has built. It does not say where a value came from.

use std::path::Path;
use std::sync::Arc;

use super::graph::{Graph, Listing};
use super::settings::Settings;
use crate::diagnostic::Span;
use crate::secret;
use crate::yaml::Node;

/// A replacement may have copied a Secret's value into any object.
pub(super) fn with_copies_marked(
    objects: Vec<Node>,
    _generated: &[Node],
    graph: &Graph,
    _settings: &Settings,
    directory: &Path,
) -> Vec<Node> {
    let listings = graph.with_all_parts(directory);
    let may_copy = |listing: &Arc<Listing>| {
        let fields = ["replacements", "transformers", "vars"];
        fields
            .iter()
            .any(|field| !listing.document[field].is_empty())
    };
    if !listings.iter().any(may_copy) {
        return objects;
    }
    // A Secret that is only local configuration is not in the output.
    let mut origins = objects.clone();
    for file in listings.iter().flat_map(|listing| listing.resource_files()) {
        origins.extend_from_slice(&graph.files.documents(file, Span::NONE).unwrap_or_default());
    }
    secret::mark_copies(&objects, &origins)
}
