//! Templates that newly fail on a cluster, or silently give nothing there.

use super::effect::{Detail, Effect, EffectKind};
use crate::api::ocm::policy::Policy;
use crate::api::secret;
use crate::diagnostic::{Code, Severity, Sources, Span};
use crate::fleet::delivery::{Findings, Managed};
use crate::fleet::delivery::{Replica, ReplicaTemplate};
use crate::fleet::simulation::{AFTER, BEFORE};
use crate::template::Outcome;

/// Finds the places of what goes wrong in one policy.
pub(super) struct Breakage<'a> {
    findings: [Option<Findings<'a>>; 2],
    sources: &'a Sources,
}

impl<'a> Breakage<'a> {
    pub fn new(policies: [Option<Policy<'a>>; 2], sources: &'a Sources) -> Self {
        Self {
            findings: policies.map(|policy| Some(Findings::new(policy?, sources, false))),
            sources,
        }
    }

    pub fn find(&mut self, old: Option<&Replica>, new: &Replica) -> Vec<Effect> {
        let mut effects = Vec::new();
        if let Some(template) = new.repeated_name()
            && old.is_none_or(|old| old.repeated_name().is_none())
        {
            let name = secret::shown_identity(template.object, false).name;
            let reason = format!("Two templates are named `{name}`, so none is applied.");
            effects.push(Effect::new(EffectKind::Fails, reason, Detail::None));
        }
        for template in &new.templates {
            let earlier = old.and_then(|old| old.named(template.object.name()));
            let fails_again =
                earlier.is_some_and(ReplicaTemplate::fails_on_hub) && template.fails_on_hub();
            let mut found = match template.received.failures().first() {
                None => self.gaps(earlier, template),
                Some(_) if fails_again => Vec::new(),
                Some(_) => self.failures(earlier, template),
            };
            let is_edited =
                earlier.is_some_and(|it| it.written.object() != template.written.object());
            if found.is_empty() && is_edited {
                let failures = self.failures(None, template).into_iter().take(1);
                found.extend(failures.map(|(_, reason)| (EffectKind::StillFails, reason)));
            }
            for (kind, reason) in found {
                effects.push(Effect::new(kind, reason, Detail::Text(template.title())));
            }
        }
        effects
    }

    fn remarks(&mut self, side: usize, template: &ReplicaTemplate) -> Vec<(Code, Span, String)> {
        let findings = self.findings[side].as_mut();
        findings.map_or_else(Vec::new, |it| {
            it.on_template(template.position, template.received)
        })
    }

    fn failures(
        &mut self,
        old: Option<&ReplicaTemplate>,
        new: &ReplicaTemplate,
    ) -> Vec<(EffectKind, String)> {
        let earlier = old.map(|old| old.received.failures()).unwrap_or_default();
        let mut failures = new.received.failures();
        failures.retain(|failure| !earlier.contains(failure));
        if failures.is_empty() {
            return Vec::new();
        }
        let remarks = self.remarks(AFTER, new);
        let mut found = Vec::new();
        for failure in failures {
            let remark = remarks.iter().find(|(code, _, message)| {
                code.severity() == Severity::Error && failure.message.contains(message)
            });
            let span = remark.map_or(Span::NONE, |(_, span, _)| *span);
            found.push((
                EffectKind::Fails,
                self.sources.located(span, &failure.message),
            ));
        }
        found
    }

    fn gaps(
        &mut self,
        old: Option<&ReplicaTemplate>,
        new: &ReplicaTemplate,
    ) -> Vec<(EffectKind, String)> {
        let mut found = Vec::new();
        let mut remarks = self.remarks(AFTER, new);
        remarks.retain(|(code, ..)| *code == Code::TemplateMissingValue);
        if let Some(old) = old
            && !remarks.is_empty()
        {
            let earlier = self.remarks(BEFORE, old);
            remarks.retain(|(.., message)| earlier.iter().all(|(.., it)| it != message));
        }
        for (_, span, message) in remarks {
            found.push((EffectKind::Empties, self.sources.located(span, &message)));
        }
        if entry_count(new) == Some(0) && old.and_then(entry_count) > Some(0) {
            let reason = "It gives no object any more, and so is always Compliant.";
            found.push((EffectKind::Empties, reason.into()));
        }
        found
    }
}

fn entry_count(template: &ReplicaTemplate) -> Option<usize> {
    match &template.received.managed {
        Outcome::Done(Managed::Objects(entries)) => Some(entries.len()),
        _ => None,
    }
}
