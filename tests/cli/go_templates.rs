//! Go templates in `check`, `resolve` and `preview`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: policies}\n\
    stringData: {word: swordfish}\n";
const VALUES: &str = "apiVersion: v1\nkind: ConfigMap\n\
    metadata: {name: values, namespace: policies}\n\
    data: {dev: small, owner: O'Neil}\n";
const ON_DEV: &str = "resolve . --inventory fleet.yaml --cluster dev-1";

fn project(manifest: &str) -> Sandbox {
    let fleet = fs::read_to_string(repository("examples/fleet/inventory.yaml")).unwrap();
    let generator = "apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator\n\
        metadata: {name: g}\npolicyDefaults: {namespace: policies}\npolicies:\n\
        - {name: p, placement: {labelSelector: 'env in (dev, prod)'}, \
        manifests: [{path: m.yaml}]}\n";
    Sandbox::new(&[
        (
            "kustomization.yaml",
            "generators: [g.yaml]\nresources: [values.yaml, secret.yaml]\n",
        ),
        ("g.yaml", generator),
        ("m.yaml", manifest),
        ("values.yaml", VALUES),
        ("secret.yaml", SECRET),
        ("fleet.yaml", &fleet),
        (
            "spoke.yaml",
            "{apiVersion: v1, kind: Namespace, metadata: {name: ops}}",
        ),
    ])
}

/// A project whose manifest has this value on line 5, from column 7.
fn with_value(value: &str) -> Sandbox {
    project(&format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c, namespace: ops}}\ndata:\n  a: \
         '{value}'\n"
    ))
}

fn call(sandbox: &Sandbox, command: &str) -> Output {
    sandbox.run(&Vec::from_iter(command.split(' ')))
}

/// Each finding as `code line:column clusters`.
fn findings(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let answer = call(sandbox, &format!("check --format json{options}")).json();
    let describe = |finding: &Value| {
        let clusters = finding
            .get("clusters")
            .map_or(String::new(), |names| format!(" {names}"));
        let code = finding["code"].as_str().unwrap();
        format!("{code} {}:{}{clusters}", finding["line"], finding["column"])
    };
    items(&answer["diagnostics"]).iter().map(describe).collect()
}

#[test]
fn the_text_alone_shows_mistakes_at_their_columns() {
    for (value, expected) in [
        ("{{ uper 1 }}", "template-syntax 5:10"),
        ("x {{ if now }}", "template-syntax 5:9"),
        ("{{hub $a := 1 hub}}{{ $a }}", "template-syntax 5:29"),
        (
            "{{hub .ManagedClusterName hub}}{{ lower }}",
            "template-fails 5:41",
        ),
        (
            "{{ if now }}{{ else }}{{ trunc \"1\" \"a\" }}{{ end }}",
            "template-fails 5:38",
        ),
        (
            "{{hub fromConfigMap \"\" \"values\" \"no\" hub}}",
            "template-missing-value 5:13",
        ),
        (
            "{{hub fromConfigMap \"\" \"values\" \"owner\" hub}}",
            "template-fails 5:13",
        ),
    ] {
        assert_eq!(findings(&with_value(value), ""), [expected], "{value}");
    }
}

#[test]
fn what_depends_on_unknown_data_is_no_mistake() {
    for value in [
        "{{ if now }}{{ fail \"guard\" }}{{ end }}",
        "{{ $a := 1 }}{{ if now }}{{ $a = \"x\" }}{{ end }}{{ upper $a }}",
        "{{ $last := 0 }}{{ range (lookup \"v1\" \"Pod\" \"\" \"\").items }}\
         {{ if .spec }}{{ $last.kind }}{{ end }}{{ $last = . }}{{ end }}",
        "{{hub fromConfigMap \"\" \"values\" \"no\" | default \"x\" hub}}",
        "{{ add {{hub .ManagedClusterLabels.nodes hub}} 1 }}",
    ] {
        assert_eq!(findings(&with_value(value), ""), [""; 0], "{value}");
    }
}

#[test]
fn a_finding_is_said_once_with_its_clusters() {
    let sandbox = with_value("{{hub fromConfigMap \"\" \"values\" .ManagedClusterLabels.env hub}}");
    sandbox.replace("fleet.yaml", "taints:", "ignored:");
    let expected = [r#"template-missing-value 5:13 ["prod-1","prod-2"]"#];
    assert_eq!(findings(&sandbox, " --inventory fleet.yaml"), expected);
}

#[test]
fn an_unknown_value_spoils_only_what_depends_on_it() {
    let hub = |value: &str, options: &str| {
        let answer = call(
            &with_value(value),
            &format!("{ON_DEV} --format json{options}"),
        )
        .ok();
        answer.json()["policies"][0]["templates"][0]["hub"].to_string()
    };
    assert!(hub("{{hub now.Year hub}}", "").contains("undetermined"));
    assert!(hub("{{hub now.Year hub}}", " --now 2031-01-01T00:00:00Z").contains("2031"));
    assert!(hub("{{hub (dict \"a\" now \"b\" \"known\").b hub}}", "").contains(r#""a":"known""#));
    let changed = "{{hub $d := dict hub}}{{hub if now hub}}{{hub $_ := set $d \"k\" 1 hub}}\
        {{hub end hub}}{{hub len $d hub}}";
    assert!(hub(changed, "").contains("undetermined"));
}

#[test]
fn a_secret_stays_hidden_through_functions_and_errors() {
    let word = "((lookup \"v1\" \"Secret\" \"\" \"login\").data.word | base64dec)";
    for value in [
        "{{hub WORD hub}}",
        "{{hub list WORD | toJson | fromJson | first | printf \"a%s\" hub}}",
        "{{hub dict WORD 1 | toJson | toLiteral hub}}",
        "{{hub $d := dict hub}}{{hub $_ := set $d WORD 1 hub}}{{hub keys $d hub}}",
        "{{hub printf \"[&a %s, *a]\" WORD | toLiteral hub}}",
        "{{hub fail WORD hub}}",
        "{{hub semver WORD hub}}",
        "{{hub fromConfigMap \"\" \"values\" WORD | printf \"%s%s\" WORD hub}}",
        "{{ {{hub WORD hub}} }}",
        "{{ fail \"{{hub WORD hub}}\" }}",
        "{{ \"{{hub fromSecret \"\" \"login\" \"word\" hub}}\" | base64dec }}",
    ] {
        let sandbox = with_value(&value.replace("WORD", word));
        let resolve = format!("{ON_DEV} --spoke dev-1=spoke.yaml");
        for command in [
            resolve.clone(),
            format!("{resolve} --objects"),
            format!("{resolve} --format json"),
            "check --inventory fleet.yaml".into(),
            "preview . --inventory fleet.yaml".into(),
        ] {
            call(&sandbox, &command)
                .never_shows("swordfish")
                .never_shows("c3dvcmRmaXNo");
        }
        let shown = call(&sandbox, &format!("{resolve} --format json --show-secrets"));
        assert!(shown.stdout.contains("swordfish"), "{value}");
    }
}

#[test]
fn a_password_with_braces_is_not_quoted() {
    let sandbox = project(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: ops}\n\
        stringData: {word: 'a{{swordfish}}'}\n",
    );
    for command in [
        "check",
        &format!("{ON_DEV} --spoke dev-1=spoke.yaml --format json"),
    ] {
        call(&sandbox, command).exits(1).never_shows("swordfish");
    }
}

#[test]
fn a_stored_coverage_keeps_its_meaning() {
    let spoke = format!("dev-1={}", repository("testdata/export-coverage").display());
    for (value, expected) in [
        (
            "{{ (lookup \"tools.example/v2\" \"Lathe\" \"any\" \"big\").spec.rpm }}",
            r#""a":"900""#,
        ),
        (
            "{{ len (lookup \"v1\" \"ConfigMap\" \"ops\" \"c\") }}",
            r#""a":"0""#,
        ),
        (
            "{{ lookup \"v2\" \"ConfigMap\" \"ops\" \"c\" }}",
            "there is no kind",
        ),
        (
            "{{ lookup \"tools.example/v1\" \"Drill\" \"\" \"\" }}",
            "there is no kind",
        ),
        (
            "{{ lookup \"v1\" \"Pod\" \"ops\" \"c\" }}",
            "does not cover the kind `Pod`",
        ),
    ] {
        let mut arguments = Vec::from_iter(ON_DEV.split(' '));
        arguments.extend(["--format", "json", "--spoke", &spoke]);
        let answer = with_value(value).run(&arguments).json();
        let managed = answer["policies"][0]["templates"][0]["managed"].to_string();
        assert!(managed.contains(expected), "{value} gives {managed}");
    }
}

#[test]
fn a_runaway_template_is_stopped() {
    for value in [
        "{{ $s := \"x\" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}",
        "{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l }}",
        "{{ $d := dict }}{{ set $d \"self\" $d }}",
        "{{ define \"a\" }}{{ template \"a\" }}{{ end }}{{ template \"a\" }}",
        "{{ $l := list }}{{ range 9999999 }}{{ $l = dict 1 $l }}{{ end }}",
    ] {
        call(&with_value(value), "check")
            .exits(1)
            .prints("template-limit");
    }
}

#[test]
fn preview_follows_a_templated_action() {
    let manifest = "apiVersion: policy.open-cluster-management.io/v1\nkind: ConfigurationPolicy\n\
        metadata: {name: c}\nspec:\n  object-templates: []\n  remediationAction: >-\n    \
        {{hub eq .ManagedClusterLabels.env \"dev\" | ternary \"enforce\" \"inform\" hub}}\n";
    let policy = |manifest: &str| {
        let answer = call(
            &project(manifest),
            "preview . --inventory fleet.yaml --format json",
        );
        answer.ok().json()["policies"][0].clone()
    };
    let known = policy(manifest);
    assert_eq!(
        known["clusters"][0],
        json!({"name": "dev-1", "remediationAction": "enforce"})
    );
    assert_eq!(
        known["clusters"][1],
        json!({"name": "prod-1", "remediationAction": "inform"})
    );
    let unknown = policy(&manifest.replace("\"dev\"", "(randAlpha 3)"));
    assert_eq!(unknown["undetermined"][0]["name"], "dev-1");
}

#[test]
fn a_field_of_the_hub_in_a_raw_template_is_reported_even_if_tested() {
    for action in [
        "{{ if eq .ManagedClusterName \"a\" }}{{ end }}",
        "{{ .ManagedClusterName }}",
    ] {
        let entry = format!(
            "- complianceType: musthave\n    objectDefinition:\n      apiVersion: v1\n      \
             kind: Namespace\n      metadata:\n        name: ops{action}"
        );
        let sandbox = project(&format!("object-templates-raw: |\n  {entry}\n"));
        call(&sandbox, "check")
            .prints("only the hub has it")
            .prints("0 errors, 1 warning");
    }
}

#[test]
fn a_field_of_the_hub_that_makes_a_raw_template_fail_is_said_once() {
    let sandbox = project("object-templates-raw: |\n  {{ index .ManagedClusterLabels \"a\" }}\n");
    call(&sandbox, "check")
        .prints("only the hub has it")
        .prints("1 error, 0 warnings");
}

#[test]
fn trouble_on_the_hub_hides_no_mistake_on_the_cluster() {
    let sandbox = with_value("{{hub fromConfigMap \"\" \"absent\" \"k\" hub}}{{ uper 1 }}");
    sandbox.write("more.yaml", VALUES);
    let options = "check --inventory fleet.yaml --inventory more.yaml";
    call(&sandbox, options)
        .prints("`policies/absent`")
        .prints("`uper`");

    let unknown = "{{hub (lookup \"v1\" \"Service\" \"\" \"s\").spec.a hub}}";
    let sandbox = with_value(&format!(
        "{unknown}{{{{ fromSecret \"ops\" \"absent\" \"k\" }}}}"
    ));
    call(&sandbox, "check")
        .ok()
        .prints("undetermined: policies/p: ");
    let options = "check --inventory fleet.yaml --spoke dev-1=secret.yaml";
    call(&sandbox, options)
        .exits(1)
        .prints("there is no Secret `ops/absent`");
}

#[test]
fn what_is_undetermined_is_named_without_its_secrets() {
    let kind = "(fromSecret \"policies\" \"login\" \"word\" | base64dec)";
    let sandbox = with_value(&format!("{{{{ lookup \"v1\" {kind} \"ops\" \"x\" }}}}"));
    call(
        &sandbox,
        &format!("{ON_DEV} --spoke dev-1=secret.yaml --objects"),
    )
    .says("ConfigMap ops/c is left out")
    .never_shows("swordfish");
}

#[test]
fn a_config_map_with_many_keys_is_read_and_changed_like_any_other() {
    let sandbox = with_value(
        r#"{{hub $d := (lookup "v1" "ConfigMap" "" "values").data hub}}{{hub $d.k7 hub}} {{hub len $d hub}} {{hub hasKey $d "no" hub}} {{hub $_ := set $d "k7" "new" hub}}{{hub $_ := unset $d "k8" hub}}{{hub $d.k7 hub}} {{hub $d.k9 hub}} {{hub keys $d | len hub}}"#,
    );
    let keys = String::from_iter((0..98).map(|n| format!("k{n}: v{n}, ")));
    sandbox.replace("values.yaml", "{dev: ", &format!("{{{keys}dev: "));
    call(&sandbox, ON_DEV).ok().prints("v7 100 false new v9 99");
}
