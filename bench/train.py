#!/usr/bin/env python3
"""Run an instrumented binary on typical work, for profile-guided optimisation."""

import sys
import tempfile
from pathlib import Path

import inputs
from measure import Run

SEED = 0


def train(program: str, scratch: Path) -> None:
    inventory = scratch / "inventory.yaml"
    inventory.write_text(inputs.inventory(300, SEED))
    fleet = f"--inventory={inventory}"
    for shape in ("plain", "patched", "shared", "kustomize"):
        inputs.project(shape, 300, scratch / shape, SEED)
        for arguments in (["policy-generator.yaml"], ["check"], ["preview", fleet]):
            Run([program, *arguments], scratch / shape).output()
    Run([program, "diff", "plain", "patched", fleet], scratch, status=1).output()
    Run([program, "build"], inputs.environments(scratch / "environments", 30, SEED)).output()
    inputs.templated_project(scratch / "templated", 20, SEED)
    Run([program, "check", fleet], scratch / "templated").output()
    inputs.cluster_export(scratch / "export", 1000, SEED)
    for name, (mode, _) in inputs.EXPORT_POLICIES.items():
        command = [program, "dry-run", f"{name}.yaml", "--spoke", "one=export.yaml"]
        Run(command, scratch / "export", status=int(mode != "fast")).output()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        train(str(Path(sys.argv[1]).resolve()), Path(directory).resolve())
