//! A repository brings none of the machine's files into the output, and leads no write elsewhere.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

const TOKEN: &str = "token-of-the-job";

/// A git repository in `repo`, with files beside it that must never be shown.
fn checkout() -> Sandbox {
    let generator = policies("{name: a, manifests: [{path: cm.yaml}]}");
    let sandbox = Sandbox::new(&[
        ("repo/kustomization.yaml", "generators: [gen.yaml]\n"),
        ("repo/gen.yaml", &generator),
        ("repo/cm.yaml", CONFIG_MAP),
        ("outside/text.yaml", TOKEN),
        (
            "outside/broken.yaml",
            &format!("kind: PolicyGenerator\n{TOKEN}: ["),
        ),
        ("outside/object.yaml", &CONFIG_MAP.replace("motd", TOKEN)),
        ("outside/generator.yaml", &format!("{generator}{TOKEN}: 1")),
    ]);
    sandbox.set_up_git();
    let script = "cd repo && git init -q && git add . && git commit -qm one";
    sandbox.host("sh", &["-c", script]).ok();
    sandbox
}

const OUTSIDE: [&str; 4] = ["text", "broken", "object", "generator"];

/// Runs each command that a job would, and returns what `check` gave.
#[track_caller]
fn no_command_shows_the_token(sandbox: &Sandbox) -> Output {
    let run_in_repo = |command: &str| {
        let mut command = sandbox.program(BINARY, &Vec::from_iter(command.split(' ')));
        run(command.current_dir(sandbox.path("repo")), "").never_shows(TOKEN)
    };
    for command in [
        "build",
        "test",
        "diff --base HEAD",
        "migrate",
        "check --format json",
    ] {
        run_in_repo(command);
    }
    run_in_repo("check")
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    let path = sandbox.path(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(&path);
    symlink(sandbox.path(target), path).unwrap();
}

#[test]
fn the_settings_name_no_export_outside() {
    let sandbox = checkout();
    link(&sandbox, "repo/link.yaml", "outside/text.yaml");
    link(&sandbox, "repo/files/link.yaml", "outside/text.yaml");
    link(&sandbox, "repo/directories/link", "outside");
    let absolute = sandbox.path("outside/text.yaml");
    let paths = ["../outside/text.yaml", "link.yaml", "files", "directories"];
    for path in paths.into_iter().chain(absolute.to_str()) {
        for settings in [
            format!("inventory: {path}"),
            format!("inventory: cm.yaml\nspokes: {{a: {path}}}"),
        ] {
            sandbox.write("repo/.policy-generator.yaml", settings);
            let output = no_command_shows_the_token(&sandbox).exits(1);
            assert!((output.stdout + &output.stderr).contains("leads outside the repository"));
        }
    }
}

#[test]
fn the_command_line_may_name_or_allow_an_export_outside() {
    let sandbox = checkout();
    let inventory = fs::read(repository("examples/fleet/inventory.yaml")).unwrap();
    sandbox.write("exports/hub.yaml", inventory);
    let named = ["preview", "repo", "--inventory", "exports/hub.yaml"];
    sandbox.run(&named).prints("hub/a");
    sandbox.write("repo/.policy-generator.yaml", "inventory: ../exports");
    sandbox.run(&["preview", "repo"]).refused().says("--root");
    let allowed = ["preview", "repo", "--root", "exports"];
    sandbox.run(&allowed).prints("hub/a");
}

#[test]
fn no_link_or_list_brings_in_a_file_from_outside() {
    for name in OUTSIDE {
        let target = format!("outside/{name}.yaml");
        for path in [
            ".policy-generator.yaml",
            ".policy-generator/golden/kustomization.golden",
            "kustomization.yaml",
            "gen.yaml",
            "cm.yaml",
            "stray.yaml",
            "metadata.yaml",
            "Kptfile",
        ] {
            let sandbox = checkout();
            link(&sandbox, &format!("repo/{path}"), &target);
            no_command_shows_the_token(&sandbox);
        }
        for field in ["resources", "transformers", "configurations", "generators"] {
            let sandbox = checkout();
            let fields = format!("bases: [cm.yaml]\n{field}: [gen.yaml, ../{target}]");
            sandbox.write("repo/kustomization.yaml", fields);
            no_command_shows_the_token(&sandbox).exits(1);
        }
    }
}

#[test]
fn git_s_own_files_are_never_read() {
    let sandbox = checkout();
    sandbox.write("repo/.git/credentials", CONFIG_MAP.replace("hello", TOKEN));
    link(&sandbox, "repo/link.yaml", "repo/.git/credentials");
    for path in [".git/credentials", "link.yaml"] {
        let data = format!("configMapGenerator: [{{name: c, files: [a={path}]}}]");
        for (file, text) in [
            (
                "kustomization.yaml",
                format!("generators: [gen.yaml]\n{data}"),
            ),
            (
                "gen.yaml",
                policies(&format!("{{name: a, manifests: [{{path: {path}}}]}}")),
            ),
        ] {
            let (file, earlier) = (
                format!("repo/{file}"),
                sandbox.read(&format!("repo/{file}")),
            );
            sandbox.write(&file, text);
            no_command_shows_the_token(&sandbox).prints("git's own files");
            sandbox.write(&file, earlier);
        }
    }
}

#[test]
fn a_working_directory_outside_is_no_base_directory() {
    let sandbox = checkout();
    let generator = policies("{name: b, manifests: [{path: outside/object.yaml}]}");
    sandbox.write("repo/alone/gen.yaml", generator);
    let output = sandbox.run(&["build", "repo/alone"]);
    output.refused().never_shows(TOKEN);
}

#[test]
fn a_bare_repository_among_the_files_configures_nothing() {
    let sandbox = checkout();
    let script = "cd repo && git clone -q --bare . inner && cp *.yaml inner && cd inner && \
        git config core.bare false && git config core.worktree . && \
        git config filter.f.smudge \"touch $HOME/ran; cat\" && echo '* filter=f' > info/attributes";
    sandbox.host("sh", &["-c", script]).ok();
    let arguments = ["-C", "repo/inner", "diff", "--base", "HEAD"];
    sandbox.host(BINARY, &arguments).exits(1);
    assert!(!sandbox.home().join("ran").exists());
}

#[test]
fn the_copy_of_a_revision_is_for_its_owner_alone() {
    let sandbox = checkout();
    let git = sandbox.host("sh", &["-c", "command -v git"]).stdout;
    let spy = format!(
        "#!/bin/sh\nls -ld $TMPDIR/.p* >> $HOME/modes 2>&1\nexec {} \"$@\"",
        git.trim()
    );
    sandbox.write("spy/git", spy);
    fs::set_permissions(sandbox.path("spy/git"), fs::Permissions::from_mode(0o755)).unwrap();
    let script = "export TMPDIR=$PWD/spy PATH=$PWD/spy:$PATH; umask 022; \
        policy-generator -C repo diff --base HEAD";
    sandbox.host("sh", &["-c", script]).ok();
    let modes = fs::read_to_string(sandbox.home().join("modes")).unwrap();
    assert!(
        modes.contains("drwx------") && !modes.contains("r-x"),
        "{modes}"
    );
}

#[test]
fn no_report_is_written_through_a_link() {
    let sandbox = checkout();
    link(&sandbox, "repo/report.xml", "outside/text.yaml");
    link(&sandbox, "repo/reports", "outside");
    for path in ["report.xml", "reports/text.yaml", "reports/new/a.xml"] {
        let output = sandbox.run(&["-C", "repo", "test", "--junit", path]);
        output.refused().says("is a link");
    }
    assert_eq!(sandbox.read("outside/text.yaml"), TOKEN);
    assert!(!sandbox.path("outside/new").exists());
    let to_pipe = ["-C", "repo", "test", "--junit", "/dev/stdout"];
    sandbox.run(&to_pipe).prints("<testsuite");
}
