//! What each cluster gets of one policy.

use rustc_hash::FxHashMap;

use super::delivery::{self, Replica, Resolver, is_unresolved};
use super::known::{Known, Undetermined};
use super::per_cluster::PerCluster;
use super::placement::{Obstacle, Placing, Routes};
use super::snapshot::Cluster;
use crate::api::ocm::action::Action;
use crate::api::ocm::policy::{Policy, Template};
use crate::api::secret;
use crate::yaml::{Node, Text};

/// One policy on one cluster, in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Absent,
    Inform,
    /// At least one of its templates is enforced there.
    Enforce,
    Undetermined,
}

impl Mode {
    pub fn is_present(self) -> bool {
        matches!(self, Self::Inform | Self::Enforce)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Inform => "inform",
            Self::Enforce => "enforce",
            Self::Undetermined => "undetermined",
        }
    }

    /// On a cluster that gets the policy.
    fn of(policy: Policy, templates: &[TemplateStatus], by_binding: Known<bool>) -> Self {
        let mut all = Vec::from_iter(templates.iter().map(|it| it.is_enforced));
        if all.is_empty() {
            let is_enforced = policy.action() == Some(Action::Enforce);
            all.push(if is_enforced { Ok(true) } else { by_binding });
        }
        if all.contains(&Ok(true)) {
            Self::Enforce
        } else if all.iter().all(Result::is_ok) {
            Self::Inform
        } else {
            Self::Undetermined
        }
    }
}

/// The part of a [`Replica`]'s template that is kept for every cluster.
#[derive(PartialEq, Eq, Hash)]
pub struct TemplateStatus {
    pub kind: Text,
    pub name: Known<Text>,
    /// The name for a report, in which no secret may show.
    pub shown_name: Text,
    pub is_enforced: Known<bool>,
}

impl TemplateStatus {
    fn new(object: &Node, is_enforced: Known<bool>) -> Self {
        let is_known = !is_unresolved(&object["metadata"]["name"]);
        let name = is_known.then(|| object.name().into());
        Self {
            kind: object.object_kind().into(),
            name: name.ok_or(Undetermined::TemplatedName),
            shown_name: secret::shown_identity(object, false).name,
            is_enforced,
        }
    }

    pub fn name(&self) -> Known<&str> {
        self.name.as_deref().map_err(|why| *why)
    }

    fn all_of(replica: &Replica) -> Vec<Self> {
        let templates = replica.templates.iter();
        Vec::from_iter(templates.map(|it| match it.name() {
            Ok(_) => Self::new(it.known_parts, it.is_enforced),
            Err(_) => Self::new(it.written.object(), it.is_enforced),
        }))
    }
}

/// What a binding may say of enforcing a policy.
const BY_BINDING: [Known<bool>; 3] = [Ok(false), Ok(true), Err(Undetermined::EnforcingBinding)];

fn position_by_binding(placing: Placing) -> usize {
    placing.is_enforced_by_binding.map_or(2, usize::from)
}

/// One policy on all clusters.
pub struct PolicyReach<'a> {
    pub policy: Policy<'a>,
    pub routes: Routes<'a>,
    /// One for each cluster.
    pub modes: Vec<Mode>,
    /// The templates as they are written, for each of [`BY_BINDING`].
    written: [Vec<TemplateStatus>; 3],
    /// The templates on each cluster, if a hub template gives one of them its name or its action.
    resolved: Option<PerCluster<Vec<TemplateStatus>>>,
}

impl<'a> PolicyReach<'a> {
    pub(super) fn new<'r>(
        policy: Policy<'a>,
        routes: Routes<'a>,
        clusters: &[Cluster],
        resolver: impl FnOnce() -> Resolver<'r>,
    ) -> Self {
        let written = BY_BINDING.map(|is_enforced_by_binding| {
            let placing = Placing {
                is_placed: Ok(true),
                is_enforced_by_binding,
            };
            let status = |it: Template| {
                TemplateStatus::new(it.object(), delivery::is_enforced(it, policy, placing))
            };
            Vec::from_iter(policy.templates().map(status))
        });
        let is_templated = |it: Template| {
            is_unresolved(&it.object()["metadata"]["name"]) || is_unresolved(it.stated_action())
        };
        let resolved = policy
            .templates()
            .any(is_templated)
            .then(|| resolve(policy, &routes, clusters, resolver()));

        let as_written = [0, 1, 2].map(|it| Mode::of(policy, &written[it], BY_BINDING[it]));
        let mut modes = Vec::with_capacity(clusters.len());
        for index in 0..clusters.len() {
            let placing = routes.placing(index);
            modes.push(match (placing.is_placed, &resolved) {
                (Ok(false), _) => Mode::Absent,
                (Err(_), _) => Mode::Undetermined,
                (Ok(true), None) => as_written[position_by_binding(placing)],
                (Ok(true), Some(all)) => {
                    Mode::of(policy, all.on(index), placing.is_enforced_by_binding)
                }
            });
        }
        Self {
            policy,
            routes,
            modes,
            written,
            resolved,
        }
    }

    /// Whether any cluster may enforce some of it, whichever clusters there are.
    pub fn may_be_enforced(&self) -> bool {
        let by_binding =
            usize::from(self.routes.has_enforcing_binding() || self.policy.wave().is_some());
        let mut templates = self.written[..=by_binding].iter().flatten();
        !self.policy.is_disabled() && templates.any(|it| it.is_enforced != Ok(false))
    }

    pub fn may_enforce(&self, template: Template) -> bool {
        let by_binding = self
            .routes
            .has_enforcing_binding()
            .then_some(Action::Enforce);
        !self.policy.is_disabled()
            && template.is_enforced_under(by_binding.or(self.policy.action()))
    }

    pub fn is_refused(&self) -> bool {
        self.routes.obstacle == Some(Obstacle::Refused)
    }

    /// Whether the cluster at `index` gets a copy.
    pub fn is_placed(&self, index: usize) -> Known<bool> {
        match self.modes[index] {
            Mode::Undetermined => self.routes.placing(index).is_placed,
            mode => Ok(mode.is_present()),
        }
    }

    /// The templates on the cluster at `index`, which must be one that may get the policy.
    pub fn templates_on(&self, index: usize) -> &[TemplateStatus] {
        match &self.resolved {
            Some(all) => all.on(index),
            None => &self.written[position_by_binding(self.routes.placing(index))],
        }
    }

    /// Each form that its templates take on some cluster.
    pub fn variants(&self) -> Vec<&[TemplateStatus]> {
        match &self.resolved {
            Some(all) => all.values().map(Vec::as_slice).collect(),
            None => vec![&self.written[0]],
        }
    }

    /// The templates that only inform on the cluster at `index`, although it enforces others.
    pub fn informing_on(&self, index: usize) -> Vec<String> {
        let mut titles = Vec::new();
        if self.modes[index] == Mode::Enforce && self.written[0].len() > 1 {
            for template in self.templates_on(index) {
                if template.is_enforced == Ok(false) {
                    titles.push(format!("{} {}", template.kind, template.shown_name));
                }
            }
        }
        titles
    }

    /// Why the cluster at `index` is undetermined, in words that other policies may share.
    pub fn doubt(&self, index: usize) -> String {
        let why = self.doubt_of_action(index);
        why.unwrap_or_else(|| self.routes.doubt(index))
    }

    fn doubt_of_action(&self, index: usize) -> Option<String> {
        let why = Undetermined::TemplatedAction;
        let is_cause = self.modes[index] == Mode::Undetermined
            && self.is_placed(index).is_ok()
            && self
                .templates_on(index)
                .iter()
                .any(|it| it.is_enforced == Err(why));
        is_cause.then(|| why.to_string())
    }

    /// Why the cluster at `index` has its mode, in lines.
    pub fn explain(&self, index: usize) -> Vec<String> {
        let mut lines = Vec::from_iter(self.doubt_of_action(index));
        lines.extend(
            self.routes
                .explain(index, self.modes[index] == Mode::Undetermined),
        );
        let informing = self.informing_on(index);
        if !informing.is_empty() {
            lines.push(format!("not enforced: {}", informing.join(", ")));
        }
        lines
    }
}

fn resolve(
    policy: Policy,
    routes: &Routes,
    clusters: &[Cluster],
    mut resolver: Resolver,
) -> PerCluster<Vec<TemplateStatus>> {
    let (mut all, mut known) = (PerCluster::default(), FxHashMap::default());
    for (index, cluster) in clusters.iter().enumerate() {
        let placing = routes.placing(index);
        if placing.is_absent() {
            // Nothing reads the class of a cluster that does not get the policy.
            all.by_cluster.push(0);
            continue;
        }
        let received = resolver.on(cluster, None);
        let key = received.shared_as.map(|number| (number, placing));
        let class = match key.and_then(|key| known.get(&key)) {
            Some(&class) => class,
            None => all.class_of(TemplateStatus::all_of(&Replica::new(
                policy, placing, &received,
            ))),
        };
        known.extend(key.map(|key| (key, class)));
        all.by_cluster.push(class);
    }
    if all.count() == 0 {
        let on_any = resolver.on_any();
        all.class_of(TemplateStatus::all_of(&Replica::new(
            policy,
            Placing::PLAIN,
            &on_any,
        )));
    }
    all
}
