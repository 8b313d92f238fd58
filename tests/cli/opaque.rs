//! What templates make of data that is known only in part: a Secret's value that is not exported,
//! a Secret that is still to be made, and the claims that the hub has of a cluster.

use serde_json::Value;

use crate::support::policy_text::*;
use crate::support::*;

const KEYS: &str = "data: {a: (not exported), b: (not exported)}";
const FROM_HUB: &str = r#"{{hub fromSecret "" "db" "a" hub}}"#;
const FROM_CLUSTER: &str = r#"{{ fromSecret "ops" "db" "a" }}"#;

fn fleet(claims: &[&str]) -> String {
    let group = "apiVersion: cluster.open-cluster-management.io";
    let mut text = stream(&[
        &object("Secret", "db", KEYS).replace("ops", "policies"),
        &format!(
            "{{{group}/v1beta2, kind: ManagedClusterSet, metadata: {{name: all}}, \
             spec: {{clusterSelector: {{selectorType: LabelSelector, labelSelector: {{}}}}}}}}"
        ),
        &format!(
            "{{{group}/v1beta2, kind: ManagedClusterSetBinding, \
             metadata: {{name: all, namespace: policies}}, spec: {{clusterSet: all}}}}"
        ),
    ]);
    for (index, claims) in claims.iter().enumerate() {
        text += &format!(
            "---\n{{{group}/v1, kind: ManagedCluster, metadata: {{name: c{index}}}, \
             spec: {{hubAcceptsClient: true}}, status: {{clusterClaims: [{claims}]}}}}\n"
        );
    }
    text
}

/// A policy for each object, on every cluster.
fn sources(objects: &[&str]) -> String {
    let names = &["p", "q"][..objects.len()];
    let mut text = placed("all", "", names, "");
    for (name, object) in names.iter().zip(objects) {
        text += &simple_policy(name, &must_have(object), "");
    }
    text
}

fn holder(value: &str) -> String {
    config_map("app", &format!("key: '{value}', mode: fast"))
}

fn sandbox(sources: &str, live: &[&str]) -> Sandbox {
    let secret = object("Secret", "db", KEYS);
    let cluster = format!("{WHOLE_CLUSTER}{}{}", stream(&[&secret]), stream(live));
    Sandbox::new(&[
        ("new.yaml", sources),
        ("fleet.yaml", &fleet(&[""])),
        ("cluster.yaml", &cluster),
    ])
}

fn run(sandbox: &Sandbox, words: &str) -> Output {
    let line = format!("{words} --inventory fleet.yaml");
    sandbox.run(&Vec::from_iter(line.split(' ')))
}

fn resolved(sources: &str) -> Output {
    let words = "resolve new.yaml --cluster c0 --spoke c0=cluster.yaml --objects --show-secrets";
    run(&sandbox(sources, &[]), words).ok()
}

fn dry_run(objects: &[&str], live: &[&str]) -> Value {
    let words = "dry-run new.yaml --spoke c0=cluster.yaml --format json";
    run(&sandbox(&sources(objects), live), words).json()
}

fn differs(old: &str, new: &str) -> bool {
    let sandbox = sandbox(new, &[]);
    sandbox.write("old.yaml", old);
    let answer = run(&sandbox, "diff old.yaml new.yaml --format json").json();
    !items(&answer["policies"]).is_empty()
}

#[test]
fn a_value_that_only_fills_a_field_leaves_the_rest_known() {
    for value in [
        FROM_HUB,
        FROM_CLUSTER,
        r#"{{hub (lookup "v1" "Secret" "" "db").data.a | base64dec | protect hub}}"#,
        r#"{{ "{{hub fromSecret "" "db" "a" hub}}" | base64dec }}"#,
        r#"{{ fromSecret "ops" "db" "a" | base64dec | printf "u:%s" | base64enc }}"#,
        r#"{{ fromSecret "ops" "db" "a" | base64dec | indent 2 }}"#,
        r#"{{ dict "k" (fromSecret "ops" "db" "a" | base64dec) | toJson | toLiteral }}"#,
        r#"{{hub copySecretData "" "db" hub}}"#,
    ] {
        resolved(&sources(&[&holder(value)]))
            .prints("mode: fast")
            .prints("NOT_EXPORTED_")
            .says("not exported");
    }
}

#[test]
fn a_value_that_steers_the_template_leaves_it_undetermined() {
    let read = r#"fromSecret "ops" "db" "a""#;
    for object in [
        holder(&format!("{{{{ if {read} }}}}x{{{{ end }}}}")),
        holder(&format!("{{{{ {read} | default \"x\" }}}}")),
        holder(&format!("{{{{ {read} | printf \"%.3s\" }}}}")),
        holder(&format!("{{{{ {read} | base64dec | toLiteral }}}}")),
        holder(&format!("{{{{ eq \"{FROM_HUB}\" \"x\" }}}}")),
        holder(&format!("{{{{ {FROM_HUB} }}}}")),
        config_map("app", &format!("'{FROM_CLUSTER}': x, mode: fast")),
        config_map(&format!("'{FROM_CLUSTER}'"), "mode: fast"),
        config_map(&format!("'{FROM_HUB}'"), "mode: fast"),
    ] {
        resolved(&sources(&[&object]))
            .says("undetermined")
            .never_shows("mode: fast")
            .never_shows("NOT_EXPORTED_");
    }
}

#[test]
fn diff_takes_a_value_for_equal_only_to_itself() {
    let with = |value: &str| sources(&[&holder(value)]);
    let respelt = r#"{{hub fromSecret "policies" "db" "a" hub}}"#;
    assert!(differs(
        &with(FROM_HUB),
        &with(&FROM_HUB.replace("\"a\"", "\"b\""))
    ));
    assert!(!differs(&with(FROM_HUB), &with(respelt)));
    let indented = |width| {
        let value = r#"(lookup "v1" "Secret" "" "db").data.a | base64dec"#;
        with(&format!("{{{{hub {value} | indent {width} hub}}}}"))
    };
    assert!(differs(&indented(2), &indented(4)));
}

#[test]
fn dry_run_doubts_only_the_field_with_the_value() {
    for value in [FROM_HUB, FROM_CLUSTER] {
        let plain = object(
            "Secret",
            "app",
            &format!("stringData: {{key: '{value}', mode: fast}}"),
        );
        let pod = |value: &str, image: &str| {
            let container =
                format!("name: c, image: {image}, env: [{{name: K, value: '{value}'}}]");
            object(
                "Pod",
                "app",
                &format!("spec: {{containers: [{{{container}}}]}}"),
            )
        };
        let secret = |mode| {
            object(
                "Secret",
                "app",
                &format!("data: {{key: eA==, mode: {mode}}}"),
            )
        };
        for (wanted, live, compliance, reason) in [
            (holder(value), holder("x"), "Undetermined", "data.key"),
            (
                holder(value),
                config_map("app", "mode: fast"),
                "Undetermined",
                "data.key",
            ),
            (
                holder(value),
                holder("x").replace("fast", "slow"),
                "NonCompliant",
                "data.mode",
            ),
            (
                holder(value),
                config_map("other", ""),
                "NonCompliant",
                "is missing",
            ),
            (
                plain.clone(),
                secret("ZmFzdA=="),
                "Undetermined",
                "data.key",
            ),
            (plain.clone(), secret("eA=="), "NonCompliant", "data.mode"),
            (pod(value, "a"), pod("x", "a"), "Undetermined", "may differ"),
            (pod(value, "a"), pod("x", "b"), "NonCompliant", "differs"),
        ] {
            let result = &dry_run(&[&wanted], &[&live])["results"][0];
            assert_eq!(result["compliance"], compliance, "{wanted}\n{result:#}");
            assert!(result["reason"].to_string().contains(reason), "{result:#}");
        }
    }
}

#[test]
fn policies_fight_only_over_the_known_fields() {
    let fights = |other: &str| {
        let answer = dry_run(&[&holder(FROM_HUB), other], &[]);
        let is_certain = answer["diagnostics"].to_string().contains("policies-fight");
        (is_certain, !items(&answer["undetermined"]).is_empty())
    };
    assert_eq!(fights(&holder(FROM_HUB)), (false, false));
    assert_eq!(fights(&holder(FROM_CLUSTER)), (false, true));
    assert_eq!(fights(&holder("x")), (false, true));
    assert!(fights(&holder(FROM_HUB).replace("fast", "slow")).0);
}

#[test]
fn each_cluster_gets_its_own_claim_and_one_that_the_hub_lacks_is_undetermined() {
    for function in ["fromClusterClaim", "lookupClusterClaim"] {
        let read = format!("{function} \"zone\"");
        let value = format!("{{{{ if eq ({read}) \"b\" }}}}{{{{ fail \"no\" }}}}{{{{ end }}}}");
        let sandbox = sandbox(&sources(&[&holder(&value)]), &[]);
        let [a, b] = ["a", "b"].map(|zone| format!("{{name: zone, value: {zone}}}"));
        sandbox.write("fleet.yaml", fleet(&[&a, &b, "", &a, &b]));
        let answer = run(&sandbox, "check new.yaml --format json")
            .exits(1)
            .json();
        assert_eq!(
            answer["undetermined"][0]["clusters"].to_string(),
            r#"["c2"]"#
        );
        run(&sandbox, "check new.yaml").prints("on c1, c4");
    }
}

fn maker(version: &str, kind: &str, name: &str, spec: &str) -> String {
    object(kind, name, &format!("spec: {{{spec}}}")).replace("v1", version)
}

#[test]
fn a_secret_that_the_build_causes_is_not_missing() {
    let external = |name, spec| maker("external-secrets.io/v1", "ExternalSecret", name, spec);
    for (maker, is_made) in [
        (external("new", ""), true),
        (external("x", "target: {name: new}"), true),
        (external("new", "target: {name: x}"), false),
        (external("new", "target: {creationPolicy: Merge}"), false),
        (
            maker("bitnami.com/v1alpha1", "SealedSecret", "new", ""),
            true,
        ),
        (
            maker("cert-manager.io/v1", "Certificate", "x", "secretName: new"),
            true,
        ),
    ] {
        let exits = |sources: &str, live: &[&str], code| {
            run(
                &sandbox(sources, live),
                "check new.yaml --spoke c0=cluster.yaml",
            )
            .exits(code);
        };
        let [on_hub, on_cluster] =
            [FROM_HUB, FROM_CLUSTER].map(|it| holder(&it.replace("db", "new")));
        let beside = stream(&[&maker.replace("ops", "policies")]);
        exits(&(sources(&[&on_hub]) + &beside), &[], i32::from(!is_made));
        exits(&sources(&[&on_cluster, &maker]), &[], i32::from(!is_made));
        // It is in another namespace, on the other side, or has had its chance.
        exits(&(sources(&[&on_hub]) + &stream(&[&maker])), &[], 1);
        exits(&(sources(&[&on_cluster]) + &stream(&[&maker])), &[], 1);
        exits(&sources(&[&on_cluster, &maker]), &[&maker], 1);
    }
}

#[test]
fn an_edit_of_an_external_secret_changes_the_policies_that_read_its_secret() {
    let with = |key: &str| {
        let spec = format!("data: [{{secretKey: a, remoteRef: {{key: {key}}}}}]");
        let maker = maker("external-secrets.io/v1", "ExternalSecret", "db", &spec);
        sources(&[&holder(FROM_HUB)]) + &stream(&[&maker.replace("ops", "policies")])
    };
    assert!(differs(&with("one"), &with("two")));
    assert!(!differs(&with("one"), &with("one")));
}
