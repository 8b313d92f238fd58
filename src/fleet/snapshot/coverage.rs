//! `ExportCoverage`, by which an export says what it is of and which objects it holds in full.
//! Users commit it, so what it means today must not change.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::extent::Extent;
use super::gathered::GatheredNamespaces;
use crate::api::kube::object::split_api_version;
use crate::api::kube::scope;
use crate::diagnostic::{Code, Report, Span};
use crate::map;
use crate::yaml::{Node, Text};

const GROUP: &str = "generator.policy.open-cluster-management.io";
/// An export of version 2 ends with a document of this kind.
const END: &str = "ExportEnd";

#[derive(Clone, Default)]
pub struct Coverage {
    /// Whether every kind is served and covered.
    has_all_kinds: bool,
    /// By kind, and then by group.
    kinds: BTreeMap<Text, BTreeMap<Text, CoveredKind>>,
    /// One for each document of version 2.
    pub origins: Vec<Origin>,
    /// It comes from the layout of the files, and is no part of the document.
    pub gathered: GatheredNamespaces,
}

/// What an export was made of, and when.
#[derive(Clone, Default)]
pub struct Origin {
    pub date: Option<Timestamp>,
    pub is_hub: bool,
    /// The name that it has as a managed cluster, if it shows one.
    pub cluster: Option<Text>,
    pub acm_version: Option<Text>,
    pub span: Span,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoveredKind {
    #[serde(default)]
    pub group: Text,
    pub kind: Text,
    pub namespaced: Option<bool>,
    /// Those that are served; `None` for any.
    pub versions: Option<Vec<Text>>,
    #[serde(default = "Extent::whole")]
    pub only: Extent,
}

impl CoveredKind {
    pub fn is_served(&self) -> bool {
        self.versions.as_ref().is_none_or(|it| !it.is_empty())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Document {
    #[serde(default)]
    all_kinds: bool,
    #[serde(default)]
    kinds: Vec<CoveredKind>,
    date: Option<String>,
    #[serde(default)]
    hub: bool,
    cluster: Option<Text>,
    acm_version: Option<Text>,
}

impl Coverage {
    pub fn of(kinds: impl IntoIterator<Item = CoveredKind>) -> Self {
        let mut coverage = Self::default();
        for kind in kinds {
            coverage.add(kind);
        }
        coverage
    }

    fn add(&mut self, kind: CoveredKind) {
        let groups = self.kinds.entry(kind.kind.clone()).or_default();
        match groups.get_mut(&kind.group) {
            Some(listed) => listed.only.append(&kind.only),
            None => _ = groups.insert(kind.group.clone(), kind),
        }
    }

    /// The first and the last document of an export.
    pub fn documents(&self, origin: &Origin) -> [Node; 2] {
        let mut listed = Vec::from_iter(self.kinds.values().flat_map(BTreeMap::values));
        listed.sort_by_key(|it| (&it.group, &it.kind));
        let kinds = listed.into_iter().map(|it| {
            map! {
                "group" => &it.group,
                "kind" => &it.kind,
                "namespaced" => it.namespaced,
                "versions" => it.versions.as_ref().map(Node::list),
                "only" => (!it.only.is_whole()).then(|| Node::list(it.only.written())),
            }
        });
        let first = map! {
            "apiVersion" => format!("{GROUP}/v2"),
            "kind" => "ExportCoverage",
            "metadata" => map! { "name" => "coverage" },
            "date" => origin.date.map(|it| format!("{it:.0}")),
            "hub" => origin.is_hub,
            "cluster" => origin.cluster.as_ref(),
            "acmVersion" => origin.acm_version.as_ref(),
            "kinds" => Node::list(kinds),
        };
        let last = map! {
            "apiVersion" => format!("{GROUP}/v2"),
            "kind" => END,
            "metadata" => map! { "name" => "end" },
        };
        [first, last].map(Node::in_fixed_order)
    }

    pub fn is_document(object: &Node) -> bool {
        object.is_a(GROUP, "ExportCoverage") || object.is_a(GROUP, END)
    }

    /// Takes the `ExportCoverage` documents out of an export. Several add up.
    pub fn extract(objects: &mut Vec<Node>, report: &mut Report) -> Self {
        let (mut coverage, mut unended) = (Self::default(), Vec::new());
        for object in objects.extract_if(.., |object| Self::is_document(object)) {
            if object.object_kind() == END {
                unended.pop();
                continue;
            }
            if split_api_version(object.api_version()).1 == "v2" {
                unended.push(object.span);
            }
            if let Err(why) = coverage.read(&object) {
                let message = format!("this ExportCoverage cannot be read: {why}");
                let help = "it has `allKinds`, and `kinds` with `group`, `kind`, `namespaced`, \
                    `versions` and `only`";
                report.push(Code::InvalidInventory.at(object.span, message).help(help));
            }
        }
        for span in unended {
            let message = format!("this export was cut short, as it has no `{END}`");
            report.push(
                Code::InvalidInventory
                    .at(span, message)
                    .help("make it again"),
            );
        }
        coverage
    }

    fn read(&mut self, object: &Node) -> Result<(), String> {
        let version = split_api_version(object.api_version()).1;
        if !["v1", "v2"].contains(&version) {
            return Err("this program knows only its versions v1 and v2".into());
        }
        let content =
            object.filtered(|entry| !matches!(&*entry.key, "apiVersion" | "kind" | "metadata"));
        let document: Document = serde_json::to_value(content)
            .and_then(serde_json::from_value)
            .map_err(|error| error.to_string())?;
        self.has_all_kinds |= document.all_kinds;
        for kind in document.kinds {
            self.add(kind);
        }
        if version == "v2" {
            let date = document.date.map(|it| it.parse::<Timestamp>());
            self.origins.push(Origin {
                date: date.transpose().map_err(|error| error.to_string())?,
                is_hub: document.hub,
                cluster: document.cluster,
                acm_version: document.acm_version,
                span: object.span,
            });
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        !self.has_all_kinds && self.kinds.is_empty()
    }

    /// Whether it says that the export holds every object of this kind.
    pub fn names(&self, group: &str, kind: &str) -> bool {
        self.has_all_kinds
            || self
                .listed(group, kind)
                .is_some_and(|it| it.only.is_whole())
    }

    /// What it holds of a kind, if it says that this is not all.
    pub fn part_of(&self, group: &str, kind: &str) -> Option<&Extent> {
        let listed = self
            .listed(group, kind)
            .filter(|_| !self.names(group, kind));
        listed.map(|it| &it.only)
    }

    /// Whether the objects of a kind are in namespaces, if it says so or that is well known.
    pub fn is_namespaced(&self, group: &str, kind: &str) -> Option<bool> {
        let stated = self.listed(group, kind).and_then(|it| it.namespaced);
        if stated.is_some() {
            stated
        } else if scope::is_namespaced(group, kind) {
            Some(true)
        } else {
            scope::is_cluster_scoped(group, kind).then_some(false)
        }
    }

    pub(super) fn listed(&self, group: &str, kind: &str) -> Option<&CoveredKind> {
        self.kinds.get(kind)?.get(group)
    }
}
