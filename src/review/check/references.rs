//! Bindings, set members and dependencies that name nothing.
//!
//! What they name may be on the hub by other means, so none of this is an error.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::kube::names::is_templated;
use crate::api::ocm::api::{POLICY_GROUP, PlacementKind};
use crate::api::ocm::binding::{Binding, Subject};
use crate::api::ocm::policy::Policy;
use crate::api::ocm::policy_set::PolicySet;
use crate::diagnostic::{Code, Diagnostic, Names, Report, Span};
use crate::project::{Build, Root, Shipped};
use crate::yaml::Node;

/// A name in one object that is meant to be that of another.
#[derive(Clone, Copy)]
struct Reference<'a> {
    from: &'a Shipped,
    /// What holds the name: a binding, a set or a dependency.
    holder: &'static str,
    kind: &'a str,
    /// Empty if it is unknown, or if the object is a template, which has none.
    namespace: &'a str,
    name: &'a str,
    span: Span,
}

impl Reference<'_> {
    /// A generator's `placementName` says in so many words that the placement comes from elsewhere.
    fn is_said_to_exist(&self) -> bool {
        self.from.generator().is_some() && PlacementKind::named(self.kind).is_some()
    }
}

fn references(from: &Shipped) -> Vec<Reference<'_>> {
    let object = &from.object;
    let mut found = Vec::new();
    let mut add = |holder, kind, namespace, name, written: &Node| {
        found.push(Reference {
            from,
            holder,
            kind,
            namespace,
            name,
            span: written.span.or(from.span()),
        });
    };
    let own = object.namespace();
    if let Some(binding) = Binding::of(object) {
        let name = &binding.placement_ref()["name"];
        if let Some(placement) = binding.placement() {
            add("binding", placement.kind.name(), own, name.text(), name);
        }
        for subject in binding.subjects() {
            match subject {
                Subject::Policy(name) => add("binding", "Policy", own, name.text(), name),
                Subject::Set(name) => add("binding", "PolicySet", own, name.text(), name),
            }
        }
    }
    for member in PolicySet::of(object).map_or(&[][..], PolicySet::members) {
        add("set", "Policy", own, member.text(), member);
    }
    for dependency in Policy::of(object)
        .into_iter()
        .flat_map(Policy::dependencies)
    {
        // Anything may put an object of another group on a cluster.
        if dependency.0.group() != POLICY_GROUP {
            continue;
        }
        let (kind, namespace, name) = dependency.awaited(own).parts();
        add("dependency", kind, namespace, name, dependency.name());
    }
    found.retain(|reference| !reference.name.is_empty() && !is_templated(reference.name));
    found
}

/// The objects that can be referred to, by kind and name, with the namespaces that have one.
#[derive(Default)]
struct Index<'a>(BTreeMap<(&'a str, &'a str), Vec<&'a str>>);

impl<'a> Index<'a> {
    fn add(&mut self, object: &'a Node, namespace: &'a str) {
        if object.group() == POLICY_GROUP || object.placement_kind().is_some() {
            self.insert(object, namespace);
        }
        for template in Policy::of(object).into_iter().flat_map(Policy::templates) {
            self.insert(template.object(), "");
            // A policy may also create a policy, a placement or a template, on the hub or on a
            // cluster.
            for inner in template
                .as_configuration_policy()
                .into_iter()
                .flat_map(|each| each.object_templates())
            {
                self.add(inner.object(), "");
            }
        }
    }

    fn insert(&mut self, object: &'a Node, namespace: &'a str) {
        let namespaces = self
            .0
            .entry((object.object_kind(), object.name()))
            .or_default();
        if !namespaces.contains(&namespace) {
            namespaces.push(namespace);
        }
    }

    fn namespaces(&self, kind: &'a str, name: &'a str) -> &[&'a str] {
        self.0.get(&(kind, name)).map_or(&[], Vec::as_slice)
    }

    fn has(&self, reference: &Reference<'a>) -> bool {
        let namespaces = self.namespaces(reference.kind, reference.name);
        namespaces
            .iter()
            .any(|namespace| may_be_equal(namespace, reference.namespace))
    }
}

fn may_be_equal(a: &str, b: &str) -> bool {
    a == b || a.is_empty() || b.is_empty()
}

/// What is known beyond one build.
pub(super) struct Context<'a> {
    everything: Index<'a>,
    names_by_kind: FxHashMap<&'a str, (Vec<&'a str>, Names<'a>)>,
    /// The words in the files of the builds that failed, any of which may be the name of an object.
    unbuilt_words: FxHashSet<&'a str>,
    /// Whether all of the repository was looked at.
    is_whole: bool,
    /// Whether all of the repository was built, so that what is not known is not in it.
    is_complete: bool,
    /// The same for Policies and sets, whose names stand in the file of a failed build too.
    knows_all_policies: bool,
}

impl<'a> Context<'a> {
    /// `unbuilt` are further objects of the repository, whose final namespaces are not known.
    pub fn new(builds: &'a [Build], unbuilt: &[&'a Node], is_whole_repository: bool) -> Self {
        let mut everything = Index::default();
        let mut unbuilt_words = FxHashSet::default();
        for build in builds {
            for shipped in &build.shipped {
                everything.add(&shipped.object, shipped.object.namespace());
            }
            if build.has_failed() {
                unbuilt_words.extend(build.found.words());
            }
        }
        for object in unbuilt {
            everything.add(object, "");
        }
        let mut by_kind: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for &(kind, name) in everything.0.keys() {
            by_kind.entry(kind).or_default().push(name);
        }
        let searchable = |(kind, names): (&'a str, Vec<&'a str>)| {
            (kind, (names.clone(), Names::new(names.into_iter())))
        };
        Self {
            names_by_kind: by_kind.into_iter().map(searchable).collect(),
            everything,
            unbuilt_words,
            knows_all_policies: is_whole_repository
                && builds.iter().all(|it| {
                    !it.has_failed()
                        || (matches!(it.root(), Root::Files(_)) && !it.found.has_unreadable_parts)
                }),
            is_whole: is_whole_repository,
            is_complete: is_whole_repository && !builds.iter().any(Build::has_failed),
        }
    }

    /// What the reference was probably meant to name.
    fn suggestion(&self, reference: &Reference<'a>, own: &Index<'a>) -> Option<String> {
        let Reference { kind, name, .. } = *reference;
        // Builds that share nothing else often use one name for their placements.
        let searched = if reference.is_said_to_exist() {
            own
        } else {
            &self.everything
        };
        if let Some(namespace) = searched.namespaces(kind, name).first() {
            return Some(format!(
                "there is one in the namespace `{namespace}`, but this looks in `{}`",
                reference.namespace
            ));
        }
        let siblings: &[&str] = match kind {
            "Placement" | "PlacementRule" => &["Placement", "PlacementRule"],
            _ => &[
                "Policy",
                "PolicySet",
                "ConfigurationPolicy",
                "OperatorPolicy",
                "CertificatePolicy",
            ],
        };
        let (names, searchable) = self
            .names_by_kind
            .get(kind)
            .map_or((&[][..], None), |(names, near)| (names, Some(near)));
        let near = searchable
            .into_iter()
            .flat_map(|searchable| searchable.near(name))
            .map(|index| names[index]);
        if let Some(meant) = near
            .into_iter()
            .find(|&name| self.everything.has(&Reference { name, ..*reference }))
        {
            return Some(format!("did you mean `{meant}`?"));
        }
        // A copy for another environment often gains a suffix in only one of its objects.
        if let Some((name, _)) = name
            .rsplit_once('-')
            .filter(|_| self.is_whole && kind == "Policy")
            && self.everything.has(&Reference { name, ..*reference })
        {
            return Some(format!("correct or remove it; there is a Policy `{name}`"));
        }
        let other_kind = siblings
            .iter()
            .find(|&&kind| self.everything.has(&Reference { kind, ..*reference }))?;
        Some(format!("did you mean the {other_kind} of that name?"))
    }

    /// The warning for a reference that its own build does not meet, if one is called for.
    fn judge(&self, reference: &Reference<'a>, own: &Index<'a>) -> Option<Diagnostic> {
        if self.everything.has(reference) || self.unbuilt_words.contains(reference.name) {
            return None;
        }
        let is_complete = self.is_complete
            || (self.knows_all_policies && matches!(reference.kind, "Policy" | "PolicySet"));
        let help = match self.suggestion(reference, own) {
            Some(suggestion) => suggestion,
            None if is_complete && !reference.is_said_to_exist() => {
                "correct or remove it; if the object comes from elsewhere, allow \
                 `dangling-reference`"
                    .into()
            }
            None => return None,
        };
        let Reference {
            holder, kind, name, ..
        } = reference;
        let message = format!("this {holder} names the {kind} `{name}`, which nothing here ships");
        Some(
            Code::DanglingReference
                .at(reference.span, message)
                .help(help),
        )
    }
}

pub(super) fn check<'a>(build: &'a Build, context: &Context<'a>, report: &mut Report) {
    let shipped = &build.shipped;
    let mut own = Index::default();
    let mut changed: FxHashMap<(&str, &str), Vec<&Shipped>> = FxHashMap::default();
    for each in shipped {
        own.add(&each.object, each.object.namespace());
        let original = each.original();
        if (original.namespace(), original.name()) != (each.object.namespace(), each.object.name())
        {
            changed
                .entry((original.object_kind(), original.name()))
                .or_default()
                .push(each);
        }
    }
    let is_similar_name = |diagnostic: &&Diagnostic| diagnostic.code == Code::SimilarName;
    let said: FxHashSet<Span> = build
        .report
        .iter()
        .filter(is_similar_name)
        .map(|warning| warning.span)
        .collect();
    let mut broken = Vec::new();
    for reference in shipped.iter().flat_map(references) {
        if own.has(&reference) || said.contains(&reference.span) {
            continue;
        }
        let candidates = changed
            .get(&(reference.kind, reference.name))
            .into_iter()
            .flatten();
        if let Some(target) = candidates
            .into_iter()
            .find(|target| was_named_by(&reference, target))
        {
            broken.push((reference, *target));
        } else if let Some(warning) = context.judge(&reference, &own)
            && !reference.from.allows(&warning)
        {
            report.push(warning);
        }
    }
    report_overlays(&broken, report);
}

/// Whether a reference named an object of its kind and original name, before kustomizations changed
/// either.
fn was_named_by(reference: &Reference, target: &Shipped) -> bool {
    let before = target.original().namespace();
    let is_in_own_namespace = reference.namespace == reference.from.object.namespace();
    may_be_equal(reference.namespace, target.object.namespace())
        || reference.namespace == before
        || (is_in_own_namespace && reference.from.original().namespace() == before)
}

/// One warning for each field of a kustomization that breaks references, however many.
fn report_overlays(broken: &[(Reference, &Shipped)], report: &mut Report) {
    const RENAMED_HELP: &str =
        "list a `nameReference` for these fields under `configurations`, or write the final names";
    const MOVED_HELP: &str = "write the final namespace in the generator or the Policy; \
        kustomize does not move references";
    let mut warnings: Vec<Diagnostic> = Vec::new();
    let mut counts: FxHashMap<Span, usize> = FxHashMap::default();
    for (reference, target) in broken {
        let Reference {
            holder, kind, name, ..
        } = reference;
        let object = &target.object;
        let (field, change, help) = if object.name() == *name {
            (
                "namespace",
                format!("moves the {kind} `{name}` to `{}`", object.namespace()),
                MOVED_HELP,
            )
        } else {
            (
                "name",
                format!("renames the {kind} `{name}` to `{}`", object.name()),
                RENAMED_HELP,
            )
        };
        let cause = object["metadata"][field].span.or(reference.span);
        let warning = Code::DanglingReference
            .at(cause, format!("this {change}, so a {holder} names nothing"))
            .related(reference.span, format!("the {holder} comes from here"))
            .help(help);
        if !reference.from.allows(&warning) {
            let count = counts.entry(cause).or_default();
            *count += 1;
            if *count == 1 {
                warnings.push(warning);
            }
        }
    }
    for mut warning in warnings {
        match counts[&warning.span] - 1 {
            0 => {}
            1 => warning.message += ", nor does 1 more reference",
            more => warning.message += &format!(", nor do {more} more references"),
        }
        report.push(warning);
    }
}
