//! The schema of the document, made from the types in [`raw`](super::raw).

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

use super::raw::PolicyGenerator;

/// A JSON Schema for editors. It allows what people write, such as `4.10` for text and `yes` for a
/// Boolean.
pub fn json_schema() -> Value {
    let mut schema = generate(SchemaSettings::draft07(), &mut |schema| {
        // Any field may be left empty, but schemars knows only that it may be left out.
        for field in schema
            .get_mut("properties")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flat_map(|fields| fields.values_mut())
        {
            let mut types = field["type"]
                .as_array()
                .cloned()
                .unwrap_or_else(|| vec![field["type"].clone()]);
            types.push("null".into());
            field["type"] = types.into();
            field
                .get_mut("enum")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|words| words.extend([json!(""), Value::Null]));
        }
    });
    schema["required"] = json!(["apiVersion", "kind", "policyDefaults", "policies"]);
    schema
}

/// The same schema in the structural form that a CRD uses, where a field has one type or none.
pub fn openapi_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.meta_schema = None);
    generate(settings, &mut |schema| {
        if schema
            .get("additionalProperties")
            .is_some_and(Value::is_boolean)
            && schema.remove("additionalProperties") == Some(true.into())
        {
            schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
        }
        match schema
            .get("type")
            .and_then(Value::as_array)
            .map(|types| types[0].clone())
        {
            Some(usual) if usual == "object" => {
                schema.remove("type");
                schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
            }
            Some(usual) => {
                schema.remove("pattern");
                schema.insert("type".into(), usual);
            }
            None => {}
        }
    })
}

fn generate(settings: SchemaSettings, adjust: &mut dyn FnMut(&mut Schema)) -> Value {
    fn visit(schema: &mut Schema, adjust: &mut dyn FnMut(&mut Schema)) {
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
