#!/usr/bin/env python3
"""Time policy-generator against the Go generator, and through each way in. Prints Markdown tables.

Needs GNU time, and for some sections kustomize and kpt, on PATH.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import crowded
import inputs
from measure import Run, milliseconds

FILE = "policy-generator.yaml"
PLUGIN = "policy.open-cluster-management.io/v1/policygenerator/PolicyGenerator"


def row(*cells: object) -> None:
    print(
        "| "
        + " | ".join(f"{cell:,.{2 if cell < 10 else 0}f}" if isinstance(cell, float) else str(cell) for cell in cells)
        + " |",
        flush=True,
    )


def table(*headings: str) -> None:
    print()
    row(*headings)
    print("|---" + "|--:" * (len(headings) - 1) + "|")


def tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH")


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        # Both are copied, as installing does: a file fresh from the linker starts more slowly than its copy.
        self.ours, self.peer = (str(shutil.copy(getattr(options, name), scratch / name)) for name in ("ours", "peer"))
        self.seed: int = options.seed
        self.tools: Path | None = options.tools and options.tools.resolve()
        self.suite: Path | None = options.suite and options.suite.resolve()
        self.builds: list[Path] = [path.resolve() for path in options.build]
        self.repository: Path | None = options.repository and options.repository.resolve()
        self.scratch = scratch

    def project(self, shape: str, count: int) -> Path:
        root = self.scratch / f"{shape}-{count}"
        if root.exists():
            return root
        if self.tools and shape != "handed-over":
            command = [str(self.tools / "workload.py"), shape, str(count), str(root), f"--seed={self.seed}"]
            subprocess.run([sys.executable, "-B", *command], check=True)
        else:
            inputs.project(shape, count, root, self.seed)
        return root

    def fleet(self, clusters: int) -> str:
        path = self.scratch / f"fleet-{clusters}.yaml"
        if self.tools and not path.exists():
            command = [str(self.tools / "fleet.py"), str(clusters), f"--seed={self.seed}"]
            path.write_bytes(subprocess.check_output([sys.executable, "-B", *command]))
        elif not path.exists():
            path.write_text(inputs.inventory(clusters, self.seed))
        return str(path)

    def against_peer(self) -> None:
        table("Work", "Go, ms", "Ours, ms", "Ratio", "Go, MB", "Ours, MB")
        sizes = {
            "plain": (1, 1000),
            "patched": (1, 1000),
            "shared": (1000,),
            "kustomize": (1, 1000),
            "handed-over": (1, 20),
        }
        for shape, count in ((shape, count) for shape, counts in sizes.items() for count in counts):
            peer, ours = (Run([program, FILE], self.project(shape, count)) for program in (self.peer, self.ours))
            if peer.output() != ours.output():
                sys.exit(f"the outputs differ on {shape}, {count}")
            if shape == "handed-over":
                # It must fail where there is no kustomize to hand over to.
                Run(ours.arguments, ours.directory, variables={"PATH": ""}, status=1).output()
            theirs, mine = milliseconds([peer, ours])
            row(f"{shape}, {count:,}", theirs, mine, f"{theirs / mine:.3g}x", peer.megabytes(), ours.megabytes())
        if self.suite:
            self.real_projects(self.suite)

    def real_projects(self, suite: Path) -> None:
        """Those of a suite that need no Helm, and on which the two print the same."""
        times, memory = [], []
        for case in json.loads((suite / "suite.json").read_text()):
            peer, ours = (Run([program, case["file"]], suite / case["dir"]) for program in (self.peer, self.ours))
            if "helm" in case.get("needs", []) or "corrected" in case or case.get("reference") == "v1.17.0":
                continue
            if peer.output() != ours.output():
                sys.exit(f"the outputs differ on {case['name']}")
            times.append(milliseconds([peer, ours], budget=0.2))
            memory.append([peer.megabytes(), ours.megabytes()])
        theirs, mine, *megabytes = (
            statistics.geometric_mean(column) for rows in (times, memory) for column in zip(*rows, strict=True)
        )
        row(f"{len(times)} public projects, geometric mean", theirs, mine, f"{theirs / mine:.3g}x", *megabytes)

    def under_kustomize(self) -> None:
        table("Project", "kustomize with Go, ms", "kustomize with ours, ms", "`build`, ms", "Go to `build`")
        projects = {"/".join(path.parts[-2:]): path for path in self.builds}
        projects |= {f"plain, {count:,}": self.project("plain", count) for count in (1, 1000)}
        projects["environment, 90 generators"] = inputs.environments(self.scratch / "environments", 90, self.seed)
        for title, directory in projects.items():
            runs = []
            for name, program in (("peer", self.peer), ("ours", self.ours)):
                plugin = self.scratch / f"{name}-plugins" / PLUGIN
                plugin.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(program, plugin)
                home = {"KUSTOMIZE_PLUGIN_HOME": str(self.scratch / f"{name}-plugins")}
                runs.append(Run([tool("kustomize"), "build", "--enable-alpha-plugins"], directory, variables=home))
            if runs[0].output() != runs[1].output():
                sys.exit(f"the outputs differ under kustomize on {title}")
            # With nothing on PATH, it succeeds only in process.
            build = Run([self.ours, "build"], directory, variables={"PATH": ""})
            build.output()
            times = milliseconds([*runs, build])
            row(title, *times, f"{times[0] / times[2]:.0f}x")

    def build_scaling(self) -> None:
        table("`build`", "1,000, ms", "10,000, ms", "Factor")
        makers: dict[str, Callable[[Path, int], None]] = {
            step: partial(inputs.many_steps, step) for step in inputs.STEPS
        }
        makers["references among namesakes"] = inputs.tenants
        for name, make in makers.items():
            runs = []
            for count in (1000, 10_000):
                runs.append(Run([self.ours, "build"], self.scratch / f"{name}-{count}", variables={"PATH": ""}))
                make(runs[-1].directory, count)
                runs[-1].output()
            small, large = milliseconds(runs)
            row(name, small, large, large / small)

    def scaling(self) -> None:
        table("Ten times the input", "ms", "ms, larger", "Factor", "MB", "MB, larger", "Factor")
        makers: list[tuple[str, int, Callable[[Path, int], None]]] = [
            ("1,000 to 10,000 policies", 1000, lambda root, size: inputs.project("plain", size, root, self.seed)),
            ("1 to 10 MB in a manifest", 1, lambda root, size: inputs.large_file(root, size, self.seed)),
            ("5,000 to 50,000 keys", 5000, lambda root, size: inputs.wide_mapping(root, size, self.seed)),
        ]
        for name, size, make in makers:
            runs = [Run([self.ours, FILE], self.scratch / f"scale-{size}-{factor}") for factor in (1, 10)]
            for run, factor in zip(runs, (1, 10), strict=True):
                make(run.directory, size * factor)
            (small, large), (less, more) = milliseconds(runs, budget=12), [run.megabytes() for run in runs]
            row(name, small, large, large / small, less, more, more / less)

    def crowded_inputs(self) -> None:
        table("Input", "Command", "A tenth, ms", "ms", "Factor", "MB")
        for case in crowded.CASES:
            roots = {
                count: self.scratch / f"{case.make.__name__}-{count}" for count in (case.larger // 10, case.larger)
            }
            for count, root in roots.items():
                case.make(root, count)
            for arguments in case.commands:
                runs = [Run([self.ours, *arguments], root, status=None) for root in roots.values()]
                small, large = milliseconds(runs)
                row(case.title, f"`{arguments[0]}`", small, large, large / small, runs[1].megabytes())

    def dry_run(self) -> None:
        table("`dry-run` of one policy", "5,000, ms", "50,000, ms", "Factor", "5,000, MB", "50,000, MB")
        roots = {count: self.scratch / f"export-{count}" for count in (5000, 50_000)}
        for count, root in roots.items():
            inputs.cluster_export(root, count, self.seed)
        for name, (mode, _) in inputs.EXPORT_POLICIES.items():
            command = [self.ours, "dry-run", f"{name}.yaml", "--spoke", "one=export.yaml"]
            runs = [Run(command, root, status=int(mode != "fast")) for root in roots.values()]
            small, large = milliseconds(runs, budget=6)
            row(name, small, large, large / small, *(run.megabytes() for run in runs))

    def exports(self) -> None:
        table("With an export of each cluster", "350, ms", "3,500, ms", "Factor", "350, MB", "3,500, MB")
        roots = {count: self.scratch / f"exported-{count}" for count in (350, 3500)}
        for count, root in roots.items():
            inputs.exported_fleet(root, count, self.seed)
        for arguments in (["diff", "old", "new"], ["dry-run", "new"], ["check", "new"], ["preview", "new"]):
            command = [self.ours, *arguments, "--inventory=inventory.yaml", "--spokes=spokes"]
            runs = [Run(command, root, status=None) for root in roots.values()]
            small, large = milliseconds(runs)
            row(f"`{arguments[0]}`", small, large, large / small, *(run.megabytes() for run in runs))

    def whole_repository(self) -> None:
        """A real repository, and ten copies of it in one, each with a file changed since its last commit."""
        if not self.repository:
            return
        table("At the root", "ms", "ms, ten copies", "Factor", "MB", "MB, ten copies")
        roots = [
            inputs.committed_copies(self.repository, copies, self.scratch / f"copies-{copies}") for copies in (1, 10)
        ]
        fleet = f"--inventory={self.scratch / 'real-fleet.yaml'}"
        (self.scratch / "real-fleet.yaml").write_text(inputs.inventory(100, self.seed))
        inputs.cluster_export(self.scratch / "real-export", 5000, self.seed)
        spoke = f"--spoke=site-0={self.scratch / 'real-export/export.yaml'}"
        commands = [["test", "--update"], ["test"], ["check"], ["check", fleet], ["preview", fleet]]
        commands += [["resolve", "--cluster=site-0", fleet], ["dry-run", spoke], ["migrate"]]
        commands += [["diff", "--base=HEAD"], ["diff", "--base=HEAD", fleet]]
        for arguments in commands:
            runs = [Run([self.ours, *arguments], root, status=None) for root in roots]
            for run in runs:
                run.output()
            small, large = milliseconds(runs, budget=2)
            name = " ".join(argument.split("=")[0] for argument in arguments)
            row(f"`{name}`", small, large, large / small, *(run.megabytes() for run in runs))

    def ways_in(self) -> None:
        table("Way in", "Small, ms", "Large, ms", "Large, MB")
        small, large = self.commands(1, 10), self.commands(1000, 3500)
        for name, run in large.items():
            small[name].output()
            row(name, *milliseconds([small[name], run], budget=1.5), run.megabytes())

    def commands(self, policies: int, clusters: int) -> dict[str, Run]:
        plain, fleet = self.project("plain", policies), ["--inventory", self.fleet(clusters)]
        changed, compared, broken = (
            self.variant(plain, old, new)
            for old, new in (
                ("environment: dev", "environment: prod"),
                ("  placement:\n    labelSelector:\n", "  placement:\n    labelSelector:\n      nodes: ''\n"),
                ("  manifests:", "  severity: hihg\n  manifests:"),
            )
        )
        tree, legacy = self.scratch / f"tree-{policies}", self.scratch / f"legacy-{policies}"
        for n in range((policies + 1) // 2):
            inputs.project("plain", 2, tree / f"team-{n}", self.seed + n, prefix=f"t{n}-")
            inputs.project("plain", 2, legacy / f"team-{n}", self.seed + n, "clusterSelectors", f"t{n}-")
        templated = self.scratch / f"templated-{policies}"
        inputs.templated_project(templated, min(policies, 100), self.seed)
        revalued = shutil.copytree(templated, self.scratch / f"revalued-{policies}")
        values = (revalued / "tiers.yaml").read_text()
        (revalued / "tiers.yaml").write_text(values.removesuffix("'\n") + "0'\n")
        Run([self.ours, "test", "--update"], tree).output()
        kubectl = inputs.stand_in_for_kubectl(self.scratch / f"kubectl-{policies}", 50 * policies)
        first_cluster = json.loads(Run([self.ours, "preview", "--format=json", *fleet], plain).output())["clusters"][0]
        return self.kpt_commands(policies) | {
            "standard input": Run([self.ours], plain, str(plain / FILE)),
            "`check`, 2 policies a generator": Run([self.ours, "check"], tree),
            "`check --inventory`, 100 templated policies": Run([self.ours, "check", *fleet], templated),
            "`preview`": Run([self.ours, "preview", ".", *fleet], plain),
            "`preview --format json`": Run([self.ours, "preview", "--format=json", ".", *fleet], plain),
            "`diff`": Run([self.ours, "diff", FILE, compared], plain, status=1),
            "`diff --inventory`": Run([self.ours, "diff", changed, compared, *fleet], plain, status=1),
            "`diff --inventory`, one value that 100 policies read": Run(
                [self.ours, "diff", str(templated), str(revalued), *fleet], plain, status=1
            ),
            "`resolve`, 100 templated policies": Run(
                [self.ours, "resolve", f"--cluster={first_cluster['name']}", *fleet], templated
            ),
            "`test`, 2 policies a generator": Run([self.ours, "test"], tree),
            "`export`, 50 objects a policy": Run([self.ours, "export", f"--kubectl={kubectl}"], plain),
            "`migrate`, 2 policies a generator": Run([self.ours, "migrate", "."], legacy),
            "`migrate --inventory`": Run([self.ours, "migrate", ".", *fleet], legacy),
            "an error in every policy": Run([self.ours, broken], plain, status=1),
        }

    @staticmethod
    def variant(root: Path, old: str, new: str) -> str:
        name = f"variant-{len(list(root.glob('variant-*')))}.txt"
        (root / name).write_text((root / FILE).read_text().replace(old, new))
        return name

    def kpt_commands(self, policies: int) -> dict[str, Run]:
        """The function alone, on the lists that kpt really sends, and kpt as a whole."""
        root, recorder = self.scratch / f"package-{policies}", self.scratch / "record.sh"
        inputs.write(recorder, f'#!/bin/sh\ntee "${{LIST:-/dev/null}}" | "{self.ours}"\n')
        recorder.chmod(0o755)
        inputs.kpt_package(root, policies, self.seed, str(recorder))
        render, runs = [tool("kpt"), "fn", "render", "--allow-exec"], {}
        for turn in ("first", "second"):
            recorded = str(self.scratch / f"{turn}-{policies}.yaml")
            Run(render, root, variables={"LIST": recorded}).output()
            # The first list is replayed against a package that has no output yet.
            fresh = self.scratch / f"fresh-{policies}"
            if turn == "first":
                inputs.kpt_package(fresh, policies, self.seed, str(recorder))
                Path(recorded).write_text(Path(recorded).read_text().replace(str(root), str(fresh)))
            runs[f"ResourceList, {turn} render"] = Run([self.ours], root, recorded)
        return runs | {"all of `kpt fn render`, second": Run(render, root)}


SECTIONS = {
    "peer": Benchmark.against_peer,
    "kustomize": Benchmark.under_kustomize,
    "scaling": Benchmark.scaling,
    "build-scaling": Benchmark.build_scaling,
    "crowded": Benchmark.crowded_inputs,
    "dry-run": Benchmark.dry_run,
    "exports": Benchmark.exports,
    "repository": Benchmark.whole_repository,
    "ways": Benchmark.ways_in,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the Go generator's binary")
    parser.add_argument("--ours", type=Path, default=Path("target/release/policy-generator"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=SECTIONS, action="append", help="run just this section")
    parser.add_argument("--tools", type=Path, help="a directory whose workload.py and fleet.py make the inputs instead")
    parser.add_argument("--suite", type=Path, help="a directory of real projects, with a suite.json")
    parser.add_argument("--build", type=Path, action="append", default=[], help="a real kustomization to build too")
    parser.add_argument("--repository", type=Path, help="a real repository to run each command on")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch).resolve())
        for name in options.only or SECTIONS:
            SECTIONS[name](benchmark)


if __name__ == "__main__":
    main()
