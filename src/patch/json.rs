//! JSON patch (RFC 6902).

use crate::diagnostic::{Code, Diagnostic, Result, did_you_mean};
use crate::yaml::{Budget, MAX_DEPTH, Node};

const OPERATIONS: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

/// Whether an entry of `patches` is a JSON patch operation.
pub fn is_operation(node: &Node) -> bool {
    node["op"].is_scalar() && node.get("kind").is_none()
}

/// Applies operations in order.
pub fn apply_operations(object: &Node, operations: &[Node], budget: &mut Budget) -> Result<Node> {
    operations
        .iter()
        .try_fold(object.clone(), |object, operation| {
            apply(&object, operation, budget)
        })
}

enum Edit {
    Add(Node),
    Replace(Node),
    Remove,
}

fn apply(object: &Node, operation: &Node, budget: &mut Budget) -> Result<Node> {
    let field = |name: &str| {
        let missing =
            || Code::InvalidPatch.at(operation.span, format!("this operation needs `{name}`"));
        operation.get(name).ok_or_else(missing)
    };
    let (op, path) = (field("op")?, Pointer::parse(field("path")?)?);
    let mut charged = |value: &Node| {
        budget
            .charge(value, path.steps.len())
            .map(|()| value.clone())
            .map_err(|error| error.or_at(operation.span))
    };
    match op.text() {
        "add" => path.edit(object, Edit::Add(charged(field("value")?)?)),
        "replace" => path.edit(object, Edit::Replace(charged(field("value")?)?)),
        "remove" => path.edit(object, Edit::Remove),
        "copy" => path.edit(
            object,
            Edit::Add(charged(Pointer::parse(field("from")?)?.find(object)?)?),
        ),
        "move" => {
            let from = Pointer::parse(field("from")?)?;
            let value = charged(from.find(object)?)?;
            path.edit(&from.edit(object, Edit::Remove)?, Edit::Add(value))
        }
        "test" if path.find(object)? == field("value")? => Ok(object.clone()),
        "test" => Err(Code::InvalidPatch.at(
            operation.span,
            format!("the test of `{}` failed", path.written.text()),
        )),
        other => Err(Code::InvalidPatch
            .at(op.span, format!("unknown operation `{other}`"))
            .help(did_you_mean(other, &OPERATIONS))),
    }
}

struct Pointer<'a> {
    written: &'a Node,
    steps: Vec<String>,
}

impl<'a> Pointer<'a> {
    fn parse(written: &'a Node) -> Result<Self> {
        let steps = written.text().strip_prefix('/').ok_or_else(|| {
            Code::InvalidPatch
                .at(written.span, "a JSON pointer starts with `/`")
                .help("write it as `/spec/replicas`")
        })?;
        let steps = steps
            .split('/')
            .take(MAX_DEPTH + 1)
            .map(|step| step.replace("~1", "/").replace("~0", "~"));
        Ok(Self {
            written,
            steps: steps.collect(),
        })
    }

    fn not_found(&self) -> Diagnostic {
        Code::InvalidPatch
            .at(
                self.written.span,
                format!("the object has nothing at `{}`", self.written.text()),
            )
            .help("add the parent first; a `/` within a key is written `~1`")
    }

    fn find<'n>(&self, object: &'n Node) -> Result<&'n Node> {
        let step = |node: &'n Node, step: &String| {
            node.get(step)
                .or_else(|| node.items().get(step.parse::<usize>().ok()?))
        };
        self.steps
            .iter()
            .try_fold(object, step)
            .ok_or_else(|| self.not_found())
    }

    fn edit(&self, object: &Node, edit: Edit) -> Result<Node> {
        edited(object, &self.steps, edit).ok_or_else(|| self.not_found())
    }
}

fn edited(node: &Node, steps: &[String], edit: Edit) -> Option<Node> {
    let (step, rest) = steps.split_first()?;
    if node.is_map() {
        return match edit {
            _ if !rest.is_empty() => Some(node.with(step, edited(node.get(step)?, rest, edit)?)),
            // Like kustomize, and unlike the RFC, `replace` may set a key that is not there yet.
            Edit::Add(value) | Edit::Replace(value) => Some(node.with(step, value)),
            Edit::Remove => node.get(step).map(|_| node.without(step)),
        };
    }
    let mut items = node.is_list().then(|| node.items().to_vec())?;
    let index = if step == "-" {
        items.len()
    } else {
        step.parse().ok()?
    };
    match edit {
        Edit::Add(value) if rest.is_empty() && index <= items.len() => items.insert(index, value),
        _ if index >= items.len() => return None,
        _ if !rest.is_empty() => items[index] = edited(&items[index], rest, edit)?,
        Edit::Add(value) | Edit::Replace(value) => items[index] = value,
        Edit::Remove => drop(items.remove(index)),
    }
    Some(Node::list(items).at(node.span))
}
