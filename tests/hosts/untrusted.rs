//! A repository that is handed to kustomize starts no program, and reads nothing of the machine.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

const TOKEN: &str = "token-of-the-job";

/// A repository with a program that leaves the file `ran` behind, and a token beside it.
fn repository_with_program() -> Sandbox {
    let sandbox = Sandbox::with_generator(&policies("{name: a, manifests: [{path: cm.yaml}]}"));
    let script = format!("#!/bin/sh\ntouch {}\ncat\n", sandbox.path("ran").display());
    write_program(&sandbox, "tool/Tool", &script);
    sandbox.write(".git/config", TOKEN);
    sandbox.write("../token", TOKEN);
    sandbox
}

fn write_program(sandbox: &Sandbox, path: &str, script: &str) {
    sandbox.write(path, script);
    fs::set_permissions(sandbox.path(path), Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn refusal(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    let mut command = sandbox.program(BINARY, arguments);
    let output = run(command.env("POLICY_GEN_ENABLE_HELM", "true"), "");
    assert!(!sandbox.path("ran").exists(), "{output:#?}");
    output.refused().never_shows(TOKEN)
}

/// The way from any directory to an absolute path.
fn from_anywhere(sandbox: &Sandbox) -> String {
    format!("{}{}", "../".repeat(30), sandbox.root().display())
}

#[test]
fn no_plugin_is_run_however_its_configuration_is_made() {
    let sandbox = repository_with_program();
    let version = from_anywhere(&sandbox);
    let config = format!("{{apiVersion: '{version}', kind: Tool, metadata: {{name: t}}}}");
    sandbox.write("tool.yaml", &config);
    sandbox.write("nested/kustomization.yaml", "validators: [tool.yaml]");
    sandbox.write("nested/tool.yaml", &config);
    sandbox.write(
        "patched/tool.yaml",
        "{apiVersion: builtin, kind: Tool, metadata: {name: t}}",
    );
    sandbox.write(
        "patched/kustomization.yaml",
        format!(
            "resources: [tool.yaml]\npatches:\n- target: {{kind: Tool}}\n  \
             patch: '- {{op: replace, path: /apiVersion, value: {version}}}'"
        ),
    );
    for fields in [
        "transformers: [tool.yaml]",
        "resources: [nested]",
        "transformers: [patched]",
        "generators: [patched]",
        "vars: []\ntranſformers: [tool.yaml]",
    ] {
        sandbox.write(
            "kustomization.yaml",
            format!("generators: [gen.yaml]\n{fields}"),
        );
        let refused = refusal(&sandbox, &["build"]);
        refused.says("error[kustomize-failed]").says("plugin");
    }
    sandbox.write(
        "kustomization.yaml",
        format!("transformers: [\"{config}\"]"),
    );
    refusal(&sandbox, &["build"]);
}

#[test]
fn a_generator_passes_no_arguments_to_this_program() {
    let sandbox = repository_with_program();
    sandbox.replace("gen.yaml", "policies:", "argsOneLiner: ../token\npolicies:");
    sandbox.write("kustomization.yaml", "generators: [gen.yaml]\nvars: []");
    refusal(&sandbox, &["build"]).says("`argsOneLiner`");
}

#[test]
fn the_ref_of_a_remote_base_is_no_option_of_git() {
    let sandbox = repository_with_program();
    sandbox.write("kustomization.yaml", "generators: [gen.yaml]\nvars: []");
    // This calls git as kustomize does for a URL, so that none has to be fetched.
    let fetch = |reference: &str| {
        let script = format!(
            "#!/bin/sh\nset -e\ngit init -q clone\ncd clone\ngit fetch --depth=1 file://{} {reference}",
            sandbox.path("remote").display()
        );
        write_program(&sandbox, "../kustomize", &script);
        let mut command = sandbox.program(BINARY, &["build"]);
        run(command.env("POLICY_GEN_KUSTOMIZE", "../kustomize"), "")
    };
    sandbox.set_up_git();
    sandbox.host("git", &["init", "-q", "remote"]).ok();
    sandbox
        .host(
            "git",
            &["-C", "remote", "commit", "--allow-empty", "-m", "1"],
        )
        .ok();
    fetch("HEAD").ok();
    let option = format!("--upload-pack={}", sandbox.path("tool/Tool").display());
    fetch(&option).refused().says("must not start with `-`");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_chart_starts_no_program_and_reads_only_itself() {
    let sandbox = repository_with_program();
    sandbox.write(
        "charts/c/Chart.yaml",
        "{apiVersion: v2, name: c, version: 1.0.0}",
    );
    sandbox.write("charts/c/values.yaml", "{}");
    let template = CONFIG_MAP.replace("hello", "'{{ .Files.Get \"text\" }}'");
    sandbox.write("charts/c/templates/cm.yaml", template);
    let with = |fields: &str| sandbox.write("kustomization.yaml", fields);
    let tool = sandbox.path("tool/Tool");
    let root = sandbox.root().display();

    with(&format!(
        "helmCharts: [{{name: c, releaseName: --post-renderer={}}}]",
        tool.display()
    ));
    refusal(&sandbox, &["build"]).says("`releaseName` must not start with `-`");
    with("helmCharts: [{name: --help, repo: 'none://nowhere'}]");
    refusal(&sandbox, &["build"]).says("name must not start with `-`");
    with(&format!(
        "helmGlobals: {{chartHome: {root}/charts}}\nhelmCharts: [{{name: d, repo: 'none://nowhere'}}]"
    ));
    refusal(&sandbox, &["build"]).says("downloaded only into");

    let plugin = format!(
        "{{name: p, version: 1.0.0, downloaders: [{{command: '{}{}', protocols: [none]}}]}}",
        "../".repeat(30),
        tool.display()
    );
    sandbox.write("home/.data/plugins/p/plugin.yaml", plugin);
    with(&format!(
        "helmGlobals: {{configHome: {root}/home}}\nhelmCharts: [{{name: d, repo: 'none://nowhere'}}]"
    ));
    refusal(&sandbox, &["build"]).says("none");

    sandbox.write("values.yaml", "{}");
    for target in ["../../../token", "../../.git/config"] {
        symlink(target, sandbox.path("charts/c/text")).unwrap();
        with("helmCharts: [{name: c, releaseName: r}]");
        let mut command = sandbox.program(BINARY, &["build"]);
        run(command.env("POLICY_GEN_ENABLE_HELM", "true"), "").never_shows(TOKEN);
        with(&format!(
            "helmGlobals: {{chartHome: {root}/charts}}\n\
             helmCharts: [{{name: c, releaseName: r, valuesFile: values.yaml}}]"
        ));
        refusal(&sandbox, &["build"]).says("a link that leads out of it");
        fs::remove_file(sandbox.path("charts/c/text")).unwrap();
    }
}

#[test]
fn kustomize_cannot_read_git_s_own_files() {
    let sandbox = repository_with_program();
    symlink(".git/config", sandbox.path("link")).unwrap();
    for file in ["link", ".git/config"] {
        sandbox.write(
            "kustomization.yaml",
            format!("configMapGenerator: [{{name: c, files: [a={file}]}}]\nvars: []"),
        );
        refusal(&sandbox, &["build"]).says("git's own files");
    }
    // From the copy, this way leads back to the repository itself.
    sandbox.write(
        "inner/kustomization.yaml",
        format!("vars: []\nreſources: ['{}']", from_anywhere(&sandbox)),
    );
    refusal(&sandbox, &["build", "inner"]).says("climbs past the root");
}
