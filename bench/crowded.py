"""Inputs in which many things meet in one place, where a search for each would take quadratic time."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inputs import inventory, write, write_generator

ENFORCED = {"remediationAction": "enforce", "placement": {"labelSelector": "tier"}}
INVENTORY = "--inventory=inventory.yaml"
SPOKE = "--spoke=site-0=export.yaml"


def manifest(kind: str, name: str, api_version: str = "v1", namespace: str = "apps", **fields: object) -> str:
    metadata = {"name": name, "namespace": namespace}
    return f"---\n{json.dumps({'apiVersion': api_version, 'kind': kind, 'metadata': metadata} | fields)}\n"


def policies(root: Path, manifests: list[str], fields: Callable[[int], dict[str, Any]] = lambda _: ENFORCED) -> None:
    """A generator with one policy for each text."""
    items = ""
    for n, text in enumerate(manifests):
        write(root / f"m{n}.yaml", text)
        items += f"- {json.dumps({'name': f'p{n}', 'manifests': [{'path': f'm{n}.yaml'}]} | fields(n))}\n"
    write_generator(root, items)


def keys_for_each_cluster(root: Path, count: int) -> None:
    lookup = '(lookup "v1" "ConfigMap" "" "sites").data'
    texts = []
    for n in range(20):
        value = f'{{{{hub index {lookup} (printf "%s-{n % 4}" .ManagedClusterName) hub}}}}'
        texts.append(manifest("ConfigMap", f"map-{n}", data={"value": value}))
    policies(root / "new", texts)
    data = {f"site-{n}-{key}": f"10.{key}.{n // 250}.{n % 250}" for n in range(count) for key in range(4)}
    write(root / "inventory.yaml", inventory(count, 1) + manifest("ConfigMap", "sites", "v1", "policies", data=data))


def long_list(root: Path, items: list[Any], make: Callable[[list[Any]], str]) -> None:
    """The cluster has the list in the opposite order, and the change replaces one item."""
    policies(root / "old", [make(items[:-1])])
    policies(root / "new", [make(items[1:])])
    namespace = json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "apps"}})
    write(root / "export.yaml", f"{namespace}\n{make(items[-2::-1])}")
    write(root / "inventory.yaml", inventory(1, 1))


def rules(root: Path, count: int) -> None:
    items = [
        {"apiGroups": [f"g{n % 9}.example"], "resources": [f"r{n}"], "verbs": ["get", "list"]} for n in range(count)
    ]
    long_list(root, items, lambda part: manifest("Role", "wide", "rbac.authorization.k8s.io/v1", rules=part))


def scalars(root: Path, count: int) -> None:
    items = [f"host-{n}.example" for n in range(count)]
    long_list(root, items, lambda part: manifest("Filter", "wide", "net.example/v1", spec={"hosts": part}))


def secrets(root: Path, count: int) -> None:
    for version in ("old", "new"):
        values = ({"password": f"{version}-{n * 7919:09x}"} for n in range(count))
        text = "".join(manifest("Secret", f"s{n}", stringData=each) for n, each in enumerate(values))
        policies(root / version, [text])


def policy_for_each_cluster(root: Path, count: int) -> None:
    def own_cluster(n: int) -> dict[str, Any]:
        return ENFORCED | {"placement": {"labelSelector": {"name": f"site-{n}"}}}

    for version in ("old", "new"):
        policies(
            root / version,
            [manifest("ConfigMap", "site", data={"a": f"{version}{n}"}) for n in range(count)],
            own_cluster,
        )
    named = inventory(count, 1).split("    labels:\n")
    write(
        root / "inventory.yaml",
        "".join(f"{part}    labels:\n      name: site-{n}\n" for n, part in enumerate(named[:-1])) + named[-1],
    )


def writers_of_one_object(root: Path, count: int) -> None:
    policies(root / "new", [manifest("ConfigMap", "shared", data={f"key-{n}": "a"}) for n in range(count)])


@dataclass
class Case:
    title: str
    make: Callable[[Path, int], None]
    larger: int
    commands: list[list[str]]


CHECK, DIFF = ["check", "new"], ["diff", "old", "new"]
ON_EXPORT = [["dry-run", "new", SPOKE], [*DIFF, INVENTORY, SPOKE]]
CASES = [
    Case("a lookup of keys for 3,500 clusters, in 20 policies", keys_for_each_cluster, 3500, [[*CHECK, INVENTORY]]),
    Case("4,000 rules in one role", rules, 4000, ON_EXPORT),
    Case("20,000 scalars in one list", scalars, 20_000, ON_EXPORT),
    Case("3,000 Secrets in one policy", secrets, 3000, [CHECK, DIFF]),
    Case("3,500 clusters with a policy each", policy_for_each_cluster, 3500, [[*DIFF, INVENTORY]]),
    Case("1,000 policies that write one object", writers_of_one_object, 1000, [CHECK]),
]
