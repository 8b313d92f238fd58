//! Seeded trees of kustomizations that use chosen features.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::random_objects::*;
use crate::random_settings::*;
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    /// `namespace`, labels and annotations.
    Metadata,
    Patches,
    Policies,
    Components,
    Replacements,
    Affixes,
    Transformers,
    /// These show only where something is renamed, so they bring a suffix.
    Configurations,
    ConfigMaps,
    Secrets,
}

pub const FEATURES: [Feature; 10] = [
    Feature::Metadata,
    Feature::Patches,
    Feature::Policies,
    Feature::Components,
    Feature::Replacements,
    Feature::Affixes,
    Feature::Transformers,
    Feature::Configurations,
    Feature::ConfigMaps,
    Feature::Secrets,
];

pub fn write_tree(rng: &mut Rng, sandbox: &Sandbox, directory: &str, features: &[Feature]) {
    let mut layer = Layer {
        rng,
        sandbox,
        features,
        directory: directory.into(),
        is_top: true,
        kustomization: json!({}),
        known: Vec::new(),
        taken: &mut Vec::new(),
    };
    layer.write(2);
}

/// One kustomization.
struct Layer<'a> {
    rng: &'a mut Rng,
    sandbox: &'a Sandbox,
    features: &'a [Feature],
    directory: String,
    is_top: bool,
    kustomization: Value,
    /// The objects that it works on, as they were first written.
    known: Vec<Value>,
    /// The kinds and names in the whole tree.
    taken: &'a mut Vec<(Value, Value)>,
}

impl Layer<'_> {
    fn write(&mut self, depth: usize) {
        self.add_objects();
        for name in ["one", "two"].into_iter().take(self.rng.usize(..=depth)) {
            let objects = self.write_inner(name, json!({}), Vec::new(), depth - 1);
            self.known.extend(objects);
            let field = pick(self.rng, &["resources", "resources", "bases"]);
            self.add(field, name);
        }
        if self.uses(Feature::ConfigMaps) {
            self.add_generators("configMapGenerator", "ConfigMap");
        }
        if self.uses(Feature::Secrets) {
            self.add_generators("secretGenerator", "Secret");
        }
        if self.uses(Feature::Policies) {
            self.add_policies();
        }
        if depth > 0 && self.uses(Feature::Components) {
            for name in ["part-a", "part-b"]
                .into_iter()
                .take(self.rng.usize(1..=depth))
            {
                let start = json!({"kind": "Component"});
                self.known = self.write_inner(name, start, self.known.clone(), depth - 1);
                self.add("components", name);
            }
        }
        self.add_transformers();
        let text = serde_yaml::to_string(&self.kustomization).unwrap();
        self.write_file("kustomization.yaml", text);
    }

    /// Writes a base or a component, and returns the objects that it knows of.
    fn write_inner(
        &mut self,
        name: &str,
        start: Value,
        known: Vec<Value>,
        depth: usize,
    ) -> Vec<Value> {
        let mut inner = Layer {
            rng: self.rng,
            sandbox: self.sandbox,
            features: self.features,
            directory: format!("{}/{name}", self.directory),
            is_top: false,
            kustomization: start,
            known,
            taken: self.taken,
        };
        inner.write(depth);
        inner.known
    }

    /// The top uses every feature. The others use fewer, or few large trees would build.
    fn uses(&mut self, feature: Feature) -> bool {
        self.features.contains(&feature)
            && (self.is_top || self.rng.usize(..self.features.len() + 1) == 0)
    }

    fn add(&mut self, field: &str, entry: impl Into<Value>) {
        match &mut self.kustomization[field] {
            Value::Array(list) => list.push(entry.into()),
            absent => *absent = json!([entry.into()]),
        }
    }

    fn set_some(&mut self, odds: f32, fields: Value) {
        self.kustomization = joined(self.kustomization.take(), some_of(self.rng, odds, fields));
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        self.sandbox
            .write(&format!("{}/{name}", self.directory), content);
    }

    /// Whether an object of this kind and name may be added. Now and then a namesake may.
    fn take_name(&mut self, object: &Value) -> bool {
        let name = (object["kind"].clone(), object["metadata"]["name"].clone());
        let is_free = !self.taken.contains(&name) || self.rng.usize(..5) == 0;
        self.taken.push(name);
        is_free
    }

    fn add_objects(&mut self) {
        let (count, mut objects) = (self.rng.usize(1..5), Vec::new());
        while objects.len() < count {
            let object = object(self.rng);
            if self.take_name(&object) {
                objects.push(object);
            }
        }
        let mut documents = objects.clone();
        if self.rng.usize(..10) == 0 {
            let items: Vec<Value> = documents.drain(..self.rng.usize(1..=count)).collect();
            documents.insert(
                0,
                json!({"apiVersion": "v1", "kind": "List", "items": items}),
            );
        }
        let mut text = String::new();
        for document in &documents {
            let body = match self.rng.usize(..30) {
                0 => document.to_string().replace(":null", ": ") + "\n",
                1 | 2 => document.to_string() + "\n",
                _ => as_yaml(self.rng, document),
            };
            text += &format!("---\n{body}");
        }
        self.write_file("objects.yaml", text);
        self.add("resources", "objects.yaml");
        self.known.extend(objects);
    }

    fn add_policies(&mut self) {
        let name = self.directory.replace('/', "-");
        let placement = "{labelSelector: {v: 4.10}}";
        let policy =
            format!("{{name: {name}, manifests: [{{path: cm.yaml}}], placement: {placement}}}");
        let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "FOLDED"}});
        let manifest = as_yaml(
            self.rng,
            &joined(manifest, json!({"metadata": {"name": "m"}})),
        );
        self.write_file("cm.yaml", manifest);
        self.add_config("generators", "gen", policies(&policy));
        self.known.push(json!({
            "apiVersion": "policy.open-cluster-management.io/v1",
            "kind": "Policy",
            "metadata": {"name": name, "namespace": "hub"},
            "spec": {"disabled": false},
        }));
    }

    /// Lists a configuration inline, as a file, or as a kustomization.
    fn add_config(&mut self, field: &str, name: &str, text: String) {
        match self.rng.usize(..5) {
            0 => self.add(field, text),
            1 => {
                self.write_file(&format!("{name}/config.yaml"), text);
                self.write_file(
                    &format!("{name}/kustomization.yaml"),
                    "resources: [config.yaml]",
                );
                self.add(field, name);
            }
            _ => {
                self.write_file(&format!("{name}.yaml"), text);
                self.add(field, format!("{name}.yaml"));
            }
        }
    }

    fn add_generators(&mut self, field: &str, kind: &str) {
        let env = "\u{FEFF}A=1\r\n  # note\n\n B=\"x\" y \nC\n=skipped\nD=a=b";
        self.write_file("settings.env", env);
        let text = pick(self.rng, &["", "x < y\n", "  a\n\tb \n", "\nlate"]);
        self.write_file("in/b.conf", text);
        let length = pick(self.rng, &[1, 51, 52, 105]);
        self.write_file("in/bytes", vec![0xFF; length]);
        for _ in 0..self.rng.usize(1..3) {
            let literal = pick(
                self.rng,
                &["a=1", "a=", "a='it'", "a=\"é & 😀\"", "c=x=y", "A=2"],
            );
            let optional = json!({
                "literals": [literal],
                "envs": ["settings.env"],
                "files": [pick(self.rng, &["in/b.conf", "in/bytes", "a=in/bytes", "d=in/b.conf"])],
                "options": generator_options(self.rng),
                "namespace": pick(self.rng, &NAMESPACES),
            });
            let mut entry = some_of(self.rng, 0.5, optional);
            if kind == "Secret" && self.rng.bool() {
                entry["type"] = "kubernetes.io/tls".into();
            }
            if self.name_generated(&mut entry, kind) {
                self.add(field, entry);
            }
        }
        let options = generator_options(self.rng);
        self.set_some(0.4, json!({"generatorOptions": options}));
    }

    /// Names a new object, or one to merge with or replace. False if the name is taken.
    fn name_generated(&mut self, entry: &mut Value, kind: &str) -> bool {
        let mut earlier = self.known.clone();
        earlier.retain(|object| object["kind"] == kind);
        if !earlier.is_empty() && self.rng.usize(..3) > 0 {
            let metadata = &pick(self.rng, &earlier)["metadata"];
            entry["name"] = metadata["name"].clone();
            entry["namespace"] = metadata["namespace"].clone();
            entry["behavior"] = pick(self.rng, &["merge", "merge", "replace"]).into();
            return true;
        }
        entry["name"] = pick(self.rng, &NAMES).into();
        let mut metadata = json!({"name": entry["name"]});
        if let Some(namespace) = entry.get("namespace") {
            metadata["namespace"] = namespace.clone();
        }
        let object = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
        let is_free = self.take_name(&object);
        if is_free {
            self.known.push(object);
        }
        is_free
    }

    fn add_transformers(&mut self) {
        if self.uses(Feature::Metadata) {
            self.add_metadata();
        }
        if self.uses(Feature::Affixes) {
            let prefix = pick(self.rng, &["x-", "z-"]);
            let suffix = pick(self.rng, &["-2", "-b"]);
            self.set_some(0.6, json!({"namePrefix": prefix, "nameSuffix": suffix}));
        }
        if self.uses(Feature::Configurations) {
            let rules = name_references(self.rng, &self.known);
            self.write_file("references.yaml", rules.to_string());
            self.add("configurations", "references.yaml");
            self.set_some(0.8, json!({"nameSuffix": "-c"}));
        }
        for n in 0..2 {
            if n > 0 && self.rng.bool() {
                break;
            }
            if self.uses(Feature::Patches) {
                self.add_patch(&format!("patch-{n}"));
            }
            if self.uses(Feature::Replacements) {
                self.add_replacement(&format!("replacement-{n}"));
            }
            if self.uses(Feature::Transformers) {
                let settings = built_in_transformer(self.rng, &self.known);
                self.add_transformer(&format!("transformer-{n}"), settings);
            }
        }
    }

    fn add_metadata(&mut self) {
        let rng = &mut *self.rng;
        let mut labels = json!({
            "pairs": pairs(rng),
            "includeSelectors": rng.bool(),
            "includeTemplates": rng.bool(),
        });
        if rng.usize(..4) == 0 {
            labels["fields"] = label_fields(rng, &self.known);
        }
        let fields = json!({
            "namespace": pick(rng, &NAMESPACES),
            "commonLabels": pairs(rng),
            "commonAnnotations": pairs(rng),
            "labels": [labels],
        });
        self.set_some(0.4, fields);
    }

    fn add_transformer(&mut self, name: &str, mut config: Value) {
        config["apiVersion"] = "builtin".into();
        config["metadata"]["name"] = name.into();
        self.add_config(
            "transformers",
            name,
            serde_yaml::to_string(&config).unwrap(),
        );
    }

    fn add_patch(&mut self, name: &str) {
        let object = pick(self.rng, &self.known);
        let is_merge = self.rng.usize(..3) > 0;
        let patch = if is_merge {
            merge_patch(self.rng, &object)
        } else {
            json_patch(self.rng)
        };
        let (file, text) = (format!("{name}-text.yaml"), as_yaml(self.rng, &patch));
        self.write_file(&file, &text);
        let (key, source) = pick(self.rng, &[("path", file), ("patch", text)]);
        let mut entry = json!({key: source, "target": selector(self.rng, &object)});
        match (is_merge, self.rng.usize(..5)) {
            (true, 0) => self.add("patchesStrategicMerge", source),
            (true, 1) => self.add("patches", json!({key: source})),
            (false, 0) => {
                entry["target"]["name"] = object["metadata"]["name"].clone();
                self.add("patchesJson6902", entry);
            }
            (_, 2) => {
                self.add_transformer(name, joined(entry, json!({"kind": "PatchTransformer"})))
            }
            _ => {
                let options = json!({"options": {"allowNameChange": true}});
                let entry = joined(entry, some_of(self.rng, 0.2, options));
                self.add("patches", entry);
            }
        }
    }

    fn add_replacement(&mut self, name: &str) {
        let mut entry = replacement(self.rng, &self.known);
        if self.rng.usize(..3) == 0 {
            let content = pick(self.rng, &[json!([entry]), entry]);
            self.write_file(&format!("{name}.json"), content.to_string());
            entry = json!({"path": format!("{name}.json")});
        }
        if self.rng.usize(..3) == 0 {
            let config = json!({"kind": "ReplacementTransformer", "replacements": [entry]});
            self.add_transformer(name, config);
        } else {
            self.add("replacements", entry);
        }
    }
}
