//! What goes into a Policy's templates.

use serde_json::{Value, json};

use crate::support::*;

/// Generates the policy `a` with these fields, beside `cm.yaml` and an `m.yaml` of this text.
fn generate(fields: &str, manifest: &str) -> Output {
    let sandbox = Sandbox::with_generator(&policies(&format!("{{name: a, {fields}}}")));
    sandbox.write("m.yaml", manifest);
    sandbox.run(&["gen.yaml"])
}

fn policy_spec(output: Output) -> Value {
    output.ok().objects()[0]["spec"].take()
}

#[test]
fn kyverno_is_reported_on_with_either_kind_of_placement() {
    let manifest = "{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {name: k}}";
    for field in ["labelSelector", "clusterSelector"] {
        let spec =
            policy_spec(generate(&format!("placement: {{{field}: a}}, manifests: [{{path: m.yaml}}]"), manifest));
        assert_eq!(spec["policy-templates"][1]["objectDefinition"]["metadata"], json!({"name": "inform-kyverno-k"}));
    }
}
