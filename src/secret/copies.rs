//! Secret values that turn up outside their Secret.

use super::mark::mark;
use crate::diagnostic::Report;
use crate::yaml::Node;

/// A shorter value would be found in much that has nothing to do with it.
const SHORTEST: usize = 4;

fn values_in(objects: &[Node]) -> Vec<String> {
    let mut values = Vec::new();
    for object in objects {
        mark(object).walk(&mut |node| {
            if node.is_secret() && !node.text().is_empty() {
                values.push(node.text().to_string());
            }
        });
    }
    values
}

/// Marks each value that holds a secret of `origins`, for objects that another program has built.
pub fn mark_copies(objects: &[Node], origins: &[Node]) -> Vec<Node> {
    let mut secrets = values_in(origins);
    secrets.retain(|secret| secret.len() >= SHORTEST);
    secrets.sort_unstable();
    secrets.dedup();
    let mark_copy = |scalar: &Node| {
        let is_copy = secrets.iter().any(|secret| scalar.text().contains(secret));
        is_copy.then(|| scalar.clone().into_secret())
    };
    objects
        .iter()
        .map(|object| object.map_scalars(&mark_copy))
        .collect()
}

/// Takes the secrets of some objects out of the diagnostics about them, which quote bad values.
pub fn conceal(report: &mut Report, objects: &[Node]) {
    if report.is_empty() {
        return;
    }
    let secrets = values_in(objects);
    for diagnostic in report.iter_mut() {
        for text in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
            for secret in &secrets {
                for quote in ['`', '"'] {
                    *text = text.replace(&format!("{quote}{secret}{quote}"), "(hidden)");
                }
            }
        }
    }
}
