//! Secrets in `object-templates-raw`: their values are hidden, and the rest is shown.

use crate::support::policy_text::*;
use crate::support::*;

const RAW: &str = r#"object-templates-raw: |
  - complianceType: musthave
    objectDefinition:
      apiVersion: v1
      kind: Secret
      metadata: {name: pull, namespace: ops}
      stringData: {password: hunter1}
      data:
        token: '{{hub fromSecret "" "pull" "token" hub}}'
  - complianceType: musthave
    objectDefinition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: access, namespace: ops}
      data:
        role: viewer
        copy: '{{hub (lookup "v1" "Secret" "" "pull").data.token | base64dec hub}}'
"#;

/// Its token is `hunter3`.
const ON_HUB: &str = "---\n{apiVersion: v1, kind: Secret, \
    metadata: {name: pull, namespace: policies}, data: {token: aHVudGVyMw==}}\n";

fn with_raw(raw: &str) -> Sandbox {
    let fleet = std::fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let generator = generator(
        "policyDefaults: {namespace: policies, placement: {labelSelector: env=prod}}\n\
         policies: [{name: a, manifests: [{path: raw.yaml}]}]",
    );
    let sandbox = Sandbox::new(&[("fleet.yaml", &format!("{fleet}{ON_HUB}"))]);
    for side in ["old", "new"] {
        sandbox.write(&format!("{side}/gen.yaml"), &generator);
        sandbox.write(&format!("{side}/raw.yaml"), raw);
    }
    sandbox
}

fn without_secrets(output: Output) -> Output {
    output.never_shows("hunter").never_shows("aHVudGVy")
}

#[test]
fn a_change_beside_a_secret_shows_and_so_does_that_the_secret_changed() {
    let sandbox = with_raw(RAW);
    sandbox.replace("new/raw.yaml", "viewer", "admin");
    sandbox.replace("new/raw.yaml", "hunter1", "hunter2");
    for more in [&[][..], &["--inventory", "fleet.yaml"]] {
        let output = sandbox.run(&[&["diff", "old", "new"], more].concat());
        let plan = without_secrets(output).exits(1).stdout;
        // Once for the clusters, and once for the hub.
        for line in ["role: admin", "password: (hidden, changed)"] {
            assert_eq!(plan.matches(line).count(), 2, "{plan}");
        }
    }
}

#[test]
fn resolve_hides_only_what_the_hub_has_taken_from_a_secret() {
    let options = [
        "--inventory",
        "fleet.yaml",
        "--cluster",
        "dev-1",
        "--policy",
        "a",
    ];
    let output = with_raw(RAW).run(&[&["resolve", "new"], &options[..]].concat());
    without_secrets(output.ok())
        .prints("role: viewer")
        .prints("copy: '(hidden)'");
}

#[test]
fn a_live_value_that_a_failing_raw_template_would_fill_is_hidden() {
    let entry = "- complianceType: musthave\n  objectDefinition:\n    apiVersion: v1\n    \
        kind: ConfigMap\n    metadata: {name: access, namespace: ops}\n    data:\n";
    let read = r#"fromSecret "ops" "gone" "key""#;
    for (data, shows_other_fields) in [
        (format!("      copy: '{{{{ {read} }}}}'"), true),
        (format!("      {{{{ {read} }}}}"), false),
        (format!("      [{{{{ {read} }}}}"), false),
    ] {
        let raw = serde_json::Value::from(format!("{entry}{data}\n"));
        let failing = configuration("a", &[], &format!("object-templates-raw: {raw}"));
        let failing = failing.replace("object-templates: [], ", "");
        let other = simple_policy("b", &must_have(&config_map("access", "role: admin")), "");
        let live = config_map("access", "role: viewer, copy: hunter1");
        let sandbox = Sandbox::new(&[
            ("policies.yaml", &(policy("a", &failing, "") + &other)),
            ("cluster.yaml", &format!("{WHOLE_CLUSTER}---\n{live}")),
        ]);
        let arguments = ["dry-run", "policies.yaml", "--spoke", "c=cluster.yaml"];
        let output = sandbox.run(&[&arguments[..], &["--format", "json"]].concat());
        let output = without_secrets(output).prints("\"update\"");
        assert_eq!(
            output.stdout.contains("\"role\":\"admin\""),
            shows_other_fields,
            "{output:#?}"
        );
    }
}
