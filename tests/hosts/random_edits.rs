//! Seeded edits of one file of a random repository. `diff --base` must not pass over any that changes
//! what the real kustomize gives. `SEEDS=N` tries more repositories, and `SEED=N` only that one.

use std::fs;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::differential::seeds;
use crate::git::commit;
use crate::random_objects::as_yaml;
use crate::random_repositories::{Layout, SHARED_PLACEMENT, config_map, write_repository};
use crate::support::*;

const REPOSITORIES: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    ChangeValue,
    DeleteLine,
    RepeatKey,
    BreakSyntax,
    DeleteFile,
    EmptyFile,
    AddManifest,
}

/// Each repository gets all of these in turn. Those that often leave it sound come twice.
const EDITS: [Edit; 10] = [
    Edit::ChangeValue,
    Edit::ChangeValue,
    Edit::DeleteLine,
    Edit::DeleteLine,
    Edit::RepeatKey,
    Edit::RepeatKey,
    Edit::BreakSyntax,
    Edit::DeleteFile,
    Edit::EmptyFile,
    Edit::AddManifest,
];

/// The line with another last word. It adds only a letter or a digit, so no path becomes a URL.
fn with_other_value(line: &str) -> String {
    let Some(last) = line.rfind(|it: char| it.is_ascii_alphanumeric()) else {
        return line.into();
    };
    let (start, end) = line.split_at(last + 1);
    for (one, other) in [("true", "false"), ("inform", "enforce")] {
        for (old, new) in [(one, other), (other, one)] {
            if let Some(start) = start.strip_suffix(old) {
                return format!("{start}{new}{end}");
            }
        }
    }
    format!("{start}2{end}")
}

/// A copy of the lines of the entry at `index`, most often with another value.
fn repeated_entry(rng: &mut Rng, lines: &[String], index: usize) -> Vec<String> {
    let key = lines[index].trim_start_matches([' ', '-']);
    let indent = " ".repeat(lines[index].len() - key.len());
    let is_within = |line: &&String| {
        let rest = line.strip_prefix(&indent);
        rest.is_some_and(|rest| rest.starts_with(' ') || rest.starts_with("- "))
    };
    let mut entry = vec![format!("{indent}{key}")];
    entry.extend(lines[index + 1..].iter().take_while(is_within).cloned());
    if rng.usize(..4) > 0 {
        let last = entry.last_mut().unwrap();
        *last = with_other_value(last);
    }
    entry
}

/// The new content of a file, or `None` if it is deleted.
fn edited(rng: &mut Rng, edit: Edit, text: &str) -> Option<String> {
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let suits = |line: &str| match edit {
        Edit::ChangeValue => !line.ends_with(':') && line != "---",
        Edit::RepeatKey => line.contains([':', '=']),
        _ => true,
    };
    let suitable = Vec::from_iter((0..lines.len()).filter(|&index| suits(&lines[index])));
    match (edit, rng.choice(suitable)) {
        (Edit::DeleteFile, _) => return None,
        (Edit::EmptyFile, _) => lines.clear(),
        (Edit::AddManifest, _) => return Some(as_yaml(rng, &config_map("added"))),
        (_, None) => lines.push("key: value".into()),
        (Edit::ChangeValue, Some(index)) => lines[index] = with_other_value(&lines[index]),
        (Edit::DeleteLine, Some(index)) => drop(lines.remove(index)),
        (Edit::RepeatKey, Some(index)) => {
            let entry = repeated_entry(rng, &lines, index);
            let end = index + entry.len();
            lines.splice(end..end, entry);
        }
        (Edit::BreakSyntax, Some(index)) => {
            let mistake = pick(
                rng,
                &["key: [open", "\tkey: tab", "key: \"open", "<<<<<<< HEAD"],
            );
            lines.insert(index, mistake.into());
        }
    }
    Some(lines.into_iter().map(|line| line + "\n").collect())
}

/// What kustomize gives for each build, and then for the shared placement. `None` is a failure.
fn render(sandbox: &Sandbox, layout: &Layout, plugins: &Sandbox) -> Vec<Option<Vec<Value>>> {
    let build = |arguments: &[&str]| {
        let mut kustomize = sandbox.program("kustomize", &["build", "--enable-alpha-plugins"]);
        let output = run(kustomize.args(arguments).env("HOME", plugins.home()), "");
        let mut objects = (output.code == Some(0)).then(|| output.objects())?;
        // The order in which objects reach the hub means nothing.
        objects.sort_by_cached_key(Value::to_string);
        Some(objects)
    };
    let mut outputs = Vec::from_iter(layout.builds.iter().map(|it| build(&[it])));
    if let Some(path) = &layout.placements {
        // kustomize needs a kustomization to read a lone file, and the repository must not have it.
        let reader = json!({"resources": [format!("../work/{path}")]});
        sandbox.write("../reader/kustomization.yaml", reader.to_string());
        let objects = if path.ends_with(".yaml") {
            build(&["--load-restrictor=LoadRestrictionsNone", "../reader"])
        } else {
            build(&[path])
        };
        let is_bound = |object: &Value| object["metadata"]["name"] == SHARED_PLACEMENT;
        outputs.push(objects.map(|it| it.into_iter().filter(is_bound).collect()));
    }
    outputs
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Effect {
    Nothing,
    OtherOutput,
    NewFailure,
}

struct Case {
    edit: Edit,
    effect: Effect,
    is_passed_over: bool,
}

fn try_repository(seed: u64, plugins: &Sandbox) -> Vec<Case> {
    let (rng, sandbox) = (&mut Rng::with_seed(seed), Sandbox::new(&[]));
    let layout = write_repository(rng, &sandbox);
    let files = sandbox.files();
    commit(&sandbox);
    let diff = || sandbox.host(BINARY, &["diff", "--base", "HEAD"]);
    let before = render(&sandbox, &layout, plugins);
    for (index, output) in before.iter().enumerate() {
        let is_odd = layout.builds.get(index).is_some_and(|it| it == "tree");
        assert!(is_odd || output.is_some(), "seed {seed} does not build");
    }
    // A `diff` that always objects would satisfy the property.
    let untouched = diff();
    assert_eq!(untouched.code, Some(0), "seed {seed}: {untouched:#?}");

    let try_edit = |edit: Edit| {
        let path = if edit == Edit::AddManifest {
            let directory = pick(rng, &layout.manifest_directories);
            format!("{directory}/added.{}", pick(rng, &["yaml", "yml"]))
        } else {
            rng.choice(files.keys()).unwrap().clone()
        };
        let old = String::from_utf8_lossy(files.get(&path).map_or(&[], Vec::as_slice));
        let new = edited(rng, edit, &old);
        let put = |content: Option<&[u8]>| match content {
            Some(content) => sandbox.write(&path, content),
            None => fs::remove_file(sandbox.path(&path)).unwrap(),
        };
        put(new.as_deref().map(str::as_bytes));
        let (after, answer) = (render(&sandbox, &layout, plugins), diff());
        put(files.get(&path).map(Vec::as_slice));

        let mut pairs = before.iter().zip(&after);
        let effect = if pairs.any(|(old, new)| old.is_some() && new.is_none()) {
            Effect::NewFailure
        } else if before != after {
            Effect::OtherOutput
        } else {
            Effect::Nothing
        };
        assert!(
            matches!(answer.code, Some(0..=2)),
            "seed {seed}: {answer:#?}"
        );
        let is_passed_over = answer.code == Some(0) || answer.stdout.contains("No differences");
        if is_passed_over && effect != Effect::Nothing {
            let change = similar::TextDiff::from_lines(&*old, new.as_deref().unwrap_or_default());
            let change = change.unified_diff().context_radius(50).to_string();
            println!("seed {seed}: {edit:?} in {path} gives {effect:?}\n{change}{answer:?}\n");
        }
        Case {
            edit,
            effect,
            is_passed_over,
        }
    };
    EDITS.map(try_edit).into()
}

#[test]
fn no_edit_that_changes_what_kustomize_gives_is_passed_over() {
    let plugins = Sandbox::new(&[]);
    plugins.run(&["install"]).ok();
    let cases: Vec<Case> = seeds(REPOSITORIES)
        .into_par_iter()
        .flat_map_iter(|seed| try_repository(seed, &plugins))
        .collect();
    let count = |effect: Effect| cases.iter().filter(|it| it.effect == effect).count();
    let (changed, broken) = (count(Effect::OtherOutput), count(Effect::NewFailure));
    println!(
        "of {} edits, {changed} change an output and {broken} break a build",
        cases.len()
    );
    let effective = || cases.iter().filter(|it| it.effect != Effect::Nothing);
    let missed = effective().filter(|it| it.is_passed_over).count();
    assert_eq!(missed, 0, "`diff` passed over some edits");

    // A few repositories are too few to have a share of everything.
    if cases.len() >= REPOSITORIES as usize * EDITS.len() {
        assert!(changed >= cases.len() / 5 && broken >= cases.len() / 5);
        for edit in EDITS {
            assert!(
                effective().any(|it| it.edit == edit),
                "{edit:?} does nothing"
            );
        }
    }
}
