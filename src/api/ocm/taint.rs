//! A cluster's taints, and a Placement's tolerations of them. Follows `isTolerated` (ocm v1.3.1).

use jiff::{SignedDuration, Timestamp};

use crate::api::kube::names;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::yaml::{Node, Text};

/// What a taint does to a Placement that does not tolerate it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    NoSelect,
    /// The scheduler ignores the taint, in the ranking too.
    PreferNoSelect,
    /// Keeps out only a cluster that the Placement had not chosen before.
    NoSelectIfNew,
    /// A word that the hub does not know. It keeps the cluster out.
    Other(Text),
}

impl From<&str> for Effect {
    fn from(word: &str) -> Self {
        match word {
            "NoSelect" => Self::NoSelect,
            "PreferNoSelect" => Self::PreferNoSelect,
            "NoSelectIfNew" => Self::NoSelectIfNew,
            _ => Self::Other(word.into()),
        }
    }
}

/// An item of a ManagedCluster's `taints`.
#[derive(Clone, Debug)]
pub struct Taint {
    pub key: Text,
    pub effect: Effect,

    value: Text,
    added: Option<Timestamp>,
}

impl From<&Node> for Taint {
    fn from(node: &Node) -> Self {
        Self {
            key: node["key"].text().into(),
            effect: node["effect"].text().into(),
            value: node["value"].text().into(),
            added: node["timeAdded"].text().parse().ok(),
        }
    }
}

/// What a toleration asks of a taint's value.
#[derive(Clone, Debug, PartialEq, Eq)]
enum TaintValueTest {
    Exists,
    Equal(Text),
    /// The hub admits any other word, such as `exists`, and never matches it.
    Other,
}

/// An item of a Placement's `tolerations`.
#[derive(Clone, Debug)]
pub struct Toleration {
    /// `None` for any key.
    key: Option<Text>,
    /// `None` for any effect.
    effect: Option<Effect>,
    operator: TaintValueTest,
    seconds: Option<i64>,
}

impl TryFrom<&Node> for Toleration {
    type Error = Diagnostic;

    fn try_from(node: &Node) -> Result<Self> {
        let invalid = |what: &str, help: &str| {
            let message = format!("a toleration has {what}");
            Err(Code::InvalidPlacement.at(node.span, message).help(help))
        };
        let (key, value) = (node["key"].text(), node["value"].text());
        let operator = match node["operator"].text() {
            "Exists" => TaintValueTest::Exists,
            "Equal" | "" => TaintValueTest::Equal(value.into()),
            _ => TaintValueTest::Other,
        };
        if node["key"].is_scalar() && !names::is_label_key(key) {
            return invalid("an invalid key", "name a taint, or leave `key` out");
        }
        if operator == TaintValueTest::Exists && !value.is_empty() {
            return invalid(
                "both `Exists` and a value",
                "remove the value, or use `Equal`",
            );
        }
        if operator != TaintValueTest::Exists && key.is_empty() {
            return invalid(
                "neither a key nor `Exists`",
                "add `key` or `operator: Exists`",
            );
        }
        Ok(Self {
            key: non_empty(key).map(Text::from),
            effect: non_empty(node["effect"].text()).map(Effect::from),
            operator,
            seconds: node["tolerationSeconds"].as_i64(),
        })
    }
}

fn non_empty(text: &str) -> Option<&str> {
    if text.is_empty() { None } else { Some(text) }
}

impl Toleration {
    /// Whether this tolerates a taint; `None` if that depends on a time that is not known.
    pub fn tolerates(&self, taint: &Taint, now: Option<Timestamp>) -> Option<bool> {
        if !self.matches(taint) {
            return Some(false);
        }
        let Some(seconds) = self.seconds else {
            return Some(true);
        };
        Some(now?.duration_since(taint.added?) < SignedDuration::from_secs(seconds))
    }

    fn matches(&self, taint: &Taint) -> bool {
        let has_key = self.key.as_ref().is_none_or(|key| *key == taint.key);
        let has_effect = self.effect.as_ref().is_none_or(|own| *own == taint.effect);
        let has_value = match &self.operator {
            TaintValueTest::Exists => true,
            TaintValueTest::Equal(value) => *value == taint.value,
            TaintValueTest::Other => false,
        };
        has_key && has_effect && has_value
    }
}
