//! The `nameReference` rules of `configurations`.

use super::built_in::{ReferenceRule, built_in_rules};
use crate::diagnostic::Span;
use crate::kustomize::field_spec::FieldSpec;
use crate::kustomize::id::Id;
use crate::kustomize::order::type_order;
use crate::kustomize::shape::{gvk, list, only_fields};
use crate::kustomize::stop::{Stop, hand_over};
use crate::yaml::Node;

/// The user's rules. Those of any base or component hold for the whole build.
#[derive(Default)]
pub struct ReferenceRules(Vec<(ReferenceRule, Span)>);

impl ReferenceRules {
    /// Adds the rules of a file under `configurations`.
    pub fn read(&mut self, document: &Node) -> Result<(), Stop> {
        only_fields(document, &["nameReference"])?;
        for entry in list(&document["nameReference"])? {
            only_fields(entry, &["group", "version", "kind", "fieldSpecs"])?;
            let referent = gvk(entry)?;
            if referent.kind.is_empty() {
                return hand_over(entry.span, "a `nameReference` without a kind");
            }
            for spec in list(&entry["fieldSpecs"])? {
                let rule = ReferenceRule {
                    referent: referent.clone(),
                    field: FieldSpec::parse(spec)?,
                };
                if rule.field.creates {
                    return hand_over(spec.span, "a `nameReference` with `create`");
                }
                let narrower = built_in_rules(|referrer| rule.field.gvk.includes(referrer));
                if is_new(&rule, spec.span, &narrower)? {
                    self.add(&rule, spec.span)?;
                }
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) -> Result<(), Stop> {
        for (rule, span) in &other.0 {
            self.add(rule, *span)?;
        }
        Ok(())
    }

    fn add(&mut self, rule: &ReferenceRule, span: Span) -> Result<(), Stop> {
        if is_new(rule, span, self.0.iter().map(|(known, _)| known))? {
            self.0.push((rule.clone(), span));
        }
        Ok(())
    }

    /// All rules for the type of a referrer, in the order in which kustomize applies them.
    pub(super) fn for_referrer(&self, id: &Id) -> Vec<ReferenceRule> {
        let mut rules = built_in_rules(|referrer| referrer.matches(id));
        for (rule, _) in &self.0 {
            if rule.field.gvk.matches(id) {
                rules.push(rule.clone());
            }
        }
        rules.sort_by_cached_key(|ReferenceRule { referent, .. }| {
            type_order(&referent.group, &referent.version, &referent.kind)
        });
        rules
    }
}

/// Whether kustomize keeps a rule that widens an earlier one depends on how the two came together.
fn is_new<'a>(
    rule: &ReferenceRule,
    span: Span,
    earlier: impl IntoIterator<Item = &'a ReferenceRule>,
) -> Result<bool, Stop> {
    for known in earlier {
        if known == rule {
            return Ok(false);
        }
        if known.referent == rule.referent
            && known.field.path == rule.field.path
            && rule.field.gvk.includes(&known.field.gvk)
        {
            return hand_over(span, "a `nameReference` that widens another");
        }
    }
    Ok(true)
}
