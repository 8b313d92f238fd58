//! From queries to few calls of `kubectl get`, none of which needs more rights than it must.

use std::collections::BTreeMap;

use anyhow::Context;

use super::discovery::Kubectl;
use super::objects;
use crate::fleet::export::{Answer, Failure, Query, Taker};
use crate::fleet::snapshot::Extent;
use crate::work;
use crate::yaml::{Node, Text};

const CALLS_AT_A_TIME: usize = 6;
/// kubectl sends ten requests for one resource at once, and then only five a second.
const MOST_NAMES_OF_RESOURCE: usize = 10;
/// For more objects of one kind in one namespace, or of one name, a list is tried first.
const MOST_NAMES: usize = 100;

/// Whether kubectl says that the server answers without objects, and would again. After a passing
/// fault, a poorer export must not replace a good one.
fn is_refusal(stderr: &str) -> bool {
    let says = |words: &[&str]| words.iter().any(|it| stderr.contains(it));
    says(&["Error from server", "doesn't have a resource type"])
        && !says(&[
            "etcdserver:",
            "(Timeout)",
            "(ServerTimeout)",
            "(TooManyRequests)",
        ])
}

/// One run of `kubectl get`.
struct Call {
    queries: Vec<Query>,
    /// What is listed; `None` if each object is asked for by its name.
    listed: Option<Query>,
}

pub(super) fn fetch(
    kubectl: &Kubectl,
    queries: Vec<Query>,
    taker: &dyn Taker,
) -> anyhow::Result<Vec<Answer>> {
    let (mut requests, mut answers) = (requests_for(kubectl, queries), Vec::new());
    while !requests.is_empty() {
        let results =
            work::try_in_threads(&requests, CALLS_AT_A_TIME, |it| send(kubectl, it, taker))?;
        for (request, objects) in std::mem::take(&mut requests).into_iter().zip(results) {
            match objects {
                Err(Failure::Refused(_)) if request.queries.len() > 1 => {
                    requests.extend(request.narrowed())
                }
                objects => answers.push(Answer {
                    queries: request.queries,
                    objects,
                }),
            }
        }
    }
    Ok(answers)
}

fn requests_for(kubectl: &Kubectl, queries: Vec<Query>) -> Vec<Call> {
    let is_list = |it: &Query| {
        let is_namespaced = kubectl
            .resource(&it.group, &it.kind)
            .is_some_and(|it| it.is_namespaced);
        it.name.is_empty()
            || Extent::selector_in(&it.name).is_some()
            || (is_namespaced && it.namespace.is_empty())
    };
    let (lists, mut named): (Vec<Query>, Vec<Query>) = queries.into_iter().partition(is_list);
    let mut requests = Vec::from_iter(lists.into_iter().map(|it| Call {
        listed: Some(it.clone()),
        queries: vec![it],
    }));
    let any_name = |it: &Query| Query {
        name: Text::default(),
        ..it.clone()
    };
    let any_namespace = |it: &Query| Query {
        namespace: Text::default(),
        ..it.clone()
    };
    for widen in [any_name, any_namespace] {
        for (listed, mut queries) in grouped(std::mem::take(&mut named), widen) {
            if queries.len() > MOST_NAMES {
                requests.push(Call {
                    queries,
                    listed: Some(listed),
                });
            } else {
                named.append(&mut queries);
            }
        }
    }
    requests.extend(by_names(named));
    requests
}

/// A call can name objects of several kinds, but only in one namespace.
fn by_names(queries: Vec<Query>) -> impl Iterator<Item = Call> {
    let mut calls: BTreeMap<(Text, usize), Vec<Query>> = BTreeMap::new();
    for alike in grouped(queries, |it| (it.namespace.clone(), it.group_and_kind())).into_values() {
        for (position, query) in alike.into_iter().enumerate() {
            let call = (query.namespace.clone(), position / MOST_NAMES_OF_RESOURCE);
            calls.entry(call).or_default().push(query);
        }
    }
    calls.into_values().map(|queries| Call {
        queries,
        listed: None,
    })
}

fn grouped<K: Ord>(queries: Vec<Query>, key: impl Fn(&Query) -> K) -> BTreeMap<K, Vec<Query>> {
    let mut groups: BTreeMap<K, Vec<Query>> = BTreeMap::new();
    for query in queries {
        groups.entry(key(&query)).or_default().push(query);
    }
    groups
}

impl Call {
    /// What to try once it is refused: names in place of a list, then each kind, then each name.
    fn narrowed(self) -> Vec<Self> {
        if self.listed.is_some() {
            return by_names(self.queries).collect();
        }
        let mut parts = Vec::from_iter(grouped(self.queries, Query::group_and_kind).into_values());
        if let [only] = &parts[..] {
            parts = only.iter().map(|it| vec![it.clone()]).collect();
        }
        parts
            .into_iter()
            .map(|queries| Self {
                queries,
                listed: None,
            })
            .collect()
    }

    fn arguments(&self, kubectl: &Kubectl) -> Vec<String> {
        let resource = |query: &Query| {
            let name = kubectl
                .resource(&query.group, &query.kind)
                .map_or("", |it| &it.name);
            format!("{name}.{}.{}", query.version, query.group)
        };
        let mut arguments = vec!["get".to_string(), "--output=json".into()];
        let namespace = &self.listed.as_ref().unwrap_or(&self.queries[0]).namespace;
        if !namespace.is_empty() {
            arguments.push(format!("--namespace={namespace}"));
        }
        let Some(listed) = &self.listed else {
            arguments.extend(["--ignore-not-found".into(), "--".into()]);
            arguments.extend(
                self.queries
                    .iter()
                    .map(|it| format!("{}/{}", resource(it), it.name)),
            );
            return arguments;
        };
        if namespace.is_empty() {
            arguments.push("--all-namespaces".into());
        }
        if let Some(selector) = Extent::selector_in(&listed.name) {
            arguments.push(format!("--selector={selector}"));
        } else if !listed.name.is_empty() {
            arguments.push(format!("--field-selector=metadata.name={}", listed.name));
        }
        arguments.extend(["--".into(), resource(listed)]);
        arguments
    }
}

fn send(
    kubectl: &Kubectl,
    request: &Call,
    taker: &dyn Taker,
) -> anyhow::Result<Result<Vec<Node>, Failure>> {
    let mut wanted: BTreeMap<(Text, Text), Extent> = BTreeMap::new();
    for query in &request.queries {
        // The server has applied a selector.
        let name = if Extent::selector_in(&query.name).is_some() {
            ""
        } else {
            &query.name
        };
        wanted
            .entry(query.group_and_kind())
            .or_default()
            .insert(&query.namespace, name);
    }
    let (mut kept, mut has_room) = (Vec::new(), true);
    let mut receive = |object: Node| {
        let extent = wanted.get(&(object.group().into(), object.object_kind().into()));
        if extent.is_some_and(|it| it.contains(object.namespace(), object.name())) {
            let taken = taker.take(object);
            has_room = taken.is_some();
            kept.extend(taken);
        }
        has_room
    };
    let arguments = request.arguments(kubectl);
    let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
    let ending = kubectl
        .program
        .run(&arguments, |output| objects::read(output, &mut receive))?;
    let task = format!("get `{}`", arguments[arguments.len() - 1]);
    let failure = if !has_room {
        Failure::TooLarge
    } else if ending.is_success || (ending.stderr.is_empty() && ending.output.is_err()) {
        ending
            .output
            .with_context(|| format!("the answer to {task} is not JSON of objects"))?;
        return Ok(Ok(kept));
    } else if is_refusal(&ending.stderr) {
        Failure::Refused(ending.complaint().into())
    } else {
        return Err(kubectl.program.failure(&task, &ending));
    };
    taker.give_back(kept);
    Ok(Err(failure))
}
