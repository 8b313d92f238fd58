//! What a template may read, going by its text alone.

use super::resolution::Template;
use super::syntax::{Operand, Term};
use super::value::Data;
use crate::api::kube::object::split_api_version;
use crate::api::secret;
use crate::yaml::{Node, Text};

/// One call that reads objects. A part is `None` if the template computes it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Read {
    pub api_version: Option<Text>,
    pub kind: Option<Text>,
    /// Empty for the default one, or for all.
    pub namespace: Option<Text>,
    /// Empty for a list.
    pub name: Option<Text>,
}

impl Read {
    /// As [`Read::may_give`] for an object that is not known to be where the template runs. One
    /// without a namespace counts only if the call names it.
    pub fn may_give_placed(&self, object: &Node) -> bool {
        self.may_give(object)
            && (!object.namespace().is_empty() || self.name.as_deref() == Some(object.name()))
    }

    /// Whether the call may give this object, or a Secret that is made of it, on some cluster.
    pub fn may_give(&self, object: &Node) -> bool {
        let allows = |part: &Option<Text>, value: &str| {
            part.as_ref()
                .is_none_or(|part| part.is_empty() || value.is_empty() || part == value)
        };
        let group = self.api_version.as_ref().map(|it| split_api_version(it).0);
        let may_be = |own_group: &str, kind: &str, name: &str| {
            group.is_none_or(|group| group == own_group)
                && allows(&self.kind, kind)
                && allows(&self.namespace, object.namespace())
                && allows(&self.name, name)
        };
        may_be(object.group(), object.object_kind(), object.name())
            || secret::made_by(object).is_some_and(|name| may_be("", "Secret", name))
    }
}

impl Template {
    /// Every call that reads objects, whether or not it is ever reached.
    pub fn reads(&self) -> Vec<Read> {
        let mut reads = Vec::new();
        self.tree.visit_calls(&mut |_, function, arguments| {
            reads.extend(read(function, arguments));
        });
        reads
    }
}

fn read(function: &str, arguments: &[Operand]) -> Option<Read> {
    let literal = |position: usize| match &arguments.get(position)?.term {
        Term::Literal(value) => match &value.data {
            Data::String(bytes) => Some(Text::from_utf8_lossy(bytes)),
            _ => None,
        },
        _ => None,
    };
    let (api_version, kind, namespace, name) = match function {
        "lookup" => {
            return Some(Read {
                api_version: literal(0),
                kind: literal(1),
                namespace: literal(2),
                // A selector leaves open which objects are listed.
                name: literal(3).filter(|it| !it.is_empty() || arguments.len() <= 4),
            });
        }
        "fromConfigMap" | "copyConfigMapData" => ("v1", "ConfigMap", literal(0), literal(1)),
        "fromSecret" | "copySecretData" => ("v1", "Secret", literal(0), literal(1)),
        "getNodesWithExactRoles" | "hasNodesWithExactRoles" => ("v1", "Node", None, None),
        "fromClusterClaim" | "lookupClusterClaim" => {
            let api_version = "cluster.open-cluster-management.io/v1alpha1";
            (api_version, "ClusterClaim", None, literal(0))
        }
        _ => return None,
    };
    Some(Read {
        api_version: Some(api_version.into()),
        kind: Some(kind.into()),
        namespace,
        name,
    })
}

#[cfg(test)]
mod tests {
    use crate::template::{Dialect, Template};
    use crate::yaml;

    #[test]
    fn a_computed_part_may_be_anything() {
        let object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sites, namespace: hub}}";
        let object = &yaml::parse_embedded(&object.into()).unwrap()[0];
        let cases = [
            (r#"fromConfigMap "" "sites" "k""#, true),
            (r#"fromConfigMap "" "other" "k""#, false),
            (r#"fromConfigMap "other" "sites" "k""#, false),
            (r#"fromSecret "" "sites" "k""#, false),
            (r#"copyConfigMapData "hub" .ManagedClusterName"#, true),
            (r#""other" | copyConfigMapData "hub""#, true),
            (r#"len (lookup "v1" "ConfigMap" "" "").items"#, true),
            (r#"lookup "example.com/v1" "ConfigMap" "" """#, false),
            (r#"lookup "v1" (print "Config" "Map") "" """#, true),
            (r#"print "sites""#, false),
        ];
        for (action, expected) in cases {
            let text = format!("{{{{ if false }}}}{{{{ else }}}}{{{{ {action} }}}}{{{{ end }}}}");
            let reads = Template::new(text, Dialect::Managed).reads();
            let may_give = reads.iter().any(|read| read.may_give(object));
            assert_eq!(may_give, expected, "{action}");
        }
    }
}
