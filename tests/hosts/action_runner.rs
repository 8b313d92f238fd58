//! Runs the steps of `action.yml` as GitHub's runner does.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::compiling::allow_cargo;
use crate::support::*;

pub struct Job {
    /// Of the last step that ran.
    pub log: Output,
    pub summary: String,
    pub outputs: BTreeMap<String, String>,
    /// The runner's own files.
    pub runner: Sandbox,
}

pub fn definition() -> Value {
    objects(&std::fs::read_to_string(repository("action.yml")).unwrap()).remove(0)
}

/// `given` holds expressions, such as `inputs.base`, and the runner's variables, such as
/// `GITHUB_REF`. As on GitHub, an expression that has no value is empty.
pub fn run_action(workspace: &Sandbox, given: &[(&str, &str)]) -> Job {
    let action = definition();
    let mut context = BTreeMap::new();
    for (name, input) in action["inputs"].as_object().unwrap() {
        let default = input["default"].as_str().unwrap();
        context.insert(format!("inputs.{name}"), default.to_string());
    }
    let (expressions, variables): (Vec<_>, Vec<_>) = given
        .iter()
        .copied()
        .partition(|(name, _)| name.contains('.'));
    context.extend(
        expressions
            .iter()
            .map(|&(name, value)| (name.into(), value.into())),
    );

    let runner = Sandbox::new(&[("path", ""), ("summary", "")]);
    let mut log = None;
    for step in items(&action["runs"]["steps"]) {
        runner.write("output", "");
        runner.write("step.sh", step["run"].as_str().unwrap());
        let mut command = workspace.program("bash", &["--noprofile", "--norc", "-eo", "pipefail"]);
        allow_cargo(&mut command)
            .arg(runner.path("step.sh"))
            .env("GITHUB_ACTION_PATH", repository(""))
            .env("GITHUB_OUTPUT", runner.path("output"))
            .env("GITHUB_PATH", runner.path("path"))
            .env("GITHUB_STEP_SUMMARY", runner.path("summary"))
            .env("GITHUB_WORKSPACE", workspace.root())
            .env("GITHUB_REF", "refs/heads/main")
            .env("RUNNER_TEMP", runner.root())
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")])
            .envs(variables.iter().copied());
        if let Some(added) = runner.read("path").lines().next() {
            command.env(
                "PATH",
                format!("{added}:{}", std::env::var("PATH").unwrap()),
            );
        }
        for (name, expression) in step["env"].as_object().unwrap() {
            command.env(name, evaluate(expression, &context));
        }
        let output = log.insert(run(&mut command, ""));
        for line in runner.read("output").lines() {
            let (name, value) = line.split_once('=').unwrap();
            let id = step["id"].as_str().unwrap();
            context.insert(format!("steps.{id}.outputs.{name}"), value.into());
        }
        if output.code != Some(0) {
            break;
        }
    }
    let outputs = action["outputs"].as_object().unwrap().iter();
    Job {
        log: log.unwrap(),
        summary: runner.read("summary"),
        outputs: outputs
            .map(|(name, output)| (name.clone(), evaluate(&output["value"], &context)))
            .collect(),
        runner,
    }
}

fn evaluate(expression: &Value, context: &BTreeMap<String, String>) -> String {
    let inner = expression.as_str().unwrap().strip_prefix("${{ ").unwrap();
    let name = inner.strip_suffix(" }}").unwrap();
    context.get(name).cloned().unwrap_or_default()
}
