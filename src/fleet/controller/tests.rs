use super::ServerEffect::{Changed, Unchanged, Unknown};
use super::alike::Comparer;
use super::unclaimed::Unclaimed;
use super::{Capacity, ObjectComparison, ServerEffect, WantedObject, stored};
use crate::yaml::{Node, Version, parse_first};

/// The fields of a flow mapping, without its braces.
fn object(fields: &str) -> Node {
    parse_first(Version::Usual, &format!("{{{fields}}}"), 10_000).unwrap()
}

fn compare(compliance_type: &str, template: &str, live: &str) -> ObjectComparison {
    let template = WantedObject::new(&object(template), compliance_type, "");
    template.compare(&object(live)).unwrap()
}

fn assert_effects(compliance_type: &str, cases: &[(&str, &str, ServerEffect)]) {
    for (template, live, expected) in cases {
        let effect = compare(compliance_type, template, live).effect;
        assert_eq!(effect, *expected, "`{template}` on `{live}`");
    }
}

#[test]
fn scalars_are_alike_by_their_printed_form_or_their_amount() {
    let cases = [
        ("spec: {a: x}", "spec: {a: x, b: y}", Unchanged),
        ("spec: {a: x}", "spec: {a: y}", Changed),
        ("spec: {a: 3}", "spec: {a: '3'}", Unchanged),
        ("spec: {a: 1e6}", "spec: {a: 1000000}", Unchanged),
        ("spec: {a: 'true'}", "spec: {a: true}", Unchanged),
        ("spec: {a: 1Gi}", "spec: {a: 1024Mi}", Unchanged),
        ("data: {a: '4.10'}", "data: {a: '4.1'}", Unchanged),
        ("spec: {a: '3'}", "spec: {a: 3}", Unknown),
        ("spec: {a: null}", "spec: {a: {b: 1}}", Unchanged),
        ("value: 1Gi", "value: 1024Mi", Unknown),
    ];
    assert_effects("musthave", &cases);
}

#[test]
fn only_a_server_knows_what_becomes_of_zero_values() {
    let cases = [
        ("spec: {a: false}", "spec: {}", Unknown),
        ("spec: {a: {b: ''}}", "spec: {}", Unknown),
        ("spec: {a: 0}", "spec: {a: 3}", Unknown),
        ("spec: {a: false}", "spec: {a: true}", Changed),
        ("spec: {a: 0, b: 1}", "spec: {}", Changed),
        ("data: {a: ''}", "data: {}", Changed),
        ("data: {a: null}", "data: {a: x}", Changed),
        ("data: {a: null}", "data: {a: ''}", Unknown),
        ("metadata: {labels: {a: ''}}", "metadata: {}", Changed),
        ("metadata: {labels: {}}", "metadata: {}", Unchanged),
    ];
    assert_effects("musthave", &cases);
}

#[test]
fn order_counts_only_once_there_is_doubt() {
    let cases = [
        ("spec: {l: [b]}", "spec: {l: [a, b]}", Unchanged),
        ("spec: {l: [b], z: 0}", "spec: {l: [a, b]}", Changed),
        ("spec: {l: [a], z: 0}", "spec: {l: [a, b]}", Unknown),
    ];
    assert_effects("musthave", &cases);
}

#[test]
fn mustonlyhave_wants_nothing_more() {
    let account = "apiVersion: v1, kind: ServiceAccount";
    let with_secrets = format!("{account}, secrets: [{{name: a}}]");
    let cases = [
        ("spec: {l: [b, a]}", "spec: {l: [a, b]}", Unchanged),
        ("spec: {l: [a]}", "spec: {l: [a, b]}", Changed),
        ("spec: {a: 1}", "spec: {a: 1, b: 2}", Unknown),
        ("data: {a: x}", "data: {a: x, b: y}", Changed),
        ("metadata: {}", "metadata: {}, data: {a: x}", Changed),
        ("metadata: {}", "metadata: {labels: {a: x}}", Unchanged),
        (
            "metadata: {labels: {}}",
            "metadata: {labels: {a: x}}",
            Changed,
        ),
        ("a: 1", "a: 1, status: {b: 2}", Unchanged),
        (account, &with_secrets, Unchanged),
    ];
    assert_effects("MustOnlyHave", &cases);
}

#[test]
fn lists_are_merged_by_name_or_likeness() {
    let cases = [
        ("[c, a]", "[a, b]", "[c, a, b]"),
        ("[a]", "[a, b, a]", "[a, a, b]"),
        ("[a, a]", "[a]", "[a, a]"),
        (
            "[{name: a, v: 2}]",
            "[{name: b}, {name: a, v: 1, w: 1}]",
            "[{name: a, v: 2, w: 1}, {name: b}]",
        ),
        (
            "[{k: a, v: 2}]",
            "[{k: a, v: 1}]",
            "[{k: a, v: 2}, {k: a, v: 1}]",
        ),
        ("[{k: a}]", "[{k: a, v: 1}]", "[{k: a, v: 1}]"),
        // The first live item claims the item that the second would have needed.
        (
            "[{k: a}, {k: a, v: 1}]",
            "[{k: a, v: 1}, {k: a, v: 2}]",
            "[{k: a, v: 1}, {k: a, v: 1}, {k: a, v: 2}]",
        ),
    ];
    for (template, live, expected) in cases {
        let [template, live, expected] = [template, live, expected].map(|l| format!("l: {l}"));
        let request = compare("musthave", &template, &live).request;
        assert_eq!(request, object(&expected), "`{template}` on `{live}`");
    }
}

#[test]
fn metadata_has_its_own_type_and_namespaces_keep_their_security_context() {
    let namespace = |annotations: &str, more: &str| {
        let metadata = format!("metadata: {{name: n, annotations: {{{annotations}}}}}");
        object(&format!(
            "apiVersion: v1, kind: Namespace, {metadata}, {more}"
        ))
    };
    let template = WantedObject::new(&namespace("a: x", ""), "musthave", "mustonlyhave");
    let live = namespace("b: y, openshift.io/sa.scc.mcs: s0", "spec: {}");
    let expected = namespace("a: x, openshift.io/sa.scc.mcs: s0", "spec: {}");
    assert_eq!(template.compare(&live).unwrap().request, expected);
}

#[test]
fn a_status_that_differs_causes_no_write() {
    let comparison = compare("musthave", "status: {a: 1}", "status: {a: 2}");
    assert!(!comparison.status_matches);
    assert_eq!(comparison.effect, Unchanged);
}

#[test]
fn secrets_are_compared_decoded() {
    let secret = |fields: &str| format!("apiVersion: v1, kind: Secret, {fields}");
    let live = secret("data: {a: eA==, b: eQ==}");
    let cases = [
        ("stringData: {a: x}", Unchanged),
        ("stringData: {a: y}", Changed),
        ("data: {a: \"eA==\\n\"}", Unchanged),
    ];
    for (template, expected) in cases {
        assert_effects("musthave", &[(&secret(template), &live, expected)]);
    }
    let created = stored(&object(&secret("stringData: {a: x}")), None);
    assert_eq!(created, object(&secret("data: {a: eA==}")));
    assert!(created["data"]["a"].is_secret());
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let cases = [
        ("spec: {a: 1}", "spec: [a]", "`spec`"),
        ("metadata: {labels: {a: 1}}", "metadata: {}", "`labels`"),
        (
            "metadata: {annotations: null}",
            "metadata: {}",
            "`annotations`",
        ),
    ];
    for (template, live, field) in cases {
        let result = WantedObject::new(&object(template), "musthave", "").compare(&object(live));
        assert!(result.unwrap_err().contains(field), "{template}");
    }
}

#[test]
fn the_loose_check_takes_emptiness_for_absence() {
    let cases = [
        ("spec: {a: {}}", "spec: {}", true),
        ("spec: {a: 0}", "spec: {}", true),
        ("spec: {a: ''}", "spec: {}", false),
        ("a: ''", "b: 1", true),
        ("spec: {}", "b: 1", false),
        (
            "metadata: {labels: {a: x}}",
            "metadata: {labels: {a: y}}",
            false,
        ),
    ];
    for (template, live, expected) in cases {
        let matches = WantedObject::new(&object(template), "musthave", "").matches(&object(live));
        assert_eq!(matches, expected, "`{template}` on `{live}`");
    }
}

#[test]
fn items_are_carried_to_the_next_object_until_the_list_outgrows_its_capacity() {
    use Capacity::{Copied, Decoded};
    let (one, three) = ("l: [{a: 1}]", "l: [{a: 1}, b, c]");
    let cases = [
        (one, "l: [{a: 1, z: 1}]", Decoded, true),
        (one, "l: [{a: 1, z: 1}, x]", Decoded, true),
        (one, "l: [x, {a: 1, z: 1}]", Decoded, false),
        (three, "l: [x, {a: 1, z: 1}]", Decoded, true),
        (three, "l: [x, {a: 1, z: 1}]", Copied, false),
        (three, "l: [x, y, {a: 1, z: 1}]", Decoded, false),
        (three, "l: [x, {a: 1, z: 1}, x]", Decoded, false),
        ("m: {l: [{a: 1}]}", "m: {l: [{a: 1, z: 1}]}", Decoded, false),
    ];
    for (written, earlier, capacity, is_carried) in cases {
        let mut template = WantedObject::new(&object(written), "mustnothave", "");
        template.carry_from(&object(earlier), capacity);
        let is_hidden = !template.matches(&object(written));
        assert_eq!(is_hidden, is_carried, "`{written}` after `{earlier}`");
    }
}

#[test]
fn the_index_of_a_long_list_offers_every_item_that_matches() {
    fn value(rng: &mut fastrand::Rng, depth: usize) -> String {
        let scalars = [
            "a", "b", "''", "0", "1", "'1'", "1.0", "1000m", "true", "'true'", "null", "'<nil>'",
            "'[a]'", "'map[]'",
        ];
        let count = rng.usize(..3);
        match rng.usize(..if depth == 0 { 1 } else { 3 }) {
            0 => scalars[rng.usize(..scalars.len())].into(),
            1 => format!(
                "[{}]",
                Vec::from_iter((0..count).map(|_| value(rng, depth - 1))).join(", ")
            ),
            _ => {
                let keys = ["name", "x", "y"]
                    .into_iter()
                    .skip(rng.usize(..2))
                    .take(count);
                let fields = keys.map(|key| format!("{key}: {}", value(rng, depth - 1)));
                format!("{{{}}}", Vec::from_iter(fields).join(", "))
            }
        }
    }
    let (mut rng, mut matches) = (fastrand::Rng::with_seed(7), 0);
    let items = Vec::from_iter((0..600).map(|it| value(&mut rng, 1 + it % 3)));
    let list = object(&format!("list: [{}]", items.join(", ")))["list"].clone();
    let unclaimed = Unclaimed::new(list.items());
    for live in list.items() {
        let facts = unclaimed.facts_of(live);
        for (index, item) in list.items().iter().enumerate() {
            if [false, true]
                .iter()
                .any(|it| Comparer::new(*it).claim(item, live).is_some())
            {
                let offered = unclaimed.next(&facts, index).map(|it| it.1);
                assert_eq!(offered, Some(index), "{} on {live:?}", items[index]);
                matches += 1;
            }
        }
    }
    assert!(matches > 5000);
}
