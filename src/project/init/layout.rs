//! The text of the files that `init` writes.

use std::collections::BTreeSet;
use std::path::Path;

use super::manifests::FoundManifest;
use crate::api::kube::{names, scope};
use crate::api::ocm::api::POLICY_V1;
use crate::api::ocm::cluster_set::ClusterSetBinding;
use crate::map;
use crate::yaml::{self, Node};

const GENERATOR_FILE: &str = "policy-generator.yaml";
const HUB_FILE: &str = "hub.yaml";
const KUSTOMIZATION_FILE: &str = "kustomization.yaml";
pub const FILE_NAMES: [&str; 3] = [GENERATOR_FILE, HUB_FILE, KUSTOMIZATION_FILE];

/// What `placement-` and the hub's label for a placement leave of a name.
const LONGEST_NAME: usize = 50;

pub struct Scaffold<'a> {
    /// What the generator and its placement are named after.
    pub title: &'a str,
    pub namespace: &'a str,
    pub selector: &'a str,
    pub cluster_set: &'a str,
    pub manifests: &'a [FoundManifest],
}

impl Scaffold<'_> {
    /// The text of each of [`FILE_NAMES`].
    pub fn files(&self) -> [String; 3] {
        let kustomization = format!(
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n\
             resources:\n  - {HUB_FILE}\ngenerators:\n  - {GENERATOR_FILE}\n"
        );
        [self.generator(), self.hub_objects(), kustomization]
    }

    fn generator(&self) -> String {
        let title = name_from(self.title, LONGEST_NAME);
        let [name, namespace, selector] = [&title, self.namespace, self.selector].map(quoted);
        let mut text = format!(
            "apiVersion: {POLICY_V1}\nkind: PolicyGenerator\nmetadata:\n  name: {name}\n\
             placementBindingDefaults:\n  name: binding-{title}\n\
             policyDefaults:\n  namespace: {namespace}\n  \
             # Policies only report until this is `enforce`.\n  remediationAction: inform\n  \
             placement:\n    name: placement-{title}\n    labelSelector: {selector}\n\
             policies:\n"
        );
        // The hub puts `namespace.name` into a label.
        let longest = (names::LABEL_LENGTH - 1).saturating_sub(self.namespace.len());
        let mut taken = BTreeSet::new();
        for manifest in self.manifests {
            let stem = Path::new(&manifest.path).with_extension("");
            let stem = stem.to_string_lossy();
            let mut name = name_from(&stem, longest);
            for number in 2.. {
                if taken.insert(name.clone()) {
                    break;
                }
                let ending = format!("-{number}");
                let room = longest.saturating_sub(ending.len());
                name = name_from(&stem, room) + &ending;
            }
            text += &format!("  - name: {}\n", quoted(&name));
            if manifest.objects.iter().any(lacks_namespace) {
                text += "    # As with kubectl, objects without a namespace go here.\n    \
                         namespaceSelector:\n      include: [default]\n";
            }
            text += &format!("    manifests:\n      - path: {}\n", quoted(&manifest.path));
        }
        text
    }

    fn hub_objects(&self) -> String {
        let namespace = map! {
            "apiVersion" => "v1",
            "kind" => "Namespace",
            "metadata" => map! { "name" => self.namespace },
        };
        let binding = ClusterSetBinding::object(self.cluster_set, self.namespace);
        let mut text =
            "# A placement selects only from the cluster sets that are bound to its namespace.\n"
                .to_string();
        for object in [namespace, binding] {
            yaml::emit_document(&object, &mut text);
        }
        text
    }
}

fn lacks_namespace(object: &Node) -> bool {
    object.namespace().is_empty() && scope::is_namespaced(object.group(), object.object_kind())
}

fn quoted(text: &str) -> String {
    yaml::emit_line(&text.into())
}

/// A DNS label made of the letters and digits of some text.
fn name_from(text: &str, longest: usize) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if name.is_empty() {
        name = "policies".into();
    }
    name.truncate(longest);
    name.trim_end_matches('-').to_ascii_lowercase()
}
