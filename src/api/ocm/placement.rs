//! A Placement. What makes the hub select nothing with it is an `invalid-placement` diagnostic.

use super::api::{PlacementKind, is_deleting, name_span};
use super::placement_shape::{list, mapping};
use super::prioritizer::{self, Weighted};
use super::selector::placement_selector;
use super::taint::Toleration;
use crate::api::kube::names;
use crate::api::kube::selector::Selector;
use crate::diagnostic::{Code, Result};
use crate::yaml::Node;

const SCHEDULING_DISABLED: &str =
    "cluster.open-cluster-management.io/experimental-scheduling-disable";

#[derive(Clone, Copy)]
pub struct Placement<'a>(pub &'a Node);

/// A Placement's `numberOfClusters`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberOfClusters {
    All,
    AtMost(usize),
    /// The value is negative, which the scheduler does not guard against, or no number at all.
    NotACount,
}

impl<'a> Placement<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        (object.placement_kind() == Some(PlacementKind::Placement)).then_some(Self(object))
    }

    fn spec(self) -> &'a Node {
        &self.0["spec"]
    }

    /// Whether the hub leaves its decisions as they are: `syncPlacement` (ocm v1.3.1) returns
    /// early.
    pub fn is_frozen(self) -> bool {
        self.0.annotations()[SCHEDULING_DISABLED].text() == "true" || is_deleting(self.0)
    }

    /// The hub puts the name into a label of each decision, so a longer one gets none.
    pub fn check_name(self) -> Result<()> {
        if self.0.name().len() <= names::LABEL_LENGTH {
            return Ok(());
        }
        Err(Code::InvalidPlacement
            .at(name_span(self.0), "its name is over 63 bytes")
            .help("give it a shorter name"))
    }

    /// The names of the sets that the Placement chooses from. With none, it uses all that are
    /// bound.
    pub fn cluster_sets(self) -> Result<Vec<&'a str>> {
        let names = list(&mapping(self.spec())?["clusterSets"])?;
        Ok(names.iter().map(Node::text).collect())
    }

    /// Decision groups only divide the chosen clusters, but an invalid group makes the whole
    /// Placement invalid.
    pub fn check_decision_groups(self) -> Result<()> {
        let strategy = &self.spec()["decisionStrategy"]["groupStrategy"];
        let size = &strategy["clustersPerDecisionGroup"];
        let percentage = size.text().strip_suffix('%');
        if size.is_string() && percentage.is_none_or(|number| number.parse::<f64>().is_err()) {
            let message = "`clustersPerDecisionGroup` is text, but no percentage";
            let help = "write a number without quotes, or a percentage such as `25%`";
            return Err(Code::InvalidPlacement.at(size.span, message).help(help));
        }
        for group in strategy["decisionGroups"].items() {
            placement_selector(&group["groupClusterSelector"]["labelSelector"])?;
            placement_selector(&group["groupClusterSelector"]["claimSelector"])?;
        }
        Ok(())
    }

    /// A cluster must meet one of the predicates, unless there is none.
    pub fn predicates(self) -> Result<impl Iterator<Item = Predicate<'a>>> {
        Ok(list(&self.spec()["predicates"])?.iter().map(Predicate))
    }

    /// The label and claim selectors of its predicates, as they are written.
    pub fn selectors(self) -> Vec<&'a Node> {
        let mut selectors = Vec::new();
        for predicate in self.spec()["predicates"].items() {
            let required = &predicate["requiredClusterSelector"];
            selectors.extend([&required["labelSelector"], &required["claimSelector"]]);
        }
        selectors
    }

    pub fn tolerations(self) -> Result<Vec<Toleration>> {
        let written = list(&self.spec()["tolerations"])?;
        written.iter().map(Toleration::try_from).collect()
    }

    pub fn prioritizers(self) -> Result<Vec<Weighted>> {
        prioritizer::in_force(&self.spec()["prioritizerPolicy"])
    }

    pub fn number_of_clusters(self) -> NumberOfClusters {
        let Some(written) = self.spec()["numberOfClusters"].non_null() else {
            return NumberOfClusters::All;
        };
        match written.as_i64().map(usize::try_from) {
            Some(Ok(count)) => NumberOfClusters::AtMost(count),
            _ => NumberOfClusters::NotACount,
        }
    }
}

/// An item of `predicates`. Its two selectors and all of its expressions must hold.
#[derive(Clone, Copy)]
pub struct Predicate<'a>(pub &'a Node);

impl<'a> Predicate<'a> {
    fn required(self) -> Result<&'a Node> {
        mapping(&mapping(self.0)?["requiredClusterSelector"])
    }

    pub fn label_selector(self) -> Result<Selector> {
        placement_selector(&self.required()?["labelSelector"])
    }

    pub fn claim_selector(self) -> Result<Selector> {
        placement_selector(&self.required()?["claimSelector"])
    }

    pub fn cel_expressions(self) -> Result<&'a [Node]> {
        list(&mapping(&self.required()?["celSelector"])?["celExpressions"])
    }
}
