//! A repository's optional settings, and where its root is.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::expectation::Expectation;
use super::root::Root;
use super::settings_file::{AgentSettings, Allowance, File};
use crate::api::ocm::release::Release;
use crate::diagnostic::{Code, Report, Result, Span};
use crate::files::{self, Boundary, Files};
use crate::generate::Engine;
use crate::generate::config::warning_named;
use crate::yaml::{self, Node, Str, Text};

pub const SETTINGS_FILE: &str = ".policy-generator.yaml";
const MISNAMED_FILE: &str = ".policy-generator.yml";
/// Where `test` keeps its files.
pub const OWN_DIRECTORY: &str = ".policy-generator";

#[derive(Clone, Default)]
pub struct Settings {
    /// The nearest directory with the settings file, our own directory or `.git`, if there is one.
    pub root: Option<PathBuf>,
    /// The patterns of `exclude` as they are written, and ready to match.
    pub exclusions: Vec<Text>,
    excluded: Option<Gitignore>,
    allowed: Vec<(Code, Option<Gitignore>)>,
    /// The patterns of each of `hubs` as they are written, and ready to match.
    pub hub_patterns: Vec<(Text, Vec<Text>)>,
    hubs: Vec<(Text, Gitignore)>,
    pub inventory: Vec<PathBuf>,
    /// What `--inventory` names, resolved. Unlike the settings' exports, it hides no policy.
    pub named_inventory: Vec<PathBuf>,
    pub spokes: Vec<(Text, PathBuf)>,
    pub inventory_span: Span,
    /// It is resolved, if it exists.
    pub source_crs: Option<PathBuf>,
    pub agent: AgentSettings,
    pub omits_golden_files: bool,
    pub release: Option<Release>,
    pub expectations: Vec<Expectation>,
    /// A directory that holds another version of the second one.
    alias: Option<(PathBuf, PathBuf)>,
}

impl Settings {
    /// The settings that hold in a resolved directory.
    pub fn find(engine: Engine, directory: &Path, report: &mut Report) -> Self {
        let files = engine.files;
        let Some(root) = directory.ancestors().find(|it| Self::is_root(files, it)) else {
            return Self::default();
        };
        let mut settings = Self {
            root: Some(root.into()),
            ..Self::default()
        };
        if files.tree.resolve(&root.join(MISNAMED_FILE)).is_ok() {
            let message = format!(
                "`{}` is not read",
                files::display(&root.join(MISNAMED_FILE))
            );
            let error = Code::UnreadableFile.at(Span::NONE, message);
            report.push(error.help(format!("rename it to `{SETTINGS_FILE}`")));
        }
        let (name, boundary) = (root.join(SETTINGS_FILE), boundary_at(engine, root));
        if let Ok(file) = files.tree.resolve(&name)
            && let Some(()) =
                report.accept(boundary.check_in_repository(&file.path, &name, Span::NONE))
            && let Some(documents) = report.accept(files.documents(&file, Span::NONE))
        {
            if let Some(second) = documents.get(1) {
                let error = Code::InvalidValue.at(second.span, "the settings are one document");
                report.push(error.help("remove the `---` before this"));
            }
            if let Some(document) = documents.first() {
                let file = yaml::decode::<File>(document, |_, _| None, report).value;
                settings.read(file, root, engine, report);
            }
        }
        settings
    }

    /// Whether a resolved directory is the top of a repository.
    pub fn is_root(files: &Files, directory: &Path) -> bool {
        let mut marks = [SETTINGS_FILE, MISNAMED_FILE, OWN_DIRECTORY, ".git"].into_iter();
        marks.any(|name| files.tree.resolve(&directory.join(name)).is_ok())
    }

    fn read(&mut self, file: File, root: &Path, engine: Engine, report: &mut Report) {
        self.exclusions = file.exclude.iter().map(|it| it.value.clone()).collect();
        self.excluded = patterns(root, &file.exclude, report);
        for item in &file.allow {
            let allowance = if item.is_scalar() {
                Allowance {
                    code: Some(Str::new(item.text(), item.span)),
                    paths: Vec::new(),
                }
            } else {
                yaml::decode(item, |_, _| None, report).value
            };
            let code = allowance.code.unwrap_or(Str::new("", item.span));
            if let Some(code) = report.accept(warning_named(&code, code.span)) {
                let paths = patterns(root, &allowance.paths, report);
                self.allowed.push((code, paths));
            }
        }
        for (name, lines) in file.hubs {
            let written = lines.iter().map(|it| it.value.clone());
            self.hub_patterns.push((name.clone(), written.collect()));
            self.hubs
                .extend(patterns(root, &lines, report).map(|it| (name, it)));
        }
        self.inventory_span = file.inventory.span;
        self.agent = file.agent;
        self.omits_golden_files = file.golden == Some(false);
        for path in paths_in(&file.inventory, report) {
            let export = path_at(engine, root, path.text(), path.span);
            self.inventory.extend(report.accept(export));
        }
        for (cluster, path) in file.spokes {
            if let Some(export) = report.accept(path_at(engine, root, &path, path.span)) {
                self.spokes.push((cluster, export));
            }
        }
        if let Some(written) = file.source_crs {
            let directory = report.accept(path_at(engine, root, &written, written.span));
            self.source_crs =
                directory.map(|it| engine.files.tree.resolve(&it).map_or(it, |it| it.path));
        }
        if let Some(written) = file.acm_version {
            self.release = Release::read(&written);
            if self.release.is_none() {
                let error = Code::InvalidValue
                    .at(written.span, format!("`{written}` is no release of ACM"));
                report.push(error.help("write one such as \"2.14\""));
            }
        }
        for written in file.expect {
            self.expectations
                .extend(Expectation::read(written, root, report));
        }
    }

    /// The settings of `copy`, which is another version of `original`, if these lie within that.
    pub fn of_copy(&self, engine: Engine, copy: &Path, original: &Path) -> Option<Self> {
        let root = copy.join(self.root.as_ref()?.strip_prefix(original).ok()?);
        Some(Self::find(engine, &root, &mut Report::default()))
    }

    /// The same settings for such a copy. What its own call an inventory is one too.
    pub fn for_copy(&self, engine: Engine, copy: &Path, original: &Path) -> Self {
        let mut settings = self.clone();
        let own = self.of_copy(engine, copy, original).unwrap_or_default();
        // The image's files may be of another release there, or not be tracked at all.
        if let Some(today) = &self.source_crs {
            let is_named = self
                .of_copy(engine, original, original)
                .and_then(|it| it.source_crs)
                .as_ref()
                != Some(today);
            let same = today.strip_prefix(original).ok().map(|it| copy.join(it));
            let mut earlier = own.source_crs.filter(|_| !is_named).into_iter().chain(same);
            let earlier = earlier.find(|it| engine.files.tree.resolve(it).is_ok());
            settings.source_crs = earlier.or(Some(today.clone()));
        }
        for path in own.inventory {
            settings
                .named_inventory
                .push(original.join(files::relative(copy, &path)));
        }
        settings.alias = Some((copy.into(), original.into()));
        settings
    }

    /// Whether a resolved file is no source: it is excluded, or it is one of the exports.
    pub fn excludes(&self, file: &Path) -> bool {
        let is_excluded = |it| matches(it, &self.in_original(file));
        self.is_export(file) || self.excluded.as_ref().is_some_and(is_excluded)
    }

    fn in_original<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        if let Some((copy, original)) = &self.alias
            && let Ok(within) = path.strip_prefix(copy)
        {
            return original.join(within).into();
        }
        path.into()
    }

    /// The hubs that a root is said to go to.
    pub fn hubs_of(&self, root: &Root) -> Vec<Text> {
        // A pattern that ends with `/` matches only a directory, or what lies in it.
        let file = match root {
            Root::Kustomization(directory) => directory.join("kustomization.yaml"),
            Root::Files(_) => root.path().into(),
        };
        let file = self.in_original(&file);
        let own = self.hubs.iter().filter(|(_, paths)| matches(paths, &file));
        own.map(|(name, _)| name.clone()).collect()
    }

    /// Whether a resolved file is an export of the settings, or one that `--inventory` names.
    pub fn describes_fleet(&self, file: &Path) -> bool {
        let original = self.in_original(file);
        self.is_export(file)
            || self
                .named_inventory
                .iter()
                .any(|it| original.starts_with(it))
    }

    pub fn exports(&self) -> impl Iterator<Item = &PathBuf> {
        self.inventory
            .iter()
            .chain(self.spokes.iter().map(|it| &it.1))
    }

    fn is_export(&self, file: &Path) -> bool {
        let file = self.in_original(file);
        self.exports().any(|export| file.starts_with(export))
    }

    /// Whether a warning in a resolved file, or in none, is not to be shown.
    pub fn allows(&self, code: Code, file: Option<&Path>) -> bool {
        self.allowed
            .iter()
            .any(|(allowed, paths)| match (paths, file) {
                _ if *allowed != code => false,
                (None, _) => true,
                (Some(paths), Some(file)) => matches(paths, file),
                (Some(_), None) => false,
            })
    }
}

/// What the files of the repository at a resolved directory may lead to, if it is in one. They
/// may be a stranger's, and must not bring the machine's files into the output.
pub fn repository_boundary(engine: Engine, directory: &Path) -> Option<Boundary> {
    let mut roots = directory.ancestors();
    let root = roots.find(|it| Settings::is_root(engine.files, it))?;
    Some(boundary_at(engine, root))
}

fn boundary_at(engine: Engine, root: &Path) -> Boundary {
    let top = files::repository_of(engine.files.tree, root);
    Boundary {
        base: top.unwrap_or(root).into(),
        root: engine.root.map(Into::into),
    }
}

/// A path that the settings at `root` name. It need not exist yet.
fn path_at(engine: Engine, root: &Path, written: &str, span: Span) -> Result<PathBuf> {
    let path = files::normalize(&root.join(written));
    let mut places = path.ancestors();
    let place = places.find_map(|it| engine.files.tree.resolve(it).ok());
    let place = place.map_or_else(|| path.clone(), |it| it.path);
    let checked = boundary_at(engine, root).check_in_repository(&place, Path::new(written), span);
    let help = "give it on the command line, or allow its directory with `--root DIR`";
    checked.map_err(|error| error.help(help))?;
    Ok(path)
}

fn patterns(root: &Path, lines: &[Str], report: &mut Report) -> Option<Gitignore> {
    let first = lines.first()?;
    let invalid = |span, cause: ignore::Error| {
        let error = Code::InvalidValue.at(span, format!("this is no pattern: {cause}"));
        error.help("write it as in `.gitignore`")
    };
    let mut builder = GitignoreBuilder::new(root);
    for line in lines {
        // git would not match `./legacy` with anything.
        let anchored = line.strip_prefix("./").map(|rest| format!("/{rest}"));
        if let Err(cause) = builder.add_line(None, anchored.as_deref().unwrap_or(line)) {
            report.push(invalid(line.span, cause));
        }
    }
    report.accept(builder.build().map_err(|cause| invalid(first.span, cause)))
}

fn matches(patterns: &Gitignore, file: &Path) -> bool {
    file.strip_prefix(patterns.path()).is_ok_and(|within| {
        patterns
            .matched_path_or_any_parents(within, false)
            .is_ignore()
    })
}

fn paths_in<'a>(written: &'a Node, report: &mut Report) -> Vec<&'a Node> {
    let nodes = match written.non_null() {
        Some(list) if list.is_list() => Vec::from_iter(list.items()),
        other => Vec::from_iter(other),
    };
    for node in nodes.iter().filter(|node| node.text().is_empty()) {
        let error = Code::WrongType.at(node.span, format!("{} is no path", node.describe()));
        report.push(error.help("name a file or a directory, or list several"));
    }
    nodes
}
