//! For any selector, spelling, field and level, the emitted selector matches exactly what the
//! written one does.

use std::collections::{BTreeMap, BTreeSet};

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
    for key in selector.as_object().unwrap().keys() {
        assert!(
            key == "matchLabels" || key == "matchExpressions",
            "{selector}"
        );
    }
    let mut pairs = selector["matchLabels"].as_object().into_iter().flatten();
    let mut expressions = items(&selector["matchExpressions"]).iter();
    pairs.all(|(key, value)| labels.get(&**key) == Some(&value.as_str().unwrap()))
        && expressions.all(|expression| expression_matches(expression, labels))
}

fn expression_matches(expression: &Value, labels: &Labels) -> bool {
    let label = labels.get(expression["key"].as_str().unwrap());
    let values = items(&expression["values"]).iter();
    let values: Vec<&str> = values.map(|value| value.as_str().unwrap()).collect();
    match (expression["operator"].as_str().unwrap(), values.len()) {
        ("In", 1..) => label.is_some_and(|label| values.contains(label)),
        ("NotIn", 1..) => label.is_none_or(|label| !values.contains(label)),
        ("Exists", 0) => label.is_some(),
        ("DoesNotExist", 0) => label.is_none(),
        _ => panic!("the hub refuses {expression}"),
    }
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
    let first = &terms[0];
    match rng.usize(..6) {
        0 | 1 if fits_pairs(terms) => format!("{{{}}}", joined(terms, as_pair)),
        0 | 2 if first.operator == Operator::In && first.values.len() == 1 => {
            let field = pick(rng, &["matchLabels", "matchlabels"]);
            let (label, rest) = (as_pair(first), as_list(rng, &terms[1..]));
            format!("{{{field}: {{{label}}}, matchExpressions: {rest}}}")
        }
        0..=2 => format!("{{matchExpressions: {}}}", as_list(rng, terms)),
        3 => as_list(rng, terms),
        4 => as_json(rng, terms),
        _ => format!("'{}'", joined(terms, as_text)),
    }
}

fn joined(terms: &[Term], write: impl FnMut(&Term) -> String) -> String {
    terms.iter().map(write).collect::<Vec<_>>().join(", ")
}

fn fits_pairs(terms: &[Term]) -> bool {
    let keys: BTreeSet<&str> = terms.iter().map(|term| term.key).collect();
    let fits = |term: &Term| matches!(term.operator, Operator::In | Operator::Exists);
    keys.len() == terms.len() && terms.iter().all(fits)
}

fn as_pair(term: &Term) -> String {
    match term.values[..] {
        [] => format!("{}: ''", term.key),
        [value] => format!("{}: {value}", term.key),
        _ => format!("{}: [{}]", term.key, term.values.join(", ")),
    }
}

fn as_list(rng: &mut Rng, terms: &[Term]) -> String {
    let item = |term: &Term| {
        let (key, values) = (term.key, term.values.join(", "));
        let operator = operator_word(rng, term);
        format!("{{key: {key}, operator: '{operator}', values: [{values}]}}")
    };
    format!("[{}]", joined(terms, item))
}

fn as_json(rng: &mut Rng, terms: &[Term]) -> String {
    let mut items = Vec::new();
    for term in terms {
        let operator = operator_word(rng, term);
        items.push(json!({"key": term.key, "operator": operator, "values": term.values}));
    }
    format!("'{}'", Value::from(items))
}

fn as_text(term: &Term) -> String {
    let (key, values) = (term.key, &term.values);
    match (term.operator, &values[..]) {
        (Operator::In, [value]) => format!("{key}={value}"),
        (Operator::NotIn, [value]) => format!("{key} != {value}"),
        (Operator::In, _) => format!("{key} in ({})", values.join(",")),
        (Operator::NotIn, _) => format!("{key} notin ({})", values.join(", ")),
        (Operator::Exists, _) => key.to_string(),
        (Operator::DoesNotExist, _) => format!("!{key}"),
    }
}

fn every_label_set() -> Vec<Labels> {
    let mut sets = vec![Labels::new()];
    for key in KEYS {
        for without_key in sets.clone() {
            for value in VALUES.into_iter().chain(["4.1"]) {
                let mut set = without_key.clone();
                set.insert(key, value);
                sets.push(set);
            }
        }
    }
    sets
}

struct Case {
    terms: Vec<Term>,
    field: &'static str,
    is_rule: bool,
    body: String,
}

fn random_case(rng: &mut Rng, n: usize) -> Case {
    let terms = random_terms(rng);
    let field = pick(
        rng,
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
    let own = format!("placement: {{{field}: {}}}", spell(rng, &terms));
    let body = at_random_level(rng, n, field, &own);
    Case {
        terms,
        field,
        is_rule: field.starts_with("cluster") && kind.is_empty(),
        body: format!("{kind}{body}"),
    }
}

/// A generator's body in which the placement `own` wins, wherever it is written.
fn at_random_level(rng: &mut Rng, n: usize, field: &str, own: &str) -> String {
    let other = format!("placement: {{{field}: {{other: x}}}}");
    let (policy, set) = (
        format!("name: p{n}, manifests: [{{path: cm.yaml}}]"),
        format!("name: s{n}, policies: [p{n}]"),
    );
    match rng.usize(..5) {
        0 => format!("policyDefaults: {{namespace: hub, {own}}}\npolicies: [{{{policy}}}]"),
        1 => format!(
            "policyDefaults: {{namespace: hub, {own}}}\npolicies: [{{{policy}, placement: \
             {{name: n{n}, {field}: {{}}}}}}]"
        ),
        2 => {
            format!("policyDefaults: {{namespace: hub, {other}}}\npolicies: [{{{policy}, {own}}}]")
        }
        3 => format!(
            "policyDefaults: {{namespace: hub}}\npolicies: [{{{policy}}}]\npolicySetDefaults: \
             {{{own}}}\npolicySets: [{{{set}}}]"
        ),
        _ => format!(
            "policyDefaults: {{namespace: hub}}\npolicies: [{{{policy}}}]\npolicySetDefaults: \
             {{{other}}}\npolicySets: [{{{set}, {own}}}]"
        ),
    }
}

#[test]
fn the_emitted_selector_matches_what_the_written_one_does() {
    let mut rng = Rng::with_seed(2);
    let (mut stream, mut cases) = (String::new(), Vec::new());
    for n in 0..1500 {
        let case = random_case(&mut rng, n);
        stream += &format!("---\n{}", generator(&case.body));
        cases.push(case);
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
    for (placement, case) in placements.into_iter().zip(cases) {
        let required = &placement["spec"]["predicates"][0]["requiredClusterSelector"];
        let selector = match case.field {
            _ if case.is_rule => &placement["spec"]["clusterSelector"],
            "claimSelector" => &required["claimSelector"],
            _ => &required["labelSelector"],
        };
        for labels in &label_sets {
            assert_eq!(
                emitted_matches(selector, labels),
                written_matches(&case.terms, labels),
                "{}\n{selector}\n{labels:?}",
                case.body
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
                "{field}: {selector}: {output:?}"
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
