//! One step of a build.

use crate::diagnostic::Sources;
use crate::kustomize::resource_set::ResourceSet;
use crate::kustomize::shape::only_fields;
use crate::kustomize::stop::Stop;
use crate::yaml::Node;

pub trait Transformer {
    fn apply(&self, resources: &mut ResourceSet, sources: &Sources) -> Result<(), Stop>;
}

/// Transformers, in the order in which they run.
pub type Transformers = Vec<Box<dyn Transformer>>;

/// Hands over a transformer's configuration that has any but these fields of its own.
pub(super) fn only_settings(config: &Node, settings: &[&str]) -> Result<(), Stop> {
    only_fields(
        config,
        &[&["apiVersion", "kind", "metadata"], settings].concat(),
    )
}
