//! OCM's functions that read objects.

use super::encryption::{encrypted_if_on, hand_over_secret, protect};
use super::made_secrets::{self, SECRET, check_none_is_due};
use crate::api::kube::object::Identity;
use crate::api::kube::selector::{Selector, parse_string};
use crate::api::secret;
use crate::diagnostic::{Span, closest};
use crate::template::call::{Call, Row};
use crate::template::convert::{self, JsonStyle, from_object};
use crate::template::fault::{Evaluated, Fault};
use crate::template::lookup::{Miss, ObjectKind, Stored, Wanted};
use crate::template::note::{Concern, quoted};
use crate::template::value::{Bytes, Type, Value};
use crate::template::{meter, opaque, steps};
use crate::yaml::Node;

pub const TABLE: &[Row] = &[
    (
        "lookup",
        "string string string string string... -> map",
        lookup,
    ),
    ("fromConfigMap", "string string string -> string", |call| {
        data_value(call, CONFIG_MAP)
    }),
    ("fromSecret", "string string string -> string", |call| {
        let value = data_value(call, SECRET);
        // An error names only the Secret that is missing, which is no secret.
        if !matches!(value, Err(Fault::Error(_))) {
            hand_over_secret(call);
        }
        encrypted_if_on(call, value?)
    }),
    ("copyConfigMapData", "string string -> string", |call| {
        copy_data(call, CONFIG_MAP)
    }),
    ("copySecretData", "string string -> string", |call| {
        if let Err(Fault::Error(note)) = required(call, SECRET) {
            return Err(Fault::Error(note));
        }
        hand_over_secret(call);
        copy_data(call, SECRET)
    }),
    ("fromClusterClaim", "string -> string", |call| {
        claim(call, true)
    }),
    ("lookupClusterClaim", "string -> string", |call| {
        claim(call, false)
    }),
    ("getNodesWithExactRoles", "string... -> map", |call| {
        let nodes = nodes(call)?;
        as_list(call, &nodes)
    }),
    ("hasNodesWithExactRoles", "string... -> bool", |call| {
        Ok((!nodes(call)?.is_empty()).into())
    }),
    ("protect", "string -> string", protect),
];

const CONFIG_MAP: ObjectKind = ObjectKind::new("v1", "ConfigMap");
const NODE: ObjectKind = ObjectKind::new("v1", "Node");
const CLAIM: ObjectKind = ObjectKind::new(
    "cluster.open-cluster-management.io/v1alpha1",
    "ClusterClaim",
);
const ROLE_PREFIX: &str = "node-role.kubernetes.io/";
const ACCOUNT_HELP: &str =
    "set `hubTemplateOptions.serviceAccountName` to an account that may read it";

fn missed(miss: Miss, kind: ObjectKind) -> Fault {
    match miss {
        // It quotes the kind, which a template can make megabytes long.
        Miss::Undetermined(why) => Fault::unknown(&why[..why.floor_char_boundary(1000)]),
        Miss::NotServed => {
            let (name, version) = (quoted(kind.kind), quoted(kind.api_version));
            let help = "correct the kind and its version, or install them first";
            Fault::failure(format!("there is no kind {name} in {version}"), help)
        }
    }
}

/// The namespace that is searched, after applying the hub's restriction. The arguments at
/// `position` and after it are the namespace and the name; some functions have neither.
fn allowed_namespace<'c, 'a: 'c>(
    call: &Call<'c, 'a>,
    kind: ObjectKind,
    position: Option<usize>,
) -> Evaluated<&'c str> {
    let argument = |offset| position.map_or(Ok(""), |position| call.text(position + offset));
    let is_namespaced = call
        .host
        .setting
        .lookup
        .is_namespaced(kind)
        .map_err(|miss| missed(miss, kind));
    let Some(restriction) = call.host.setting.restriction else {
        return if is_namespaced? { argument(0) } else { Ok("") };
    };
    let own = restriction.namespace;
    if let Ok(namespace) = argument(0)
        && !namespace.is_empty()
        && !own.is_empty()
        && namespace != own
    {
        let (own, other) = (quoted(own), quoted(namespace));
        let message = format!("the hub reads only the policy's namespace {own}, not {other}");
        return Err(Fault::mistake(
            message,
            format!("move the object there, or {ACCOUNT_HELP}"),
        ));
    }
    if is_namespaced? {
        argument(0)?;
        return if own.is_empty() {
            Err(Fault::unknown("the policy has no namespace"))
        } else {
            Ok(own)
        };
    }
    if kind.kind == "ManagedCluster" && kind.group() == CLAIM.group() && !argument(1)?.is_empty() {
        restriction.has_read_cluster.set(true);
        let cluster = restriction
            .cluster
            .ok_or_else(|| Fault::unknown("no cluster is named"))?;
        if argument(1)? == cluster {
            return argument(0).map(|_| "");
        }
    }
    let message = format!(
        "the hub does not let a policy read the cluster-scoped kind {}",
        quoted(kind.kind)
    );
    let help =
        format!("to read it on the cluster, write `{{{{ ... }}}}`; on the hub, {ACCOUNT_HELP}");
    Err(Fault::mistake(message, help))
}

fn get<'a>(
    call: &Call<'_, 'a>,
    kind: ObjectKind,
    namespace: &str,
    name: &str,
) -> Evaluated<Option<&'a Stored>> {
    check_none_is_due(call, kind, namespace, name)?;
    call.host
        .setting
        .lookup
        .get(kind, namespace, name)
        .map_err(|miss| missed(miss, kind))
}

fn list<'a>(
    call: &mut Call<'_, 'a>,
    kind: ObjectKind,
    namespace: &str,
    wanted: Wanted,
) -> Evaluated<Vec<&'a Stored>> {
    check_none_is_due(call, kind, namespace, "")?;
    let all = call
        .host
        .setting
        .lookup
        .list_with(kind, namespace, wanted)
        .map_err(|miss| missed(miss, kind))?;
    meter::spend(all.len())?;
    Ok(all)
}

/// Counts the steps for comparing each label of these objects with `words` words.
fn pay_for_labels(objects: &[&Stored], words: usize) -> Evaluated<()> {
    if words > 0 {
        for stored in objects {
            let labels = 1 + stored.object.labels().entries().len();
            steps::count_bytes(labels.saturating_mul(words).saturating_mul(2));
        }
    }
    meter::check()
}

fn converted(call: &Call, stored: &Stored) -> Evaluated {
    meter::check()?;
    Ok(from_object(stored, call.host.dialect))
}

fn as_list(call: &Call, objects: &[&Stored]) -> Evaluated {
    let items: Evaluated<Vec<_>> = objects
        .iter()
        .map(|stored| converted(call, stored))
        .collect();
    Ok(Value::map(
        Type::Map,
        [("items", Value::list(Type::List, items?))],
    ))
}

fn lookup(call: &mut Call) -> Evaluated {
    let kind = ObjectKind::new(call.text(0)?, call.text(1)?);
    if kind.api_version.is_empty()
        || kind.kind.is_empty()
        || kind.api_version.matches('/').count() > 1
    {
        let help = "write them as in a manifest, such as `\"apps/v1\" \"Deployment\"`";
        return Err(Fault::failure(
            "lookup needs an apiVersion and a kind",
            help,
        ));
    }
    let (namespace, name) = (allowed_namespace(call, kind, Some(2))?, call.text(3)?);
    let selector = selector(call)?;
    if name.is_empty() {
        let mut all = list(call, kind, namespace, Wanted::Matching(&selector))?;
        let tests = selector.requirements();
        pay_for_labels(&all, tests.map(|each| 1 + each.test.values().len()).sum())?;
        all.retain(|stored| {
            let label = |key: &str| stored.object.labels().get(key).map(|value| value.text());
            selector.first_failure(label).is_none()
        });
        return as_list(call, &all);
    }
    let is_namespaced = call
        .host
        .setting
        .lookup
        .is_namespaced(kind)
        .unwrap_or(false);
    let found = if namespace.is_empty() && is_namespaced {
        list(call, kind, "", Wanted::All)?
            .into_iter()
            .find(|stored| stored.object.name() == name)
    } else {
        get(call, kind, namespace, name)?
    };
    found.map_or(Ok(Value::nil_map(Type::Map)), |it| converted(call, it))
}

fn selector(call: &Call) -> Evaluated<Selector> {
    let terms: Evaluated<Vec<_>> = (4..call.arguments.len())
        .map(|index| call.text(index))
        .collect();
    let terms = terms?;
    if terms.first().is_none_or(|first| first.is_empty()) {
        return Ok(Selector::default());
    }
    let text = terms.join(",");
    meter::spend(text.len())?;
    let parsed = parse_string(&text, Span::NONE).ok();
    parsed
        .filter(|selector| selector.invalid_labels().next().is_none())
        .ok_or_else(|| {
            let help = "write it as for `kubectl -l`, such as `tier=web`";
            Fault::failure(format!("{} is not a label selector", quoted(&text)), help)
        })
}

/// The object that the first two arguments name, without which the function fails.
fn required<'a>(call: &mut Call<'_, 'a>, kind: ObjectKind) -> Evaluated<&'a Stored> {
    let first_needed = usize::from(call.host.setting.restriction.is_some());
    for (index, part) in ["namespace", "name", "key"]
        .iter()
        .enumerate()
        .take(call.arguments.len())
    {
        if index >= first_needed && call.bytes(index).is_ok_and(<[u8]>::is_empty) {
            let message = format!("{} gets an empty {part}", call.function.name);
            let help = "give it one; only the hub, without a service account, fills in a namespace";
            return Err(Fault::failure(message, help));
        }
    }
    let found = allowed_namespace(call, kind, Some(0)).and_then(|namespace| {
        let name = call.text(1)?;
        let found = get(call, kind, namespace, name);
        if matches!(found, Err(Fault::Unknown(_)))
            && call.host.is_certain()
            && !call.marks.is_secret
        {
            let (kind, namespace, name) = (kind.kind.into(), namespace.into(), name.into());
            let needed = Concern::Needs(Box::new(Identity {
                kind,
                namespace,
                name,
                group: "".into(),
            }));
            call.host.note(needed.note("", "").at(call.at.clone()));
        }
        found?.ok_or_else(|| {
            let message = format!(
                "there is no {} {}",
                kind.kind,
                quoted(format!("{namespace}/{name}"))
            );
            let help =
                "create it, or use `lookup`, which allows for that; `default` comes too late";
            Fault::failure(message, help)
        })
    });
    if let Err(Fault::Unknown(why)) = &found {
        call.host.cast_doubt(why);
    }
    found
}

fn data_value(call: &mut Call, kind: ObjectKind) -> Evaluated {
    if kind.kind == SECRET.kind
        && let (Ok(namespace), Ok(name), Ok(key)) = (
            allowed_namespace(call, kind, Some(0)),
            call.text(1),
            call.text(2),
        )
        && let Some(stand_in) = made_secrets::stand_in(call, namespace, name, key)
    {
        return Ok(stand_in.into());
    }
    let (stored, key) = (required(call, kind)?, call.text(2)?);
    if let Some(value) = stored.data(key) {
        return Ok(data_text(call, stored, key, value));
    }
    let (name, missing) = (quoted(stored.object.name()), quoted(key));
    let message = format!(
        "the {} {name} has no key {missing}, which gives an empty value",
        kind.kind
    );
    let keys = stored.object["data"]
        .entries()
        .iter()
        .take(50)
        .map(|entry| entry.key.as_str());
    for other in keys.clone() {
        // Finding the closest key takes the product of the lengths, if those are alike.
        if key.len().abs_diff(other.len()) <= 4 {
            meter::spend(key.len().saturating_mul(other.len()) / 16)?;
        }
    }
    let help = match closest(key, keys).filter(|_| !call.marks.is_secret) {
        Some(near) => format!("it has `{near}`; correct or add the key, or add `| default ...`"),
        None => "add the key, or add `| default ...`".into(),
    };
    call.remark(Concern::MissingValue.note(message, help));
    Ok("".into())
}

/// A value of `data`, or its stand-in.
fn data_text(call: &mut Call, stored: &Stored, key: &str, value: &Node) -> Value {
    let stand_in = if secret::is_withheld(value) {
        Some(opaque::of_key(call.host.dialect, &stored.object, key))
    } else {
        secret::opaque_text(value)
    };
    call.marks.is_secret |= value.is_secret() || stand_in.is_some();
    stand_in.map_or_else(|| value.text().into(), Value::from)
}

fn copy_data(call: &mut Call, kind: ObjectKind) -> Evaluated {
    let stored = required(call, kind)?;
    let data = &stored.object["data"];
    if data.is_null() {
        return Ok("null".into());
    }
    let mut entries = Vec::new();
    for entry in data.entries() {
        let mut value = data_text(call, stored, &entry.key, &entry.value);
        if kind.kind == SECRET.kind {
            value = encrypted_if_on(call, value)?;
        }
        entries.push((Bytes::from(entry.key.as_str()), value));
    }
    Ok(convert::to_json(&Value::map(Type::Map, entries), JsonStyle::Escaped)?.into())
}

fn claim(call: &mut Call, is_required: bool) -> Evaluated {
    if call.bytes(0).is_ok_and(<[u8]>::is_empty) {
        return Err(Fault::failure(
            "the name of the claim is empty",
            "give it one",
        ));
    }
    if let Ok(name) = call.text(0)
        && let Some(value) = call.host.setting.lookup.reported_claim(name)
    {
        return Ok(value.into());
    }
    allowed_namespace(call, CLAIM, None)?;
    match call.text(0).and_then(|name| get(call, CLAIM, "", name)) {
        Ok(Some(stored)) => Ok(stored.object["spec"]["value"].text().into()),
        Ok(None) if is_required => {
            let message = format!("there is no ClusterClaim {}", quoted(call.bytes(0)?));
            Err(Fault::failure(
                message,
                "correct the name, or use `lookupClusterClaim`",
            ))
        }
        Ok(None) => Ok("".into()),
        Err(Fault::Unknown(why)) if is_required => {
            call.host.cast_doubt(&why);
            Err(why.into())
        }
        Err(fault) => Err(fault),
    }
}

fn nodes<'a>(call: &mut Call<'_, 'a>) -> Evaluated<Vec<&'a Stored>> {
    allowed_namespace(call, NODE, None)?;
    let mut wanted = Vec::new();
    for index in 0..call.arguments.len() {
        wanted.push(call.text(index)?.trim());
    }
    wanted.retain(|role| !role.is_empty());
    if wanted.is_empty() {
        return Err(Fault::failure(
            "no role is named",
            "name one, such as \"infra\"",
        ));
    }
    let mut nodes = list(call, NODE, "", Wanted::All)?;
    pay_for_labels(&nodes, 1 + wanted.len())?;
    nodes.retain(|node| {
        let labels = node.object.labels().entries().iter();
        let roles: Vec<&str> = labels
            .filter_map(|label| label.key.strip_prefix(ROLE_PREFIX))
            .collect();
        wanted.iter().all(|role| roles.contains(role))
            && roles
                .iter()
                .all(|role| *role == "worker" || wanted.contains(role))
    });
    Ok(nodes)
}
