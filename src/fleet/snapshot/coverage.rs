//! `ExportCoverage`, by which an export says which kinds it holds in full. Users commit it, so
//! what it means today must not change.

use serde::Deserialize;

use super::gathered::GatheredNamespaces;
use crate::api::kube::scope;
use crate::diagnostic::{Code, Report};
use crate::map;
use crate::yaml::{Node, Text};

const GROUP: &str = "generator.policy.open-cluster-management.io";

#[derive(Clone, Default)]
pub struct Coverage {
    /// Whether every kind is served and covered.
    has_all_kinds: bool,
    kinds: Vec<CoveredKind>,
    /// It comes from the layout of the files, and is no part of the document.
    pub gathered: GatheredNamespaces,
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
}

impl Coverage {
    pub fn of(kinds: impl IntoIterator<Item = CoveredKind>) -> Self {
        Self {
            kinds: kinds.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn document(&self) -> Node {
        let kinds = self.kinds.iter().map(|it| {
            map! {
                "group" => &it.group,
                "kind" => &it.kind,
                "namespaced" => it.namespaced,
                "versions" => it.versions.as_ref().map(Node::list),
            }
        });
        let document = map! {
            "apiVersion" => format!("{GROUP}/v1"),
            "kind" => "ExportCoverage",
            "metadata" => map! { "name" => "coverage" },
            "allKinds" => self.has_all_kinds,
            "kinds" => Node::list(kinds),
        };
        document.in_fixed_order()
    }

    pub fn is_document(object: &Node) -> bool {
        object.is_a(GROUP, "ExportCoverage")
    }

    /// Takes the `ExportCoverage` documents out of an export. Several add up.
    pub fn extract(objects: &mut Vec<Node>, report: &mut Report) -> Self {
        let mut coverage = Self::default();
        for object in objects.extract_if(.., |object| Self::is_document(object)) {
            match read(&object) {
                Ok(document) => {
                    coverage.has_all_kinds |= document.all_kinds;
                    coverage.kinds.extend(document.kinds);
                }
                Err(why) => {
                    let message = format!("this ExportCoverage cannot be read: {why}");
                    let help = "it has `allKinds`, and `kinds` with `group`, `kind`, `namespaced` \
                        and `versions`";
                    report.push(Code::InvalidInventory.at(object.span, message).help(help));
                }
            }
        }
        coverage
    }

    pub fn is_empty(&self) -> bool {
        !self.has_all_kinds && self.kinds.is_empty()
    }

    /// Whether it says that the export holds every object of this kind.
    pub fn names(&self, group: &str, kind: &str) -> bool {
        self.has_all_kinds || self.listed(group, kind).is_some()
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
        self.kinds
            .iter()
            .find(|listed| listed.kind == kind && listed.group == group)
    }
}

fn read(object: &Node) -> Result<Document, String> {
    if object.api_version() != format!("{GROUP}/v1") {
        return Err("this program knows only its version v1".into());
    }
    let content =
        object.filtered(|entry| !matches!(&*entry.key, "apiVersion" | "kind" | "metadata"));
    serde_json::to_value(content)
        .and_then(serde_json::from_value)
        .map_err(|error| error.to_string())
}
