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
    let mut object = object.clone();
    for operation in operations {
        object = apply(&object, operation, budget)?;
    }
    Ok(object)
}

/// The steps to each place that an operation reads or changes.
pub(super) fn touched_paths(operation: &Node) -> Vec<Vec<String>> {
    let pointers = ["path", "from"].map(|field| Pointer::parse(&operation[field]));
    let valid = pointers.into_iter().flatten();
    valid.map(|pointer| pointer.steps).collect()
}

enum JsonEdit {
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
    let mut charged = |value: &Node| match budget.charge(value, path.steps.len()) {
        Ok(()) => Ok(value.clone()),
        Err(error) => Err(error.or_at(operation.span)),
    };
    match op.text() {
        "add" => path.edit(object, JsonEdit::Add(charged(field("value")?)?)),
        "replace" => path.edit(object, JsonEdit::Replace(charged(field("value")?)?)),
        "remove" => path.edit(object, JsonEdit::Remove),
        "copy" => {
            let from = Pointer::parse(field("from")?)?;
            path.edit(object, JsonEdit::Add(charged(from.find(object)?)?))
        }
        "move" => {
            let from = Pointer::parse(field("from")?)?;
            let value = charged(from.find(object)?)?;
            path.edit(&from.edit(object, JsonEdit::Remove)?, JsonEdit::Add(value))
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
        let Some(steps) = written.text().strip_prefix('/') else {
            let error = Code::InvalidPatch.at(written.span, "a JSON pointer starts with `/`");
            return Err(error.help("write it as `/spec/replicas`"));
        };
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
        let mut node = object;
        for step in &self.steps {
            let child = match step.parse::<usize>() {
                Ok(index) if node.is_list() => node.items().get(index),
                _ => node.get(step),
            };
            node = child.ok_or_else(|| self.not_found())?;
        }
        Ok(node)
    }

    fn edit(&self, object: &Node, edit: JsonEdit) -> Result<Node> {
        edited(object, &self.steps, edit).ok_or_else(|| self.not_found())
    }
}

/// The node with the edit made at the end of `steps`; `None` if they lead nowhere.
fn edited(node: &Node, steps: &[String], edit: JsonEdit) -> Option<Node> {
    let (step, rest) = steps.split_first()?;
    if node.is_map() {
        edited_mapping(node, step, rest, edit)
    } else if node.is_list() {
        edited_list(node, step, rest, edit)
    } else {
        None
    }
}

fn edited_mapping(node: &Node, key: &str, rest: &[String], edit: JsonEdit) -> Option<Node> {
    if !rest.is_empty() {
        return Some(node.with(key, edited(node.get(key)?, rest, edit)?));
    }
    match edit {
        // Like kustomize, and unlike the RFC, `replace` may set a key that is not there yet.
        JsonEdit::Add(value) | JsonEdit::Replace(value) => Some(node.with(key, value)),
        JsonEdit::Remove if node.get(key).is_some() => Some(node.without(key)),
        JsonEdit::Remove => None,
    }
}

fn edited_list(node: &Node, step: &str, rest: &[String], edit: JsonEdit) -> Option<Node> {
    let mut items = node.items().to_vec();
    let index = if step == "-" {
        items.len()
    } else {
        step.parse().ok()?
    };
    if rest.is_empty() {
        match edit {
            JsonEdit::Add(value) if index <= items.len() => items.insert(index, value),
            JsonEdit::Replace(value) if index < items.len() => items[index] = value,
            JsonEdit::Remove if index < items.len() => {
                items.remove(index);
            }
            _ => return None,
        }
    } else {
        items[index] = edited(items.get(index)?, rest, edit)?;
    }
    Some(Node::list(items).at(node.span))
}
