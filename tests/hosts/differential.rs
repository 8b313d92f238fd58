//! Seeded random trees and patches, built in process and by the real kustomize. `SEEDS=N` tries
//! more, and `SEED=N` only that one.

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::random_objects::*;
use crate::random_trees::{FEATURES, Feature, write_tree};
use crate::support::*;

/// The share of the random trees that may be left to kustomize. They are far odder than real ones.
const MOST_HANDED_OVER: f64 = 0.18;

pub fn seeds(least: u64) -> std::ops::Range<u64> {
    let number = |name: &str| Some(std::env::var(name).ok()?.parse().unwrap());
    match number("SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("SEEDS").unwrap_or(least),
    }
}

fn dump(sandbox: &Sandbox) -> String {
    sandbox
        .files()
        .iter()
        .map(|(path, text)| format!("# {path}\n{}\n", String::from_utf8_lossy(text)))
        .collect()
}

/// `None` if the two are the same.
fn difference(ours: &[Value], theirs: &[Value]) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|objects| serde_yaml::to_string(objects).unwrap());
    if ours == theirs {
        return None;
    }
    let diff = similar::TextDiff::from_lines(&theirs, &ours);
    let mut diff = diff.unified_diff();
    Some(
        diff.context_radius(8)
            .header("kustomize", "ours")
            .to_string(),
    )
}

#[derive(PartialEq)]
enum Outcome {
    BuiltAlike,
    BothFailed,
    /// With the reason.
    HandedOver(String),
    /// With all that is needed to see why.
    Differs(String),
}

/// Every other seed has one feature alone, and the rest have any mix.
fn features_of(seed: u64, rng: &mut Rng) -> Vec<Feature> {
    if seed.is_multiple_of(2) {
        return vec![FEATURES[(seed / 2) as usize % FEATURES.len()]];
    }
    let mut features = FEATURES.to_vec();
    rng.shuffle(&mut features);
    features.truncate(rng.usize(2..=FEATURES.len()));
    features
}

/// As a manifest, the tree is built with no plugin and keeps the order of its files.
fn compare(sandbox: &Sandbox, as_manifest: bool, plugins: &Sandbox) -> Outcome {
    sandbox.write("gen.yaml", policies("{name: a, manifests: [{path: tree}]}"));
    let (ours, flag) = if as_manifest {
        (sandbox.run(&["gen.yaml"]), "--reorder=none")
    } else {
        (sandbox.run(&["build", "tree"]), "--enable-alpha-plugins")
    };
    if let Some((_, reason)) = ours.stderr.split_once("needs kustomize, because of ") {
        return Outcome::HandedOver(reason.split(", but none").next().unwrap().into());
    }
    let mut kustomize = sandbox.program("kustomize", &["build", flag, "tree"]);
    let theirs = run(kustomize.env("HOME", plugins.home()), "");
    let problem = match (ours.code, theirs.code) {
        (Some(1), Some(1..)) => return Outcome::BothFailed,
        // A policy must hold something.
        (Some(1), Some(0)) if as_manifest && theirs.stdout.is_empty() => None,
        (Some(0), Some(0)) if as_manifest => {
            difference(&wrapped(&ours.objects()[0]), &theirs.objects())
        }
        (Some(0), Some(0)) => difference(&ours.objects(), &theirs.objects()),
        _ => Some(format!("ours: {}\ntheirs: {}", ours.stderr, theirs.stderr)),
    };
    match problem {
        Some(problem) => Outcome::Differs(format!("{problem}\n{}", dump(sandbox))),
        None => Outcome::BuiltAlike,
    }
}

#[test]
fn random_kustomizations_build_as_in_kustomize() {
    let plugins = Sandbox::new(&[]);
    plugins.run(&["install"]).ok();
    let try_seed = |seed: u64| {
        let (rng, sandbox) = (&mut Rng::with_seed(seed), Sandbox::new(&[]));
        let features = features_of(seed, rng);
        write_tree(rng, &sandbox, "tree", &features);
        let as_manifest = !features.contains(&Feature::Policies) && rng.usize(..3) == 0;
        let outcome = compare(&sandbox, as_manifest, &plugins);
        if let Outcome::Differs(problem) = &outcome {
            println!("seed {seed} differs\n{problem}");
        }
        (features, outcome)
    };
    let results: Vec<_> = seeds(800).into_par_iter().map(try_seed).collect();
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    for (_, outcome) in &results {
        if let Outcome::HandedOver(reason) = outcome {
            *reasons.entry(reason).or_default() += 1;
        }
    }
    let count = |wanted: Outcome| results.iter().filter(|(_, each)| *each == wanted).count();
    let (built, failed) = (count(Outcome::BuiltAlike), count(Outcome::BothFailed));
    let handed_over: usize = reasons.values().sum();
    println!("{built} built alike, {failed} failed on both sides, {handed_over} handed over");
    println!("{reasons:#?}");
    assert_eq!(
        built + failed + handed_over,
        results.len(),
        "some seeds differ"
    );
    assert!(handed_over as f64 <= MOST_HANDED_OVER * results.len() as f64);
    assert!(built >= results.len() / 2 && failed >= results.len() / 50);
    for feature in FEATURES {
        for is_alone in [true, false] {
            let built = results.iter().filter(|(features, outcome)| {
                *outcome == Outcome::BuiltAlike
                    && features.contains(&feature)
                    && (features.len() == 1) == is_alone
            });
            assert!(
                built.count() >= results.len() / 80,
                "{feature:?}, alone: {is_alone}"
            );
        }
    }
}

/// Whether our merge claims kustomize's result. Where that garbles a list, ours differs on purpose.
fn merges_exactly(object: &Value, patches: &[Value]) -> bool {
    let mut object = node(object);
    for patch in patches {
        match policy_generator::kustomize::patch::merge(&object, &node(patch), None) {
            Ok(merged) if merged.is_exact && merged.object.is_some() => {
                object = merged.object.unwrap();
            }
            _ => return false,
        }
    }
    true
}

/// Thirty objects at a time, since starting kustomize is what takes long.
fn compare_manifest_patches(seed: u64) {
    let (rng, sandbox) = (&mut Rng::with_seed(seed), Sandbox::new(&[]));
    let (mut originals, mut patches) = (Vec::new(), Vec::new());
    for n in 0..30 {
        let mut object = object(rng);
        object["metadata"] = json!({"name": format!("o{n}"), "labels": pairs(rng)});
        let mut own = vec![merge_patch(rng, &object), merge_patch(rng, &object)];
        own.retain(|patch| patch.get("$patch").is_none());
        if merges_exactly(&object, &own) {
            originals.push(object);
            patches.extend(own);
        }
    }
    // The Go generator writes both out again before kustomize reads them.
    let document = |object: &Value| format!("---\n{}", policy_generator::yaml::emit(&node(object)));
    sandbox.write(
        "objects.yaml",
        String::from_iter(originals.iter().map(document)),
    );
    sandbox.write(
        "patches.yaml",
        String::from_iter(patches.iter().map(document)),
    );
    sandbox.write(
        "kustomization.yaml",
        "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\nsortOptions: {order: fifo}",
    );
    let policy = json!({"name": "a", "manifests": [{"path": "objects.yaml", "patches": patches}]});
    sandbox.write("gen.yaml", policies(&policy.to_string()));
    assert!(originals.len() >= 15, "seed {seed}");
    let ours = wrapped(&sandbox.run(&["gen.yaml"]).ok().objects()[0]);
    let theirs = sandbox.host("kustomize", &["build"]).ok().objects();
    if let Some(diff) = difference(&ours, &theirs) {
        panic!("seed {seed}\n{diff}\n{}", dump(&sandbox));
    }
}

#[test]
fn random_manifest_patches_merge_as_in_kustomize() {
    seeds(60).into_par_iter().for_each(compare_manifest_patches);
}

/// Every field in which kustomize follows a name in some kind, each holding `name`.
fn every_reference(name: &str) -> Value {
    let named = json!({"name": name});
    let container = json!([{
        "env": [{"valueFrom": {"configMapKeyRef": named, "secretKeyRef": named}}],
        "envFrom": [{"configMapRef": named, "secretRef": named}],
    }]);
    let pod = json!({
        "containers": container,
        "initContainers": container,
        "imagePullSecrets": [named],
        "priorityClassName": name,
        "serviceAccountName": name,
        "volumes": [{
            "configMap": named,
            "secret": {"secretName": name},
            "persistentVolumeClaim": {"claimName": name},
            "projected": {"sources": [{"configMap": named, "secret": named}]},
        }],
    });
    let backend = json!({"serviceName": name, "service": named});
    let spec = json!({
        "template": {"spec": pod},
        "jobTemplate": {"spec": {"template": {"spec": pod}}},
        "volumeClaimTemplates": [{"spec": {"storageClassName": name}}],
        "rules": [{"http": {"paths": [{"backend": backend}]}}],
        "backend": backend, "defaultBackend": backend, "tls": [{"secretName": name}],
        "scaleTargetRef": named, "service": named, "configSource": {"configMap": named},
        "azureFile": {"secretName": name}, "serviceName": name, "storageClassName": name,
        "volumeName": name, "ingressClassName": name, "policyName": name,
    });
    let annotations = json!({
        "ingress.kubernetes.io/auth-secret": name,
        "nginx.ingress.kubernetes.io/auth-secret": name,
        "nginx.ingress.kubernetes.io/auth-tls-secret": name,
        "nginx.ingress.kubernetes.io/fastcgi-params-configmap": name,
    });
    json!({
        "metadata": {"annotations": annotations},
        "spec": joined(spec, pod.clone()),
        "template": {"spec": pod},
        "imagePullSecrets": [named], "subjects": [named], "roleRef": named,
        "rules": [{"resourceNames": [name]}],
        "webhooks": [{"clientConfig": {"service": named}}],
        "parameters": {
            "secretName": name, "adminSecretName": name, "userSecretName": name, "secretRef": name,
        },
    })
}

#[test]
fn every_built_in_reference_is_followed_as_in_kustomize() {
    let types = [
        (
            "v1",
            "ConfigMap Secret Service ServiceAccount Pod PodTemplate ReplicationController",
        ),
        ("v1", "Node PersistentVolume PersistentVolumeClaim"),
        ("apps/v1", "Deployment ReplicaSet DaemonSet StatefulSet"),
        ("batch/v1", "Job CronJob"),
        ("autoscaling/v2", "HorizontalPodAutoscaler"),
        ("networking.k8s.io/v1", "Ingress IngressClass"),
        ("storage.k8s.io/v1", "StorageClass"),
        ("scheduling.k8s.io/v1", "PriorityClass"),
        ("serving.knative.dev/v1", "Service"),
        ("apiregistration.k8s.io/v1", "APIService"),
        (
            "rbac.authorization.k8s.io/v1",
            "Role ClusterRole RoleBinding ClusterRoleBinding",
        ),
        (
            "admissionregistration.k8s.io/v1",
            "MutatingWebhookConfiguration",
        ),
        (
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
        ),
        (
            "admissionregistration.k8s.io/v1",
            "ValidatingAdmissionPolicy",
        ),
        (
            "admissionregistration.k8s.io/v1",
            "ValidatingAdmissionPolicyBinding",
        ),
        ("example.com/v2", "Pod StatefulSet RoleBinding"),
    ];
    let types: Vec<(&str, &str)> = types
        .into_iter()
        .flat_map(|(version, kinds)| kinds.split(' ').map(move |kind| (version, kind)))
        .collect();
    types.par_iter().for_each(|(version, referent)| {
        let metadata = json!({"name": "it"});
        let mut objects =
            vec![json!({"apiVersion": version, "kind": referent, "metadata": metadata})];
        for (version, kind) in &types {
            let mut referrer = every_reference("it");
            referrer["metadata"]["name"] = "referrer".into();
            objects.push(joined(
                referrer,
                json!({"apiVersion": version, "kind": kind}),
            ));
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let sandbox = Sandbox::new(&[
            ("objects.yaml", &list.to_string()),
            (
                "kustomization.yaml",
                "resources: [objects.yaml]\nnamePrefix: x-\nnamespace: blue",
            ),
        ]);
        let ours = sandbox.run(&["build"]).ok().objects();
        let theirs = sandbox.host("kustomize", &["build"]).ok().objects();
        if let Some(diff) = difference(&ours, &theirs) {
            panic!("references to {version} {referent}\n{diff}");
        }
    });
}

#[test]
fn any_text_goes_into_a_config_map_as_in_kustomize() {
    let texts = awkward_strings(seeds(300).end as usize);
    let compare_text = |(index, text): (usize, &String)| {
        let source = ["files: [key=input]", "envs: [input]"][index % 2];
        let content = [text.clone(), format!("key={text}")];
        let sandbox = Sandbox::new(&[
            ("tree/input", &content[index % 2]),
            (
                "tree/kustomization.yaml",
                &format!("configMapGenerator: [{{name: a, {source}}}]"),
            ),
        ]);
        match compare(&sandbox, false, &sandbox) {
            Outcome::Differs(problem) => Err(format!("{text:?}\n{problem}")),
            outcome => Ok(outcome == Outcome::BuiltAlike),
        }
    };
    let results: Vec<_> = texts.par_iter().enumerate().map(compare_text).collect();
    let problems: Vec<String> = results
        .iter()
        .filter_map(|each| each.clone().err())
        .collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    let built = results.iter().filter(|each| **each == Ok(true)).count();
    assert!(built >= texts.len() * 3 / 4, "{built}");
}

fn node(value: &Value) -> policy_generator::yaml::Node {
    policy_generator::kustomize::patch::through_json(
        &policy_generator::yaml::parse_embedded(&value.to_string().into()).unwrap()[0],
    )
}
