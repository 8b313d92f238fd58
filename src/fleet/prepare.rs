//! A Placement or a PlacementRule, read into the steps that the hub takes.

use rustc_hash::FxHashMap;

use super::cel::evaluate::Expressions;
use super::cel::inspect::Compiled;
use super::ranking::Limit;
use crate::diagnostic::Report;
use crate::kube::names;
use crate::kube::selector::{self, Dialect, Selector};
use crate::map;
use crate::ocm::placement_shape;
use crate::yaml::{Node, Text};

/// Why a placement is not evaluated cluster by cluster.
#[derive(Clone)]
pub(super) enum Fault {
    /// It selects nothing.
    Invalid(String),
    /// It may select anything.
    Unknowable(String),
}

#[derive(Default)]
pub(super) struct Predicate {
    pub labels: Selector,
    pub claims: Selector,
    /// Each expression's text and index.
    pub cel: Vec<(Text, usize)>,
    /// Why a cluster that passes the rest is still undetermined.
    pub doubt: Option<String>,
}

pub(super) struct Toleration {
    pub key: Text,
    pub effect: Text,
    /// `None` for any value.
    pub value: Option<Text>,
    pub seconds: Option<i64>,
}

#[derive(Default)]
pub(super) struct Steps {
    /// One must hold; there is at least one.
    pub predicates: Vec<Predicate>,
    /// `None` for a rule, which ignores taints.
    pub tolerations: Option<Vec<Toleration>>,
    /// A rule's status for each type of condition.
    pub conditions: FxHashMap<Text, Text>,
    pub limit: Option<Limit>,
    /// Why a cluster that passes every step is still undetermined.
    pub doubt: Option<String>,
}

/// A selector as the hub reads it.
pub(super) fn hub_selector(node: &Node) -> Result<Selector, Fault> {
    let mut report = Report::default();
    let selector = selector::read(node, Dialect::Hub, &mut report).unwrap_or_default();
    let first_error = report
        .iter()
        .cloned()
        .chain(selector.invalid_labels())
        .next();
    match first_error {
        Some(error) => Err(Fault::Invalid(format!(
            "invalid selector: {}",
            error.message
        ))),
        None => Ok(selector),
    }
}

fn check_shape(object: &Node) -> Result<(), Fault> {
    match placement_shape::unknown_field(object) {
        Some(entry) => Err(Fault::Unknowable(format!(
            "the hub refuses the unknown field `{}`, or drops it and selects more",
            entry.key
        ))),
        None => mapping(&object["spec"]).map(drop),
    }
}

fn mapping(node: &Node) -> Result<&Node, Fault> {
    if node.is_map() || node.is_null() {
        Ok(node)
    } else {
        Err(Fault::Invalid(format!(
            "{} stands in place of a mapping",
            node.describe()
        )))
    }
}

fn list(node: &Node) -> Result<&[Node], Fault> {
    match node.is_list() || node.is_null() {
        true => Ok(node.items()),
        false => Err(Fault::Invalid(format!(
            "{} stands in place of a list",
            node.describe()
        ))),
    }
}

impl Steps {
    pub fn of_placement(object: &Node, expressions: &mut Expressions) -> Result<Self, Fault> {
        let spec = &object["spec"];
        if object.annotations()["cluster.open-cluster-management.io/experimental-scheduling-disable"].text() == "true"
            || !object["metadata"]["deletionTimestamp"].is_empty()
        {
            return Err(Fault::Unknowable("the hub does not schedule it, so its earlier decisions stand".into()));
        }
        if object.name().len() > names::LABEL_LENGTH {
            return Err(Fault::Invalid("its name is over 63 bytes".into()));
        }
        check_shape(object)?;
        list(&spec["clusterSets"])?;
        for group in spec["decisionStrategy"]["groupStrategy"]["decisionGroups"].items() {
            hub_selector(&group["groupClusterSelector"]["labelSelector"])?;
            hub_selector(&group["groupClusterSelector"]["claimSelector"])?;
        }
        let mut steps = Self {
            limit: Limit::of_placement(spec)?,
            ..Self::default()
        };
        steps.tolerations = Some(
            list(&spec["tolerations"])?
                .iter()
                .filter_map(|node| toleration(node).transpose())
                .collect::<Result<_, _>>()?,
        );
        for predicate in list(&spec["predicates"])? {
            steps.add_predicate(predicate, expressions)?;
        }
        if steps.predicates.is_empty() {
            steps.predicates.push(Predicate::default());
        }
        Ok(steps)
    }

    fn add_predicate(&mut self, node: &Node, expressions: &mut Expressions) -> Result<(), Fault> {
        let required = mapping(&mapping(node)?["requiredClusterSelector"])?;
        let (labels, claims) = (
            hub_selector(&required["labelSelector"])?,
            hub_selector(&required["claimSelector"])?,
        );
        let mut predicate = Predicate {
            labels,
            claims,
            ..Predicate::default()
        };
        for source in list(&mapping(&required["celSelector"])?["celExpressions"])?
            .iter()
            .map(Node::text)
        {
            match expressions.compile(source) {
                Compiled::Runs(index) => predicate.cel.push((source.into(), index)),
                Compiled::NeedsHub(why) => predicate.doubt = Some(why),
                // If the hub cannot compile it either, no other predicate counts.
                Compiled::Unknown(why) => self.doubt = Some(why),
                Compiled::Invalid(why) => return Err(Fault::Invalid(why)),
            }
        }
        self.predicates.push(predicate);
        Ok(())
    }

    pub fn of_rule(object: &Node) -> Result<Self, Fault> {
        let spec = &object["spec"];
        if let Some(scheduler) = foreign_scheduler(object) {
            return Err(Fault::Unknowable(format!(
                "it is left to the scheduler `{scheduler}`"
            )));
        }
        check_shape(object)?;
        let condition = |condition: &Node| {
            (
                condition["type"].text().into(),
                condition["status"].text().into(),
            )
        };
        Ok(Self {
            predicates: vec![Predicate {
                labels: hub_selector(&rule_selector(spec))?,
                ..Predicate::default()
            }],
            tolerations: None,
            conditions: list(&spec["clusterConditions"])?
                .iter()
                .map(condition)
                .collect(),
            limit: Limit::of_rule(spec),
            doubt: is_narrowed_by_user(object)
                .then(|| "it keeps to the clusters that its author may read".into()),
        })
    }
}

/// What keeps a rule's clusters from following from its own text, if anything does.
pub fn rule_obstacle(rule: &Node) -> Option<String> {
    match Steps::of_rule(rule) {
        Ok(steps) => steps.doubt,
        Err(Fault::Invalid(why) | Fault::Unknowable(why)) => Some(why),
    }
}

/// The selector that a rule's `spec` comes to. A list of clusters replaces it, and matches the label `name`.
pub fn rule_selector(spec: &Node) -> Node {
    let names = Node::list(
        spec["clusters"]
            .items()
            .iter()
            .map(|cluster| cluster["name"].text()),
    );
    if names.is_empty() {
        return spec["clusterSelector"].clone();
    }
    map! { "matchExpressions" => Node::list([map! { "key" => "name", "operator" => "In", "values" => names }]) }
}

/// The controller that a rule is left to, if that is not the usual one.
fn foreign_scheduler(rule: &Node) -> Option<&str> {
    Some(rule["spec"]["schedulerName"].text())
        .filter(|name| !matches!(*name, "" | "default" | "mcm"))
}

/// Whether the hub limits a rule to the clusters that the user in its annotations may read.
fn is_narrowed_by_user(rule: &Node) -> bool {
    use base64::Engine;
    let is_exempt = |key: &str, exempt: &[&str]| {
        let decoded = base64::prelude::BASE64_STANDARD
            .decode(rule.annotations()[key].text())
            .unwrap_or_default();
        String::from_utf8_lossy(&decoded)
            .split(',')
            .any(|name| exempt.contains(&name.rsplit(':').next().unwrap_or(name)))
    };
    const USER: &str = "open-cluster-management.io/user-identity";
    let users = [
        "admin",
        "multicluster-observability-operator",
        "openshift-gitops-argocd-application-controller",
    ];
    rule.annotations().get(USER).is_some()
        && !is_exempt(USER, &users)
        && !is_exempt(
            "open-cluster-management.io/user-group",
            &["masters", "cluster-admins"],
        )
}

/// `None` for one whose operator the hub does not know, which tolerates nothing.
fn toleration(node: &Node) -> Result<Option<Toleration>, Fault> {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|field| node[field].text());
    let value = match operator {
        _ if node["key"].is_scalar() && !names::is_label_key(key) => {
            return Err(Fault::Invalid("a toleration has an invalid key".into()));
        }
        "Exists" if value.is_empty() => None,
        "Exists" => {
            return Err(Fault::Invalid(
                "a toleration has both `Exists` and a value".into(),
            ));
        }
        _ if key.is_empty() => {
            return Err(Fault::Invalid(
                "a toleration has neither a key nor `Exists`".into(),
            ));
        }
        "" | "Equal" => Some(value.into()),
        _ => return Ok(None),
    };
    Ok(Some(Toleration {
        key: key.into(),
        effect: effect.into(),
        value,
        seconds: node["tolerationSeconds"].as_i64(),
    }))
}
