//! One policy on many clusters, resolved once for all that give its templates the same inputs.

use std::sync::Arc;

pub use super::hub::Surroundings;
use super::hub::{Definition, HubSide, Inputs, mentions};
use super::kept;
use super::managed::ManagedSide;
use super::received::{Managed, PartialResult, Received, ReceivedTemplate, Remark, refused};
use super::shared::Shared;
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::fleet::snapshot::{Cluster, ClusterView, Export, Unexported};
use crate::template::{Concern, Failure, Outcome, Read, Resolution, Stage, redact, series};
use crate::yaml::Node;

/// How many resolutions of one policy may run up to a limit. Thousands would take hours.
const MOST_RUNAWAYS: usize = 2;

pub struct Resolver<'a> {
    policy: Policy<'a>,
    surroundings: Surroundings<'a>,
    hub: HubSide<'a>,
    no_export: Export,
    shared: Shared,
    /// How many of its resolutions have run up to a limit.
    pub runaways: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(policy: Policy<'a>, surroundings: Surroundings<'a>) -> Self {
        Self {
            policy,
            surroundings,
            hub: HubSide::new(policy, surroundings),
            no_export: Export::absent(),
            shared: Shared::default(),
            runaways: 0,
        }
    }

    /// For clusters that no inventory lists, of which only the name is known.
    pub fn without_labels(mut self) -> Self {
        self.hub.knows_labels = false;
        self
    }

    /// Whether a policy has anything to resolve.
    pub fn is_needed(policy: Policy) -> bool {
        policy
            .templates()
            .any(|template| mentions(template.object(), "{{"))
    }

    /// What its hub templates may read, for any cluster.
    pub fn hub_reads(&self) -> Vec<Read> {
        self.hub.reads()
    }

    /// What holds whichever cluster gets the policy.
    pub fn on_any(&self) -> Received {
        Received {
            shared_as: Some(0),
            ..self.on_objects(None, &self.no_export)
        }
    }

    /// The result on some objects, for one cluster or for any.
    pub fn on_objects(&self, cluster: Option<&Cluster>, export: &dyn ClusterView) -> Received {
        self.resolve(cluster, export, &mut Inputs::default())
    }

    /// What a cluster receives. Without its export, its own templates can read only its claims.
    pub fn on(&mut self, cluster: &Cluster, export: Option<&Export>) -> Arc<Received> {
        if export.is_none()
            && let Some(result) = self.shared.get(cluster)
        {
            return result;
        }
        if self.runaways == MOST_RUNAWAYS {
            return Arc::new(self.untried());
        }
        let mut inputs = Inputs::default();
        let unexported = Unexported {
            cluster,
            absent: &self.no_export,
            claims_read: Default::default(),
        };
        let own_objects: &dyn ClusterView = match export {
            Some(export) => export,
            None => &unexported,
        };
        let result = self.resolve(Some(cluster), own_objects, &mut inputs);
        inputs.claims = unexported.claims_read.into_inner();
        let mut remarks = result.iter().flat_map(|template| &template.remarks);
        let is_runaway = remarks.any(|remark| remark.note.concern == Concern::Limit);
        self.runaways += usize::from(is_runaway);
        if export.is_none() && !inputs.is_own {
            return self.shared.insert(inputs, cluster, result, is_runaway);
        }
        Arc::new(result)
    }

    pub fn surroundings(&self) -> Surroundings<'a> {
        self.surroundings
    }

    fn untried(&self) -> Received {
        let templates = self.policy.templates();
        Received::new(templates.map(|_| ReceivedTemplate::untried()).collect())
    }

    fn resolve(
        &self,
        cluster: Option<&Cluster>,
        export: &dyn ClusterView,
        inputs: &mut Inputs,
    ) -> Received {
        if kept::is_past_limit() {
            return self.untried();
        }
        series::run(|| self.resolve_each(cluster, export, inputs))
    }

    fn resolve_each(
        &self,
        cluster: Option<&Cluster>,
        export: &dyn ClusterView,
        inputs: &mut Inputs,
    ) -> Received {
        let (mut received, mut has_failed) = (Vec::new(), false);
        for (template, definition) in self.policy.templates().zip(&self.hub.definitions) {
            let (written, size_before) = (template.object(), series::size());
            let mut result = match definition {
                Some(definition) => self.through_hub(written, definition, cluster, export, inputs),
                None => ReceivedTemplate::on_cluster(
                    self.surroundings,
                    written,
                    written.clone(),
                    false,
                    export,
                ),
            };
            // It is still resolved above, so that its own mistakes are found in the same run.
            if has_failed && definition.is_some() {
                result.hub = refused("the hub stops at an earlier template that fails");
                (result.managed, result.known_parts) =
                    (refused("its hub templates are not resolved"), None);
            }
            has_failed |= matches!(result.hub, Outcome::Failed(_));
            if !self.surroundings.shows_secrets {
                result.hide_what_is_not_a_template(written);
            }
            result.size = series::size() - size_before;
            received.push(result);
        }
        Received::new(received)
    }

    fn through_hub(
        &self,
        written: &Node,
        definition: &Definition,
        cluster: Option<&Cluster>,
        export: &dyn ClusterView,
        inputs: &mut Inputs,
    ) -> ReceivedTemplate {
        let mut resolution = self.hub.resolve(definition, cluster, false, inputs);
        // No entry creates anything on the hub, so what is needed there says nothing.
        resolution
            .notes
            .retain(|note| !matches!(note.concern, Concern::Needs(_)));
        let mut remarks = Vec::from_iter(resolution.notes.drain(..).map(Remark::from));
        let account = self.hub.check_account(&mut remarks);
        let hub = match (
            resolution.outcome.clone().map(Option::unwrap_or_default),
            account,
        ) {
            (_, Some(failed @ Outcome::Failed(_))) | (Outcome::Done(_), Some(failed)) => failed,
            (outcome, _) => outcome,
        };
        let mut result = match hub {
            Outcome::Done(object) => ReceivedTemplate::on_cluster(
                self.surroundings,
                written,
                object,
                definition.encrypts,
                export,
            ),
            hub => {
                let (mut remarks, partial) = self.on_partial(written, &resolution, export);
                if resolution.has_guessed {
                    let other = self.hub.resolve(definition, cluster, true, inputs);
                    remarks = common_to_both(
                        remarks,
                        self.on_partial(written, &other, export).0,
                        written,
                    );
                }
                let managed = match &hub {
                    Outcome::Undetermined(why) => Outcome::Undetermined(why.clone()),
                    _ => refused("its hub templates are not resolved"),
                };
                let is_known = !resolution.has_guessed && hub.doubt().is_some();
                let known_parts = resolution.partial.clone().filter(|_| is_known);
                ReceivedTemplate {
                    hub,
                    managed,
                    known_parts,
                    partial,
                    remarks,
                    size: 0,
                    decrypts: false,
                }
            }
        };
        if remarks
            .iter()
            .any(|remark| remark.note.concern == Concern::JoinedLines)
        {
            result
                .remarks
                .retain(|remark| remark.note.concern != Concern::Output);
        }
        result.remarks.append(&mut remarks);
        result.keep_numbers_that_change();
        result
    }

    /// What shows of the cluster's templates although the hub's result is not known: their
    /// mistakes, and their entries.
    fn on_partial(
        &self,
        written: &Node,
        hub: &Resolution<Node>,
        export: &dyn ClusterView,
    ) -> (Vec<Remark>, Option<PartialResult>) {
        let Some(partial) = &hub.partial else {
            return (Vec::new(), None);
        };
        let ReceivedTemplate {
            mut remarks,
            mut partial,
            ..
        } = ReceivedTemplate::on_cluster(self.surroundings, written, partial.clone(), true, export);
        if let Some(partial) = &mut partial {
            partial.has_guessed |= hub.has_guessed;
        }
        let has_failed = matches!(hub.outcome, Outcome::Failed(_));
        remarks.retain(|remark| match &remark.note.concern {
            Concern::Syntax | Concern::Mistake | Concern::JoinedLines | Concern::Garbled => true,
            Concern::Undeclared(name) => !has_failed || !is_ever_declared(name, written),
            Concern::Unbalanced => !has_failed,
            _ => !has_failed && !hub.has_guessed,
        });
        (remarks, partial)
    }
}

/// The remarks on two ways through a hub template. The hub may never take either as a whole, so
/// what depends on text far apart counts only if both have it.
fn common_to_both(first: Vec<Remark>, second: Vec<Remark>, written: &Node) -> Vec<Remark> {
    let mut kept = Vec::new();
    for (own, other) in [(&first, &second), (&second, &first)] {
        for remark in own {
            let is_in_both = other
                .iter()
                .any(|each| each.note.message == remark.note.message);
            let holds = match &remark.note.concern {
                Concern::Unbalanced => is_in_both,
                Concern::Undeclared(name) => !is_ever_declared(name, written),
                _ => true,
            };
            if holds {
                kept.push(remark.clone());
            }
        }
    }
    kept
}

/// Whether the text may declare a variable for the cluster, which it does not right after `{{hub`.
fn is_ever_declared(name: &str, written: &Node) -> bool {
    written.any(&|node| {
        let text = node.text();
        text.match_indices(name).any(|(at, _)| {
            text[at + name.len()..].trim_start().starts_with([':', ','])
                && !text[..at].trim_end_matches([' ', '-']).ends_with("{{hub")
        })
    })
}

impl ReceivedTemplate {
    fn on_cluster(
        surroundings: Surroundings,
        written: &Node,
        object: Node,
        decrypts: bool,
        export: &dyn ClusterView,
    ) -> Self {
        let mut side = ManagedSide::new(surroundings, export, written, &object, decrypts);
        let managed = side.resolve();
        let (remarks, partial) = (side.remarks, side.partial);
        let mut result = Self {
            hub: Outcome::Done(object.clone()),
            managed,
            known_parts: Some(object),
            partial,
            remarks,
            size: 0,
            decrypts,
        };
        result.keep_numbers_that_change();
        result
    }

    /// The template once its cluster has changed; `None` if the hub's result is lacking.
    pub fn again(
        &self,
        written: &Node,
        cluster: &dyn ClusterView,
        surroundings: Surroundings,
    ) -> Option<Self> {
        let Outcome::Done(object) = &self.hub else {
            return None;
        };
        let mut result = series::run(|| {
            Self::on_cluster(
                surroundings,
                written,
                object.clone(),
                self.decrypts,
                cluster,
            )
        });
        if !surroundings.shows_secrets {
            result.hide_what_is_not_a_template(written);
        }
        Some(result)
    }

    /// Text such as `4.20` is worth a remark only if it has become a number.
    fn keep_numbers_that_change(&mut self) {
        let mut remarks = std::mem::take(&mut self.remarks);
        remarks.retain(|remark| match &remark.note.concern {
            Concern::Number(text) => self.has_number(text),
            _ => true,
        });
        self.remarks = remarks;
    }

    fn has_number(&self, text: &str) -> bool {
        let holds = |tree: &Node| tree.any(&|node| node.is_number() && node.text() == text);
        if self.known_parts.as_ref().is_some_and(holds) {
            return true;
        }
        let Outcome::Done(Managed::Objects(entries)) = &self.managed else {
            return false;
        };
        entries.iter().any(|entry| {
            holds(&entry.template)
                || matches!(&entry.objects, Outcome::Done(objects) if objects.iter().any(holds))
        })
    }

    /// A password with braces in it is no template, and the parser's complaint would quote it.
    fn hide_what_is_not_a_template(&mut self, written: &Node) {
        let hide = |failure: &mut Failure| {
            if matches!(failure.stage, Stage::Parse | Stage::Yaml)
                && secret::mark_values(written).any(&secret::has_braces_in_value)
            {
                failure.message = redact(&failure.message);
            }
        };
        if let Outcome::Failed(failure) = &mut self.hub {
            hide(failure);
        }
        match &mut self.managed {
            Outcome::Failed(failure) => hide(failure),
            Outcome::Done(Managed::Objects(entries)) => {
                for entry in entries {
                    if let Outcome::Failed(failure) = &mut entry.objects {
                        hide(failure);
                    }
                }
            }
            _ => {}
        }
    }
}
