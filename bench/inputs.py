"""Seeded inputs for the benchmark. Only the standard library is used, so YAML is written as text."""

import json
import random
import shutil
import subprocess
from pathlib import Path

TIERS = ["audit", "cache", "edge", "gateway", "ingest", "ledger", "metrics", "proxy", "queue", "relay"]
LOCAL = '  annotations:\n    config.kubernetes.io/local-config: "true"\n'
CLUSTER_GROUP = "cluster.open-cluster-management.io"
EXPORT_POLICIES: dict[str, tuple[str, dict[str, dict[str, str]] | None]] = {
    "nameless": ("fast", None),
    "all selected, all comply": ("fast", {"matchLabels": {"app": "web"}}),
    "all selected, all updated": ("slow", {"matchLabels": {"app": "web"}}),
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def head(api_version: str, kind: str, name: str) -> str:
    return f"apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: apps\n"


def deployment(rng: random.Random, name: str) -> str:
    text = head("apps/v1", "Deployment", name) + f"spec:\n  replicas: {rng.randint(1, 5)}\n"
    text += f"  selector:\n    matchLabels:\n      app: {name}\n"
    text += f"  template:\n    metadata:\n      labels:\n        app: {name}\n    spec:\n      containers:\n"
    for container in range(rng.randint(1, 3)):
        text += (
            f"      - name: c{container}\n        image: images.example/{rng.choice(TIERS)}:1.{rng.randint(0, 40)}\n"
        )
        text += "        ports:\n        - containerPort: 8080\n          protocol: TCP\n        env:\n"
        text += "".join(f"        - name: SETTING_{n}\n          value: '{rng.randint(0, 999)}'\n" for n in range(5))
    return text


def config_map(rng: random.Random, name: str) -> str:
    lines = "".join(f"    {rng.choice(TIERS)}.{n}={rng.getrandbits(20)}\n" for n in range(rng.randint(5, 40)))
    return head("v1", "ConfigMap", name) + f"data:\n  enabled: 'yes'\n  settings: |\n{lines}"


def custom(rng: random.Random, name: str) -> str:
    routes = "".join(
        f"  - to: {tier}\n    cost: {rng.randint(1, 99)}\n    via: [a, b]\n" for tier in rng.sample(TIERS, 5)
    )
    return head("net.example/v1", "Router", name) + f"spec:\n  limits:\n    rate: 10\n  routes:\n{routes}"


def manifests(shape: str, rng: random.Random, root: Path, name: str) -> str:
    """Writes one policy's files, and returns the items of its `manifests`."""
    if shape == "shared":
        patch = "    patches:\n    - spec:\n        limits:\n          rate: {}\n"
        return "".join(
            f"  - path: pool/{n}.yaml\n" + patch.format(rng.randint(1, 99)) for n in rng.sample(range(40), 5)
        )
    if shape in ("kustomize", "handed-over"):
        # `vars` is never built in process.
        extra = "vars: []\n" if shape == "handed-over" else ""
        write(
            root / name / "size.yaml",
            head("apps/v1", "Deployment", "app") + f"spec:\n  replicas: {rng.randint(1, 9)}\n",
        )
        write(
            root / name / "kustomization.yaml",
            f"resources: [../base]\nnamespace: {name}\npatches: [path: size.yaml]\n{extra}",
        )
        return f"  - path: {name}\n"
    items = ""
    for make in (deployment, config_map, custom):
        write(root / name / f"{make.__name__}.yaml", make(rng, name))
        items += f"  - path: {name}/{make.__name__}.yaml\n"
        if shape == "patched" and make is deployment:
            containers = "[{name: c0, env: [{name: ZONE, value: north}]}]"
            items += f"    patches:\n    - spec: {{template: {{spec: {{containers: {containers}}}}}}}\n"
    return items


def write_generator(root: Path, policies: str, name: str = "bench") -> None:
    top = f"apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator\nmetadata:\n  name: {name}\n{LOCAL}"
    write(root / "policy-generator.yaml", f"{top}policyDefaults:\n  namespace: policies\npolicies:\n{policies}")
    write(root / "kustomization.yaml", "generators:\n- policy-generator.yaml\n")


def project(shape: str, count: int, root: Path, seed: int, field: str = "labelSelector", prefix: str = "p") -> None:
    rng = random.Random(seed)
    for n in range(40 if shape == "shared" else 0):
        write(root / f"pool/{n}.yaml", custom(rng, f"router-{n}"))
    if shape in ("kustomize", "handed-over"):
        write(root / "base/app.yaml", deployment(rng, "app") + "---\n" + config_map(rng, "app"))
        write(root / "base/kustomization.yaml", "resources: [app.yaml]\n")
    policies = ""
    for name in (f"{prefix}{n}" for n in range(count)):
        selector = f"      environment: {rng.choice(['dev', 'prod'])}\n      tier: {rng.choice(TIERS)}\n"
        policies += (
            f"- name: {name}\n  placement:\n    {field}:\n{selector}  manifests:\n{manifests(shape, rng, root, name)}"
        )
    write_generator(root, policies)


ENVIRONMENT = """\
namespace: policies-prod
resources: [cluster-set.yaml, ../../policies]
components: [../../shared]
transformers: [suffix.yaml]
"""
SUFFIX = """\
apiVersion: builtin
kind: PrefixSuffixTransformer
metadata: {name: suffix}
suffix: -prod
fieldSpecs: [{kind: PolicySet, path: metadata/name}]
"""
COMPONENT = """\
kind: Component
configurations: [references.yaml]
patches:
- target: {kind: Policy}
  patch: '[{"op": "add", "path": "/spec/copyPolicyMetadata", "value": false}]'
replacements:
- source: {kind: ManagedClusterSet}
  targets: [{select: {kind: Placement}, fieldPaths: [spec.clusterSets.0]}]
"""
REFERENCES = "nameReference: [{kind: PolicySet, fieldSpecs: [{kind: PlacementBinding, path: subjects/name}]}]\n"


def environments(root: Path, teams: int, seed: int) -> Path:
    """A repository with a generator for each team, under an overlay for one environment, which is returned."""
    rng = random.Random(seed)
    for team in (f"team-{n}" for n in range(teams)):
        directory, policies = root / "policies" / team, ""
        for name in (f"{team}-{n}" for n in range(rng.randint(1, 2))):
            policies += f"- name: {name}\n  policySets: [{team}]\n  manifests:\n"
            policies += manifests("plain", rng, directory, name)
        sets = "policySetDefaults: {placement: {placementName: everywhere}}\n"
        write_generator(directory, f"{policies}{sets}placementBindingDefaults: {{name: {team}}}\n", team)
    placement = head(f"{CLUSTER_GROUP}/v1beta1", "Placement", "everywhere") + "spec: {clusterSets: [unset]}\n"
    write(root / "policies/placement.yaml", placement)
    listed = "".join(f"- team-{n}\n" for n in range(teams))
    write(root / "policies/kustomization.yaml", f"resources:\n- placement.yaml\n{listed}")
    write(root / "shared/kustomization.yaml", COMPONENT)
    write(root / "shared/references.yaml", REFERENCES)
    overlay = root / "environments/prod"
    write(overlay / "kustomization.yaml", ENVIRONMENT)
    write(overlay / "suffix.yaml", SUFFIX)
    write(overlay / "cluster-set.yaml", head(f"{CLUSTER_GROUP}/v1beta2", "ManagedClusterSet", "prod"))
    return overlay


# A field of a kustomization, and its entry for the object numbered N.
STEPS = {
    "targeted patches": ("patches", "{target: {kind: ConfigMap, name: c-N}, patch: '[{OPERATION}]'}"),
    "patches by label": ("patches", "{target: {labelSelector: id=c-N}, patch: '[{OPERATION}]'}"),
    "replacements": (
        "replacements",
        "{source: {name: c-N, fieldPath: data.a}, targets: [{select: {name: p-N}, fieldPaths: [spec.hostname]}]}",
    ),
    "merged ConfigMaps": ("configMapGenerator", "{name: c-N, behavior: merge, literals: [b=c]}"),
    "merges into one ConfigMap": ("configMapGenerator", "{name: c-0, behavior: merge, literals: [key-N=c]}"),
}


def pod_and_config_map(suffix: str) -> str:
    pod = f"spec: {{hostname: h, volumes: [{{name: v, configMap: {{name: c{suffix}}}}}]}}"
    metadata = f"metadata: {{name: c{suffix}, labels: {{id: c{suffix}}}}}"
    return (
        f"---\n{{apiVersion: v1, kind: Pod, metadata: {{name: p{suffix}}}, {pod}}}\n---\n"
        f"{{apiVersion: v1, kind: ConfigMap, {metadata}, data: {{a: b}}}}\n"
    )


def many_steps(step: str, root: Path, count: int) -> None:
    """A kustomization with as many entries of one kind as it has pairs of objects."""
    field, entry = STEPS[step]
    entry = entry.replace("OPERATION", '"op": "add", "path": "/data/b", "value": "c"')
    write(root / "objects.yaml", "".join(pod_and_config_map(f"-{n}") for n in range(count)))
    entries = "".join(f"- {entry.replace('-N', f'-{n}')}\n" for n in range(count))
    write(root / "kustomization.yaml", f"resources: [objects.yaml]\n{field}:\n{entries}")


def tenants(root: Path, count: int) -> None:
    """One base under many prefixes, so that every reference has as many namesakes to choose from."""
    write(root / "base/objects.yaml", pod_and_config_map(""))
    write(root / "base/kustomization.yaml", "resources: [objects.yaml]\n")
    for n in range(count):
        write(root / f"t{n}/kustomization.yaml", f"resources: [../base]\nnamePrefix: t{n}-\n")
    listed = "".join(f"- t{n}\n" for n in range(count))
    write(root / "kustomization.yaml", f"namePrefix: prod-\nresources:\n{listed}")


def one_manifest(root: Path, text: str) -> None:
    write(root / "big.yaml", text)
    write_generator(root, "- name: big\n  manifests:\n  - path: big.yaml\n")


def large_file(root: Path, megabytes: int, seed: int) -> None:
    rng = random.Random(seed)
    documents, size = [], 0
    while size < megabytes * 10**6:
        documents.append("---\n" + deployment(rng, f"app-{size}"))
        size += len(documents[-1])
    one_manifest(root, "".join(documents))


def wide_mapping(root: Path, keys: int, seed: int) -> None:
    rng = random.Random(seed)
    pairs = "".join(f"  key-{rng.getrandbits(40):x}-{n}: value {n}\n" for n in range(keys))
    one_manifest(root, head("v1", "ConfigMap", "wide") + "data:\n" + pairs)


def inventory(clusters: int, seed: int) -> str:
    rng = random.Random(seed)
    text = "apiVersion: v1\nkind: List\nitems:\n"
    for n in range(clusters):
        text += (
            f"- apiVersion: {CLUSTER_GROUP}/v1\n  kind: ManagedCluster\n  metadata:\n    name: site-{n}\n    labels:\n"
        )
        text += f"      environment: {rng.choice(['dev', 'prod'])}\n      tier: {rng.choice(TIERS)}\n"
        text += f"      nodes: '{n % 40}'\n"
        text += f"  status:\n    clusterClaims:\n    - name: id.k8s.io\n      value: id-{n}\n"
    everything = {"clusterSelector": {"selectorType": "LabelSelector", "labelSelector": {}}}
    for kind, namespace, spec in (("Set", {}, everything), ("SetBinding", {"namespace": "policies"}, {})):
        metadata = {"name": "global"} | namespace
        item = {"apiVersion": f"{CLUSTER_GROUP}/v1beta2", "kind": f"ManagedCluster{kind}", "metadata": metadata}
        text += f"- {json.dumps(item | {'spec': spec})}\n"
    return text


def cluster_export(root: Path, count: int, seed: int) -> None:
    """An export of small ConfigMaps in 50 namespaces, and a policy for each way of finding them."""
    rng = random.Random(seed)
    text = "".join(f"---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: team-{n}\n" for n in range(50))
    for n in range(count):
        text += f"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-{n}\n  namespace: team-{n % 50}\n"
        text += f"  labels:\n    app: web\ndata:\n  mode: fast\n  token: t{rng.getrandbits(64):x}\n"
    write(root / "export.yaml", text)
    for name, (mode, selector) in EXPORT_POLICIES.items():
        entry = {
            "complianceType": "musthave",
            "objectSelector": selector,
            "objectDefinition": {"apiVersion": "v1", "kind": "ConfigMap", "data": {"mode": mode}},
        }
        spec = {"remediationAction": "inform", "namespaceSelector": {"include": ["*"]}, "object-templates": [entry]}
        policy = {"apiVersion": "policy.open-cluster-management.io/v1", "kind": "ConfigurationPolicy"}
        write(root / f"{name}.yaml", json.dumps(policy | {"metadata": {"name": "bench"}, "spec": spec}))


def exported_fleet(root: Path, clusters: int, seed: int) -> None:
    """100 pruning policies, a version in which one changes, and an export of each cluster that has the first."""
    rng = random.Random(seed)
    policies, objects = "", []
    for n in range(100):
        names = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"map-{n}", "namespace": "apps"}}
        wanted = names | {"data": {f"key-{each}": f"v{rng.getrandbits(64):x}" for each in range(20)}}
        write(root / f"old/map-{n}.yaml", json.dumps(wanted))
        spec = {"remediationAction": "enforce", "pruneObjectBehavior": "DeleteIfCreated"}
        policy = {"name": f"p{n}", "placement": {"labelSelector": "tier"}, "manifests": [{"path": f"map-{n}.yaml"}]}
        policies += f"- {json.dumps(policy | spec)}\n"
        running = {
            "apiVersion": "policy.open-cluster-management.io/v1",
            "kind": "ConfigurationPolicy",
            "metadata": {"name": f"p{n}", "namespace": "NAME", "ownerReferences": [{"name": f"policies.p{n}"}]},
            "spec": spec | {"object-templates": [{"complianceType": "musthave", "objectDefinition": wanted}]},
            "status": {"relatedObjects": [{"object": names, "properties": {"createdByPolicy": True}}]},
        }
        objects += [wanted, running]
    write_generator(root / "old", policies)
    shutil.copytree(root / "old", root / "new")
    write(root / "new/map-0.yaml", (root / "old/map-0.yaml").read_text().replace("map-0", "renamed"))
    export = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    for n in range(clusters):
        write(root / f"spokes/site-{n}.json", export.replace("NAME", f"site-{n}"))
    write(root / "inventory.yaml", inventory(clusters, seed))


def templated_project(root: Path, count: int, seed: int) -> None:
    """Policies for every cluster that read values by its tier. Every fifth also differs on each cluster."""
    rng = random.Random(seed)
    by_tier = 'fromConfigMap "" "tiers" (index .ManagedClusterLabels "tier")'
    policies = ""
    for n in range(count):
        text = head("example.com/v1", "Profile", f"profile-{n}") + "spec:\n"
        text += f"  pages: '{{{{hub {by_tier} | toInt hub}}}}'\n"
        if n % 5 == 0:
            text += "  host: '{{hub .ManagedClusterName hub}}.example.com'\n"
        text += "  settings:\n"
        text += "".join(f"  - {{name: setting-{each}, value: v{rng.getrandbits(64):x}}}\n" for each in range(20))
        write(root / f"profile-{n}.yaml", text)
        policies += f"- name: profile-{n}\n  placement:\n    labelSelector: tier\n"
        policies += f"  manifests:\n  - path: profile-{n}.yaml\n"
    write_generator(root, policies)
    pages = "".join(f"  {tier}: '{rng.randint(1, 64)}'\n" for tier in TIERS)
    write(root / "tiers.yaml", head("v1", "ConfigMap", "tiers").replace("apps", "policies") + "data:\n" + pages)
    write(root / "kustomization.yaml", "generators: [policy-generator.yaml]\nresources: [tiers.yaml]\n")


def kpt_package(root: Path, count: int, seed: int, function: str) -> None:
    project("plain", count, root, seed)
    (root / "kustomization.yaml").unlink()
    for path in root.glob("*/*.yaml"):
        path.write_text(path.read_text().replace("  namespace: apps\n", "  namespace: apps\n" + LOCAL))
    pipeline = f"pipeline:\n  mutators:\n  - exec: {function}\n    configPath: policy-generator.yaml\n"
    write(root / "Kptfile", f"apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: bench\n{LOCAL}{pipeline}")


def committed_copies(repository: Path, copies: int, root: Path) -> Path:
    """A git repository with copies of another, in each of which the first generator then turns to inform."""
    for n in range(copies):
        shutil.copytree(repository, root / f"copy-{n}", symlinks=True, ignore=shutil.ignore_patterns(".git"))
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "copies"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    for copy in root.glob("copy-*"):
        for path in sorted(copy.rglob("*.y*ml")):
            text = path.read_text()
            if "kind: PolicyGenerator" in text and "remediationAction: enforce" in text:
                path.write_text(text.replace("remediationAction: enforce", "remediationAction: inform"))
                break
    return root


def stand_in_for_kubectl(root: Path, count: int) -> Path:
    """A program that answers at once, for a cluster that serves only ConfigMaps."""
    names = ({"name": f"map-{n}", "namespace": f"team-{n % 50}"} for n in range(count))
    items = [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": name, "data": {"mode": "fast"}} for name in names]
    write(root / "list.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=4))
    answers = f"api-versions) echo v1;; api-resources) echo configmaps v1 true ConfigMap;; *) cat '{root}/list.json';;"
    write(root / "kubectl", f"#!/bin/sh\ncase $1 in {answers} esac\n")
    (root / "kubectl").chmod(0o755)
    return root / "kubectl"
