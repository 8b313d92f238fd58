//! What the schema of its kind tells of a request: whether the server refuses it, and whether
//! defaults undo its difference.

use rustc_hash::FxHashMap;

use super::server::{ServerEffect, of_value, stored};
use crate::api::admission::writes::{KindSchema, is_built_in};
use crate::api::schema::{self, Required, Rules, table};
use crate::api::secret;
use crate::diagnostic::{Code, Diagnostic};
use crate::yaml::{Entry, Node};

const RBAC: &str = "rbac.authorization.k8s.io";

/// Why the server refuses a request.
pub struct Refusal {
    problem: Diagnostic,
    /// Whether a `recreateOption` acts on it.
    pub is_invalid: bool,
}

impl Refusal {
    /// The rest of a sentence, after "as".
    pub fn reason(self, request: &Node, shows_secrets: bool) -> String {
        let problem = if shows_secrets {
            self.problem
        } else {
            secret::concealed(self.problem, request)
        };
        format!("it is not valid: {}", problem.message)
    }
}

const RULES: Rules = Rules {
    is_filled_later: |text| text.contains(secret::WITHHELD),
    ..Rules::EXACT
};

/// The controller asks for strict validation, except when it creates an object anew.
pub fn refusal_of_creation(
    object: &Node,
    schema: Option<KindSchema>,
    is_anew: bool,
) -> Option<Refusal> {
    let mut found = schema
        .map(|it| it.problems(object, RULES))
        .unwrap_or_default();
    let metadata = &object["metadata"];
    if metadata
        .entries()
        .iter()
        .any(|it| !matches!(&*it.key, "name" | "namespace"))
    {
        let rules = Rules {
            required: Required::Nowhere,
            ..Rules::EXACT
        };
        for mut problem in schema::problems(metadata, table::metadata(), rules) {
            problem.message = format!("in `metadata`, {}", problem.message);
            found.push(problem);
        }
    }
    let problem = found
        .into_iter()
        .find(|it| !is_anew || it.code != Code::UnknownField)?;
    Some(Refusal {
        problem,
        is_invalid: false,
    })
}

/// What the live object has too is no reason: the server lets an invalid value stay, and may know
/// more fields than the table.
pub fn refusal_of_update(request: &Node, live: &Node, schema: KindSchema) -> Option<Refusal> {
    let mut found = schema.problems(request, RULES);
    if found.is_empty() {
        return None;
    }
    let mut old: FxHashMap<String, usize> = FxHashMap::default();
    for problem in schema.problems(live, RULES) {
        *old.entry(problem.message).or_default() += 1;
    }
    found.retain(|problem| match old.get_mut(&problem.message) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    });
    // A request that cannot be read is not validated.
    let problem = found
        .into_iter()
        .min_by_key(|it| schema.is_invalid(it, request))?;
    let is_invalid = schema.is_invalid(&problem, request);
    Some(Refusal {
        problem,
        is_invalid,
    })
}

/// For a request whose effect is not known without the schema.
pub fn effect_by_schema(request: &Node, live: &Node, schema: KindSchema) -> ServerEffect {
    let request = stored(request, Some(live));
    let [request, live] = [&request, live].map(|it| it.without("metadata").without("status"));
    let (as_stored, otherwise): (fn(&Node, KindSchema) -> Node, _) = if schema.is_exact {
        (
            |it, kind| schema::with_defaults(it, kind.schema),
            ServerEffect::Changed,
        )
    } else if is_built_in(live.group()) {
        (as_built_in, ServerEffect::Unknown)
    } else {
        return ServerEffect::Unknown;
    };
    match of_value(&as_stored(&request, schema), &as_stored(&live, schema)) {
        ServerEffect::Unchanged => ServerEffect::Unchanged,
        _ => otherwise,
    }
}

fn as_built_in(object: &Node, kind: KindSchema) -> Node {
    let object = schema::without_empty_fields(object, kind.schema);
    if object.group() != RBAC {
        return object;
    }
    // These follow `SetDefaults_RoleBinding` and `SetDefaults_Subject` of Kubernetes 1.34.
    let with_group = |part: &Node| {
        let is_set = |it: &Entry| !it.value.is_empty();
        let part = part.filtered(is_set);
        match part["apiGroup"].is_null() && part.object_kind() != "ServiceAccount" {
            true => part.with("apiGroup", RBAC),
            false => part,
        }
    };
    let entries = object.entries().iter().map(|entry| match &*entry.key {
        "roleRef" => entry.with_value(with_group(&entry.value)),
        "subjects" => entry.with_value(Node::list(entry.value.items().iter().map(with_group))),
        _ => entry.clone(),
    });
    Node::map(entries)
}
