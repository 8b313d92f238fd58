//! Making, naming and sharing placements.

use std::collections::BTreeMap;

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::naming::numbered;
use super::placement_file;
use super::placement_spec::{spec, standard_tolerations};
use crate::api::kube::names;
use crate::api::kube::object::metadata;
use crate::api::ocm::api::PlacementKind;
use crate::diagnostic::{Code, Report, Spanned};
use crate::generate::config::{Choice, Generator, PlacementConfig, WrittenSelector};
use crate::generate::manifest::Loader;
use crate::map;
use crate::yaml::{self, Node, Str, Text};

/// What a binding does for its subjects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BindingRole {
    Place,
    Enforce,
}

/// A policy or a policy set.
#[derive(Clone, Copy)]
pub(super) struct BindingSubject<'a> {
    pub kind: &'static str,
    pub name: &'a Str,
}

/// A placement, and what one binding joins to it.
pub(super) struct PlacementUse<'a> {
    /// The placement's name, at the place where the first subject gives it.
    pub placement: Str,
    pub subjects: Vec<BindingSubject<'a>>,
}

/// Sorted by role, then by the placement's name.
pub(super) type Uses<'a> = BTreeMap<(BindingRole, Text), PlacementUse<'a>>;

/// The placements to emit, and who uses which.
pub(super) fn build<'a>(
    generator: &'a Generator,
    loader: &Loader,
    report: &mut Report,
) -> (Vec<Node>, Uses<'a>) {
    let mut builder = PlacementBuilder {
        generator,
        loader,
        report,
        tolerations: standard_tolerations(),
        objects: Vec::new(),
        taken: FxHashMap::default(),
        files: FxHashMap::default(),
        latest: None,
    };
    let mut uses = Uses::new();
    for role in [BindingRole::Place, BindingRole::Enforce] {
        let requests = requests(generator, role);
        let may_share = requests
            .iter()
            .any(|(_, placement)| placement.default_name.is_some());
        builder.latest = may_share.then(FxHashMap::default);
        for (subject, placement) in requests {
            let Some(name) = builder.name_for(placement, subject, role) else {
                continue;
            };
            let key = (role, name.value.clone());
            let unused = PlacementUse {
                placement: name,
                subjects: Vec::new(),
            };
            uses.entry(key).or_insert(unused).subjects.push(subject);
        }
    }
    (builder.objects, uses)
}

/// The policies, then the sets, that have a placement in this role.
fn requests<'a>(
    generator: &'a Generator,
    role: BindingRole,
) -> Vec<(BindingSubject<'a>, &'a PlacementConfig)> {
    let mut requests = Vec::new();
    for (kind, name, destination) in generator.subjects() {
        let placement = match (role, &destination.enforcement) {
            (BindingRole::Place, _) if destination.is_placed => &destination.placement,
            (BindingRole::Enforce, Some(enforcement)) => enforcement,
            _ => continue,
        };
        requests.push((BindingSubject { kind, name }, &**placement));
    }
    requests
}

/// The placement that has taken a name.
#[derive(Clone, Copy)]
struct NameHolder {
    /// The placement's index in `objects`.
    index: usize,
    /// Whether the user chose the name.
    is_chosen: bool,
}

struct PlacementBuilder<'a> {
    generator: &'a Generator,
    loader: &'a Loader<'a>,
    report: &'a mut Report,
    tolerations: Node,
    objects: Vec<Node>,
    taken: FxHashMap<Text, NameHolder>,
    /// The name of the placement in each file that has been read.
    files: FxHashMap<Text, Option<Str>>,
    /// The latest generated placement for each way of writing one. The keys are slow to make, so
    /// this is `None` unless the defaults of the current role offer a name to share.
    latest: Option<FxHashMap<String, Str>>,
}

impl PlacementBuilder<'_> {
    /// The name to bind to, making the placement if need be.
    fn name_for(
        &mut self,
        placement: &PlacementConfig,
        subject: BindingSubject,
        role: BindingRole,
    ) -> Option<Str> {
        let selector = match placement.target.as_ref().map(|target| &target.choice) {
            None => None,
            Some(Choice::Selector(selector)) => Some(selector),
            Some(Choice::Existing(name)) => return Some(name.clone()),
            Some(Choice::File(path)) => return self.file(path),
            Some(Choice::Invalid) => return None,
        };
        let mut name = match &placement.name {
            Some(own) => own.clone(),
            None => name_after(subject, role),
        };
        if let Some(latest) = &mut self.latest {
            let key = sharing_key(placement, selector);
            if placement.name.is_none()
                && let Some(default) = &placement.default_name
            {
                if let Some(shared) = latest.get(&key) {
                    return Some(shared.clone());
                }
                name = numbered(default, latest.len() + 1);
            }
            latest.insert(key, name.clone());
        }
        let kind = self.generator.placement_kind;
        let labels = selector.map(|written| &*written.selector);
        let object = map! {
            "apiVersion" => Text::const_new(kind.api_version()),
            "kind" => kind.name(),
            "metadata" => metadata(&name, &self.generator.namespace),
            "spec" => spec(kind, placement, labels, &self.tolerations),
        };
        self.add(object.at(name.span), placement.name.is_some());
        Some(name)
    }

    fn file(&mut self, path: &Str) -> Option<Str> {
        if let Some(name) = self.files.get(&path.value) {
            return name.clone();
        }
        let mut name = None;
        let object = placement_file::read(path, self.generator, self.loader, self.report);
        if let Some(object) = self.report.accept(object) {
            name = Some(Spanned::new(object.name(), object["metadata"]["name"].span));
            self.add(object, true);
        }
        self.files.insert(path.value.clone(), name.clone());
        name
    }

    /// Emits a placement, unless the user has given its name to an equal one already.
    fn add(&mut self, object: Node, is_chosen: bool) {
        let (name, span) = (object.name(), object["metadata"]["name"].span);
        if let Some(holder) = self.taken.get(name) {
            let is_shared = (is_chosen || holder.is_chosen) && self.objects[holder.index] == object;
            if !is_shared {
                let message = format!("two placements would be named `{name}`");
                let help =
                    "give one another name, or give both the same `name` and selector to share it";
                self.report
                    .push(Code::DuplicateName.at(span, message).help(help));
            }
            return;
        }
        if name.len() > names::LABEL_LENGTH
            && self.generator.placement_kind == PlacementKind::Placement
        {
            let message = format!("the hub never schedules `{name}`, as its name is over 63 bytes");
            let error = Code::InvalidName.at(span, message);
            self.report
                .push(error.help("give the placement a shorter `name`"));
        }
        let index = self.objects.len();
        self.taken
            .insert(name.into(), NameHolder { index, is_chosen });
        self.objects.push(object);
    }
}

/// The name of a placement that the user did not name.
fn name_after(subject: BindingSubject, role: BindingRole) -> Str {
    let prefix = match role {
        BindingRole::Place => "placement",
        BindingRole::Enforce => "enforcement",
    };
    let name = subject.name;
    Spanned::new(format_compact!("{prefix}-{name}"), name.span)
}

/// Equal for two placements exactly when all of each was written the same way.
fn sharing_key(placement: &PlacementConfig, selector: Option<&WrittenSelector>) -> String {
    let labels = match selector {
        Some(selector) => Some(selector.written.clone()),
        None if placement.has_empty_selector => Some(Node::map([])),
        None => None,
    };
    let written = map! {
        "labels" => labels,
        "claims" => placement.claims.as_ref().map(|claims| &claims.written),
        "sets" => placement.cluster_sets.as_ref(),
        "tolerations" => placement.tolerations.as_ref(),
        "number" => placement.number_of_clusters.as_ref(),
    };
    // `4.1` and `4.10` are one number but two labels.
    yaml::emit(&written.map_scalars(&|scalar| scalar.is_scalar().then(|| scalar.text().into())))
}
