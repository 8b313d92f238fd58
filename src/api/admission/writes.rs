//! What a managed cluster refuses of an object that a policy writes. The controller asks for strict
//! validation, so one unknown field is enough.

use super::built_in;
use crate::api::kube::object::split_api_version;
use crate::api::schema::{self, Definition, Required, Rules, Schema, table};
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::Node;

/// The schema that an object is held against.
#[derive(Clone, Copy)]
pub struct KindSchema<'a> {
    pub schema: Schema<'a>,
    /// Whether it is from a CRD, and not from the table.
    pub is_exact: bool,
}

impl<'a> KindSchema<'a> {
    /// `definition` is the CRD of the object's kind, if that is known.
    pub fn of(object: &Node, definition: Option<Definition<'a>>) -> Option<Self> {
        let schema = match definition {
            Some(definition) => definition.schema(split_api_version(object.api_version()).1),
            None => table::schema(object.api_version(), object.object_kind()),
        };
        let is_exact = definition.is_some();
        Some(Self {
            schema: schema?,
            is_exact,
        })
    }

    /// The table's lists of required fields are wrong, so `built_in.rs` stands in for them.
    pub fn problems(self, object: &Node, rules: Rules) -> Vec<Diagnostic> {
        let required = if self.is_exact {
            rules.required
        } else {
            Required::Nowhere
        };
        let mut found = schema::problems(
            object,
            self.schema,
            Rules {
                is_exact: self.is_exact,
                required,
                ..rules
            },
        );
        if found.is_empty() && !rules.is_only_compared {
            found.extend(built_in::problem(object, rules));
        }
        found
    }

    /// Whether the server answers that the object is invalid (422), and not that it cannot be read
    /// (400). Only then does a `recreateOption` act.
    pub fn is_invalid(self, problem: &Diagnostic, object: &Node) -> bool {
        match problem.code {
            Code::UnknownField => false,
            Code::WrongType => {
                self.is_exact
                    || !(is_built_in(object.group()) || is_of_openshift_server(object.group()))
            }
            _ => true,
        }
    }
}

/// Whether the server passes the objects of a group through Go types. A custom resource is kept as
/// it is sent.
pub fn is_built_in(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// Whether OpenShift's own API server has the group, which then is no CRD either.
fn is_of_openshift_server(group: &str) -> bool {
    const GROUPS: [&str; 8] = [
        "apps", "build", "image", "oauth", "project", "route", "template", "user",
    ];
    group
        .strip_suffix(".openshift.io")
        .is_some_and(|it| GROUPS.contains(&it))
}
