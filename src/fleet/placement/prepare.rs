//! From a Placement or a PlacementRule to its criteria.

use super::cel::evaluate::Expressions;
use super::cel::inspect::Problem;
use super::criteria::{ClusterFilter, Criteria};
use super::ranking::Limit;
use super::verdict::ScheduleError;
use crate::api::ocm::placement::{Placement, Predicate};
use crate::api::ocm::placement_rule::PlacementRule;
use crate::api::ocm::placement_shape::{unknown_field, unknown_field_risk};
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Node;

/// The criteria that a Placement's own text gives. The hub adds the scope and the time.
pub(super) fn placement(
    placement: Placement,
    expressions: &mut Expressions,
) -> Result<Criteria, ScheduleError> {
    if placement.is_frozen() {
        let why = "the hub does not schedule it, so its earlier decisions stand";
        return Err(ScheduleError::Unknowable(why.into()));
    }
    placement.check_name()?;
    check_fields(placement.0)?;
    placement.cluster_sets()?;
    placement.check_decision_groups()?;
    let mut criteria = Criteria {
        limit: Limit::of_placement(placement)?,
        tolerations: Some(placement.tolerations()?),
        ..Criteria::default()
    };
    for predicate in placement.predicates()? {
        add_filter(&mut criteria, predicate, expressions)?;
    }
    if criteria.filters.is_empty() {
        criteria.filters.push(ClusterFilter::default());
    }
    Ok(criteria)
}

fn add_filter(
    criteria: &mut Criteria,
    predicate: Predicate,
    expressions: &mut Expressions,
) -> Result<(), ScheduleError> {
    let mut filter = ClusterFilter {
        labels: predicate.label_selector()?,
        claims: predicate.claim_selector()?,
        ..ClusterFilter::default()
    };
    for source in predicate.cel_expressions()? {
        match expressions.compile(source.text()) {
            Ok(expression) => filter.expressions.push(expression),
            Err(Problem::NeedsHub(why)) => filter.doubt = Some(why),
            // If the hub cannot compile it either, no other predicate counts.
            Err(Problem::Unknown(why)) => criteria.doubt = Some(why),
            Err(Problem::Invalid(why)) => {
                let error = Code::InvalidPlacement.at(source.span, why);
                return Err(error.help("correct the expression").into());
            }
        }
    }
    criteria.filters.push(filter);
    Ok(())
}

pub(super) fn rule(rule: PlacementRule) -> Result<Criteria, ScheduleError> {
    if let Some(scheduler) = rule.foreign_scheduler() {
        let why = format!("it is left to the scheduler `{scheduler}`");
        return Err(ScheduleError::Unknowable(why));
    }
    check_fields(rule.0)?;
    let filter = ClusterFilter {
        labels: rule.selector()?,
        ..ClusterFilter::default()
    };
    let mut criteria = Criteria {
        filters: vec![filter],
        limit: Limit::of_rule(rule),
        ..Criteria::default()
    };
    for condition in rule.conditions()? {
        let (kind, status) = (condition.kind(), condition.status());
        criteria.conditions.insert(kind.into(), status.into());
    }
    if rule.is_narrowed_by_user() {
        criteria.doubt = Some("it keeps to the clusters that its author may read".into());
    }
    Ok(criteria)
}

/// Why a rule's clusters cannot be told from its own text, if they cannot.
pub fn rule_obstacle(object: &Node) -> Option<String> {
    match rule(PlacementRule(object)) {
        Ok(criteria) => criteria.doubt,
        Err(fault) => Some(fault.reason().into()),
    }
}

/// Why a placement of either kind selects nothing on any fleet, if its text shows that.
pub fn invalidity(object: &Node) -> Option<Diagnostic> {
    let criteria = match PlacementRule::of(object) {
        Some(view) => rule(view),
        None => placement(Placement(object), &mut Expressions::default()),
    };
    match criteria {
        Err(ScheduleError::Invalid(mistake)) => Some(mistake),
        _ => None,
    }
}

fn check_fields(object: &Node) -> Result<(), ScheduleError> {
    match unknown_field(object) {
        Some(entry) => Err(ScheduleError::Unknowable(unknown_field_risk(entry))),
        None => Ok(()),
    }
}
