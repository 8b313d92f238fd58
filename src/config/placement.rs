//! Inheritance of placements.
//!
//! The target (a label selector, a file or an existing name), `claimSelector`, `clusterSets`,
//! `tolerations` and `numberOfClusters` inherit separately, so that writing one never drops
//! another.

use std::sync::Arc;

use super::model::{Choice, Destination, Placement, Target, WrittenSelector};
use super::raw::{self, given};
use super::resolve::Resolver;
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::kube::names;
use crate::kube::selector::{self, Dialect};
use crate::map;
use crate::ocm::api::PlacementKind;
use crate::yaml::{Node, Str};

/// A selector field that counts as written.
fn written(field: &Option<Node>) -> Option<&Node> {
    field.as_ref().filter(|node| !selector::is_blank(node))
}

impl Placement {
    /// The first field that only a generated Placement can have.
    fn refinement(&self) -> Option<(&'static str, Span)> {
        let fields = [
            (
                "claimSelector",
                self.claims.as_ref().map(|claims| &claims.written),
            ),
            ("clusterSets", self.cluster_sets.as_ref()),
            ("tolerations", self.tolerations.as_ref()),
            ("numberOfClusters", self.number_of_clusters.as_ref()),
        ];
        fields
            .into_iter()
            .find_map(|(field, node)| Some((field, node?.span)))
    }

    /// An error if this placement asks for something that a PlacementRule cannot express.
    pub(super) fn unfit_for_rule(&self) -> Option<Diagnostic> {
        let (field, span) = self.refinement()?;
        let error = Code::ConflictingFields.at(span, format!("a PlacementRule has no `{field}`"));
        Some(error.help("move this generator to Placements with `policy-generator migrate`"))
    }
}

impl Destination {
    /// What the policies or sets below these defaults inherit: a `name` only as one to share.
    pub(super) fn for_children(&self, fallback: &Destination) -> Destination {
        let inherited = |own: &Placement, fallback: Option<&Placement>| {
            let default_name = own.name.clone().or_else(|| fallback?.default_name.clone());
            Arc::new(Placement {
                name: None,
                default_name,
                has_empty_selector: false,
                ..own.clone()
            })
        };
        Destination {
            placement: inherited(&self.placement, Some(&fallback.placement)),
            is_placed: false,
            enforcement: self.enforcement.as_ref().map(|own| inherited(own, None)),
        }
    }
}

impl Resolver<'_> {
    /// The placements of a level. An inherited `enforcementPlacement` applies only to what is
    /// placed by itself.
    pub(super) fn destination(
        &mut self,
        raw: &raw::Placements,
        parent: &Destination,
        is_placed: bool,
    ) -> Destination {
        let placement = match &raw.placement {
            Some(own) => Arc::new(self.placement(own, &parent.placement)),
            None => parent.placement.clone(),
        };
        let enforcement = match &raw.enforcement_placement {
            Some(Spanned { value: None, .. }) => None,
            Some(Spanned {
                value: Some(own),
                span,
            }) => {
                let errors = self.report.iter().count();
                let enforcement =
                    self.placement(own, &parent.enforcement.clone().unwrap_or_default());
                let is_unlimited = enforcement.is_everywhere_by_omission()
                    && enforcement.number_of_clusters.is_none();
                if is_unlimited
                    && errors == self.report.iter().count()
                    && !self.flawed.contains(span)
                {
                    let error = Code::MissingField.at(
                        *span,
                        "`enforcementPlacement` does not say where to enforce",
                    );
                    self.report.push(error.help(
                        "add a `labelSelector`; to enforce everywhere, use \
                         `remediationAction: enforce`",
                    ));
                }
                Some(Arc::new(enforcement))
            }
            None => parent.enforcement.clone().filter(|_| is_placed),
        };
        Destination {
            placement,
            is_placed,
            enforcement,
        }
    }

    fn placement(&mut self, raw: &raw::Placement, parent: &Placement) -> Placement {
        let own = Placement {
            name: given(&raw.name)
                .inspect(|name| self.check_name(name, "placement"))
                .cloned(),
            default_name: parent.default_name.clone(),
            target: self.target(raw, parent),
            claims: written(&raw.claim_selector).and_then(|node| {
                self.selector(node, PlacementKind::Placement, parent.claims.is_some())
            }),
            cluster_sets: raw.cluster_sets.as_ref().map(|sets| {
                sets.iter()
                    .for_each(|name| self.check_name(name, "cluster set"));
                Node::list(&sets.value).at(sets.span)
            }),
            tolerations: raw
                .tolerations
                .as_ref()
                .map(|list| Node::list(list.iter().map(|raw| self.toleration(raw))).at(list.span)),
            number_of_clusters: raw
                .number_of_clusters
                .as_ref()
                .and_then(|number| self.count(number)),
            has_empty_selector: raw
                .label_selector
                .as_ref()
                .is_some_and(|node| node.is_map() && node.is_empty()),
        };
        let target = own.target.as_ref().or(parent.target.as_ref());
        if let Some(Target {
            field,
            choice: Choice::File(_) | Choice::Existing(_),
            ..
        }) = target
        {
            self.check_ready_made(&own, field, parent);
            return Placement {
                target: target.cloned(),
                name: own.name,
                default_name: own.default_name,
                ..Placement::default()
            };
        }
        let inherited_number = parent
            .number_of_clusters
            .clone()
            .filter(|_| raw.number_of_clusters.is_none());
        Placement {
            target: target.cloned(),
            claims: own.claims.or_else(|| parent.claims.clone()),
            cluster_sets: own.cluster_sets.or_else(|| parent.cluster_sets.clone()),
            tolerations: own.tolerations.or_else(|| parent.tolerations.clone()),
            number_of_clusters: own.number_of_clusters.or(inherited_number),
            ..own
        }
    }

    /// A placement from a file or the hub is used as it is, so nothing written beside it can apply.
    fn check_ready_made(&mut self, own: &Placement, target_field: &str, parent: &Placement) {
        if let Some((field, span)) = own.refinement() {
            let origin = if own.target.is_some() {
                ""
            } else {
                "the inherited "
            };
            let error = Code::ConflictingFields.at(
                span,
                format!("`{field}` cannot be added to {origin}`{target_field}`"),
            );
            self.report.push(
                error.help("set it in that placement, or give a `labelSelector` here instead"),
            );
        }
        if let Some(name) = own
            .name
            .as_ref()
            .filter(|_| own.target.is_some() || parent.target.is_some())
        {
            let warning = Code::NoEffect.at(
                name.span,
                format!("`name` has no effect beside `{target_field}`"),
            );
            self.report
                .push(warning.help("remove it: it only names a generated placement"));
        }
    }

    fn target(&mut self, raw: &raw::Placement, parent: &Placement) -> Option<Target> {
        use PlacementKind::{Placement, PlacementRule};
        let legacy_kind = if self.asks_for_placements {
            Placement
        } else {
            PlacementRule
        };
        let mut targets = Vec::new();
        let selectors = [
            ("labelSelector", &raw.label_selector, Placement),
            ("clusterSelector", &raw.cluster_selector, legacy_kind),
            ("clusterSelectors", &raw.cluster_selectors, legacy_kind),
        ];
        for (field, node, kind) in selectors {
            if let Some(node) = written(node) {
                let choice = self
                    .selector(node, kind, parent.target.is_some())
                    .map_or(Choice::Invalid, Choice::Selector);
                targets.push(Target {
                    field,
                    span: node.span,
                    kind,
                    choice,
                });
            }
        }
        let references = [
            (
                "placementPath",
                &raw.placement_path,
                Placement,
                Choice::File as fn(Str) -> Choice,
            ),
            (
                "placementName",
                &raw.placement_name,
                Placement,
                Choice::Existing,
            ),
            (
                "placementRulePath",
                &raw.placement_rule_path,
                PlacementRule,
                Choice::File,
            ),
            (
                "placementRuleName",
                &raw.placement_rule_name,
                PlacementRule,
                Choice::Existing,
            ),
        ];
        for (field, text, kind, choice) in references {
            targets.extend(given(text).map(|text| Target {
                field,
                span: text.span,
                kind,
                choice: choice(text.clone()),
            }));
        }
        if let [first, second, ..] = &targets[..] {
            let message = format!(
                "a placement cannot have both `{}` and `{}`",
                first.field, second.field
            );
            self.report.push(
                Code::ConflictingFields
                    .at(second.span, message)
                    .help("keep one"),
            );
            return Some(Target {
                choice: Choice::Invalid,
                ..first.clone()
            });
        }
        let target = targets.pop()?;
        if let Choice::Existing(name) = &target.choice {
            self.check_name(name, "placement");
        }
        if self.asks_for_placements && target.kind == PlacementRule {
            let message = format!(
                "`{}` names a PlacementRule, but `placementKind` is Placement",
                target.field
            );
            self.report.push(
                Code::ConflictingFields
                    .at(target.span, message)
                    .help("convert the rule with `policy-generator migrate`"),
            );
            return Some(Target {
                choice: Choice::Invalid,
                kind: Placement,
                ..target
            });
        }
        Some(target)
    }

    /// The one way in for `labelSelector`, `clusterSelector`, `clusterSelectors` and
    /// `claimSelector`.
    fn selector(
        &mut self,
        node: &Node,
        kind: PlacementKind,
        overrides: bool,
    ) -> Option<WrittenSelector> {
        let selector = selector::read(node, Dialect::Generator, self.report)?;
        if overrides && selector.matches_everything() && !node.is_map() {
            let error = Code::InvalidSelector.at(
                node.span,
                "this empty selector would replace the inherited one with every cluster",
            );
            self.report.push(
                error.help("remove it to inherit, or write `{matchLabels: {}}` for every cluster"),
            );
        }
        for error in selector.invalid_labels() {
            // The hub withdraws the policies of an invalid Placement, but leaves those of an
            // invalid rule in place.
            self.report.push(match kind {
                PlacementKind::Placement => error,
                PlacementKind::PlacementRule => Diagnostic {
                    code: Code::SuspectSelector,
                    ..error
                },
            });
        }
        for comparison in selector
            .requirements()
            .filter(|each| each.is_comparison() && kind == PlacementKind::PlacementRule)
        {
            let error = Code::InvalidSelector.at(
                comparison.span,
                format!("a PlacementRule cannot compare numbers: `{comparison}`"),
            );
            self.report.push(error.help(
                "use `labelSelector`, which gives a Placement, or list the values with `In`",
            ));
        }
        Some(WrittenSelector {
            selector: Arc::new(selector),
            written: node.clone(),
        })
    }

    fn count(&mut self, number: &Spanned<Option<i64>>) -> Option<Node> {
        let count = number.value?;
        if !(0..=i64::from(i32::MAX)).contains(&count) {
            let error = Code::InvalidValue.at(
                number.span,
                format!("`{count}` is not a valid `numberOfClusters`"),
            );
            self.report
                .push(error.help(format!("write a number from 0 to {}", i32::MAX)));
        }
        Some(Node::from(count).at(number.span))
    }

    fn toleration(&mut self, raw: &Spanned<raw::Toleration>) -> Node {
        let (key, value) = (given(&raw.key), given(&raw.value.value));
        let (operator, effect) = (self.word(&raw.operator), self.word(&raw.effect));
        let is_exists = operator
            .as_ref()
            .is_some_and(|operator| operator.value == "Exists");
        let problem = match (key, value) {
            (None, _) if !is_exists => Some((
                "a toleration without a key needs `operator: Exists`",
                "add one of the two",
            )),
            (_, Some(_)) if is_exists => Some((
                "a toleration with `Exists` takes no value",
                "remove it, or use `Equal`",
            )),
            (Some(key), _) if !names::is_label_key(key) => {
                Some(("the key of this toleration is not valid", names::LABEL_RULE))
            }
            (_, Some(value)) if value.len() > 1024 => Some((
                "the value of this toleration is too long",
                "use at most 1024 characters",
            )),
            _ => None,
        };
        if let Some((message, help)) = problem {
            self.report
                .push(Code::InvalidValue.at(raw.span, message).help(help));
        }
        map! {
            "key" => key,
            "operator" => operator.as_ref(),
            "value" => value,
            "effect" => effect.as_ref(),
            "tolerationSeconds" => raw.toleration_seconds,
        }
    }
}
