//! The hash that kustomize puts at the end of a generated name. Whoever has the hash of a Secret
//! can test guesses of its values.

use rustc_hash::FxHashSet;

use super::hide::PLACEHOLDER;
use super::mark::mark_values;
use crate::yaml::Node;

const LENGTH: usize = 10;

fn is_hash(word: &str) -> bool {
    word.len() == LENGTH && word.chars().all(|c| "2456789bcdfghkmt".contains(c))
}

/// The objects with a placeholder for each hash of secret data; `None` if they have no such hash.
///
/// `generated` gives the names under each `secretGenerator`, as a Secret may be referred to
/// although it is left out.
pub fn hide_name_hashes(
    objects: &[Node],
    generated: impl FnOnce() -> Vec<String>,
) -> Option<Vec<Node>> {
    let (mut secret, mut public) = (FxHashSet::default(), FxHashSet::default());
    let mut names = Vec::new();
    for object in objects {
        object.walk(&mut |node| {
            if let Some((name, hash)) = node.text().rsplit_once('-')
                && is_hash(hash)
            {
                names.push((name, hash));
            }
            let hash = node.name().rsplit('-').next().unwrap_or_default();
            if !is_hash(hash) || !matches!(node.object_kind(), "Secret" | "ConfigMap") {
                return;
            }
            if mark_values(node).any(&Node::is_secret) {
                secret.insert(hash);
            } else {
                public.insert(hash);
            }
        });
    }
    names.retain(|(_, hash)| !secret.contains(hash) && !public.contains(hash));
    if !names.is_empty() {
        let generated = generated();
        names.retain(|(name, _)| generated.iter().any(|it| name.contains(it)));
        secret.extend(names.iter().map(|(_, hash)| hash));
    }
    if secret.is_empty() {
        return None;
    }
    let without_hashes = |scalar: &Node| {
        let words = scalar.text().split(|c: char| !c.is_ascii_alphanumeric());
        let mut text = None;
        for hash in words.filter(|word| secret.contains(word)) {
            let earlier: &str = text.as_deref().unwrap_or(scalar.text());
            text = Some(earlier.replace(hash, PLACEHOLDER));
        }
        Some(scalar.respelt(scalar.kind(), text?))
    };
    Some(Vec::from_iter(
        objects.iter().map(|it| it.map_scalars(&without_hashes)),
    ))
}
