//! What `diff` and `dry-run` find by running a cluster's controllers.

use serde_json::{Value, json};

use crate::support::policy_text::*;
use crate::support::*;

const GROUP: &str = "policy.open-cluster-management.io";
const PRUNES: &str = "pruneObjectBehavior: DeleteAll";
const IF_CREATED: &str = "pruneObjectBehavior: DeleteIfCreated";
const INFORMS: &str = "remediationAction: inform";

/// A Policy that enforces ConfigMaps with these names, with more fields in its template and itself.
fn holding(name: &str, objects: &str, own: &str, fields: &str) -> String {
    let entries = Vec::from_iter(
        objects
            .split(' ')
            .map(|it| must_have(&config_map(it, "k: v"))),
    );
    let entries = Vec::from_iter(entries.iter().map(String::as_str));
    policy(name, &configuration(name, &entries, own), fields)
}

fn forbidding(name: &str, object: &str, fields: &str) -> String {
    simple_policy(name, &entry("mustnothave", &config_map(object, "")), fields)
}

fn after(policy: &str) -> String {
    waits_for("Policy", policy, "Compliant")
}

/// Policies that go to dev-1.
fn side(policies: &[&str]) -> String {
    let names = Vec::from_iter(policies.iter().map(|it| {
        objects(it)[0]["metadata"]["name"]
            .as_str()
            .unwrap()
            .to_string()
    }));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    policies.concat() + &placed("dev", &on_env("dev"), &names, "")
}

fn live_map(name: &str) -> String {
    config_map(name, "k: v").replace(
        "namespace: ops",
        &format!("namespace: ops, uid: uid-{name}"),
    )
}

/// The ConfigurationPolicy of `holding` on the cluster. A `+` marks an object that it created, and
/// a `!` one that has been replaced since.
fn running(name: &str, own: &str, state: &str, objects: &str) -> String {
    let related = objects.split(' ').map(|marked| {
        let name = marked.trim_end_matches(['+', '!']);
        let uid = if marked.ends_with('!') { "earlier".into() } else { format!("uid-{name}") };
        json!({
            "object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "ops"}},
            "properties": {"createdByPolicy": marked != name, "uid": uid},
        })
    });
    format!(
        "{{apiVersion: {GROUP}/v1, kind: ConfigurationPolicy, metadata: {{name: {name}, namespace: dev-1, \
         ownerReferences: [{{name: policies.{name}}}]}}, spec: {{remediationAction: enforce, {own}}}, \
         status: {{compliant: {state}, relatedObjects: {}}}}}",
        Value::from_iter(related)
    )
}

/// `cluster` has the objects of dev-1, if there is an export of it.
fn change(old: &str, new: &str, cluster: Option<&[&str]>) -> Sandbox {
    let sandbox = Sandbox::copy_of("examples/fleet");
    sandbox.write("old.yaml", old);
    sandbox.write("new.yaml", new);
    if let Some(objects) = cluster {
        let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: ops}}";
        sandbox.write(
            "spokes/dev-1.yaml",
            stream(&[&[namespace, &live_map("other")], objects].concat()),
        );
    }
    sandbox
}

fn diff(sandbox: &Sandbox, options: &[&str]) -> Output {
    let mut arguments = vec!["diff", "old.yaml", "new.yaml", "--inventory=inventory.yaml"];
    arguments.extend(sandbox.path("spokes").exists().then_some("--spokes=spokes"));
    sandbox.run(&[&arguments, options].concat())
}

/// The names of the objects that go, with `?` for those that only may.
fn deleted(sandbox: &Sandbox) -> String {
    let (plan, mut names) = (
        diff(sandbox, &["--format=json"]).exits(1).json(),
        Vec::new(),
    );
    for object in items(&plan["policies"])
        .iter()
        .flat_map(|it| items(&it["deletes"]))
    {
        let mark = if object["certain"] == true { "" } else { "?" };
        names.push(format!("{}{mark}", object["name"].as_str().unwrap()));
    }
    names.sort();
    names.join(" ")
}

#[test]
fn the_status_tells_what_was_created() {
    let [old, new] = ["a b c d", "d"].map(|it| side(&[&holding("p", it, IF_CREATED, "")]));
    let maps = ["a", "b", "c", "d"].map(live_map);
    let template = running("p", IF_CREATED, "Compliant", "a+ b c! d+");
    let sandbox = change(
        &old,
        &new,
        Some(&[&maps[0], &maps[1], &maps[2], &maps[3], &template]),
    );
    assert_eq!(deleted(&sandbox), "a");
    diff(&sandbox, &[]).prints("ConfigMap ops/b stays");
    let unexported = change(&old, &new, None);
    assert_eq!(deleted(&unexported), "a? b? c?");
    diff(&unexported, &[]).prints("The cluster's export would tell.");
}

#[test]
fn an_export_that_is_older_than_the_old_version_hides_no_deletion() {
    let [old, new] = ["a b", "a"].map(|it| side(&[&holding("p", it, PRUNES, "")]));
    let (a, earlier) = (live_map("a"), running("p", PRUNES, "Compliant", "a"));
    let foreign = running("q", "", "Compliant", "other");
    for cluster in [&[&*a, &earlier][..], &[&a, &foreign], &[&a]] {
        assert_eq!(
            deleted(&change(&old, &new, Some(cluster))),
            "b?",
            "{cluster:?}"
        );
    }
}

#[test]
fn the_hub_tells_whether_a_template_waits() {
    let base = holding("base", "x", "", INFORMS);
    let waiting = holding("p", "a", PRUNES, &after("base"));
    for (state, expected) in [("Pending", ""), ("Compliant", "a")] {
        let sandbox = change(&side(&[&base, &waiting]), &side(&[&base]), None);
        let status =
            format!(", status: {{status: [{{clustername: dev-1, compliant: {state}}}]}}}}\n");
        let exported = waiting.trim_end().strip_suffix('}').unwrap().to_string() + &status;
        sandbox.write("inventory.yaml", sandbox.read("inventory.yaml") + &exported);
        assert_eq!(deleted(&sandbox), expected, "{state}");
    }
}

#[test]
fn effects_are_followed_to_their_end() {
    let (a, x) = (live_map("a"), live_map("x"));
    let writing = |value: &str| {
        simple_policy(
            "w",
            &must_have(&config_map("x", &format!("k: {value}"))),
            "",
        )
    };
    let (check, pruning) = (
        holding("base", "x", "", INFORMS),
        holding("p", "a", PRUNES, &after("base")),
    );
    let [old, new] = ["v", "w"].map(|it| side(&[&writing(it), &check, &pruning]));
    assert_eq!(deleted(&change(&old, &new, Some(&[&a, &x]))), "a");
    assert_eq!(deleted(&change(&old, &new, None)), "a?");

    let cleaner = forbidding("p", "a", &after("base"));
    let [old, new] = [INFORMS, ""].map(|it| side(&[&holding("base", "x", "", it), &cleaner]));
    assert_eq!(deleted(&change(&old, &new, Some(&[&a]))), "a");
    assert_eq!(deleted(&change(&old, &new, None)), "a?");
}

#[test]
fn a_set_that_gains_a_member_changes_what_its_dependants_wait_for() {
    let waiting = holding("p", "a", PRUNES, &waits_for("PolicySet", "s", "Compliant"));
    let policies = side(&[
        &holding("q", "other", "", ""),
        &holding("r", "x", "", INFORMS),
        &waiting,
    ]);
    let [old, new] = ["q", "q, r"].map(|members| {
        format!(
            "{policies}---\n{{apiVersion: {GROUP}/v1beta1, kind: PolicySet, \
             metadata: {{name: s, namespace: policies}}, spec: {{policies: [{members}]}}}}"
        )
    });
    assert_eq!(deleted(&change(&old, &new, Some(&[&live_map("a")]))), "a");
}

#[test]
fn an_object_that_moves_comes_back() {
    let old = side(&[&holding("p", "a b", PRUNES, ""), &holding("q", "c", "", "")]);
    let new = side(&[&holding("p", "b", PRUNES, ""), &holding("q", "a c", "", "")]);
    let maps = ["a", "b", "c"].map(live_map);
    for cluster in [None, Some(&[&*maps[0], &maps[1], &maps[2]][..])] {
        let sandbox = change(&old, &new, cluster);
        assert_eq!(deleted(&sandbox), "a");
        diff(&sandbox, &[]).prints("comes back");
    }
}

#[test]
fn a_policy_that_is_bound_otherwise_may_prune() {
    let pruning = holding("p", "a", PRUNES, "");
    let bound = |names: &[&str]| {
        let bindings = names
            .iter()
            .map(|name| placed(name, &on_env("dev"), &["p"], ""));
        pruning.clone() + &String::from_iter(bindings)
    };
    let cases = [
        (&["one"][..], &["two"][..], "a?"),
        (&["one"], &["one", "two"], ""),
        (&["one", "two"], &["two"], ""),
    ];
    for (old, new, expected) in cases {
        let sandbox = change(&bound(old), &bound(new), None);
        assert_eq!(deleted(&sandbox), expected, "{old:?} to {new:?}");
        let without_inventory = sandbox.run(&["diff", "old.yaml", "new.yaml"]).stdout;
        assert_eq!(
            without_inventory.contains("Add the new binding in one change"),
            !expected.is_empty()
        );
    }
}

#[test]
fn only_a_selector_that_may_lose_a_cluster_may_prune() {
    for (values, may_prune) in [("dev, prod, edge", false), ("dev, edge", true)] {
        let [old, new] = ["dev, prod", values]
            .map(|it| holding("p", "a", PRUNES, "") + &placed("b", &on_env(it), &["p"], ""));
        let plan = change(&old, &new, None).run(&["diff", "old.yaml", "new.yaml"]);
        assert_eq!(plan.stdout.contains("may prune"), may_prune, "{values}");
    }
}

#[test]
fn either_version_counts_where_a_policy_leaves_as_it_is_edited() {
    for (old, new, expected) in [
        ("", PRUNES, "a?"),
        (PRUNES, "", "a?"),
        (PRUNES, PRUNES, "a"),
    ] {
        let [old, new] = [(old, "dev"), (new, "prod")]
            .map(|(own, env)| holding("p", "a", own, "") + &placed("b", &on_env(env), &["p"], ""));
        assert_eq!(deleted(&change(&old, &new, None)), expected);
    }
}

#[test]
fn what_fails_decides_whether_pruning_goes_on() {
    let unserved = must_have("{apiVersion: a.io/v1, kind: '{{ 1 }}', metadata: {name: w}}");
    let homeless = must_have("{apiVersion: v1, kind: ConfigMap, metadata: {name: h}}");
    let kept = must_have(&config_map("b", "k: v"));
    let old = side(&[&holding("p", "a b", PRUNES, "")]);
    let refused = format!("{PRUNES}, colour: red");
    for (other, own, expected) in [
        (&unserved, PRUNES, ""),
        (&homeless, PRUNES, "a"),
        (&kept, &refused, ""),
    ] {
        let new = side(&[&policy("p", &configuration("p", &[&kept, other], own), "")]);
        assert_eq!(
            deleted(&change(&old, &new, Some(&[&live_map("a"), &live_map("b")]))),
            expected,
            "{other}"
        );
    }
}

#[test]
fn the_plan_shows_what_enforcing_writes_but_no_secret() {
    let secret = object("Secret", "s", "data: {k: aHVudGVyMg==}");
    let copying = simple_policy(
        "q",
        &must_have(&config_map(
            "a",
            r#"token: '{{ fromSecret "ops" "s" "k" }}'"#,
        )),
        INFORMS,
    );
    let [old, new] = ["musthave", "mustonlyhave"].map(|it| {
        side(&[
            &simple_policy("p", &entry(it, &config_map("a", "k: v")), ""),
            &copying,
        ])
    });
    let live = config_map("a", "k: v, stray: by-hand, token: aHVudGVyMg==");
    let sandbox = change(&old, &new, Some(&[&live, &secret]));
    diff(&sandbox, &[])
        .prints("@ ConfigMap ops/a: data.stray\n    - by-hand")
        .never_shows("aHVudGVy");
    diff(&sandbox, &["--format=json"])
        .prints("data.token")
        .never_shows("aHVudGVy");
}

#[test]
fn a_renamed_template_is_compared_with_its_old_self() {
    let old = side(&[&holding("p", "a untouched", "", INFORMS)]);
    let new = old
        .replace("{name: p}", "{name: renamed}")
        .replace("{name: a,", "{name: b,");
    diff(&change(&old, &new, None), &[])
        .prints("+ renamed")
        .never_shows("untouched");
}

#[test]
fn what_the_api_server_adds_is_no_difference() {
    let new = holding("p", "a", PRUNES, "") + &placed("b", "tolerations: [{key: k}]", &["p"], "");
    let old = new
        .replace(
            "namespace: policies",
            "namespace: policies, uid: u, generation: 2",
        )
        .replace(
            "tolerations: [{key: k}]",
            "tolerations: [{key: k, operator: Equal}], sortBy: ClusterName",
        );
    change(&old, &new, None)
        .run(&["diff", "old.yaml", "new.yaml"])
        .ok();
}

#[test]
fn many_policies_that_change_alike_take_a_few_lines() {
    let [old, new] = ["", INFORMS].map(|fields| {
        let policies = Vec::from_iter(
            (0..80).map(|it| holding(&format!("p{it}"), &format!("m{it}"), "", fields)),
        );
        side(&Vec::from_iter(policies.iter().map(String::as_str)))
    });
    let sandbox = change(&old, &new, None);
    let short = diff(&sandbox, &[])
        .prints("and 75 more turns to inform")
        .stdout;
    assert!(short.lines().count() < 20, "{short}");
    diff(&sandbox, &["--full"]).prints("policies/p79 turns to inform");
}

/// Exports beyond the first few megabytes are read when they are needed, and JSON by another parser.
#[test]
fn many_large_exports_give_the_answers_of_a_few() {
    let [old, new] = ["a b", "b"].map(|it| side(&[&holding("p", it, IF_CREATED, "")]));
    let sandbox = change(&old, &new, None);
    let mut inventory = sandbox.read("inventory.yaml");
    let filler = config_map("filler", &format!("k: {}", "x".repeat(1 << 20)));
    for index in 0..8 {
        inventory += &format!(
            "---\n{{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, \
             metadata: {{name: c{index}, labels: {{env: dev}}}}}}\n"
        );
        let related = if index % 3 == 0 { "a b" } else { "a+ b" };
        let text = stream(&[
            &filler,
            &live_map("a"),
            &live_map("b"),
            &running("p", IF_CREATED, "Compliant", related),
        ]);
        match index % 2 {
            0 => sandbox.write(&format!("spokes/c{index}/all.yaml"), text),
            _ => sandbox.write(
                &format!("spokes/c{index}.json"),
                Value::from(objects(&text)).to_string(),
            ),
        }
    }
    sandbox.write("inventory.yaml", inventory);
    let plan = diff(&sandbox, &["--format=json"]).json();
    assert_eq!(
        plan["policies"][0]["pruned"],
        json!(["c1", "c2", "c4", "c5", "c7"])
    );
    sandbox.write("spokes/c7.json", "[\n{\"kind\": 1,,}]");
    diff(&sandbox, &[]).exits(2).says("spokes/c7.json:2");
}

fn dry_run(policies: &str, clusters: &[(&str, &[&str])], options: &[&str]) -> Output {
    let sandbox = Sandbox::new(&[("policies.yaml", policies)]);
    for (name, objects) in clusters {
        sandbox.write(
            &format!("spokes/{name}.yaml"),
            WHOLE_CLUSTER.to_string() + &stream(objects),
        );
    }
    sandbox.run(&[&["dry-run", "policies.yaml", "--spokes=spokes"], options].concat())
}

#[test]
fn a_dry_run_groups_clusters_and_leads_with_what_does_not_comply() {
    let policies = holding("fine", "a", "", "") + &holding("lacking", "b", "", "");
    let (a, b) = (live_map("a"), live_map("b"));
    let clusters = [("east", &[&*a][..]), ("north", &[&a, &b]), ("west", &[&a])];
    let all = dry_run(&policies, &clusters, &[])
        .exits(1)
        .prints("fine (enforce) on east, north, west\n");
    assert!(all.stdout.starts_with(
        "NonCompliant: policies/lacking, ConfigurationPolicy lacking (enforce) on east, west\n"
    ));
    dry_run(&policies, &clusters, &["--policy=fine"])
        .ok()
        .never_shows("lacking");
    dry_run(&policies, &clusters, &["--cluster=north"])
        .ok()
        .never_shows("east");
    dry_run(&policies, &clusters, &["--cluster=nort"])
        .exits(2)
        .says("did you mean `north`");
    dry_run(&policies, &clusters, &["--policy=fin"])
        .exits(2)
        .says("did you mean `fine`");
}

#[test]
fn a_dry_run_shows_what_follows_from_the_writes() {
    let policies = holding("base", "x", "", "") + &forbidding("p", "a", &after("base"));
    let result =
        &dry_run(&policies, &[("one", &[&live_map("a")])], &["--format=json"]).json()["results"][1];
    assert_eq!(
        (&result["compliance"], &result["writes"]),
        (&json!("Pending"), &json!([]))
    );
    let follows = Vec::from_iter(items(&result["follows"]).iter().map(|it| &it["text"]));
    assert_eq!(follows, ["it is applied", "delete ConfigMap ops/a"]);
}

#[test]
fn a_template_that_prunes_what_it_creates_never_comes_to_rest() {
    let raw = format!(
        r#"{{{{ if not (lookup "v1" "ConfigMap" "ops" "a") }}}}[{}]{{{{ end }}}}"#,
        must_have(&config_map("a", "k: v"))
            .replace("}}", "} }")
            .replace("}}", "} }")
    );
    for (own, warns) in [(IF_CREATED, true), ("severity: low", false)] {
        let template = configuration("p", &[], own).replace(
            "object-templates: []",
            &format!("object-templates-raw: '{raw}'"),
        );
        let output = dry_run(&policy("p", &template, ""), &[("one", &[])], &[]);
        assert_eq!(
            output
                .stderr
                .contains("creates and prunes ConfigMap ops/a for ever"),
            warns,
            "{output:?}"
        );
    }
}

#[test]
fn a_fresh_status_answers_for_an_operator_policy() {
    let operator = |channel: &str, rest: &str| {
        format!(
            "{{apiVersion: {GROUP}/v1beta1, kind: OperatorPolicy, metadata: {{name: o, namespace: one, generation: 2}}, \
             spec: {{remediationAction: inform, complianceType: musthave, upgradeApproval: None, \
             subscription: {{name: o, channel: {channel}}}{rest}}}"
        )
    };
    let status = |generation: u8| {
        format!(
            ", complianceConfig: {{upgradesAvailable: Compliant}}}}, status: {{compliant: NonCompliant, \
             observedGeneration: {generation}, conditions: [{{type: Compliant, message: no such channel}}]}}"
        )
    };
    let policies = policy("p", &operator("a", "}"), "");
    let cases = [
        ("a", 2, "reported NonCompliant: no such channel"),
        ("a", 1, "Undetermined"),
        ("b", 2, "Undetermined"),
    ];
    for (channel, generation, expected) in cases {
        dry_run(
            &policies,
            &[("one", &[&operator(channel, &status(generation))])],
            &[],
        )
        .prints(expected);
    }
}

#[test]
fn an_entry_of_a_policy_that_the_hub_reports_amiss_may_have_forgotten_its_object() {
    let reading = config_map("b", r#"k: '{{ fromConfigMap "ops" "c" "k" }}'"#);
    let entries = [must_have(&config_map("a", "k: v")), must_have(&reading)];
    let old = policy(
        "p",
        &configuration("p", &[&entries[0], &entries[1]], PRUNES),
        "",
    );
    let sandbox = change(&side(&[&old]), &side(&[&holding("q", "x", "", "")]), None);
    assert_eq!(deleted(&sandbox), "a b");
    let mut exported = objects(&old).remove(0);
    exported["status"] = json!({"status": [{"clustername": "dev-1", "compliant": "NonCompliant"}]});
    let inventory = sandbox.read("inventory.yaml");
    sandbox.write("inventory.yaml", format!("{inventory}\n---\n{exported}\n"));
    assert_eq!(deleted(&sandbox), "a b?");
}

/// `dependant` prunes `z` unless `base` is Compliant.
fn dependant() -> String {
    holding("dependant", "z", PRUNES, &after("base"))
}

#[test]
fn a_policy_that_runs_where_no_binding_places_it_still_prunes() {
    let stays = side(&[&holding("q", "other", "", "")]);
    let old = holding("p", "a", PRUNES, "") + &stays;
    let template = running("p", PRUNES, "Compliant", "a");
    let sandbox = change(&old, &stays, Some(&[&live_map("a"), &template]));
    assert_eq!(deleted(&sandbox), "a");
    diff(&sandbox, &[])
        .prints("no binding that is known places it")
        .never_shows("sent nowhere");
}

#[test]
fn a_crd_takes_its_objects_with_it() {
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: \
        {name: widgets.example.com}, spec: {group: example.com, names: {kind: Widget}}}";
    let widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: ops}}";
    let owner = policy("crd", &configuration("crd", &[&must_have(crd)], PRUNES), "");
    let base = simple_policy("base", &must_have(widget), "");
    let (old, new) = (
        side(&[&owner, &base, &dependant()]),
        side(&[&base, &dependant()]),
    );
    let exported = change(&old, &new, Some(&[crd, widget, &live_map("z")]));
    assert_eq!(deleted(&exported), "widgets.example.com z");
    assert_eq!(deleted(&change(&old, &new, None)), "widgets.example.com z?");
}

#[test]
fn deleting_its_subscription_disturbs_an_operator_policy() {
    let subscription = "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s, namespace: ops}}";
    let owner = policy(
        "p",
        &configuration("p", &[&must_have(subscription)], PRUNES),
        "",
    );
    let operator = format!(
        "{{apiVersion: {GROUP}/v1beta1, kind: OperatorPolicy, metadata: {{name: o}}, spec: \
         {{remediationAction: inform, complianceType: musthave, upgradeApproval: None, subscription: {{name: s, namespace: ops}}}}}}"
    );
    let base = policy("base", &operator, "");
    let (old, new) = (
        side(&[&owner, &base, &dependant()]),
        side(&[&base, &dependant()]),
    );
    assert_eq!(deleted(&change(&old, &new, None)), "s z?");
}

#[test]
fn a_write_casts_doubt_on_a_template_that_only_the_cluster_has() {
    let waiting = holding(
        "dependant",
        "z",
        PRUNES,
        &waits_for("ConfigurationPolicy", "theirs", "Compliant"),
    );
    let [old, new] = ["k: v", "k: w"].map(|it| {
        side(&[
            &simple_policy("p", &must_have(&config_map("a", it)), ""),
            &waiting,
        ])
    });
    let checks = format!(
        "object-templates: [{}]",
        must_have(&config_map("a", "k: v"))
    );
    let cluster = [
        live_map("a"),
        live_map("z"),
        running("p", "", "Compliant", "a"),
        running("dependant", PRUNES, "Compliant", "z"),
        running("theirs", &checks, "Compliant", "a"),
    ];
    let sandbox = change(&old, &new, Some(&cluster.each_ref().map(String::as_str)));
    assert_eq!(deleted(&sandbox), "z?");
}

#[test]
fn a_refused_write_and_a_failed_check_are_reported() {
    let check = holding("check", "a", "", INFORMS);
    let homeless = must_have(&config_map("b", "k: v").replace("ops", "nowhere"));
    let edited = configuration("p", &[&must_have(&config_map("a", "k: w")), &homeless], "");
    let (old, new) = (
        side(&[&holding("p", "a", "", ""), &check]),
        side(&[&policy("p", &edited, ""), &check]),
    );
    diff(&change(&old, &new, Some(&[&live_map("a")])), &[])
        .prints("policies/p cannot be enforced on 1 cluster")
        .prints("ConfigMap nowhere/b cannot be created, as its namespace does not exist")
        .prints("policies/check turns NonCompliant on 1 cluster");
}

#[test]
fn a_template_that_is_never_evaluated_again_brings_nothing_back() {
    let resting = holding("q", "a", "evaluationInterval: {compliant: never}", "");
    let (old, new) = (
        side(&[&holding("p", "a", PRUNES, ""), &resting]),
        side(&[&resting]),
    );
    for cluster in [None, Some(&[&*live_map("a")][..])] {
        diff(&change(&old, &new, cluster), &[])
            .prints("PRUNES")
            .never_shows("comes back")
            .never_shows("creates");
    }
}

#[test]
fn a_wider_namespace_selector_may_recreate_objects() {
    let entry = "{complianceType: musthave, recreateOption: Always, objectDefinition: \
        {apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {k: v}}}";
    let [narrow, wide] = ["ops", "ops, team"].map(|it| {
        let selector = format!("namespaceSelector: {{include: [{it}]}}");
        side(&[&policy("p", &configuration("p", &[entry], &selector), "")])
    });
    assert_eq!(deleted(&change(&narrow, &wide, None)), "x?");
    assert_eq!(deleted(&change(&wide, &narrow, None)), "");
}

#[test]
fn an_export_from_when_a_policy_informed_hides_no_deletion() {
    let [old, new] = ["a other", "other"].map(|it| side(&[&holding("p", it, PRUNES, "")]));
    let informing = running("p", PRUNES, "NonCompliant", "a")
        .replace("enforce", "inform")
        .replace(
            r#""object":"#,
            r#""reason":"Resource not found but should exist","object":"#,
        );
    assert_eq!(deleted(&change(&old, &new, Some(&[&informing]))), "a?");
}

#[test]
fn the_hubs_status_of_other_dependencies_tells_nothing() {
    let (base, old) = (holding("base", "b", "", ""), dependant());
    let sandbox = change(&side(&[&base, &old]), &side(&[&base]), None);
    let inventory = sandbox.read("inventory.yaml");
    for (awaited, expected) in [("base", ""), ("earlier", "z")] {
        let mut exported = objects(&holding("dependant", "z", PRUNES, &after(awaited))).remove(0);
        exported["status"] = json!({"status": [{"clustername": "dev-1", "compliant": "Pending"}]});
        sandbox.write("inventory.yaml", format!("{inventory}\n---\n{exported}\n"));
        assert_eq!(deleted(&sandbox), expected);
    }
}

#[test]
fn a_value_that_any_template_fills_from_a_secret_stays_hidden() {
    let fills = must_have(&config_map(
        "a",
        r#"token: '{{ fromSecret "ops" "s" "k" }}'"#,
    ));
    let [old, new] = ["musthave", "mustonlyhave"].map(|it| {
        side(&[&simple_policy(
            "p",
            &entry(it, &config_map("a", "k: v")),
            "",
        )])
    });
    let live = config_map("a", "k: v, token: hunter2");
    let theirs = running(
        "theirs",
        &format!("object-templates: [{fills}]"),
        "Compliant",
        "a",
    );
    let sandbox = change(&old, &new, Some(&[&live, &theirs]));
    diff(&sandbox, &[])
        .prints("data.token")
        .never_shows("hunter2");
    sandbox
        .run(&["dry-run", "new.yaml", "--spokes=spokes"])
        .prints("data.token")
        .never_shows("hunter2");

    let sandbox = change(&old, &new, Some(&[&live]));
    for (directory, own) in [("old", &old), ("new", &new)] {
        for (build, text) in [("one", own), ("two", &simple_policy("q", &fills, ""))] {
            sandbox.write(&format!("{directory}/{build}/all.yaml"), text);
            sandbox.write(
                &format!("{directory}/{build}/kustomization.yaml"),
                "resources: [all.yaml]",
            );
        }
    }
    sandbox
        .run(&[
            "diff",
            "old",
            "new",
            "--inventory=inventory.yaml",
            "--spokes=spokes",
        ])
        .prints("data.token")
        .never_shows("hunter2");
}

#[test]
fn a_template_whose_name_another_policy_has_is_undetermined() {
    let new = side(&[&holding("p", "a", "", "")]);
    let theirs = running("p", "", "Compliant", "a").replace("policies.p", "policies.q");
    change(&new, &new, Some(&[&live_map("a"), &theirs]))
        .run(&["dry-run", "new.yaml", "--spokes=spokes"])
        .prints("Undetermined: policies/p");
}
