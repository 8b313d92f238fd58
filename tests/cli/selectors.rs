//! For any selector, spelling, field and level, the emitted selector matches exactly what the
//! written one does.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

const KEYS: [&str; 3] = ["env", "example.com/tier", "on"];
const VALUES: [&str; 6] = ["prod", "true", "4.10", "007", "2026-03-01", "no"];

#[derive(Clone, Copy, PartialEq, Debug)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

#[derive(Debug)]
struct Term {
    key: &'static str,
    operator: Operator,
    values: Vec<&'static str>,
}

type Labels = BTreeMap<&'static str, &'static str>;

fn random_terms(rng: &mut Rng) -> Vec<Term> {
    let term = |rng: &mut Rng| {
        let operator = pick(
            rng,
            &[
                Operator::In,
                Operator::In,
                Operator::In,
                Operator::NotIn,
                Operator::Exists,
                Operator::DoesNotExist,
            ],
        );
        let count = if matches!(operator, Operator::In | Operator::NotIn) {
            pick(rng, &[1, 1, 2])
        } else {
            0
        };
        Term {
            key: pick(rng, &KEYS),
            operator,
            values: (0..count).map(|_| pick(rng, &VALUES)).collect(),
        }
    };
    (0..rng.usize(1..4)).map(|_| term(rng)).collect()
}

fn written_matches(terms: &[Term], labels: &Labels) -> bool {
    terms
        .iter()
        .all(|term| match (term.operator, labels.get(term.key)) {
            (Operator::In, label) => label.is_some_and(|label| term.values.contains(label)),
            (Operator::NotIn, label) => label.is_none_or(|label| !term.values.contains(label)),
            (Operator::Exists, label) => label.is_some(),
            (Operator::DoesNotExist, label) => label.is_none(),
        })
}

/// Kubernetes' matching, which also insists on a valid selector.
fn emitted_matches(selector: &Value, labels: &Labels) -> bool {
    assert!(
        selector
            .as_object()
            .unwrap()
            .keys()
            .all(|key| key == "matchLabels" || key == "matchExpressions")
    );
    let mut pairs = selector["matchLabels"].as_object().into_iter().flatten();
    pairs.all(|(key, value)| labels.get(&**key) == Some(&value.as_str().unwrap()))
        && items(&selector["matchExpressions"])
            .iter()
            .all(|expression| {
                let label = labels.get(expression["key"].as_str().unwrap());
                let values: Vec<&str> = items(&expression["values"])
                    .iter()
                    .map(|value| value.as_str().unwrap())
                    .collect();
                match (expression["operator"].as_str().unwrap(), values.len()) {
                    ("In", 1..) => label.is_some_and(|label| values.contains(label)),
                    ("NotIn", 1..) => label.is_none_or(|label| !values.contains(label)),
                    ("Exists", 0) => label.is_some(),
                    ("DoesNotExist", 0) => label.is_none(),
                    _ => panic!("the hub refuses {expression}"),
                }
            })
}

fn operator_word(rng: &mut Rng, term: &Term) -> &'static str {
    let words: &[&str] = match (term.operator, term.values.len()) {
        (Operator::In, 1) => &["In", "in", "=", "==", "Equals", "EQUALS"],
        (Operator::In, _) => &["In", "in", "IN"],
        (Operator::NotIn, 1) => &["NotIn", "notin", "!=", "NotEquals"],
        (Operator::NotIn, _) => &["NotIn", "notin", "NOTIN"],
        (Operator::Exists, _) => &["Exists", "exists"],
        (Operator::DoesNotExist, _) => &["DoesNotExist", "!", "NotExists", "doesnotexist"],
    };
    pick(rng, words)
}

/// The terms in a random one of the spellings that can hold them. Values go unquoted wherever YAML
/// allows.
fn spell(rng: &mut Rng, terms: &[Term]) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    let list = |rng: &mut Rng, terms: &[Term]| {
        let item = |term: &Term| {
            format!(
                "{{key: {}, operator: '{}', values: [{}]}}",
                term.key,
                operator_word(rng, term),
                term.values.join(", ")
            )
        };
        format!("[{}]", joined(terms.iter().map(item).collect()))
    };
    let has_distinct_keys = terms
        .iter()
        .enumerate()
        .all(|(index, term)| terms[..index].iter().all(|other| other.key != term.key));
    let fits_pairs = has_distinct_keys
        && terms
            .iter()
            .all(|term| matches!(term.operator, Operator::In | Operator::Exists));
    match rng.usize(..6) {
        0 | 1 if fits_pairs => {
            let pair = |term: &Term| match term.values[..] {
                [] => format!("{}: ''", term.key),
                [value] => format!("{}: {value}", term.key),
                _ => format!("{}: [{}]", term.key, term.values.join(", ")),
            };
            format!("{{{}}}", joined(terms.iter().map(pair).collect()))
        }
        0 | 2 if terms[0].operator == Operator::In && terms[0].values.len() == 1 => {
            let field = pick(rng, &["matchLabels", "matchlabels"]);
            format!(
                "{{{field}: {{{}: {}}}, matchExpressions: {}}}",
                terms[0].key,
                terms[0].values[0],
                list(rng, &terms[1..])
            )
        }
        0..=2 => format!("{{matchExpressions: {}}}", list(rng, terms)),
        3 => list(rng, terms),
        4 => {
            let item = |term: &Term| json!({"key": term.key, "operator": operator_word(rng, term), "values": term.values});
            format!("'{}'", Value::from_iter(terms.iter().map(item)))
        }
        _ => {
            let text = |Term {
                            key,
                            operator,
                            values,
                        }: &Term| match (operator, &values[..]) {
                (Operator::In, [value]) => format!("{key}={value}"),
                (Operator::NotIn, [value]) => format!("{key} != {value}"),
                (Operator::In, _) => format!("{key} in ({})", values.join(",")),
                (Operator::NotIn, _) => format!("{key} notin ({})", values.join(", ")),
                (Operator::Exists, _) => key.to_string(),
                (Operator::DoesNotExist, _) => format!("!{key}"),
            };
            format!("'{}'", joined(terms.iter().map(text).collect()))
        }
    }
}

fn every_label_set() -> Vec<Labels> {
    KEYS.iter().fold(vec![Labels::new()], |sets, key| {
        let with_value = sets.iter().flat_map(|set| {
            VALUES
                .iter()
                .chain(&["4.1"])
                .map(|value| set.clone().into_iter().chain([(*key, *value)]).collect())
        });
        with_value.chain(sets.clone()).collect()
    })
}

#[test]
fn the_emitted_selector_matches_what_the_written_one_does() {
    let mut rng = Rng::with_seed(2);
    let (mut stream, mut cases) = (String::new(), Vec::new());
    for n in 0..1500 {
        let terms = random_terms(&mut rng);
        let field = pick(
            &mut rng,
            &[
                "labelSelector",
                "clusterSelector",
                "clusterSelectors",
                "claimSelector",
            ],
        );
        let kind = if rng.bool() {
            "placementKind: Placement\n"
        } else {
            ""
        };
        let own = format!("placement: {{{field}: {}}}", spell(&mut rng, &terms));
        let other = format!("placement: {{{field}: {{other: x}}}}");
        let (policy, set) = (
            format!("name: p{n}, manifests: [{{path: cm.yaml}}]"),
            format!("name: s{n}, policies: [p{n}]"),
        );
        let body = match rng.usize(..5) {
            0 => format!("policyDefaults: {{namespace: hub, {own}}}\npolicies: [{{{policy}}}]"),
            1 => format!(
                "policyDefaults: {{namespace: hub, {own}}}\npolicies: [{{{policy}, placement: \
                 {{name: n{n}, {field}: {{}}}}}}]"
            ),
            2 => format!(
                "policyDefaults: {{namespace: hub, {other}}}\npolicies: [{{{policy}, {own}}}]"
            ),
            3 => format!(
                "policyDefaults: {{namespace: hub}}\npolicies: \
                 [{{{policy}}}]\npolicySetDefaults: {{{own}}}\npolicySets: [{{{set}}}]"
            ),
            _ => format!(
                "policyDefaults: {{namespace: hub}}\npolicies: \
                 [{{{policy}}}]\npolicySetDefaults: {{{other}}}\npolicySets: [{{{set}, {own}}}]"
            ),
        };
        stream += &format!("---\n{}", generator(&format!("{kind}{body}")));
        cases.push((
            terms,
            field,
            field.starts_with("cluster") && kind.is_empty(),
            body,
        ));
    }
    let output = Sandbox::with_generator(&stream)
        .run(&["gen.yaml"])
        .ok()
        .objects();
    let placements: Vec<_> = output
        .iter()
        .filter(|object| object["kind"] == "Placement" || object["kind"] == "PlacementRule")
        .collect();
    assert_eq!(placements.len(), cases.len());
    let label_sets = every_label_set();
    for (placement, (terms, field, is_rule, body)) in placements.into_iter().zip(cases) {
        let required = &placement["spec"]["predicates"][0]["requiredClusterSelector"];
        let selector = match field {
            _ if is_rule => &placement["spec"]["clusterSelector"],
            "claimSelector" => &required["claimSelector"],
            _ => &required["labelSelector"],
        };
        for labels in &label_sets {
            assert_eq!(
                emitted_matches(selector, labels),
                written_matches(&terms, labels),
                "{body}\n{selector}\n{labels:?}"
            );
        }
    }
}

#[test]
fn a_selector_that_is_not_understood_is_refused() {
    let selectors = [
        "!legacy ",
        "true",
        "{env: }",
        "{env: []}",
        "{env: {a: b}}",
        "{matchLabels: }",
        "{matchLabels: {env: }}",
        "{matchLabels: {env: [a, b]}}",
        "{matchExpressions: {key: a, operator: Exists}}",
        "{key: a, operator: Exists}",
        "{matchLabel: {env: a}}",
        "{env: a, matchLabels: {b: c}}",
        "[env=prod]",
        "[null]",
        "[{key: a, operator: ! }]",
        "[{key: a, operator: In, value: [b]}]",
        "[{key: a, operator: Exists, values: [b]}]",
        "[{key: a, operator: Equals, values: [b, c]}]",
        "[{key: a, operator: Gt, values: ['-1']}]",
        "'[{\"key\": \"a\"'",
        "'env=prod || env=dev'",
        "[]",
        "{key: env, values: [a]}",
    ];
    for selector in selectors {
        for field in ["labelSelector", "clusterSelector", "clusterSelectors"] {
            let policy = format!(
                "{{name: a, manifests: [{{path: cm.yaml}}], placement: {{{field}: {selector}}}}}"
            );
            let body = format!(
                "policyDefaults: {{namespace: hub, placement: {{{field}: {{env: \
                 lab}}}}}}\npolicies: [{policy}]"
            );
            let output = Sandbox::with_generator(&generator(&body)).run(&["gen.yaml"]);
            assert!(
                output.code == Some(1)
                    && output.stderr.contains("error[invalid-selector]")
                    && output.stderr.contains("gen.yaml:6"),
                "{selector}: {output:?}"
            );
        }
    }
}

#[test]
fn what_shared_a_narrower_rule_in_go_does_not_fall_to_every_cluster() {
    let run = |placement: &str| {
        let text = policies(&format!(
            "{{name: a, placement: {{clusterSelector: {{env: dev}}}}, manifests: [{{path: \
             cm.yaml}}]}}, {{name: b, placement: {placement}, manifests: [{{path: cm.yaml}}]}}"
        ));
        Sandbox::with_generator(&text.replace(
            "namespace: hub",
            "namespace: hub, placement: {name: shared}",
        ))
        .run(&["gen.yaml"])
    };
    run("{}")
        .refused()
        .says("error[moves-to-every-cluster]: `b` has no selector");
    run("{clusterSelector: {matchLabels: {}}}")
        .ok()
        .prints("name: shared2");
}
