//! Templates that newly fail on a cluster, or silently give nothing there.

use super::effect::{Detail, Effect, Kind};
use super::replica::{Held, Replica};
use super::side::{AFTER, BEFORE};
use crate::api::ocm::policy::Policy;
use crate::diagnostic::{Code, Severity, Sources, Span};
use crate::fleet::delivery::{Findings, Managed};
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
        if let Some(name) = new.repeated_name()
            && old.is_none_or(|old| old.repeated_name().is_none())
        {
            let reason = format!("Two templates are named `{name}`, so none is applied.");
            effects.push(Effect::new(Kind::Fails, reason, Detail::None));
        }
        for held in &new.templates {
            let earlier = old.and_then(|old| old.named(held.object.name()));
            if earlier.is_some_and(Held::fails_on_hub) && held.fails_on_hub() {
                continue;
            }
            let mut found = self.failures(earlier, held);
            if held.received.failures().is_empty() {
                found = self.gaps(earlier, held);
            }
            for (kind, reason) in found {
                effects.push(Effect::new(kind, reason, Detail::Text(held.title())));
            }
        }
        effects
    }

    fn remarks(&mut self, side: usize, held: &Held) -> Vec<(Code, Span, String)> {
        let findings = self.findings[side].as_mut();
        findings.map_or_else(Vec::new, |it| it.on_template(held.position, held.received))
    }

    fn failures(&mut self, old: Option<&Held>, new: &Held) -> Vec<(Kind, String)> {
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
            found.push((Kind::Fails, self.sources.located(span, &failure.message)));
        }
        found
    }

    fn gaps(&mut self, old: Option<&Held>, new: &Held) -> Vec<(Kind, String)> {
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
            found.push((Kind::Empties, self.sources.located(span, &message)));
        }
        if entry_count(new) == Some(0) && old.and_then(entry_count) > Some(0) {
            let reason = "It gives no object any more, and so is always Compliant.";
            found.push((Kind::Empties, reason.into()));
        }
        found
    }
}

fn entry_count(held: &Held) -> Option<usize> {
    match &held.received.managed {
        Outcome::Done(Managed::Objects(entries)) => Some(entries.len()),
        _ => None,
    }
}
