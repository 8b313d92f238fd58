//! Real kpt, which writes our answer over the user's files.

use crate::support::*;

const POLICY: &str = "generated/banner/policy_login-banner.yaml";
const GENERATOR: &str = "policy-generator.yaml";
const LOCAL: &str = "  annotations:\n    config.kubernetes.io/local-config: \"true\"\n";

#[derive(Clone, Copy, Debug)]
enum Mode {
    Render,
    Eval,
    /// Eval from another directory with no configuration, so there are only the items to go by.
    EvalElsewhere,
}

fn kpt(sandbox: &Sandbox, mode: Mode) -> Output {
    let arguments: &[&str] = match mode {
        Mode::Render => &["render", "--allow-exec"],
        Mode::Eval => &[
            "eval",
            "--exec",
            "policy-generator",
            "--fn-config",
            GENERATOR,
        ],
        Mode::EvalElsewhere => &["eval", "work", "--exec", "policy-generator"],
    };
    let mut command = sandbox.program(
        "kpt",
        &[&["fn"], arguments, &["--truncate-output=false"]].concat(),
    );
    if matches!(mode, Mode::EvalElsewhere) {
        command.current_dir(sandbox.path(".."));
    }
    run(&mut command, "")
}

/// Runs kpt, and checks what must hold of every run.
fn render_twice(sandbox: &Sandbox, mode: Mode) -> Output {
    let before = sandbox.files();
    let output = kpt(sandbox, mode);
    let after = sandbox.files();
    if output.code != Some(0) {
        assert!(before == after, "{mode:?}: a failed run changed files");
    }
    kpt(sandbox, mode);
    assert!(
        sandbox.files() == after,
        "{mode:?}: a second run changed files"
    );
    let host_path = sandbox.root().to_str().unwrap();
    for (path, bytes) in &after {
        let text = String::from_utf8_lossy(bytes);
        assert!(
            !text.contains(host_path),
            "{mode:?}: {path} has a host path"
        );
    }
    output
}

/// Runs a test in each mode, on a fresh copy of the example.
fn in_each_mode(test: impl Fn(&Sandbox, &dyn Fn() -> Output, Mode)) {
    for mode in [Mode::Render, Mode::Eval, Mode::EvalElsewhere] {
        let sandbox = Sandbox::copy_of("examples/kpt");
        test(&sandbox, &|| render_twice(&sandbox, mode), mode);
    }
}

fn append(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(path, sandbox.read(path) + text);
}

/// States on the generator that kpt withholds nothing in one of its two ways.
fn vouch(sandbox: &Sandbox, statement: &str) {
    let key = format!("generator.policy.open-cluster-management.io/{statement}");
    sandbox.replace(GENERATOR, LOCAL, &format!("{LOCAL}    {key}: \"true\"\n"));
}

/// Adds the generator `second`, which makes the policy `other`, and a step that runs it.
fn add_second_generator(sandbox: &Sandbox) {
    sandbox.write("second.yaml", sandbox.read(GENERATOR));
    sandbox.replace("second.yaml", "name: banner", "name: second");
    sandbox.replace("second.yaml", "login-banner", "other");
    let step = "    - exec: policy-generator\n      configPath: second.yaml\n";
    append(sandbox, "Kptfile", step);
}

fn generated(sandbox: &Sandbox) -> Vec<String> {
    sandbox
        .files()
        .into_keys()
        .filter(|path| path.contains("generated/"))
        .collect()
}

#[test]
fn sources_are_unchanged_and_output_is_predictable() {
    in_each_mode(|sandbox, render, _| {
        let awkward = "  # A comment.\n  mode: 0755\n  folded: 'single'\n  list: [1.10, ~]\n";
        sandbox.write(
            "manifests/banner.yaml",
            sandbox.read("manifests/banner.yaml") + "extra:\n" + awkward,
        );
        let before = sandbox.files();
        render().ok().never_shows("not-local-config");
        assert!(
            before
                .iter()
                .all(|(path, text)| sandbox.files()[path] == *text)
        );
        let names = [
            "placement_placement-login-banner",
            "placementbinding_binding-login-banner",
            "policy_login-banner",
        ];
        assert_eq!(
            generated(sandbox),
            names.map(|name| format!("generated/banner/{name}.yaml"))
        );
        assert!(
            wrapped(&objects(&sandbox.read(POLICY))[0])[0]["metadata"]
                .get("annotations")
                .is_none()
        );
    });
}

#[test]
fn what_is_no_longer_generated_is_pruned() {
    in_each_mode(|sandbox, render, _| {
        render().ok();
        sandbox.replace(
            GENERATOR,
            "name: login-banner",
            "name: renamed\n    generatePolicyPlacement: false",
        );
        render().ok();
        assert_eq!(generated(sandbox), ["generated/banner/policy_renamed.yaml"]);
        sandbox.replace(GENERATOR, "name: banner", "name: other");
        render().ok();
        assert_eq!(generated(sandbox), ["generated/other/policy_renamed.yaml"]);
    });
}

#[test]
fn others_annotations_and_labels_survive() {
    in_each_mode(|sandbox, render, _| {
        sandbox.replace(
            GENERATOR,
            "  namespace: policies",
            "  namespace: policies\n  policyLabels: {kept: ours, withdrawn: ours}",
        );
        render().ok();
        sandbox.replace(
            POLICY,
            "    kept: ours",
            "    kept: theirs\n    added: theirs",
        );
        sandbox.replace(
            POLICY,
            "  annotations:\n",
            "  annotations:\n    zone: theirs\n",
        );
        sandbox.replace(GENERATOR, ", withdrawn: ours", "");
        render().ok();
        let metadata = objects(&sandbox.read(POLICY)).remove(0)["metadata"].take();
        assert_eq!(
            metadata["labels"],
            serde_json::json!({"added": "theirs", "kept": "ours"})
        );
        assert_eq!(metadata["annotations"]["zone"], "theirs");
    });
}

#[test]
fn nothing_of_anyone_else_s_is_overwritten() {
    in_each_mode(|sandbox, render, mode| {
        sandbox.write(POLICY, CONFIG_MAP);
        render().exits(1).says("not-our-object");
        sandbox.write(".krmignore", "generated/\n");
        if !matches!(mode, Mode::EvalElsewhere) {
            render().exits(1).says("not-our-object");
        }
        std::fs::remove_file(sandbox.path(".krmignore")).unwrap();
        std::fs::remove_file(sandbox.path(POLICY)).unwrap();
        let by_hand = "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\n\
            metadata: {name: login-banner, namespace: policies}\n";
        sandbox.write("mine.yaml", by_hand);
        render().exits(1).says("mine.yaml");
    });
}

#[test]
fn our_output_is_never_a_manifest() {
    in_each_mode(|sandbox, render, _| {
        sandbox.write("generated/banner/by-hand.yaml", CONFIG_MAP);
        sandbox.replace(GENERATOR, "manifests/banner.yaml", "generated/banner");
        vouch(sandbox, "nothing-ignored");
        render()
            .ok()
            .says("by-hand.yaml:1:1: `kpt live apply` would send this source to the hub");
        assert_eq!(wrapped(&objects(&sandbox.read(POLICY))[0]).len(), 1);
    });
}

#[test]
fn errors_give_the_line_in_the_file() {
    in_each_mode(|sandbox, render, _| {
        sandbox.replace(GENERATOR, "enforce", "enforec");
        sandbox.replace("Kptfile", "configPath: ", "configPath: ./");
        render().exits(1).says("[error]: policy-generator.yaml:11:");
    });
}

#[test]
fn an_ignored_file_comes_from_disk_when_that_is_known() {
    in_each_mode(|sandbox, render, mode| {
        sandbox.write(".krmignore", "raw.yaml\n");
        sandbox.write("manifests/raw.yaml", "object-templates-raw: from-disk\n");
        sandbox.replace(GENERATOR, "manifests/banner.yaml", "manifests/raw.yaml");
        if matches!(mode, Mode::EvalElsewhere) {
            render().exits(1).says("-C DIR");
            let function = format!("policy-generator -C {}", sandbox.root().display());
            run(
                sandbox
                    .program("kpt", &["fn", "eval", "work", "--exec", &function])
                    .current_dir(sandbox.path("..")),
                "",
            )
            .ok();
        } else {
            sandbox.replace(GENERATOR, "manifests/raw.yaml", "manifests");
            render().ok();
        }
        assert!(sandbox.read(POLICY).contains("from-disk"));
    });
}

#[test]
fn aliased_annotations_carry_no_bookkeeping() {
    in_each_mode(|sandbox, render, _| {
        sandbox.replace(
            "manifests/banner.yaml",
            "  annotations:\n",
            "  annotations: &shared\n    team: a\n",
        );
        sandbox.write(
            "manifests/banner.yaml",
            sandbox.read("manifests/banner.yaml") + "copy: *shared\n",
        );
        render().ok();
        assert_eq!(
            wrapped(&objects(&sandbox.read(POLICY))[0])[0]["copy"],
            serde_json::json!({"team": "a"})
        );
    });
}

#[test]
fn kustomizations_are_built_from_the_items() {
    in_each_mode(|sandbox, render, _| {
        sandbox.replace(GENERATOR, "manifests/banner.yaml", "manifests");
        for (field, expected) in [
            ("namespace: moved", "namespace: moved"),
            ("namePrefix: x-\nvars: []", "name: x-login-banner"),
        ] {
            sandbox.write(
                "manifests/kustomization.yaml",
                format!("resources: [banner.yaml]\n{field}\nmetadata:\n{LOCAL}"),
            );
            render().ok();
            assert!(sandbox.read(POLICY).contains(expected));
        }
        // `vars` is never built in process.
        let eval = ["fn", "eval", "--exec", "policy-generator --debug"];
        sandbox
            .host("kpt", &[&eval[..], &["--truncate-output=false"]].concat())
            .says("debug: running");
    });
}

#[test]
fn subpackages_and_several_generators_keep_apart() {
    in_each_mode(|sandbox, render, mode| {
        for (path, text) in sandbox.files() {
            sandbox.write(
                &format!("sub/{path}"),
                String::from_utf8(text)
                    .unwrap()
                    .replace("namespace: policies", "namespace: sub")
                    .replace("Authorised", "Sub"),
            );
        }
        add_second_generator(sandbox);
        render().ok();
        assert!(sandbox.read(POLICY).contains("Authorised"));
        if matches!(mode, Mode::Eval) {
            assert_eq!(generated(sandbox).len(), 3);
            return;
        }
        assert!(
            sandbox
                .read(&format!("sub/{POLICY}"))
                .contains("Sub use only")
        );
        assert_eq!(generated(sandbox).len(), 9);
    });
}

#[test]
fn earlier_and_later_functions_count() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    sandbox.replace(
        "Kptfile",
        "  mutators:\n",
        "  mutators:\n    - exec: sed s/Auth[o]rised/Changed/\n",
    );
    append(&sandbox, "Kptfile", "    - exec: sh label.sh\n");
    sandbox.write(
        "label.sh",
        r#"awk '/^ *zone: later$/ {next} {print}
            /owner: banner$/ {sub(/gen.*/, "zone: later"); print}'"#,
    );
    kpt(&sandbox, Mode::Render).ok();
    let first = sandbox.files();
    assert!(
        sandbox.read(POLICY).contains("Changed use only")
            && sandbox.read(POLICY).contains("zone: later")
    );
    kpt(&sandbox, Mode::Render).ok();
    assert!(sandbox.files() == first);
}

#[test]
fn a_package_from_the_first_release_renders_unchanged() {
    for mode in [Mode::Render, Mode::Eval, Mode::EvalElsewhere] {
        let sandbox = Sandbox::copy_of("testdata/rendered-0.1");
        let stored = sandbox.files();
        kpt(&sandbox, mode).ok();
        assert!(
            sandbox.files() == stored && generated(&sandbox).len() == 3,
            "{mode:?}"
        );
        sandbox.replace(GENERATOR, "wave: first", "stage: second");
        kpt(&sandbox, mode).ok();
        assert!(
            sandbox.read(POLICY).contains("added-by-hand")
                && !sandbox.read(POLICY).contains("wave"),
            "{mode:?}"
        );
    }
}

#[test]
fn selectors_that_hide_the_output_are_refused_not_doubled() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    append(
        &sandbox,
        "Kptfile",
        "      selectors:\n        - kind: ConfigMap\n",
    );
    kpt(&sandbox, Mode::Render).ok();
    kpt(&sandbox, Mode::Render).exits(1).says("`selectors`");
    let owner =
        "        - annotations: {generator.policy.open-cluster-management.io/owner: banner}\n";
    append(&sandbox, "Kptfile", owner);
    kpt(&sandbox, Mode::Render).ok();
    assert_eq!(objects(&sandbox.read(POLICY)).len(), 1);
}

#[test]
fn objects_pass_between_generators_in_one_render() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    add_second_generator(&sandbox);
    let (own, shared) = ("    placement:\n", "    placement:\n      name: shared\n");
    let steps = [
        ("second.yaml", own, shared),
        (GENERATOR, own, shared),
        ("second.yaml", shared, own),
    ];
    for (file, old, new) in steps {
        sandbox.replace(file, old, new);
        kpt(&sandbox, Mode::Render).ok();
        assert_eq!(
            generated(&sandbox)
                .iter()
                .filter(|path| path.ends_with("placement_shared.yaml"))
                .count(),
            1
        );
    }
    sandbox.replace(GENERATOR, "name: login-banner", "name: other");
    sandbox.replace("second.yaml", "name: other", "name: login-banner");
    kpt(&sandbox, Mode::Render).ok();
    assert!(
        sandbox.path("generated/banner/policy_other.yaml").exists()
            && sandbox
                .path("generated/second/policy_login-banner.yaml")
                .exists()
    );
}

#[test]
fn a_copy_of_a_generated_file_is_not_pruned() {
    in_each_mode(|sandbox, render, _| {
        render().ok();
        sandbox.write(
            "mine.yaml",
            sandbox
                .read(POLICY)
                .replace("name: login-banner", "name: mine"),
        );
        render().ok().says("orphaned-output");
        assert!(sandbox.path("mine.yaml").exists());
    });
}

#[test]
fn no_ignored_manifest_drops_out_of_a_directory_unnoticed() {
    in_each_mode(|sandbox, render, mode| {
        sandbox.write(".krmignore", " manifests/extra*\n");
        sandbox.write("deep/manifests/extra.yaml", CONFIG_MAP);
        sandbox.write(
            "deep/manifests/banner.yaml",
            sandbox.read("manifests/banner.yaml"),
        );
        sandbox.replace(GENERATOR, "manifests/banner.yaml", "deep/manifests");
        if matches!(mode, Mode::EvalElsewhere) {
            render()
                .exits(1)
                .says("policy-generator.yaml:15:")
                .says("withheld-source");
        } else {
            render().ok();
            assert!(sandbox.read(POLICY).contains("motd"));
        }
    });
}

#[test]
fn a_selector_that_kpt_respells_is_read_from_its_file() {
    for selector in [
        "! legacy",
        "{env: ! prod}",
        "{env: }",
        "{env}",
        "{matchLabels: {env: }}",
    ] {
        for mode in [Mode::Render, Mode::Eval] {
            let sandbox = Sandbox::copy_of("examples/kpt");
            let placement =
                format!("  - name: b\n    placement:\n      labelSelector: {selector}\n");
            let text = sandbox.read(GENERATOR)
                + &placement
                + "    manifests: [{path: manifests/banner.yaml}]\n";
            sandbox.write(GENERATOR, &text);
            let place = format!("{GENERATOR}:{}:", text.lines().count() - 1);
            kpt(&sandbox, mode)
                .exits(1)
                .says("invalid-selector")
                .says(&place);
            assert_eq!(
                (sandbox.read(GENERATOR), generated(&sandbox)),
                (text, vec![])
            );
        }
    }
}

/// A package in `pkg` whose manifest is an overlay of a base outside it, reached through a link.
fn package_with_an_outside_base() -> Sandbox {
    let example = Sandbox::copy_of("examples/kpt");
    let sandbox = Sandbox::new(&[]);
    for (path, text) in example.files() {
        sandbox.write(&format!("pkg/{path}"), text);
    }
    sandbox.replace("pkg/policy-generator.yaml", "/banner.yaml", "");
    sandbox.write(
        "pkg/manifests/kustomization.yaml",
        format!("resources: [banner.yaml, ../../linked]\nmetadata:\n{LOCAL}"),
    );
    sandbox.write("base/kustomization.yaml", "resources: [cm.yaml]\n");
    let local_metadata = format!("metadata:\n{LOCAL}");
    sandbox.write(
        "base/cm.yaml",
        CONFIG_MAP.replace("metadata:\n", &local_metadata),
    );
    std::os::unix::fs::symlink("base", sandbox.path("linked")).unwrap();
    sandbox
}

#[test]
fn kustomize_sees_a_package_as_the_generator_does() {
    let sandbox = package_with_an_outside_base();
    let temporary = tempfile::tempdir().unwrap();
    let handed_over = |program: &str, arguments: &[&str]| {
        let mut command = sandbox.program(program, arguments);
        command.env("POLICY_GEN_FORCE_KUSTOMIZE", "true");
        command.env("TMPDIR", temporary.path());
        let output = run(&mut command, "").ok().says("debug: running");
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
        output
    };
    sandbox.replace(
        "pkg/Kptfile",
        "exec: policy-generator",
        "exec: policy-generator --debug",
    );
    handed_over(
        "kpt",
        &[
            "fn",
            "render",
            "pkg",
            "--allow-exec",
            "--truncate-output=false",
        ],
    );
    let policy = objects(&sandbox.read(&format!("pkg/{POLICY}"))).remove(0);
    assert_eq!(wrapped(&policy).len(), 2);

    // This finding shows that `check` has the object from the base, although it is `local-config`.
    sandbox.replace("base/cm.yaml", "kind: ConfigMap", "kind: Secret");
    let checked = handed_over(BINARY, &["check", "--debug", "pkg"]);
    checked.prints("plain-secret");
}

fn add_label(sandbox: &Sandbox, path: &str, team: &str) {
    let labels = format!("\nmetadata:\n  labels: {{team: {team}}}\n");
    sandbox.replace(path, "\nmetadata:\n", &labels);
}

fn metadata_of(sandbox: &Sandbox, path: &str) -> serde_json::Value {
    objects(&sandbox.read(path)).remove(0)["metadata"].take()
}

#[test]
fn a_label_stays_with_its_policy_when_another_has_the_same_name() {
    let twin = "generated/second/policy_login-banner.yaml";
    let sandbox = Sandbox::copy_of("examples/kpt");
    add_second_generator(&sandbox);
    sandbox.replace("second.yaml", "name: other", "name: login-banner");
    sandbox.replace("second.yaml", "namespace: policies", "namespace: staging");
    let render = || render_twice(&sandbox, Mode::EvalElsewhere).ok();
    let teams = || [POLICY, twin].map(|path| metadata_of(&sandbox, path)["labels"]["team"].take());
    render();
    add_label(&sandbox, POLICY, "red");
    add_label(&sandbox, twin, "blue");
    render();
    assert_eq!(teams(), ["red", "blue"]);

    // The generators swap namespaces, so each Policy passes to the other, with its label.
    sandbox.replace(GENERATOR, "namespace: policies", "namespace: staging");
    sandbox.replace("second.yaml", "namespace: staging", "namespace: policies");
    render();
    assert_eq!(teams(), ["blue", "red"]);
}

#[test]
fn output_that_a_later_function_renames_is_still_ours() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    let script = "sed '/kind: Policy$/,/^  spec:/ {s/e: policies$/e: hub/; s/^    name: /&x-/}'";
    sandbox.write("rename.sh", script);
    append(&sandbox, "Kptfile", "    - exec: sh rename.sh\n");
    kpt(&sandbox, Mode::Render).ok();
    add_label(&sandbox, POLICY, "red");
    kpt(&sandbox, Mode::Render).ok().never_shows("orphaned");
    let metadata = metadata_of(&sandbox, POLICY);
    assert_eq!(metadata["name"], "x-login-banner");
    assert_eq!(metadata["namespace"], "hub");
    assert_eq!(metadata["labels"]["team"], "red");
}

#[test]
fn a_new_namespace_replaces_the_old_output() {
    in_each_mode(|sandbox, render, _| {
        render().ok();
        sandbox.replace(GENERATOR, "namespace: policies", "namespace: moved");
        sandbox.replace(GENERATOR, "name: login-banner", "name: renamed");
        render().ok().never_shows("orphaned");
        let files = generated(sandbox);
        assert!(
            files.len() == 3 && !files.contains(&POLICY.into()),
            "{files:?}"
        );
    });
}

#[test]
fn no_copy_of_generated_output_is_lost() {
    let elsewhere = ("namespace: policies", "namespace: mine");
    let renamed = ("name: login-banner", "name: mine");
    let copies = [
        ("mine/policy_login-banner.yaml", vec![elsewhere]),
        ("generated/mine/policy_login-banner.yaml", vec![elsewhere]),
        (
            "generated/banner/policy_login-banner-copy.yaml",
            vec![elsewhere],
        ),
        ("generated/banner/mine.yaml", vec![renamed]),
        (
            "generated/banner/policy_mine.yaml",
            vec![elsewhere, renamed],
        ),
    ];
    for (path, changes) in copies {
        let sandbox = Sandbox::copy_of("examples/kpt");
        kpt(&sandbox, Mode::Render).ok();
        sandbox.write(path, sandbox.read(POLICY));
        for (old, new) in changes {
            sandbox.replace(path, old, new);
        }
        let before = sandbox.files();
        kpt(&sandbox, Mode::Render).ok().says("orphaned-output");
        assert!(sandbox.files() == before, "{path}");
    }
}

#[test]
fn a_copy_that_is_in_the_way_is_refused() {
    in_each_mode(|sandbox, render, _| {
        render().ok();
        let policy = sandbox.read(POLICY);
        sandbox.write("backup.yaml", &policy);
        render().exits(1).says("delete `backup.yaml`");
        std::fs::remove_file(sandbox.path("backup.yaml")).unwrap();
        let copy = policy.replace("namespace: policies", "namespace: mine");
        append(sandbox, POLICY, &format!("---\n{copy}"));
        render().exits(1).says("move that elsewhere");
    });
}

#[test]
fn kustomize_builds_two_functions_of_one_name_as_it_builds_two_plugins() {
    let function = "  name: gen\n  annotations:\n    \
        config.kubernetes.io/function: 'exec: {path: policy-generator}'\n";
    for field in ["generators", "transformers"] {
        let sandbox = Sandbox::new(&[("kustomization.yaml", "resources: [east, west]\n")]);
        for site in ["east", "west"] {
            let generator = policies(&format!("{{name: {site}, manifests: [{{path: cm.yaml}}]}}"));
            let generator = generator.replace("  name: gen\n", function);
            sandbox.write(&format!("{site}/gen.yaml"), generator);
            sandbox.write(&format!("{site}/cm.yaml"), CONFIG_MAP);
            sandbox.write(
                &format!("{site}/kustomization.yaml"),
                format!("{field}: [gen.yaml]\n"),
            );
        }
        let arguments = ["build", "--enable-alpha-plugins", "--enable-exec"];
        let built = sandbox.host("kustomize", &arguments).ok().objects();
        assert_eq!(built.len(), 6, "{field}");
        assert_eq!(
            find(&built, "Policy", "west")["metadata"]["namespace"],
            "hub"
        );
    }
}

#[test]
fn a_source_that_selectors_leave_out_is_an_error() {
    let kustomization = "resources: [banner.yaml, more.yaml]\n";
    // `vars` is never built in process. The refusal comes before kustomize would start.
    let handed_over = "resources: [banner.yaml, more.yaml]\nvars: []\n";
    let patching = "resources: [banner.yaml]\nvars: []\npatches: [{path: more.yaml}]\n";
    for kustomization in [None, Some(kustomization), Some(handed_over), Some(patching)] {
        // The document that is left out is the first, the last or the only one in its file.
        let kept = CONFIG_MAP.replace("motd", "kept");
        let first = (format!("{CONFIG_MAP}---\n{kept}"), 1);
        let last = (format!("{kept}---\n{CONFIG_MAP}"), 9);
        for (text, line) in [first, last, (CONFIG_MAP.into(), 1)] {
            let sandbox = Sandbox::copy_of("examples/kpt");
            sandbox.replace(GENERATOR, "manifests/banner.yaml", "manifests");
            sandbox.write("manifests/more.yaml", text);
            if let Some(text) = kustomization {
                sandbox.write("manifests/kustomization.yaml", text);
            }
            append(&sandbox, "Kptfile", "      exclude: [{name: motd}]\n");
            kpt(&sandbox, Mode::Render).exits(1).says(&format!(
                "manifests/more.yaml:{line}:1: the generator reads this"
            ));
        }
    }
}

#[test]
fn selectors_may_leave_out_only_what_is_not_read() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    sandbox.write("unrelated.yaml", CONFIG_MAP);
    append(&sandbox, "Kptfile", "      exclude: [{name: motd}]\n");
    render_twice(&sandbox, Mode::Render).ok();
    sandbox.replace(
        "Kptfile",
        "exclude: [{name: motd}]",
        "selectors: [{name: none}]",
    );
    render_twice(&sandbox, Mode::Render)
        .exits(1)
        .says("withheld-source");
}

#[test]
fn a_generator_that_selectors_leave_out_keeps_its_output() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    add_second_generator(&sandbox);
    append(
        &sandbox,
        GENERATOR,
        &format!("---\n{}", sandbox.read("second.yaml")),
    );
    std::fs::remove_file(sandbox.path("second.yaml")).unwrap();
    let eval = ["fn", "eval", "--exec", "policy-generator"];
    sandbox.host("kpt", &eval).ok();
    assert_eq!(generated(&sandbox).len(), 6);
    let without_second = [&eval[..], &["--exclude-name", "second"]].concat();
    sandbox.host("kpt", &without_second).ok();
    assert_eq!(generated(&sandbox).len(), 6);
}

fn example_with_selector(selector: &str) -> Sandbox {
    let sandbox = Sandbox::copy_of("examples/kpt");
    sandbox.replace(GENERATOR, "env=prod,!legacy", selector);
    sandbox
}

#[test]
fn an_unseen_selector_that_kpt_may_have_respelled_is_refused() {
    let doubtful = [
        "! old",
        "! 'old'",
        "! old,env=prod",
        "old",
        "{env: }",
        "{env, a: b}",
    ];
    for selector in doubtful.into_iter().chain(["{matchLabels: {env: }}"]) {
        kpt(&example_with_selector(selector), Mode::EvalElsewhere)
            .exits(1)
            .says("policy-generator.yaml:13:")
            .says("cannot see which the file has");
    }
    for selector in ["'!old'", "env=prod,old", "{env: \"\"}", "\n        env: ''"] {
        kpt(&example_with_selector(selector), Mode::EvalElsewhere).ok();
    }
}

#[test]
fn the_spelling_that_is_suggested_means_the_same() {
    let placement = "generated/banner/placement_placement-login-banner.yaml";
    let selector = "gpu,env notin (a,b),nodes>3";
    let seen = example_with_selector(selector);
    let refusal = kpt(&seen, Mode::EvalElsewhere).exits(1).stderr;
    kpt(&seen, Mode::Render).ok();
    let (_, advice) = refusal.split_once("write `").unwrap();
    let unseen = example_with_selector(advice.split_once('`').unwrap().0);
    kpt(&unseen, Mode::EvalElsewhere).ok();
    assert_eq!(unseen.read(placement), seen.read(placement));
}

#[test]
fn a_negation_is_not_lost_when_an_earlier_function_adds_a_policy() {
    let sandbox = example_with_selector("! old");
    let policy = "{name: first, manifests: [{path: manifests/banner.yaml}]}";
    sandbox.write(
        "add.sh",
        format!("sed 's|^\\( *\\)- name: login-banner|\\1- {policy}\\n&|'"),
    );
    sandbox.replace(
        "Kptfile",
        "  mutators:\n",
        "  mutators:\n    - exec: sh add.sh\n",
    );
    kpt(&sandbox, Mode::Render)
        .exits(1)
        .says("kpt passes `! old` as `old`");
}

#[test]
fn one_warning_names_the_command_that_annotates_every_source() {
    let sandbox = Sandbox::copy_of("examples/kpt");
    sandbox.replace(GENERATOR, LOCAL, "");
    sandbox.replace(GENERATOR, "manifests/banner.yaml", "manifests");
    append(&sandbox, GENERATOR, "      - path: built\n");
    let block = format!("{CONFIG_MAP}  # A comment.\n  mode: '0755'\n");
    sandbox.write("manifests/block.yaml", &block);
    let flow = "apiVersion: v1\nkind: Namespace\nmetadata: {name: ops, annotations: {a: b}}\n";
    sandbox.write("manifests/flow.yaml", flow);
    sandbox.write(
        "built/kustomization.yaml",
        "resources: [cm.yaml]\nnamePrefix: x-\nvars: []\n",
    );
    sandbox.replace(
        "Kptfile",
        "exec: policy-generator",
        "exec: policy-generator --debug",
    );
    sandbox.write("built/cm.yaml", CONFIG_MAP);
    sandbox.write("for-the-hub.yaml", flow);
    let output = kpt(&sandbox, Mode::Render)
        .ok()
        .says("debug: running")
        .says("this source and 4 more");
    assert_eq!(output.stderr.matches("[warning]").count(), 1);
    let policy = sandbox.read(POLICY);

    let command = "kpt fn eval --exec policy-generator -- annotate-sources=true";
    output.says(command);
    let docs = std::fs::read_to_string(repository("docs/reference/kpt.md")).unwrap();
    assert!(docs.contains(command));
    sandbox.host("sh", &["-c", command]).ok();
    kpt(&sandbox, Mode::Render)
        .ok()
        .never_shows("not-local-config");
    assert_eq!(sandbox.read(POLICY), policy);
    assert_eq!(
        sandbox.read("manifests/block.yaml").replace(LOCAL, ""),
        block
    );
    assert_eq!(sandbox.read("for-the-hub.yaml"), flow);
}
