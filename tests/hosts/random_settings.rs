//! Seeded selectors, replacements and configurations that mostly fit the objects at hand.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::random_objects::*;
use crate::support::pick;

/// A selector that is likely to match `object`.
pub fn selector(rng: &mut Rng, object: &Value) -> Value {
    let patterns = ["web.*", "db|web", "w.b", "we?b-[0-9]", "web db", "x-.+"];
    let name = match rng.usize(..2) {
        0 => object["metadata"]["name"].clone(),
        _ => pick(rng, &patterns).into(),
    };
    let narrower = json!({
        "name": name,
        "namespace": pick(rng, &NAMESPACES),
        "labelSelector": pick(rng, &["app!=z", "tier = front", "app in (x, z),tier==front"]),
        "version": "v1",
    });
    let mut selector = joined(json!({"kind": object["kind"]}), some_of(rng, 0.2, narrower));
    if rng.usize(..20) == 0 {
        selector["annotationSelector"] = "note=a".into();
    }
    selector
}

/// The path to a random field of an object, and that field.
fn field_path<'a>(rng: &mut Rng, object: &'a Value, is_target: bool) -> (String, &'a Value) {
    let (mut steps, mut field) = (Vec::new(), object);
    loop {
        let mut children: Vec<(String, &Value)> = Vec::new();
        for (key, value) in field.as_object().into_iter().flatten() {
            let step = if key.contains('.') && rng.bool() {
                format!("[{key}]")
            } else {
                key.replace('.', "\\.")
            };
            if !steps.is_empty() || (key != "apiVersion" && key != "kind") {
                children.push((step, value));
            }
        }
        for (index, item) in field.as_array().into_iter().flatten().enumerate() {
            let step = match (item["name"].as_str(), rng.usize(..3)) {
                (Some(name), 0) => format!("[name={name}]"),
                (_, 1) if is_target => "*".into(),
                _ => index.to_string(),
            };
            children.push((step, item));
        }
        if children.is_empty() || (steps.len() > 1 && rng.usize(..12) == 0) {
            return (steps.join("."), field);
        }
        let (step, child) = pick(rng, &children);
        steps.push(step);
        field = child;
    }
}

/// A path whose field passes a test, if a few tries find one.
fn fitting_path<'a>(
    rng: &mut Rng,
    object: &'a Value,
    is_target: bool,
    fits: impl Fn(&Value) -> bool,
) -> (String, &'a Value) {
    for _ in 0..8 {
        let (path, field) = field_path(rng, object, is_target);
        if fits(field) {
            return (path, field);
        }
    }
    field_path(rng, object, is_target)
}

fn identity(rng: &mut Rng, object: &Value) -> Value {
    let metadata = &object["metadata"];
    let mut identity = json!({"kind": object["kind"], "name": metadata["name"]});
    if metadata["namespace"].is_string() && rng.bool() {
        identity["namespace"] = metadata["namespace"].clone();
    }
    identity
}

fn replacement_target(rng: &mut Rng, object: &Value, value: &Value) -> Value {
    let is_collection = |field: &Value| field.is_object() || field.is_array();
    let fits = |field: &Value| {
        if is_collection(value) {
            return is_collection(field);
        }
        field.is_string() || (field.is_i64() && value.is_i64())
    };
    let (mut path, _) = fitting_path(rng, object, true, fits);
    let mut options = json!({});
    let mut select = identity(rng, object);
    if rng.usize(..3) == 0 {
        options["create"] = true.into();
        select = selector(rng, object);
        let new = [
            "metadata.annotations.[a.b/c]",
            "metadata.labels.copy",
            "extra2.0.deep",
            "spec.list.[name=web].n",
        ];
        path = pick(rng, &new).into();
    }
    if !is_collection(value) && rng.usize(..3) == 0 {
        options["delimiter"] = pick(rng, &["-", ".", "e"]).into();
        options["index"] = rng.i32(-1..3).into();
    }
    let mut target = json!({"select": select, "fieldPaths": [path], "options": options});
    if rng.usize(..5) == 0 {
        let rejected = json!({"name": pick(rng, &NAMES), "labelSelector": "app=x"});
        target["reject"] = json!([some_of(rng, 0.6, rejected)]);
    }
    target
}

pub fn replacement(rng: &mut Rng, known: &[Value]) -> Value {
    let object = &known[rng.usize(..known.len())];
    let (path, mut value) = fitting_path(rng, object, false, |field| !field.is_null());
    let mut source = joined(identity(rng, object), json!({"fieldPath": path}));
    if value.is_string() && rng.usize(..4) == 0 {
        let index = pick(rng, &[0, 0, 0, 1]);
        source["options"] = json!({"delimiter": pick(rng, &["-", ":", "e"]), "index": index});
    }
    let mut replacement = json!({"source": source});
    let given = json!(pick(rng, &["given", "8", "true"]));
    if rng.usize(..8) == 0 {
        value = &given;
        replacement = json!({"sourceValue": given});
    }
    let target = |_| {
        let object = &known[rng.usize(..known.len())];
        replacement_target(rng, object, value)
    };
    let mut targets: Vec<Value> = (0..2).map(target).collect();
    targets.truncate(rng.usize(1..3));
    replacement["targets"] = targets.into();
    replacement
}

/// Field specs for some of these paths, each for all kinds or for that of a known object.
fn field_specs(rng: &mut Rng, known: &[Value], paths: &[&str], odds_of_create: f32) -> Value {
    let mut specs = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        if index == 0 || rng.bool() {
            let kind = json!({"kind": pick(rng, known)["kind"]});
            let spec = json!({"path": path, "create": rng.f32() < odds_of_create});
            specs.push(joined(spec, some_of(rng, 0.5, kind)));
        }
    }
    specs.into()
}

pub fn label_fields(rng: &mut Rng, known: &[Value]) -> Value {
    field_specs(rng, known, &["spec/more/labels"], 0.7)
}

/// The kind and the settings of a transformer other than for patches and replacements.
pub fn built_in_transformer(rng: &mut Rng, known: &[Value]) -> Value {
    match rng.usize(..4) {
        0 => {
            let kind = pick(rng, &["PrefixSuffix", "PrefixSuffix", "Prefix", "Suffix"]);
            let paths = ["metadata/name", "spec/uses/name", "spec/list/name"];
            let settings = json!({
                "kind": format!("{kind}Transformer"),
                "fieldSpecs": field_specs(rng, known, &paths, 0.0),
            });
            joined(
                settings,
                some_of(rng, 0.7, json!({"prefix": "x-", "suffix": "-2"})),
            )
        }
        1 => {
            let paths = [
                "metadata/labels",
                "spec/template/metadata/labels",
                "subjects[]/labels",
            ];
            let specs = field_specs(rng, known, &paths, 0.7);
            json!({"kind": "LabelTransformer", "labels": pairs(rng), "fieldSpecs": specs})
        }
        2 => {
            let specs = field_specs(rng, known, &["metadata/annotations", r"spec/a\/b"], 0.6);
            let kind = "AnnotationsTransformer";
            json!({"kind": kind, "annotations": pairs(rng), "fieldSpecs": specs})
        }
        _ => {
            let paths = [
                "metadata/namespace",
                "spec/uses/namespace",
                "subjects/namespace",
            ];
            let options = json!({
                "fieldSpecs": field_specs(rng, known, &paths, 0.5),
                "unsetOnly": rng.bool(),
                "setRoleBindingSubjects": pick(rng, &["none", "defaultOnly", "allServiceAccounts"]),
            });
            let metadata = json!({"namespace": pick(rng, &NAMESPACES)});
            let settings = json!({"kind": "NamespaceTransformer", "metadata": metadata});
            joined(settings, some_of(rng, 0.6, options))
        }
    }
}

pub fn name_references(rng: &mut Rng, known: &[Value]) -> Value {
    let fields = [
        ("Widget", "spec/uses"),
        ("Widget", "spec/list/name"),
        ("Gadget", "spec/uses/name"),
        ("Gadget", "spec/list"),
        ("ClusterRoleBinding", "subjects/namespace"),
        ("RoleBinding", "subjects/name"),
        ("Deployment", "spec/template/spec/containers/args"),
        ("PlacementBinding", "subjects/name"),
    ];
    let mut rules = Vec::new();
    for _ in 0..3 {
        let mut specs = Vec::new();
        for (kind, path) in fields {
            if rng.bool() {
                specs.push(json!({"kind": kind, "path": path}));
            }
        }
        let kinds = [
            pick(rng, known)["kind"].clone(),
            pick(rng, known)["kind"].clone(),
        ];
        let kind = pick(rng, &[&kinds[..], &["Policy".into()]].concat());
        let rule = json!({"kind": kind, "fieldSpecs": specs});
        rules.push(joined(rule, some_of(rng, 0.3, json!({"version": "v1"}))));
    }
    json!({"nameReference": rules})
}

pub fn generator_options(rng: &mut Rng) -> Value {
    let options = json!({
        "labels": pairs(rng),
        "annotations": {"note": pick(rng, &["a", "7"])},
        "disableNameSuffixHash": rng.bool(),
        "immutable": rng.bool(),
    });
    some_of(rng, 0.4, options)
}
