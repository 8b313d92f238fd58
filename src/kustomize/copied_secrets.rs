//! The secrets in what the real kustomize has built. It does not say where a value came from.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::copy::PrivateCopy;
use super::directory::Directory;
use super::entry::{field, is_inline};
use super::generate::generated_secrets;
use super::graph::{Graph, Listing};
use crate::api::secret::{self, Copies};
use crate::diagnostic::{Report, Span};
use crate::yaml::{self, Node};

/// A replacement may have copied a Secret's value, or a part of it, into any object. `generated`
/// is what the generators gave, which may hold such copies already.
pub(super) fn with_copies_marked(
    objects: Vec<Node>,
    generated: &[Node],
    copy: &PrivateCopy,
    directory: &Path,
) -> Vec<Node> {
    let PrivateCopy {
        graph, settings, ..
    } = copy;
    let listings = graph.with_all_parts(directory);
    if !listings.iter().any(may_copy) && !generated.iter().any(|it| it.any(&Node::is_secret)) {
        return objects;
    }
    let mut inputs = generated.to_vec();
    for listing in &listings {
        add_inputs(listing, graph, &mut inputs);
        let directory = Directory {
            files: graph.files,
            settings,
            path: &listing.directory,
        };
        // A Secret that is only local configuration is not in the output.
        inputs.extend(generated_secrets(&listing.document, directory));
    }
    let mut delimiters = BTreeSet::new();
    for input in &inputs {
        input.walk(&mut |node| {
            let options = field(field(node, "source"), "options");
            let targets = field(node, "targets").items().iter();
            for options in targets.map(|it| field(it, "options")).chain([options]) {
                delimiters.extend(field(options, "delimiter").non_empty().map(Node::text));
            }
        });
    }
    let delimiters = Vec::from_iter(delimiters);
    let copies = Copies::of(&objects, &inputs, &delimiters);
    Vec::from_iter(
        objects
            .iter()
            .map(|it| copies.mark(&secret::mark_values(it))),
    )
}

fn may_copy(listing: &Arc<Listing>) -> bool {
    let has = |name: &&str| !field(&listing.document, name).is_empty();

    ["replacements", "transformers", "vars"].iter().any(has) || listing.has_remote_entry()
}

/// The documents that a kustomization is, names or holds as text.
fn add_inputs(listing: &Listing, graph: &Graph, inputs: &mut Vec<Node>) {
    let configs = graph.configs(listing, &mut Report::default());
    let mut holders = Vec::from_iter(configs.into_iter().map(|config| config.document));
    // A generator's patches are in its output, where it is known whether they are secret.
    holders.retain(|config| !config.makes_policies());
    holders.push(listing.document.clone());
    for holder in &holders {
        holder.walk(&mut |node| {
            if is_inline(node) {
                inputs.extend(yaml::parse_embedded(node).unwrap_or_default());
            }
        });
    }
    inputs.append(&mut holders);
    let others = graph.auxiliary_files(listing);
    for file in listing.resource_files().chain(&others) {
        inputs.extend_from_slice(&graph.files.documents(file, Span::NONE).unwrap_or_default());
    }
}
