//! `test`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::api::kube::names::is_subdomain;
use crate::cli::exit::Exit;
use crate::cli::output::junit::{self, Case, Failure};
use crate::cli::output::test_results as results;
use crate::cli::output::text::count;
use crate::cli::output::text::not_followed_lines;
use crate::cli::session::Session;
use crate::cli::{git, inventory};
use crate::diagnostic::{Code, Report, Span};
use crate::files::{self, Resolved, interrupt};
use crate::fleet;
use crate::fleet::snapshot::Snapshot;
use crate::project::{self, Build, Claim, Expectation, Found, Inputs, SETTINGS_FILE};
use crate::review::sharing::share_hub;
use crate::review::test::{self, Scope, golden};
use crate::work;
use crate::yaml::Node;

const UPDATE: &str = "`policy-generator test --update`";

#[derive(clap::Args)]
pub struct Arguments {
    /// Test only the builds that read something in these directories or files
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Write the golden files that differ or are missing, and delete the stale ones
    #[arg(long)]
    update: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub fleet: inventory::Arguments,
}

pub fn run(session: &Session, arguments: &Arguments) -> anyhow::Result<Exit> {
    let mut report = Report::default();
    let paths = session.find_all(&arguments.paths, &mut report);
    let top = top_of(session, &paths);
    if let Some(outside) = paths.iter().find(|path| !path.path.starts_with(top)) {
        let [outside, top] = [&outside.path, top].map(files::display);
        anyhow::bail!("`{outside}` is outside `{top}`; run `test` once in each repository");
    }
    let searched = [Resolved::directory(top)];
    let discovery = project::discover_all(&session.workspace, &searched, &mut report);
    let mut not_followed = discovery.not_followed.clone();
    not_followed.retain(|it| paths.iter().any(|path| it.path.starts_with(&path.path)));
    let mut found = Vec::from_iter(discovery.found.iter().filter(|it| it.holds_policies()));
    let elsewhere = take_others(session, &mut found, top, &paths);
    let mut builds = project::load_all(&session.workspace, found, project::load);
    let keeps_builds = !session.workspace.settings.omits_golden_files;
    let mut stale = files_of_builds(top, &paths, keeps_builds);
    stale.retain(|file| {
        !elsewhere
            .iter()
            .any(|it| golden::root_of(top, file).as_deref() == Some(it.root.path()))
    });
    note_unread_settings(session, top, &builds);
    if builds.is_empty() && stale.is_empty() && !report.has_errors() {
        report.push(project::no_policy(&not_followed));
    }
    let expectations = expectations_below(session, top, &paths, &builds);
    if !keeps_builds && session.workspace.settings.expectations.is_empty() {
        let error = Code::MissingField.at(
            Span::NONE,
            "with `golden: false` and no `expect` in the settings, there is nothing to test",
        );
        report.push(error.help("add an expectation, or do not run `test`"));
    }
    let mut snapshot = Snapshot::empty(None);
    if !expectations.is_empty() {
        snapshot = arguments.fleet.load_or_spokes(session, &mut report);
        let notes = share_hub(&session.workspace, &searched, &mut builds, &mut snapshot);
        notes.iter().for_each(|note| session.note(note));
    }
    for build in builds.iter_mut().filter(|_| snapshot.knows_hub) {
        fleet::check_namespaces(&build.objects, &mut build.report);
    }
    let mut broken = Vec::from_iter(builds.extract_if(.., |it| it.has_failed()));
    let can_go_on = !report.has_errors() && (broken.is_empty() || !builds.is_empty());
    for build in &mut broken {
        // The warnings are for `check` to report.
        build.report.silence(Code::ALL);
        report.append(build.report.clone());
    }
    report.silence(Code::ALL);
    session.show(&report);
    if !can_go_on {
        return stop(session, arguments, &report);
    }
    // A build that fails may hide the one that such a file belongs to.
    if !broken.is_empty() {
        stale.clear();
    }

    let mut wanted = Vec::new();
    for build in builds.iter().filter(|_| keeps_builds) {
        let file = golden::path_of(top, &golden::directory(top), build.root());
        wanted.push(Wanted {
            name: build.root().name(),
            file,
            build,
            objects: &build.objects,
        });
    }
    let scope = match paths.iter().any(|path| path.path == top) {
        _ if !broken.is_empty() => Scope::LacksFailedBuilds,
        true => Scope::Whole,
        false => Scope::Part,
    };
    let tested = (!expectations.is_empty()).then(|| {
        test::check_expectations(&expectations, &builds, scope, &snapshot, session.sources())
    });
    for (build, by_cluster) in builds.iter().zip(tested.iter().flat_map(|it| &it.received)) {
        for (cluster, policies) in by_cluster {
            anyhow::ensure!(is_subdomain(cluster), "no cluster can be named `{cluster}`");
            let file = golden::path_of(
                top,
                &golden::directory_of_clusters(top).join(cluster),
                build.root(),
            );
            stale.remove(&file);
            let name = format!("{} on {cluster}", build.root().name());
            wanted.extend(policies.as_ref().map(|objects| Wanted {
                name,
                file,
                build,
                objects,
            }));
        }
    }
    for each in &wanted {
        stale.remove(&each.file);
    }
    // An expectation that cannot be tested may be the one that such a file belongs to.
    let misses = tested.iter().flat_map(|it| &it.misses);
    if expectations
        .iter()
        .zip(misses)
        .any(|(it, misses)| it.claim == Claim::GoldenOn && !misses.is_empty())
    {
        stale.retain(|it| it.starts_with(golden::directory(top)));
    }
    let stale = without_sparse(top, stale);
    let mut compared = work::map(&Vec::from_iter(&wanted), 2, |it| compare(session, top, it));
    let mut cases = Vec::new();
    if arguments.update {
        let outdated = wanted
            .iter()
            .zip(&compared)
            .filter(|(_, it)| it.case.failure.is_some() || it.has_digests);
        let texts = BTreeMap::from_iter(outdated.map(|(wanted, it)| (&*wanted.file, &*it.text)));
        update(session, top, &texts, &stale)?;
        for each in &mut compared {
            each.case.failure = None;
        }
    } else {
        cases.extend(stale.iter().map(|file| stale_case(file)));
        if compared.iter().any(|it| it.has_digests) {
            session.note(&format!(
                "golden files have digests that confirm a guess of a secret; {UPDATE} removes them"
            ));
        }
    }
    cases.extend(compared.into_iter().map(|each| each.case));
    for build in &broken {
        cases.push(results::of_broken(
            &build.label,
            &session.findings(&build.report),
        ));
    }

    for (expectation, misses) in expectations
        .iter()
        .zip(tested.iter().flat_map(|it| &it.misses))
    {
        let place = session.sources().location(expectation.span);
        cases.push(results::of_expectation(expectation, place, misses));
    }
    session.print([not_followed_lines(&not_followed)])?;
    finish(session, arguments, &cases)
}

/// The directory whose golden files are used.
fn top_of<'a>(session: &'a Session, paths: &'a [Resolved]) -> &'a Path {
    let start = session.workspace.start.directory();
    match (&session.workspace.settings.root, paths.first()) {
        (Some(root), _) => root,
        (None, Some(first)) if !first.path.starts_with(start) => first.nearest_directory(),
        (None, _) => start,
    }
}

/// Takes out the roots that read nothing below the paths.
fn take_others<'a>(
    session: &Session,
    found: &mut Vec<&'a Found>,
    top: &Path,
    paths: &[Resolved],
) -> Vec<&'a Found> {
    if paths.iter().any(|path| path.path == top) {
        return Vec::new();
    }
    let is_other = |found: &mut &Found| {
        let inputs = Inputs::of(&session.workspace, [*found]);
        !paths.iter().any(|path| inputs.reach_into(&path.path))
    };
    found.extract_if(.., is_other).collect()
}

/// Expectations in such a file would otherwise seem to have been met.
fn note_unread_settings(session: &Session, top: &Path, builds: &[Build]) {
    let directories = builds
        .iter()
        .flat_map(|build| build.root().path().ancestors());
    let directories = directories.filter(|it| it.starts_with(top) && *it != top);
    for directory in BTreeSet::from_iter(directories) {
        if let Ok(file) = session.find(&directory.join(SETTINGS_FILE)) {
            let name = files::display(&file.path);
            session.note(&format!(
                "`{name}` is not read; run `test` in its directory for that"
            ));
        }
    }
}

/// The golden files of the builds that lie, or would lie, below the paths.
fn files_of_builds(top: &Path, paths: &[Resolved], keeps_builds: bool) -> BTreeSet<PathBuf> {
    let below = |directory: PathBuf| files::files_below(&directory, &mut Report::default());
    let mut all = BTreeSet::from_iter(below(golden::directory_of_clusters(top)));
    if keeps_builds {
        all.extend(below(golden::directory(top)));
    }
    let is_below = |root: PathBuf| paths.iter().any(|path| root.starts_with(&path.path));
    all.retain(|file| golden::root_of(top, file).is_some_and(is_below));
    all
}

/// A build that a sparse checkout leaves out is not gone.
fn without_sparse(top: &Path, mut stale: BTreeSet<PathBuf>) -> Vec<PathBuf> {
    if !stale.is_empty() {
        let left_out = git::left_out_by_sparse_checkout(top);
        stale.retain(|file| {
            let root = golden::root_of(top, file).unwrap_or_default();
            left_out
                .range(root.clone()..)
                .next()
                .is_none_or(|it| !it.starts_with(&root))
        });
    }
    Vec::from_iter(stale)
}

/// All of them for a whole repository, and otherwise those about the builds that are tested.
fn expectations_below<'a>(
    session: &'a Session,
    top: &Path,
    paths: &[Resolved],
    builds: &[Build],
) -> Vec<&'a Expectation> {
    let mut all = Vec::from_iter(&session.workspace.settings.expectations);
    if paths.iter().all(|path| path.path != top) {
        all.retain(|expectation| {
            builds
                .iter()
                .any(|build| test::is_about(expectation, build))
        });
    }
    let left_out = session.workspace.settings.expectations.len() - all.len();
    if left_out > 0 {
        let left_out = count(left_out, "expectation");
        session.note(&format!(
            "{left_out} about no policy of these builds: not tested"
        ));
    }
    all
}

/// What one golden file should hold.
struct Wanted<'a> {
    name: String,
    file: PathBuf,
    build: &'a Build,
    objects: &'a [Node],
}

/// A golden file beside what it should hold.
struct Compared {
    case: Case,
    /// What the file should hold.
    text: String,
    has_digests: bool,
}

fn compare(session: &Session, top: &Path, wanted: &Wanted) -> Compared {
    let Wanted {
        file,
        build,
        objects,
        ..
    } = wanted;
    let workspace = &session.workspace;
    let generated_secrets = || Inputs::of(workspace, [&build.found]).generated_secrets(workspace);
    let text = golden::text_of(objects, generated_secrets);
    let name = files::display(file);
    let comparison = golden::compare(workspace.engine.files, top, file, objects, &text);
    let has_digests = matches!(&comparison, Ok(Some(it)) if it.has_digests);
    let failure = match comparison {
        Ok(Some(it)) if it.changes.is_empty() => None,
        Ok(Some(it)) => Some(Failure {
            message: format!("differs from its golden file; {UPDATE} accepts that"),
            details: results::of_changes(&it.changes),
        }),
        Ok(None) => Some(Failure {
            message: format!("has no golden file; {UPDATE} writes `{name}`"),
            details: String::new(),
        }),
        Err(error) => Some(Failure {
            message: session.sources().located(error.span, &error.message),
            details: String::new(),
        }),
    };
    let case = Case {
        suite: results::GOLDEN_FILES,
        is_error: false,
        name: wanted.name.clone(),
        failure,
    };
    Compared {
        case,
        text,
        has_digests,
    }
}

fn stale_case(file: &Path) -> Case {
    Case {
        suite: results::GOLDEN_FILES,
        is_error: false,
        name: files::display(file),
        failure: Some(Failure {
            message: format!(
                "is stale, as its build or its expectation is gone; {UPDATE} deletes it"
            ),
            details: String::new(),
        }),
    }
}

fn update(
    session: &Session,
    top: &Path,
    texts: &BTreeMap<&Path, &str>,
    stale: &[PathBuf],
) -> anyhow::Result<()> {
    interrupt::uninterrupted(|| {
        for (file, text) in texts {
            let name = files::display(file);
            golden::write(top, file, text).with_context(|| format!("cannot write `{name}`"))?;
            session.note(&format!("wrote {name}"));
        }
        for file in stale {
            let name = files::display(file);
            golden::delete(top, file).with_context(|| format!("cannot delete `{name}`"))?;
            session.note(&format!("deleted {name}"));
        }
        Ok(())
    })
}

/// Ends a run whose errors have been shown.
pub fn stop(session: &Session, arguments: &Arguments, report: &Report) -> anyhow::Result<Exit> {
    finish(
        session,
        arguments,
        &[results::of_errors(&session.findings(report))],
    )
}

fn finish(session: &Session, arguments: &Arguments, cases: &[Case]) -> anyhow::Result<Exit> {
    if let Some(path) = &arguments.junit {
        let start = session.workspace.start.directory();
        let target = start.join(path);
        files::refuse_links(start, &target)
            .and_then(|()| fs::create_dir_all(target.parent().unwrap_or(&target)))
            .and_then(|()| fs::write(&target, junit::document(cases)))
            .with_context(|| format!("cannot write `{}`", path.display()))?;
    }
    session.print([results::text(cases)])?;
    Exit::failure_if(cases.iter().any(|case| case.failure.is_some())).now()
}
