//! `check`, `preview`, `resolve`, `dry-run`, `diff` and `test` give one answer on random fleets.

mod fleet;
mod waiting;

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use self::fleet::{Cluster, Fleet, Policy};
use crate::support::*;

const SEEDS: u64 = 24;
const MODES: [&str; 4] = ["absent", "inform", "enforce", "undetermined"];
const FINDINGS: [&str; 4] = [
    "no-cluster",
    "missing-dependency",
    "unknown-dependency",
    "template-collision",
];

/// How often each situation occurred, and where the commands disagree.
#[derive(Default)]
struct Tally {
    /// Says which seed, policy and cluster are being looked at.
    place: String,
    situations: BTreeMap<String, usize>,
    disagreements: Vec<String>,
}

impl Tally {
    fn count(&mut self, situation: &str, has_occurred: bool) {
        *self.situations.entry(situation.into()).or_default() += usize::from(has_occurred);
    }

    fn require(&mut self, holds: bool, otherwise: &str) {
        if !holds {
            self.disagreements
                .push(format!("{}: {otherwise}", self.place));
        }
    }

    fn same<T: PartialEq + std::fmt::Debug>(&mut self, what: &str, found: T, expected: T) {
        self.require(
            found == expected,
            &format!("{what} is {found:?}, not {expected:?}"),
        );
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Null if the list has no item of that name.
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let found = items(list).iter().find(|it| it["name"] == name);
    found.unwrap_or(&Value::Null)
}

fn lists(list: &Value, cluster: &Cluster) -> bool {
    items(list).iter().any(|it| *it == cluster.name)
}

/// Two versions of a fleet that differ in their bindings, and what the commands say of the new one.
struct Run {
    old: Fleet,
    new: Fleet,
    sandbox: Sandbox,
    settings: String,
    preview: Value,
    dry_run: Value,
    dry_run_code: Option<i32>,
    /// The plans from nothing to the old version, from nothing to the new, and between the two.
    to_old: Value,
    to_new: Value,
    old_to_new: Value,
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let new = Fleet::random(&mut rng);
        let old = new.with_other_bindings(&mut rng);
        let sandbox = Sandbox::new(&[
            ("empty.yaml", ""),
            ("old.yaml", &old.sources()),
            ("new.yaml", &new.sources()),
        ]);
        let settings = new.write_exports(&sandbox) + "exclude: [old.yaml]\n";
        sandbox.write(".policy-generator.yaml", &settings);
        let diff = |from, to| {
            sandbox
                .run(&["diff", from, to, "--format=json"])
                .exits(1)
                .json()
        };
        let dry_run = sandbox.run(&["dry-run", "--format=json"]);
        Self {
            preview: sandbox.run(&["preview", "--format=json"]).ok().json(),
            dry_run: dry_run.json(),
            dry_run_code: dry_run.code,
            to_old: diff("empty.yaml", "old.yaml"),
            to_new: diff("empty.yaml", "new.yaml"),
            old_to_new: diff("old.yaml", "new.yaml"),
            old,
            new,
            sandbox,
            settings,
        }
    }

    fn previewed(&self, policy: &Policy, cluster: &Cluster) -> &str {
        let entry = named(&self.preview["policies"], &policy.name);
        if !named(&entry["undetermined"], &cluster.name).is_null() {
            return "undetermined";
        }
        let action = &named(&entry["clusters"], &cluster.name)["remediationAction"];
        action.as_str().unwrap_or("absent")
    }

    /// The results of `dry-run`, in the order of the templates.
    fn verdicts(&self, policy: &Policy, cluster: &Cluster) -> Vec<&Value> {
        let name = format!("policies/{}", policy.name);
        let all = items(&self.dry_run["results"]).iter();
        Vec::from_iter(all.filter(|it| it["policy"] == name && it["cluster"] == cluster.name))
    }
}

fn count_routes(fleet: &Fleet, policy: &Policy, cluster: &Cluster, tally: &mut Tally) {
    let answer = fleet.answer(policy, cluster);
    let is_placed = answer.is_placed == Some(true);
    tally.count(answer.mode(), true);
    tally.count(
        "only enforcing is unknown",
        is_placed && answer.mode() == "undetermined",
    );
    let is_mixed = answer.enforced.contains(&Some(true)) && answer.enforced.contains(&Some(false));
    tally.count("mixed actions", is_placed && is_mixed);
    for binding in fleet.bindings_of(policy) {
        if binding.selects(cluster) != Some(true) {
            continue;
        }
        let is_restricted = binding.is_restricted;
        tally.count("disabled", policy.is_disabled);
        tally.count("refused by the hub", policy.is_refused);
        tally.count("bound through a set", is_placed && binding.is_of_set());
        tally.count(
            "binding enforces",
            is_placed && binding.enforces && !is_restricted,
        );
        tally.count("restricted binding enforces", is_placed && is_restricted);
        let is_live = !policy.is_disabled && !policy.is_refused;
        let is_absent = answer.is_placed == Some(false);
        tally.count(
            "restricted binding places nothing",
            is_live && is_absent && is_restricted,
        );
    }
}

/// Holds `preview`, `resolve` and `dry-run` to where the bindings put a policy, and how.
fn compare_reach(
    run: &Run,
    resolved: &Value,
    policy: &Policy,
    cluster: &Cluster,
    tally: &mut Tally,
) {
    let answer = run.new.answer(policy, cluster);
    tally.same("preview", run.previewed(policy, cluster), answer.mode());

    let resolved = named(&resolved["policies"], &policy.name);
    let verdicts = run.verdicts(policy, cluster);
    if answer.is_placed == Some(false) {
        tally.same("resolve", resolved, &Value::Null);
        tally.same("the number of verdicts", verdicts.len(), 0);
        return;
    }
    let is_known = answer.is_placed.is_some() && answer.is_enforced_by_binding.is_some();
    tally.same(
        "resolve's certainty",
        resolved["placement"].is_null(),
        is_known,
    );
    let names = Vec::from_iter(policy.templates.iter().map(|it| it.name_on(cluster)));
    let in_resolve = items(&resolved["templates"])
        .iter()
        .map(|it| text(&it["name"]).into());
    tally.same("resolve's list", &Vec::from_iter(in_resolve), &names);
    let in_dry_run = verdicts.iter().map(|it| text(&it["template"]).into());
    tally.same("dry-run's list", &Vec::from_iter(in_dry_run), &names);

    if answer.is_placed.is_none() {
        for verdict in verdicts {
            tally.same("the verdict", text(&verdict["compliance"]), "Undetermined");
        }
        return;
    }
    let enforced = Vec::from_iter(verdicts.iter().map(|it| it["enforced"].as_bool()));
    tally.same("dry-run's `enforced`", &enforced, &answer.enforced);
    let mut informing = Vec::new();
    for (name, is_enforced) in names.iter().zip(enforced) {
        if answer.mode() == "enforce" && is_enforced == Some(false) {
            informing.push(Value::from(format!("ConfigurationPolicy {name}")));
        }
    }
    let entry = named(&run.preview["policies"], &policy.name);
    let entry = named(&entry["clusters"], &cluster.name);
    tally.same(
        "preview's `notEnforced`",
        items(&entry["notEnforced"]),
        &informing,
    );
}

fn compare_plans(run: &Run, policy: &Policy, cluster: &Cluster, tally: &mut Tally) {
    let [old, new] = [&run.old, &run.new].map(|it| it.answer(policy, cluster));
    let entry = named(&run.to_new["policies"], &policy.name);
    let has = |list: &str| lists(&entry[list], cluster);
    tally.same(
        "`gained` from nothing",
        has("gained"),
        new.is_placed == Some(true),
    );
    tally.same(
        "`enforced` from nothing",
        has("enforced"),
        new.mode() == "enforce",
    );
    if new.mode() == "undetermined" {
        tally.require(has("undetermined"), "diff has no doubt");
    } else if new.is_placed == Some(false) || new.is_enforced_by_binding.is_some() {
        tally.require(!has("undetermined"), "only diff has a doubt");
    }

    let entry = named(&run.old_to_new["policies"], &policy.name);
    let has = |list: &str| lists(&entry[list], cluster);
    let (placed, modes) = ([old.is_placed, new.is_placed], [old.mode(), new.mode()]);
    let mut expected = vec![
        ("gained", placed == [Some(false), Some(true)]),
        ("lost", placed == [Some(true), Some(false)]),
        ("noLongerEnforced", modes == ["enforce", "inform"]),
    ];
    if !modes.contains(&"undetermined") && modes != ["enforce"; 2] {
        expected.push(("enforced", new.mode() == "enforce"));
    }
    for (list, holds) in expected {
        tally.same(&format!("diff's `{list}`"), has(list), holds);
        tally.count(&format!("diff: {list}"), holds);
    }
}

/// One word for the codes that say the same if they are at the same place.
fn topic(code: &str) -> &str {
    match code {
        "template-name-shared" | "duplicate-name" => "template-collision",
        "unknown-dependency" | "dangling-reference" | "similar-name" | "waits-for-disabled" => {
            "missing-dependency"
        }
        other => other,
    }
}

fn compare_findings(run: &Run, tally: &mut Tally) {
    let output = run
        .sandbox
        .run(&["check", "--inventory=exports/hub.yaml", "--format=json"]);
    let check = output.json();
    let mut policies = run.new.policies.iter();
    if policies.any(|it| it.is_refused || it.templates.iter().any(|it| it.is_refused)) {
        tally.same("check's status", output.code, Some(1));
    }
    for finding in items(&run.preview["findings"]) {
        let code = text(&finding["kind"]);
        if code == "no-cluster" {
            let name = text(&finding["policy"]).trim_start_matches("policies/");
            let policy = run.new.policies.iter().find(|it| it.name == name).unwrap();
            let is_omitted =
                policy.is_disabled || policy.is_refused || run.new.is_only_in_unbound_set(policy);
            tally.count("no-cluster that check omits", is_omitted);
            if is_omitted {
                continue;
            }
        }
        let is_there = |it: &Value| {
            ["file", "line", "column"]
                .iter()
                .all(|key| it[key] == finding[key])
        };
        let mut is_said = false;
        for said in items(&check["diagnostics"]) {
            let says_the_same = if said["code"] == code {
                text(&said["message"]).contains(text(&finding["message"]))
            } else {
                topic(text(&said["code"])) == topic(code)
            };
            if says_the_same {
                is_said |= is_there(said) || items(&said["related"]).iter().any(is_there);
            }
        }
        tally.require(is_said, &format!("check lacks {finding}"));
        tally.count(code, true);
    }
}

/// Makes each claim of each policy on each cluster.
fn compare_expectations(run: &Run, tally: &mut Tally) {
    let (mut settings, mut claims) = (run.settings.clone() + "expect:\n", Vec::new());
    for policy in &run.new.policies {
        for cluster in &run.new.clusters {
            let (mode, verdicts) = (
                run.previewed(policy, cluster),
                run.verdicts(policy, cluster),
            );
            // `preview` has one word for a doubt about the placement and one about enforcing.
            let is_placed = run.new.answer(policy, cluster).is_placed == Some(true);
            let only_informs = mode == "absent" || mode == "inform";
            let complies = verdicts.iter().all(|it| it["compliance"] == "Compliant");
            let mut others = Vec::from_iter(run.new.clusters.iter().map(|it| it.name.as_str()));
            others.retain(|name| *name != cluster.name);
            let (name, others) = (&cluster.name, &others.join(", "));
            for (claim, verb, clusters, holds) in [
                ("reaches", "reaches", name, is_placed),
                ("neverReaches", "never reaches", name, mode == "absent"),
                (
                    "enforcedOnlyOn",
                    "is enforced only on",
                    others,
                    only_informs,
                ),
                (
                    "compliesOn",
                    "complies on",
                    name,
                    complies && !verdicts.is_empty(),
                ),
            ] {
                settings += &format!("- {{policy: {}, {claim}: [{clusters}]}}\n", policy.name);
                // The hub keeps any earlier version of what it refuses, so nothing is certain.
                let holds = holds && !policy.is_refused;
                claims.push((format!("{} {verb} {clusters}", policy.name), holds));
                tally.count(&format!("{claim} passes"), holds);
                tally.count(&format!("{claim} fails"), !holds);
            }
        }
    }
    run.sandbox.write(".policy-generator.yaml", settings);
    let output = run.sandbox.run(&["test", "--update"]).exits(1);
    let output = output.prints(&format!("and {} expectations", claims.len()));
    for (title, holds) in claims {
        let passes = !output.stdout.contains(&format!("FAILED {title}: "));
        tally.same(&format!("that `{title}` passes"), passes, holds);
    }
}

#[test]
fn all_commands_give_one_answer() {
    let mut tally = Tally::default();
    for seed in 0..SEEDS {
        let run = Run::new(seed);
        for cluster in &run.new.clusters {
            let arguments = ["resolve", "--cluster", &cluster.name, "--format=json"];
            let resolved = run.sandbox.run(&arguments).json();
            for policy in &run.new.policies {
                tally.place = format!("seed {seed}, {} on {}", policy.name, cluster.name);
                count_routes(&run.new, policy, cluster, &mut tally);
                compare_reach(&run, &resolved, policy, cluster, &mut tally);
                compare_plans(&run, policy, cluster, &mut tally);
                waiting::compare(&run, policy, cluster, &mut tally);
            }
        }
        tally.place = format!("seed {seed}");
        let mut results = items(&run.dry_run["results"]).iter();
        let fails = results.any(|it| it["compliance"] == "NonCompliant")
            || run.new.policies.iter().any(|it| it.is_refused);
        tally.same("dry-run's status", run.dry_run_code, Some(fails.into()));
        compare_findings(&run, &mut tally);
        compare_expectations(&run, &mut tally);
    }
    println!("{:#?}", tally.situations);
    for situation in MODES.iter().chain(&FINDINGS).chain(&waiting::CAUSES) {
        tally.count(situation, false);
    }
    for (situation, count) in &tally.situations {
        assert!(*count > 0, "no fleet has the situation `{situation}`");
    }
    assert!(
        tally.disagreements.is_empty(),
        "{}",
        tally.disagreements.join("\n")
    );
}
