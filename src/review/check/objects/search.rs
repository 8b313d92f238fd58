//! Examining the entries of a fleet's policies: as they are written, against each cluster's CRDs, and
//! as each cluster resolves them.

use std::collections::BTreeSet;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use super::written::{self, Wrapped};
use super::{
    against_schema, aggregated_role, constraint, embedded_yaml, encoded_twice, enforced_status,
    folded_certificate, leftover_placeholder, random_value, resolved, unserved_kind,
};
use crate::api::ocm::api::WAVE;
use crate::api::ocm::policy::Policy;
use crate::api::schema::Definition;
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic, Report, Sources, Span};
use crate::fleet::delivery::Received;
use crate::fleet::snapshot::Export;
use crate::fleet::{Fleet, Mode};
use crate::template::{Lookup, ObjectKind};
use crate::work;
use crate::yaml::{Node, Text};

pub struct ObjectSearch<'a> {
    fleet: &'a Fleet<'a>,
    /// By policy.
    entries: Vec<Vec<Wrapped<'a>>>,
    found: Vec<Mutex<Found>>,
    /// The CRDs that the policies install, by group and kind.
    installed: FxHashMap<(Text, Text), Installed>,
    /// The groups and kinds of which some export has a CRD. That may be newer than the table.
    exported: FxHashSet<(Text, Text)>,
}

#[derive(Default)]
struct Installed {
    object: Node,
    /// The positions of the policies that enforce it.
    enforcers: Vec<usize>,
}

/// The findings on one policy, each once.
#[derive(Default)]
struct Found {
    all: Vec<Diagnostic>,
    positions: FxHashMap<(Span, String), usize>,
    /// The places of the findings on the text, of which a resolved object has nothing to add.
    in_text: FxHashSet<Span>,
}

impl Found {
    fn add(&mut self, report: &Report, cluster: Option<&Text>) {
        for finding in report.iter() {
            let key = (finding.span, finding.message.clone());
            let position = *self.positions.entry(key).or_insert(self.all.len());
            if position == self.all.len() {
                self.all.push(finding.clone());
            }
            self.all[position].details.clusters.extend(cluster.cloned());
        }
    }
}

fn group_and_kind(object: &Node) -> (Text, Text) {
    (object.group().into(), object.object_kind().into())
}

impl<'a> ObjectSearch<'a> {
    /// Examines what is written.
    pub fn new(fleet: &'a Fleet<'a>, sources: &Sources) -> Self {
        let read = work::map(&Vec::from_iter(&fleet.policies), 16, |reach| {
            let mut report = Report::default();
            let entries = written::entries(reach, sources, &mut report);
            for wrapped in &entries {
                check_without_schema(wrapped, sources, &mut report);
                if reach.policy.0.annotations().get(WAVE).is_some() {
                    leftover_placeholder::check(wrapped, &mut report);
                }
            }
            random_value::check(&entries, &mut report);
            let mut found = Found::default();
            found.add(&report, None);
            (entries, Mutex::new(found))
        });
        let (entries, found) = read.into_iter().unzip();
        let (installed, exported) = Default::default();
        let mut search = Self {
            fleet,
            entries,
            found,
            installed,
            exported,
        };
        for (policy, entries) in search.entries.iter().enumerate() {
            for wrapped in entries.iter().filter(|it| it.is_writable() && !it.has_gaps) {
                if let Some(definition) =
                    Definition::of(wrapped.object()).filter(|it| it.is_whole())
                {
                    let (group, kind) = definition.group_and_kind();
                    let own = search
                        .installed
                        .entry((group.into(), kind.into()))
                        .or_default();
                    own.object = wrapped.object().clone();
                    own.enforcers.extend(wrapped.is_enforced.then_some(policy));
                }
            }
        }
        search.check_constraints();
        search.against_exports();
        work::map(
            &Vec::from_iter(0..search.entries.len()),
            4 * work::MANY,
            |&policy| {
                let mut found = work::lock(&search.found[policy]);
                for wrapped in &search.entries[policy] {
                    found.add(&search.without_export(wrapped), None);
                }
                found.in_text = found.all.iter().map(|it| it.span).collect();
            },
        );
        search
    }

    /// Gatekeeper's objects may be templates of a Policy too.
    fn check_constraints(&self) {
        let objects_of = |policy: usize| {
            let templates = self.fleet.policies[policy]
                .policy
                .templates()
                .map(|it| it.object());
            templates.chain(self.entries[policy].iter().map(Wrapped::object))
        };
        let all = (0..self.entries.len()).flat_map(objects_of);
        let defined = Vec::from_iter(BTreeSet::from_iter(
            all.filter_map(constraint::kind_defined_by),
        ));
        for (policy, found) in self.found.iter().enumerate() {
            let mut report = Report::default();
            for object in objects_of(policy) {
                constraint::check(object, &defined, &mut report);
            }
            work::lock(found).add(&report, None);
        }
    }

    fn against_exports(&mut self) {
        for (index, export) in self.fleet.snapshot.exports_in_turn().flatten() {
            let Some(export) = export else { continue };
            for (policy, entries) in self.entries.iter().enumerate() {
                let is_absent = self.fleet.policies[policy].modes[index] == Mode::Absent;
                let mut report = Report::default();
                for wrapped in entries.iter().filter(|_| !is_absent) {
                    if let Some(definition) =
                        self.current_definition(&export, index, wrapped.object())
                    {
                        against_schema::check(wrapped, Some(definition), &mut report);
                        self.exported.insert(group_and_kind(wrapped.object()));
                    }
                }
                work::lock(&self.found[policy])
                    .add(&report, Some(&self.fleet.clusters()[index].name));
            }
        }
    }

    /// The cluster's CRD, unless a policy is about to replace it.
    fn current_definition<'e>(
        &self,
        export: &'e Export,
        cluster: usize,
        object: &Node,
    ) -> Option<Definition<'e>> {
        let definition =
            export.definition(ObjectKind::new(object.api_version(), object.object_kind()))?;
        let enforcers = self
            .installed
            .get(&group_and_kind(object))
            .map_or(&[][..], |it| &it.enforcers);
        let is_replaced = enforcers
            .iter()
            .any(|&it| self.fleet.policies[it].modes[cluster] != Mode::Absent);
        (!is_replaced).then_some(definition)
    }

    /// The cluster may have another version of the schema, so these are warnings.
    fn without_export(&self, wrapped: &Wrapped) -> Report {
        let (mut report, key) = (Report::default(), group_and_kind(wrapped.object()));
        if !self.exported.contains(&key) {
            against_schema::check(
                wrapped,
                self.installed.get(&key).map(|it| Definition(&it.object)),
                &mut report,
            );
        }
        for finding in report.iter_mut() {
            finding.code = Code::RefusedObject;
        }
        report
    }

    /// Examines what templates give on one cluster. The result tells whether it has found something.
    pub fn on_resolved(
        &self,
        policy: Policy,
        received: &Received,
        cluster: usize,
        export: Option<&Export>,
    ) -> bool {
        let Some(policy) = self.fleet.position(policy.namespace(), policy.name()) else {
            return false;
        };
        let mut report = resolved::check(&self.entries[policy], received, &|wrapped| {
            let mut report = Report::default();
            match export.and_then(|it| self.current_definition(it, cluster, wrapped.object())) {
                Some(definition) => against_schema::check(wrapped, Some(definition), &mut report),
                None => report = self.without_export(wrapped),
            }
            folded_certificate::check(wrapped, &mut report);
            report
        });
        if !report.is_empty() {
            let mut found = work::lock(&self.found[policy]);
            report.retain(|it| !found.in_text.contains(&it.span));
            found.add(&report, Some(&self.fleet.clusters()[cluster].name));
        }
        !report.is_empty()
    }

    /// `of_templates` has what running the templates has found.
    pub fn finish(self, of_templates: &[Diagnostic]) -> Vec<Diagnostic> {
        let mut failures: FxHashMap<&str, Vec<Span>> = FxHashMap::default();
        for failure in of_templates
            .iter()
            .filter(|it| it.code == Code::TemplateFails)
        {
            for policy in &failure.details.policies {
                failures.entry(policy).or_default().push(failure.span);
            }
        }
        let mut all = Vec::new();
        for (reach, found) in self.fleet.policies.iter().zip(self.found) {
            let (mut report, name) = (Report::default(), reach.policy.full_name());
            let failures = failures.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            let configurations = reach
                .policy
                .templates()
                .filter_map(|it| it.as_configuration_policy());
            let mut failed = Vec::from_iter(configurations.map(|it| it.raw_templates().span));
            failed.retain(|raw| failures.iter().any(|it| raw.contains(*it)));
            for finding in found.into_inner().expect("no thread panics").all {
                // A run says more of a text that gives no YAML than reading it does.
                if finding.code != Code::TemplateFails
                    || !failed.iter().any(|it| it.contains(finding.span))
                {
                    report.push(finding.about_policies(vec![name.clone()]));
                }
            }
            secret::conceal(&mut report, std::slice::from_ref(reach.policy.0));
            all.extend(report.iter().cloned());
        }
        all
    }
}

fn check_without_schema(wrapped: &Wrapped, sources: &Sources, report: &mut Report) {
    unserved_kind::check(wrapped, report);
    enforced_status::check(wrapped, report);
    aggregated_role::check(wrapped, report);
    encoded_twice::check(wrapped, report);
    folded_certificate::check(wrapped, report);
    embedded_yaml::check(wrapped, sources, report);
}
