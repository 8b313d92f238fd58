//! A CustomResourceDefinition.

use super::model::Schema;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Definition<'a>(pub &'a Node);

impl<'a> Definition<'a> {
    pub fn of(object: &'a Node) -> Option<Self> {
        let is_one = object.is_a("apiextensions.k8s.io", "CustomResourceDefinition");
        is_one.then_some(Self(object))
    }

    pub fn group_and_kind(self) -> (&'a str, &'a str) {
        let spec = &self.0["spec"];
        (spec["group"].text(), spec["names"]["kind"].text())
    }

    /// Whether it could be created, and is not only a part that a policy asks for.
    pub fn is_whole(self) -> bool {
        let spec = &self.0["spec"];
        let has_schema = |version: &Node| version["schema"]["openAPIV3Schema"].is_map();
        !spec["scope"].is_empty()
            && !spec["versions"].is_empty()
            && spec["versions"].items().iter().all(has_schema)
    }

    fn served(self) -> impl Iterator<Item = &'a Node> {
        let all = self.0["spec"]["versions"].items().iter();
        all.filter(|it| it["served"].text() != "false")
    }

    pub fn served_versions(self) -> Vec<&'a str> {
        self.served().map(|it| it["name"].text()).collect()
    }

    /// `None` if the server holds that version against none.
    pub fn schema(self, version: &str) -> Option<Schema<'a>> {
        if self.0["spec"]["preserveUnknownFields"].text() == "true" {
            return None;
        }
        let version = self.served().find(|it| it["name"].text() == version)?;
        version["schema"]["openAPIV3Schema"].non_empty().map(Schema)
    }
}
