//! Seeded repositories of several builds, laid out as teams lay them out.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::random_objects::*;
use crate::random_trees::{FEATURES, Feature, write_tree};
use crate::support::*;

const GROUP: &str = "policy.open-cluster-management.io";
const CLUSTER_GROUP: &str = "cluster.open-cluster-management.io";

/// The placement that lies in a directory of its own, and that hand-written policies are bound to.
pub const SHARED_PLACEMENT: &str = "shared";

#[derive(Default)]
pub struct Layout {
    /// The outermost kustomizations with policies.
    pub builds: Vec<String>,
    /// The kustomization or the file that holds the shared placement, if a binding names that.
    pub placements: Option<String>,
    /// Generators read every file in these.
    pub manifest_directories: Vec<String>,
}

pub fn write_repository(rng: &mut Rng, sandbox: &Sandbox) -> Layout {
    let mut writer = Writer {
        rng,
        sandbox,
        layout: Layout::default(),
    };
    writer.write_environments();
    if writer.rng.bool() {
        writer.write_team();
    }
    if writer.rng.bool() {
        writer.write_odd_tree();
    }
    sandbox.write("README.md", "Owner: platform\n");
    writer.layout
}

pub fn config_map(name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": "ops"},
        "data": {"level": "1", "owner": "platform"},
    })
}

fn placement(name: &str) -> Value {
    let selector = json!({"labelSelector": {"matchLabels": {"env": "prod"}}});
    json!({
        "apiVersion": format!("{CLUSTER_GROUP}/v1beta1"),
        "kind": "Placement",
        "metadata": {"name": name, "namespace": "hub"},
        "spec": {"predicates": [{"requiredClusterSelector": selector}]},
    })
}

fn add(kustomization: &mut Value, field: &str, entry: impl Into<Value>) {
    match &mut kustomization[field] {
        Value::Array(list) => list.push(entry.into()),
        absent => *absent = json!([entry.into()]),
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    sandbox: &'a Sandbox,
    layout: Layout,
}

impl Writer<'_> {
    fn write(&mut self, directory: &str, name: &str, content: Value) {
        let text = as_yaml(self.rng, &content);
        self.sandbox.write(&format!("{directory}/{name}"), text);
    }

    /// A base, with up to two overlays that may share a component.
    fn write_environments(&mut self) {
        let mut base = json!({});
        self.add_generator("base", &mut base);
        if self.rng.bool() {
            self.add_hand_written("base", &mut base);
        }
        self.add_values("base", &mut base, "create");
        self.write("base", "kustomization.yaml", base);

        let mut component = json!({"kind": "Component"});
        self.add_patch("components/strict", &mut component);
        self.write("components/strict", "kustomization.yaml", component);

        let count = pick(self.rng, &[0, 1, 1, 2]);
        if count == 0 {
            self.layout.builds.push("base".into());
        }
        for name in ["prod", "dev"].into_iter().take(count) {
            let directory = format!("overlays/{name}");
            let optional = json!({
                "components": ["../../components/strict"],
                "commonAnnotations": {"stage": name},
            });
            let optional = some_of(self.rng, 0.6, optional);
            let mut overlay = joined(json!({"resources": ["../../base"]}), optional);
            if self.rng.bool() {
                self.add_patch(&directory, &mut overlay);
            }
            if self.rng.bool() {
                self.add_values(&directory, &mut overlay, "merge");
            }
            self.write(&directory, "kustomization.yaml", overlay);
            self.layout.builds.push(directory);
        }
    }

    fn write_team(&mut self) {
        let mut kustomization = json!({});
        self.add_hand_written("team", &mut kustomization);
        if self.rng.usize(..3) == 0 {
            self.add_generator("team", &mut kustomization);
        }
        self.write("team", "kustomization.yaml", kustomization);
        self.layout.builds.push("team".into());
    }

    /// Some of these fail from the start, which must not hide a change elsewhere.
    fn write_odd_tree(&mut self) {
        let features = [Feature::Policies, pick(self.rng, &FEATURES)];
        write_tree(self.rng, self.sandbox, "tree", &features);
        self.layout.builds.push("tree".into());
    }

    fn add_generator(&mut self, directory: &str, kustomization: &mut Value) {
        self.write(directory, "motd.yaml", config_map("motd"));
        let mut file = json!({"path": "motd.yaml"});
        if self.rng.bool() {
            file["patches"] = json!([{"data": {"level": "2"}}]);
        }
        let manifests = format!("{directory}/manifests");
        self.write(&manifests, "limits.yaml", config_map("limits"));
        if self.rng.usize(..3) == 0 {
            let inner = json!({"resources": ["limits.yaml"], "namePrefix": "own-"});
            self.write(&manifests, "kustomization.yaml", inner);
        }
        self.layout.manifest_directories.push(manifests);
        // Deleting a line `matchLabels:` here would only respell the selector, which is no difference.
        let mut placed = json!({"labelSelector": {"env": "dev"}});
        if self.rng.usize(..3) == 0 {
            let own = placement(&format!("{directory}-clusters"));
            self.write(directory, "placement.yaml", own);
            placed = json!({"placementPath": "placement.yaml"});
        }
        let optional = json!({
            "remediationAction": "enforce",
            "pruneObjectBehavior": "DeleteAll",
            "consolidateManifests": false,
        });
        let defaults = json!({"namespace": "hub", "placement": placed});
        let generator = json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "PolicyGenerator",
            "metadata": {"name": directory},
            "placementBindingDefaults": {"name": format!("{directory}-binding")},
            "policyDefaults": joined(defaults, some_of(self.rng, 0.4, optional)),
            "policies": [
                {"name": format!("{directory}-file"), "manifests": [file]},
                {"name": format!("{directory}-directory"), "manifests": [{"path": "manifests"}]},
            ],
        });
        self.write(directory, "generator.yaml", generator);
        add(kustomization, "generators", "generator.yaml");
    }

    fn add_hand_written(&mut self, directory: &str, kustomization: &mut Value) {
        let name = format!("{directory}-written");
        let entry = json!({"complianceType": "musthave", "objectDefinition": config_map(&name)});
        let template = json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "ConfigurationPolicy",
            "metadata": {"name": name},
            "spec": {"remediationAction": "inform", "object-templates": [entry]},
        });
        let policy = json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "Policy",
            "metadata": {"name": name, "namespace": "hub"},
            "spec": {"disabled": false, "policy-templates": [{"objectDefinition": template}]},
        });
        let binding = json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "PlacementBinding",
            "metadata": {"name": name, "namespace": "hub"},
            "placementRef": {"apiGroup": CLUSTER_GROUP, "kind": "Placement", "name": SHARED_PLACEMENT},
            "subjects": [{"apiGroup": GROUP, "kind": "Policy", "name": name}],
        });
        for (file, object) in [("policy.yaml", policy), ("binding.yaml", binding)] {
            self.write(directory, file, object);
            add(kustomization, "resources", file);
        }
        if self.layout.placements.is_none() {
            self.write_placements();
        }
    }

    fn write_placements(&mut self) {
        self.write("placements", "shared.yaml", placement(SHARED_PLACEMENT));
        if self.rng.usize(..3) == 0 {
            self.layout.placements = Some("placements/shared.yaml".into());
            return;
        }
        let mut kustomization = json!({"resources": ["shared.yaml"]});
        if self.rng.bool() {
            let patch = json!([{"op": "add", "path": "/spec/clusterSets", "value": ["east"]}]);
            self.write("placements", "sets.yaml", patch);
            let entry = json!({"path": "sets.yaml", "target": {"kind": "Placement"}});
            add(&mut kustomization, "patches", entry);
        }
        self.write("placements", "kustomization.yaml", kustomization);
        self.layout.placements = Some("placements".into());
    }

    fn add_values(&mut self, directory: &str, kustomization: &mut Value, behavior: &str) {
        let zone = pick(self.rng, &["east", "west"]);
        let (field, file) = pick(self.rng, &[("envs", "site.env"), ("files", "site.conf")]);
        let text = format!("# The site\nZONE={zone}\nSIZE=3\n");
        self.sandbox.write(&format!("{directory}/{file}"), text);
        let entry = json!({
            "name": "values",
            "namespace": "hub",
            "behavior": behavior,
            "options": {"disableNameSuffixHash": self.rng.bool()},
            field: [file],
        });
        add(kustomization, "configMapGenerator", entry);
    }

    fn add_patch(&mut self, directory: &str, kustomization: &mut Value) {
        let action = pick(self.rng, &["inform", "enforce"]);
        let mut entry = json!({"path": "patch.yaml"});
        let patch = if self.rng.bool() {
            entry["target"] = json!({"kind": "Policy"});
            json!([{"op": "add", "path": "/spec/remediationAction", "value": action}])
        } else {
            json!({
                "apiVersion": format!("{GROUP}/v1"),
                "kind": "Policy",
                "metadata": {"name": "base-file", "namespace": "hub"},
                "spec": {"remediationAction": action},
            })
        };
        self.write(directory, "patch.yaml", patch);
        add(kustomization, "patches", entry);
    }
}
