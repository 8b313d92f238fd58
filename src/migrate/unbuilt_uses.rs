//! Files that no build reads, but that may bind or patch a rule once they are applied: templates,
//! such as a Helm chart's, and the patches of an Argo CD Application or a Flux Kustomization.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::site::Site;
use super::units::Unit;
use crate::api::kube::names::{self, possible_names};
use crate::diagnostic::{Code, Report, Span};
use crate::files::{self, Files, Resolved};
use crate::work;
use crate::yaml::Node;

const DEPLOYER_GROUPS: [&str; 2] = ["argoproj.io", "kustomize.toolkit.fluxcd.io"];
const TEMPLATE_EXTENSIONS: [&str; 7] = [
    "tpl",
    "tmpl",
    "template",
    "j2",
    "jinja",
    "jsonnet",
    "libsonnet",
];

/// Something outside the builds that a migration could break.
enum UnbuiltUse {
    /// A template with a binding to a rule. Any of these words may be the rule's name.
    Template {
        file: PathBuf,
        words: BTreeSet<String>,
    },
    /// A patch of placements or bindings in the build of a directory, or of any if that is unknown.
    Patch {
        span: Span,
        directory: Option<PathBuf>,
    },
}

/// Gives an obstacle to each unit that an unbuilt use below one of the `tops` may depend on.
pub(super) fn refuse(units: &mut [Unit], sites: &[Site], tops: &[PathBuf], files: &Files) {
    for top in tops {
        let paths = files::files_below(top, &mut Report::default());
        let found = work::map(&paths, work::MANY, |path| uses_in(path, top, files));
        for unbuilt_use in found.iter().flatten() {
            for unit in units.iter_mut().filter(|unit| unit.obstacles.is_empty()) {
                unbuilt_use.refuse(unit, sites);
            }
        }
    }
}

impl UnbuiltUse {
    fn refuse(&self, unit: &mut Unit, sites: &[Site]) {
        match self {
            Self::Template { file, words } => {
                let mut names = unit.rules.iter().map(|shipped| shipped.rule.name());
                if let Some(name) = names.find(|name| words.contains(*name)) {
                    let why = format!("the template `{}` may bind `{name}`", files::display(file));
                    unit.refuse(Span::NONE, why, "migrate the two by hand");
                }
            }
            Self::Patch { span, directory } => {
                let is_patched =
                    |path: &Path| directory.as_ref().is_none_or(|own| path.starts_with(own));
                let is_patched_site =
                    |&site: &usize| sites[site].kustomization().is_some_and(is_patched);
                if is_patched(&unit.file) || unit.sites.iter().any(is_patched_site) {
                    let why = "this patch is applied after the build, and may treat a rule and \
                               its Placement differently";
                    let help = "move it into a kustomization, then migrate again";
                    unit.obstacles
                        .push(Code::NotMigrated.at(*span, why).help(help));
                }
            }
        }
    }
}

fn read_text(path: &Path, top: &Path, files: &Files) -> String {
    match files.tree.resolve(path) {
        Ok(file) if file.path.starts_with(top) => files::text_to_search(&file),
        _ => String::new(),
    }
}

fn uses_in(path: &Path, top: &Path, files: &Files) -> Vec<UnbuiltUse> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_template = TEMPLATE_EXTENSIONS.iter().any(|known| extension == *known);
    if !is_template && !files::has_data_extension(path) {
        return Vec::new();
    }
    let mut text = read_text(path, top, files);
    let mut uses = Vec::new();
    if text.contains("Placement") && DEPLOYER_GROUPS.iter().any(|group| text.contains(group)) {
        for document in files
            .export(&Resolved::file(path))
            .unwrap_or_default()
            .iter()
        {
            if DEPLOYER_GROUPS.contains(&document.group()) {
                document.walk(&mut |node| add_patches(node, top, files, &mut uses));
            }
        }
    }
    if !text.contains("placementRef") || !text.contains("PlacementRule") {
        return uses;
    }
    let chart = chart_of(path, files);
    if let Some(chart) = chart {
        text += &read_text(&chart.join("values.yaml"), top, files);
    }
    if is_template || chart.is_some() {
        uses.push(UnbuiltUse::Template {
            file: path.into(),
            words: possible_names(&text).map(String::from).collect(),
        });
    }
    uses
}

/// The directory of the Helm chart that a file is a template of.
fn chart_of<'a>(path: &'a Path, files: &Files) -> Option<&'a Path> {
    let templates = path
        .ancestors()
        .filter(|above| above.ends_with("templates"));
    let mut charts = templates.filter_map(Path::parent);
    charts.find(|chart| files.tree.resolve(&chart.join("Chart.yaml")).is_ok())
}

/// Adds the patches of a mapping that names a directory to deploy.
fn add_patches(source: &Node, top: &Path, files: &Files, uses: &mut Vec<UnbuiltUse>) {
    if source.get("kustomize").is_none() && source.get("sourceRef").is_none() {
        return;
    }
    let path = source["path"].text();
    let directory = files.tree.resolve(&top.join(path));
    // A directory that is not here is another repository's.
    if directory.is_err() && !names::is_templated(path) {
        return;
    }
    let directory = directory.ok().map(|found| found.path);
    let lists = [&source["patches"], &source["kustomize"]["patches"]];
    for patch in lists.into_iter().flat_map(Node::items) {
        if mentions_placements(patch) {
            uses.push(UnbuiltUse::Patch {
                span: patch.span,
                directory: directory.clone(),
            });
        }
    }
}

/// Whether an entry of `patches` names a kind or a group that a migration changes.
pub(super) fn mentions_placements(patch: &Node) -> bool {
    let marks = [
        "Placement",
        "apps.open-cluster-management.io",
        "/spec/clusterSelector",
    ];
    patch.any(&|node| marks.iter().any(|mark| node.text().contains(mark)))
}
