//! Checks against public projects and the real scheduler's decisions, which lie outside the
//! repository.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::*;
use policy_generator::api::ocm::release::Release;
use policy_generator::api::ocm::schema::KINDS;
use policy_generator::api::schema::{Definition, Schema};
use policy_generator::diagnostic::Report;
use policy_generator::fleet::snapshot::{Coverage, Export};
use policy_generator::template::{self, Dialect, Outcome, Restriction, Setting, Template, Type};
use policy_generator::yaml::{self, Entry, Node};
use serde_json::{Value, json};

/// The suite, directory and file of each case that must generate.
fn cases() -> Vec<(&'static str, String, String)> {
    let of = |suite: &'static str| {
        let list: Value =
            serde_json::from_slice(&fs::read(suites().join(suite).join("suite.json")).unwrap())
                .unwrap();
        let text = |case: &Value, field: &str| case[field].as_str().unwrap().to_string();
        items(&list)
            .iter()
            .map(|case| (suite, text(case, "dir"), text(case, "file")))
            .collect::<Vec<_>>()
    };
    [of("corpus"), of("combos")].concat()
}

#[test]
#[ignore = "needs SUITES"]
fn preview_gives_the_real_scheduler_s_decisions() {
    let arguments = [
        "preview",
        "policies.yaml",
        "--inventory",
        "inventory.yaml",
        "--format",
        "json",
    ];
    let preview = run(
        Sandbox::new(&[])
            .command(&arguments)
            .current_dir(suites().join("fleet")),
        "",
    )
    .ok()
    .json();
    let decision = |policy: &Value| {
        assert_eq!(policy["undetermined"], json!([]));
        let name = format!(
            "{}/{}",
            policy["namespace"].as_str().unwrap(),
            policy["name"].as_str().unwrap()
        );
        (
            name,
            items(&policy["clusters"])
                .iter()
                .map(|cluster| cluster["name"].clone())
                .collect::<Vec<_>>(),
        )
    };
    let expected: BTreeMap<String, Vec<Value>> =
        serde_json::from_slice(&fs::read(suites().join("fleet/decisions.json")).unwrap()).unwrap();
    assert_eq!(
        items(&preview["policies"])
            .iter()
            .map(decision)
            .collect::<BTreeMap<_, _>>(),
        expected
    );
}

#[test]
#[ignore = "needs SUITES"]
fn the_schema_accepts_every_generator() {
    let validator =
        jsonschema::validator_for(&policy_generator::generate::config::schema::json_schema())
            .unwrap();
    for (suite, directory, file) in cases() {
        let path = suites().join(suite).join(directory).join(file);
        for document in
            policy_generator::yaml::parse_embedded(&fs::read_to_string(&path).unwrap().into())
                .unwrap()
        {
            validator
                .validate(&json!(document))
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
}

#[test]
#[ignore = "needs SUITES"]
fn every_legacy_generator_migrates_with_its_policies_unchanged_or_says_why_not() {
    let mut outcomes = [0, 0];
    for (suite, directory, file) in cases() {
        let base = suites().join(suite).join(directory);
        if !["clusterSelector", "placementRule"].iter().any(|field| {
            fs::read_to_string(base.join(&file))
                .unwrap()
                .contains(field)
        }) {
            continue;
        }
        // The generators of one directory are alternatives to each other, so each is copied alone.
        let sandbox = Sandbox::new(&[]);
        let is_alternative =
            |path: &str| suite == "combos" && path != file && !path.starts_with("input/");
        files_below(&base)
            .iter()
            .filter(|(path, _)| !is_alternative(path))
            .for_each(|(path, text)| sandbox.write(path, text));
        if !sandbox.path("kustomization.yaml").exists() {
            // A migration needs somewhere to list its set binding.
            sandbox.write("kustomization.yaml", format!("generators: ['{file}']\n"));
        }
        let policies = || {
            sandbox
                .host(BINARY, &[&file])
                .ok()
                .objects()
                .into_iter()
                .filter(|object| object["kind"] == "Policy")
                .collect::<Vec<_>>()
        };
        let (before, text) = (policies(), sandbox.read(&file));
        let output = sandbox.host(BINARY, &["migrate", ".", "--write"]);
        assert_eq!(policies(), before, "{file}");
        if sandbox.read(&file) != text {
            sandbox
                .host(BINARY, &[&file])
                .never_shows("legacy-placement");
            outcomes[0] += 1;
        } else {
            let reasons = output.exits(1).says("error[not-migrated]").stderr;
            println!("{file}: {}", reasons.lines().next().unwrap());
            outcomes[1] += 1;
        }
    }
    println!("{} migrated, {} left alone", outcomes[0], outcomes[1]);
    assert!(outcomes[0] > 0);
}

/// Holds one of our schemas against the part of a real CRD that it stands for.
fn assert_same_schema(path: &str, ours: Schema, real: Schema) {
    assert_eq!(ours.type_name(), real.type_name(), "{path}");
    if ours.type_name() == "array" {
        assert_same_schema(path, ours.items(), real.items());
    }
    // Some lists of words are the intersection of two.
    let parts = real.0["allOf"].items().iter().map(Schema).chain([real]);
    let words = |it: Schema| BTreeSet::from_iter(it.words().iter().map(|it| it.text().to_string()));
    let lists = parts.map(words).filter(|it| !it.is_empty());
    assert_eq!(
        words(ours),
        lists.reduce(|a, b| &a & &b).unwrap_or_default(),
        "{path}"
    );

    let is_own = |name: &&str| {
        path.contains('.') || !["apiVersion", "kind", "metadata", "status"].contains(name)
    };
    let [our_names, real_names] = [ours, real]
        .map(|it| BTreeSet::from_iter(it.fields().iter().map(|it| it.key.as_str()).filter(is_own)));
    assert_eq!(our_names, real_names, "{path}");
    // The CRD lets an OperatorPolicy go without a `spec`, which the controller then cannot use.
    if path != "OperatorPolicy" {
        let [ours, real] = [ours, real].map(|it| BTreeSet::from_iter(it.required().filter(is_own)));
        assert_eq!(ours, real, "{path}");
    }
    for name in our_names {
        assert_same_schema(
            &format!("{path}.{name}"),
            ours.field(name).unwrap(),
            real.field(name).unwrap(),
        );
    }
}

#[test]
#[ignore = "needs SUITES"]
fn our_schemas_are_those_of_the_real_crds() {
    // The suites have no CRD of a CertificatePolicy.
    for kind in KINDS.iter().filter(|it| it.name != "CertificatePolicy") {
        let file = suites().join(format!("crds/{}.yaml", kind.name.to_lowercase()));
        let crd = node(&objects(&fs::read_to_string(file).unwrap())[0]);
        let (crd, version) = (
            Definition(&crd),
            kind.api_version.split_once('/').unwrap().1,
        );
        assert_eq!(crd.served_versions(), [version]);
        assert_same_schema(kind.name, kind.schema(), crd.schema(version).unwrap());
    }
}

#[test]
#[ignore = "needs SUITES"]
fn functions_come_with_the_releases_that_added_them() {
    let text = fs::read_to_string(suites().join("templates/releases.json")).unwrap();
    let releases: Value = serde_json::from_str(&text).unwrap();
    for (side, is_on_hub) in [("hub functions", true), ("cluster functions", false)] {
        for (release, names) in releases[side].as_object().unwrap() {
            for name in items(names).iter().map(|it| it.as_str().unwrap()) {
                assert_eq!(
                    &Release::of_function(name, is_on_hub).to_string(),
                    release,
                    "{name}"
                );
            }
        }
    }
}

/// The hub or the cluster of a case of `language.jsonl`.
fn language_objects(case: &Value) -> Export {
    let coverage = json!({
        "apiVersion": "generator.policy.open-cluster-management.io/v1",
        "kind": "ExportCoverage",
        "allKinds": true,
        "kinds": [{"group": "absent.example.com", "kind": "Widget", "versions": []}],
    });
    let mut objects = vec![node(&coverage)];
    objects.extend(node(&case["objects"]).items().iter().cloned());
    let coverage = Coverage::extract(&mut objects, &mut Report::default());
    Export::new("the case", &objects, coverage)
}

fn node(json: &Value) -> Node {
    yaml::parse_first(yaml::Version::Usual, &json.to_string(), usize::MAX).unwrap()
}

fn language_context(case: &Value) -> template::Value {
    let context = node(&case["context"]);
    if case["mode"] == "raw" && context.is_null() {
        return template::Value::missing();
    }
    let field = |entry: &Entry| match &*entry.key {
        "ManagedClusterLabels" => template::string_map(&entry.value),
        "PolicyMetadata" => {
            let names = ["name", "namespace"].map(|key| (key, entry.value[key].text().into()));
            let maps =
                ["labels", "annotations"].map(|key| (key, template::string_map(&entry.value[key])));
            template::Value::map(Type::Map, names.into_iter().chain(maps))
        }
        _ => template::from_object(
            &template::Stored::new(entry.value.clone()),
            template::Dialect::Hub,
        ),
    };
    let fields = context.entries().iter();
    template::Value::map(
        Type::Context,
        fields.map(|entry| (entry.key.as_str(), field(entry))),
    )
}

fn language_outcome(case: &Value) -> Outcome<Option<Value>> {
    let (objects, written) = (language_objects(case), node(&case["template"]));
    let dialect = match (case["side"].as_str(), case["mode"].as_str()) {
        (Some("hub"), _) => Dialect::Hub,
        (_, Some("raw")) => Dialect::Managed,
        _ => Dialect::ObjectTemplate,
    };
    let restriction = Restriction {
        namespace: "policies",
        cluster: case["context"]["ManagedClusterName"].as_str(),
        has_read_cluster: Default::default(),
    };
    let is_restricted = dialect == Dialect::Hub && case["serviceAccount"] != true;
    let setting = Setting {
        restriction: is_restricted.then_some(&restriction),
        encrypts: dialect == Dialect::Hub && template::switches_encryption_on(&written),
        ..Setting::new(&objects, language_context(case))
    };
    let text = match case["template"].as_str() {
        Some(text) if case["mode"] != "object" => text.into(),
        _ => Template::text_of(&written),
    };
    assert!(
        case["yaml"].is_null() || case["yaml"] == text,
        "{} is written as {text:?}",
        case["id"]
    );
    let template = Template::new(text, dialect);
    if case["mode"].is_null() {
        let as_json = |bytes: Vec<u8>| json!(String::from_utf8_lossy(&bytes));
        return template
            .render(&setting)
            .outcome
            .map(|result| result.map(as_json));
    }
    template
        .resolve(&setting)
        .outcome
        .map(|result| result.map(|node| json!(node)))
}

#[test]
#[ignore = "needs SUITES"]
fn templates_give_the_real_library_s_results() {
    let text = fs::read_to_string(suites().join("templates/language.jsonl")).unwrap();
    let (mut wrong, mut undetermined) = (Vec::new(), 0);
    for line in text.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let outcome = language_outcome(&case);
        let is_right = match &outcome {
            Outcome::Done(Some(result)) => case
                .get("result")
                .is_some_and(|wanted| node(wanted) == node(result)),
            Outcome::Done(None) => case["skipped"] == true,
            Outcome::Failed(failure) => case["stage"] == failure.stage.name(),
            Outcome::Undetermined(_) => {
                undetermined += 1;
                !case["rare"].is_null()
            }
        };
        if !is_right {
            let wanted = case.get("result").unwrap_or(&case["error"]);
            wrong.push(format!(
                "{} {}\n  gives {outcome:?}\n  not {wanted}",
                case["id"], case["template"]
            ));
        }
    }
    println!(
        "{} cases, {undetermined} undetermined",
        text.lines().count()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
