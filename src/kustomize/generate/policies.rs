//! The PolicyGenerators under `generators`.

use std::path::Path;

use crate::api::kube::object::function_annotation;
use crate::api::ocm::api::POLICY_V1;
use crate::api::schema::table;
use crate::diagnostic::Span;
use crate::kustomize::folded;
use crate::kustomize::patch::through_json;
use crate::kustomize::resource::Resource;
use crate::kustomize::resource_set::{ResourceSet, twice};
use crate::kustomize::stop::{Stop, hand_over, invalid};
use crate::kustomize::unusual::check_object;
use crate::work;
use crate::yaml::Node;

/// Runs a PolicyGenerator that a kustomization in the given directory lists. It also gets the
/// configurations of other plugins.
pub type RunGenerator<'a> = &'a (dyn Fn(&Node, &Path) -> Vec<Node> + Sync);

pub fn generate_policies(
    configs: &[Resource],
    run: RunGenerator,
    directory: &Path,
    resources: &mut ResourceSet,
) -> Result<(), Stop> {
    configs.iter().try_for_each(check_config)?;
    let outputs = work::map(configs, work::MANY, |config| run(&config.node, directory));
    // Only an object that has been renamed can clash by an earlier identity.
    let has_renamed = resources.iter().any(|each| !each.previous.is_empty());
    for (config, objects) in configs.iter().zip(outputs) {
        for object in objects {
            let mut resource = Resource::new(object);
            // kustomize reads the plugin's output, in which no value has the style of its file.
            resource.node = through_json(&resource.node);
            resource.origin.generator = Some(config.node.clone());
            resource.is_generated = true;
            check_object(&resource.node)?;
            if has_renamed && let Some(&earlier) = resources.find_id(&resource.id).first() {
                return Err(twice(&resources.get(earlier).node, &resource.node, Span::NONE).into());
            }
            resources.append(resource)?;
        }
    }
    Ok(())
}

/// Whether kustomize would look for a plugin whose work this program does.
pub fn is_policy_generator(config: &Node) -> bool {
    (config.api_version() == POLICY_V1 && config.object_kind() == "PolicyGenerator")
        || config.is_gen_template()
}

/// Whether kustomize would need another plugin for a configuration. An object of Kubernetes or OCM
/// is in such a list only by mistake.
pub fn is_for_other_plugin(config: &Node) -> bool {
    let group = config.group();
    let is_known = [".k8s.io", ".open-cluster-management.io"]
        .iter()
        .any(|ending| group.ends_with(ending));
    let is_function = function_annotation(config.annotations()).is_some();
    !config.makes_policies() && (is_function || (group.contains('.') && !is_known))
}

/// A generator runs here only as the user wrote it. What the plugin makes of a changed copy depends
/// on what kustomize has lost of that text.
pub fn check_config(config: &Resource) -> Result<(), Stop> {
    let node = &config.node;
    if is_for_other_plugin(node) {
        return Ok(());
    }
    if !node.makes_policies()
        && (node.group().contains('.')
            || table::schema(node.api_version(), node.object_kind()).is_some())
    {
        let message = format!(
            "a {} is no generator, but is listed as one",
            node.object_kind()
        );
        return invalid(
            node["kind"].span,
            message,
            "in the kustomization, move its file under `resources`",
        );
    } else if !is_policy_generator(node) {
        return hand_over(node.span, "another kind of generator");
    }
    if !node.is_clone_of(&config.origin.object) {
        return hand_over(node.span, "a generator that a kustomization changes");
    }
    if folded::has_unstable(node) {
        return hand_over(node.span, "a generator with an indented `>` block");
    }
    Ok(())
}
