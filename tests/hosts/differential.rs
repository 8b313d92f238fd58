//! Seeded random trees and patches, built in process and by the real kustomize. `SEEDS=N` tries more.

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::random_objects::*;
use crate::support::*;

fn seeds(least: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(least, |count| count.parse().unwrap())
}

fn dump(sandbox: &Sandbox) -> String {
    sandbox
        .files()
        .iter()
        .map(|(path, text)| format!("# {path}\n{}\n", String::from_utf8_lossy(text)))
        .collect()
}

#[track_caller]
fn assert_same(ours: &[Value], theirs: &[Value], seed: u64, sandbox: &Sandbox) {
    let [ours, theirs] = [ours, theirs].map(|objects| serde_yaml::to_string(objects).unwrap());
    let diff = similar::TextDiff::from_lines(&theirs, &ours)
        .unified_diff()
        .context_radius(8)
        .header("kustomize", "ours")
        .to_string();
    assert!(ours == theirs, "seed {seed}\n{diff}\n{}", dump(sandbox));
}

fn target(rng: &mut Rng, object: &Value) -> Value {
    let name = pick(
        rng,
        &[
            object["metadata"]["name"].clone(),
            json!("web.*"),
            json!("db|web"),
        ],
    );
    let narrower = json!({"name": name, "namespace": pick(rng, &NAMESPACES), "labelSelector": "app!=z", "version": "v1"});
    joined(
        json!({"kind": object["kind"]}),
        some_of(rng, 0.25, narrower),
    )
}

/// Writes a kustomization, and returns the objects below it as they were first written.
fn write_tree(rng: &mut Rng, sandbox: &Sandbox, directory: &str, depth: usize) -> Vec<Value> {
    let mut known: Vec<Value> = (0..rng.usize(1..5)).map(|_| object(rng)).collect();
    let file = match rng.usize(..8) {
        0 => as_yaml(
            rng,
            &json!({"apiVersion": "v1", "kind": "List", "items": known}),
        ),
        _ => known
            .iter()
            .map(|object| format!("---\n{}", as_yaml(rng, object)))
            .collect(),
    };
    sandbox.write(&format!("{directory}/objects.yaml"), file);
    let options = json!({
        "namespace": pick(rng, &NAMESPACES), "commonLabels": pairs(rng), "commonAnnotations": pairs(rng),
        "labels": [{"pairs": pairs(rng), "includeSelectors": rng.bool(), "includeTemplates": rng.bool()}],
    });
    let mut kustomization = joined(
        json!({"resources": ["objects.yaml"]}),
        some_of(rng, 0.4, options),
    );
    let mut add = |field: &str, entry: Value| match &mut kustomization[field] {
        Value::Array(list) => list.push(entry),
        absent => *absent = json!([entry]),
    };
    for base in ["one", "two"].into_iter().take(rng.usize(..=depth.min(2))) {
        known.extend(write_tree(
            rng,
            sandbox,
            &format!("{directory}/{base}"),
            depth - 1,
        ));
        add(pick(rng, &["resources", "resources", "bases"]), base.into());
    }
    if rng.usize(..6) == 0 {
        let generator = policies(&format!(
            "{{name: p{depth}, manifests: [{{path: cm.yaml}}], placement: {{labelSelector: {{v: 4.10}}}}}}"
        ));
        sandbox.write(&format!("{directory}/gen.yaml"), generator);
        sandbox.write(&format!("{directory}/cm.yaml"), CONFIG_MAP);
        add("generators", "gen.yaml".into());
    }
    for n in 0..rng.usize(..3) {
        let (object, is_merge, name) = (
            pick(rng, &known),
            rng.usize(..3) > 0,
            format!("patch-{n}.yaml"),
        );
        let patch = if is_merge {
            merge_patch(rng, &object)
        } else {
            json_patch(rng)
        };
        let text = as_yaml(rng, &patch);
        sandbox.write(&format!("{directory}/{name}"), &text);
        let (key, source) = pick(rng, &[("path", name), ("patch", text)]);
        match (is_merge, rng.usize(..3)) {
            (true, 0) => add("patchesStrategicMerge", source.into()),
            (true, 1) => add("patches", json!({ key: source })),
            (false, 0) => add(
                "patchesJson6902",
                json!({key: source, "target": {"kind": object["kind"], "name": object["metadata"]["name"]}}),
            ),
            _ => add(
                "patches",
                json!({key: source, "target": target(rng, &object)}),
            ),
        }
    }
    sandbox.write(
        &format!("{directory}/kustomization.yaml"),
        serde_yaml::to_string(&kustomization).unwrap(),
    );
    known
}

#[test]
fn random_kustomizations_build_as_in_kustomize() {
    let plugins = Sandbox::new(&[]);
    plugins.run(&["install"]).ok();
    let compare = |seed: u64| {
        let sandbox = Sandbox::new(&[]);
        write_tree(&mut Rng::with_seed(seed), &sandbox, ".", 2);
        let ours = sandbox.run(&["build"]);
        if ours.stderr.contains("needs kustomize") {
            return None;
        }
        let theirs = run(
            sandbox
                .program("kustomize", &["build", "--enable-alpha-plugins"])
                .env("HOME", plugins.home()),
            "",
        );
        assert_eq!(
            ours.code == Some(0),
            theirs.code == Some(0),
            "seed {seed}\nours: {}\ntheirs: {}\n{}",
            ours.stderr,
            theirs.stderr,
            dump(&sandbox)
        );
        assert_same(&ours.objects(), &theirs.objects(), seed, &sandbox);
        Some(ours.code == Some(0))
    };
    let outcomes: Vec<Option<bool>> = seeds(800).into_par_iter().map(compare).collect();
    let [built, failed, handed_over] = [Some(true), Some(false), None]
        .map(|outcome| outcomes.iter().filter(|each| **each == outcome).count());
    println!(
        "{built} built alike, {failed} failed on both sides, {handed_over} were left to kustomize"
    );
    assert!(built >= 300 && failed >= 20);
}

#[test]
fn random_manifest_patches_merge_as_in_kustomize() {
    // Thirty objects at a time, since starting kustomize is what takes long.
    seeds(60).into_par_iter().for_each(|seed| {
        let (rng, sandbox) = (&mut Rng::with_seed(seed), Sandbox::new(&[]));
        let (mut originals, mut patches) = (Vec::new(), Vec::new());
        for n in 0..30 {
            let mut object = object(rng);
            object["metadata"] = json!({"name": format!("o{n}"), "labels": pairs(rng)});
            let own: Vec<Value> =
                (0..2).map(|_| merge_patch(rng, &object)).filter(|patch| patch.get("$patch").is_none()).collect();
            let nodes: Vec<_> = [&object].into_iter().chain(&own).map(node).collect();
            let merged = |object: Option<_>, patch| {
                policy_generator::patch::merge(&object?, patch, None).ok().filter(|merged| merged.is_exact)?.object
            };
            // Where kustomize garbles a list, our result differs on purpose.
            if nodes[1..].iter().fold(Some(nodes[0].clone()), merged).is_some() {
                originals.push(object);
                patches.extend(own);
            }
        }
        // The Go generator writes both out again before kustomize reads them.
        let stream = |objects: &[Value]| {
            objects
                .iter()
                .map(|object| format!("---\n{}", policy_generator::yaml::emit(&node(object))))
                .collect::<String>()
        };
        sandbox.write("objects.yaml", stream(&originals));
        sandbox.write("patches.yaml", stream(&patches));
        sandbox.write(
            "kustomization.yaml",
            "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\nsortOptions: {order: fifo}",
        );
        sandbox.write(
            "gen.yaml",
            policies(&json!({"name": "a", "manifests": [{"path": "objects.yaml", "patches": patches}]}).to_string()),
        );
        assert!(originals.len() >= 15);
        let ours = wrapped(&sandbox.run(&["gen.yaml"]).ok().objects()[0]);
        assert_same(&ours, &sandbox.host("kustomize", &["build"]).ok().objects(), seed, &sandbox);
    });
}

fn node(value: &Value) -> policy_generator::yaml::Node {
    policy_generator::patch::through_json(
        &policy_generator::yaml::parse_embedded(&value.to_string().into()).unwrap()[0],
    )
}
