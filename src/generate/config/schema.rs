//! The schema of the document, made from the types in `raw`.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::raw::PolicyGenerator;
use crate::api::kube::selector::{USUAL_OPERATORS, operator_words};

/// A JSON Schema for editors. It allows what people write, such as `4.10` for text and `yes` for a
/// Boolean.
pub fn json_schema() -> Value {
    let mut schema = generate(SchemaSettings::draft07(), adjust_for_editors);
    schema["required"] = json!(["apiVersion", "kind", "policyDefaults", "policies"]);
    let defaults = &mut schema["properties"]["policyDefaults"]["properties"];
    for (name, value) in built_in_defaults().as_object().into_iter().flatten() {
        defaults[name]["default"] = value.clone();
    }
    schema
}

/// What `policyDefaults` has unless it says otherwise. Every other level inherits.
fn built_in_defaults() -> Value {
    json!({
        "categories": ["CM Configuration Management"],
        "controls": ["CM-2 Baseline Configuration"],
        "standards": ["NIST SP 800-53"],
        "complianceType": "musthave",
        "remediationAction": "inform",
        "severity": "low",
        "consolidateManifests": true,
        "copyPolicyMetadata": true,
        "generatePolicyPlacement": true,
        "informGatekeeperPolicies": true,
        "informKyvernoPolicies": true,
        "disabled": false,
        "generatePlacementWhenInSet": false,
        "ignorePending": false,
        "orderManifests": false,
        "orderPolicies": false,
    })
}

/// A selector has several short forms too, so only the two keys of the long one are described.
fn selector_fields() -> Value {
    let scalar = json!({"type": ["string", "number", "boolean", "null"]});
    let mut operators = words_in_any_case(&operator_words().map(Value::from));
    operators[0]["enum"] = json!(operator_words()[..USUAL_OPERATORS]);
    json!({
        "matchLabels": {
            "description": "Labels that must have these values.",
            "type": ["object", "null"],
            "additionalProperties": scalar,
        },
        "matchExpressions": {
            "description": "Requirements that must all hold.",
            "type": ["array", "null"],
            "items": {
                "type": "object",
                "required": ["key", "operator"],
                "additionalProperties": false,
                "properties": {
                    "key": {"description": "The label's key.", "type": scalar["type"]},
                    "operator": {"description": "How the label is tested.", "anyOf": operators},
                    "values": {"description": "For `In` and `NotIn`.", "type": ["array", "null"], "items": scalar},
                },
            },
        },
    })
}

/// An editor offers the usual spelling of each word, and accepts the others.
fn words_in_any_case(words: &[Value]) -> Value {
    let mut usual = Vec::from_iter(words.iter().filter_map(Value::as_str));
    usual.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    let letters = |word: &&str| {
        String::from_iter(
            word.chars()
                .map(|c| format!("[{}{}]", c.to_ascii_uppercase(), c.to_ascii_lowercase())),
        )
    };
    let pattern = format!(
        "^({})?$",
        Vec::from_iter(usual.iter().map(letters)).join("|")
    );
    json!([{"enum": usual}, {"type": ["string", "null"], "pattern": pattern}])
}

/// [`json_schema`] in the structural form that a CRD uses, where a field has one type or none.
pub fn openapi_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.meta_schema = None);
    generate(settings, make_structural)
}

/// Any field may be left empty, but schemars knows only that it may be left out. Nor does it know
/// which are required, as every field is optional until it is validated.
fn adjust_for_editors(schema: &mut Schema) {
    let Some(Value::Object(fields)) = schema.get_mut("properties") else {
        return;
    };
    for field in fields.values_mut() {
        let mut types = match &field["type"] {
            Value::Array(types) => types.clone(),
            only => vec![only.clone()],
        };
        types.push("null".into());
        field["type"] = types.into();
        if let Some(Value::Array(words)) = field.as_object_mut().and_then(|it| it.remove("enum")) {
            field["anyOf"] = words_in_any_case(&words);
        }
    }
    for (name, field) in fields.iter_mut() {
        match name.as_str() {
            "labelSelector" | "claimSelector" | "clusterSelector" | "clusterSelectors"
            | "objectSelector" => field["properties"] = selector_fields(),
            "namespaceSelector" => {
                field["properties"]["matchExpressions"] =
                    selector_fields()["matchExpressions"].take()
            }
            "policyDefaults" => field["required"] = json!(["namespace"]),
            "manifests" => field["items"]["required"] = json!(["path"]),
            "policies" if field["items"]["type"] == "object" => {
                field["items"]["required"] = json!(["name", "manifests"])
            }
            "policySets" | "dependencies" | "extraDependencies"
                if field["items"]["type"] == "object" =>
            {
                field["items"]["required"] = json!(["name"])
            }
            _ => {}
        }
    }
}

fn make_structural(schema: &mut Schema) {
    const PRESERVE_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
    if let Some(&Value::Bool(takes_any_field)) = schema.get("additionalProperties") {
        schema.remove("additionalProperties");
        if takes_any_field {
            schema.insert(PRESERVE_UNKNOWN.into(), true.into());
        }
    }
    let Some(Value::Array(types)) = schema.get("type") else {
        return;
    };
    let usual = types[0].clone();
    if usual == "object" {
        schema.remove("type");
        schema.insert(PRESERVE_UNKNOWN.into(), true.into());
    } else {
        schema.remove("pattern");
        schema.insert("type".into(), usual);
    }
}

fn generate(settings: SchemaSettings, adjust: fn(&mut Schema)) -> Value {
    fn visit(schema: &mut Schema, adjust: fn(&mut Schema)) {
        if schema.as_bool().is_none() {
            transform_subschemas(&mut |inner: &mut Schema| visit(inner, adjust), schema);
            schema.remove("default");
            adjust(schema);
        }
    }
    let settings = settings.with(|settings| settings.inline_subschemas = true);
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<PolicyGenerator>();
    visit(&mut schema, adjust);
    schema.to_value()
}
