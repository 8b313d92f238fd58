//! Writing a replacement's value at one path of one object. Follows `copyValueToTarget` (kustomize
//! v5.8.1).

use super::field_path::{FieldPath, PathStep};
use super::item_match::ItemMatch;
use super::replacement_source::{FieldOptions, SourceSelector};
use crate::diagnostic::{Code, Sources};
use crate::kustomize::field_spec::update_items;
use crate::kustomize::folded;
use crate::kustomize::resource::Resource;
use crate::kustomize::scalar::{check_new_key, made_from, untyped_in_place_of, with_type_of};
use crate::kustomize::stop::{Stop, hand_over};
use crate::kustomize::uncertain_types::UncertainTypes;
use crate::kustomize::unusual::is_omitted;
use crate::yaml::{self, Budget, Entry, Kind, Node};

/// The value of a replacement.
pub(super) struct Copied {
    pub node: Node,
    /// For a collection, the uncertain types of the resource that it came from.
    uncertain_types: UncertainTypes,
}

impl Copied {
    pub fn given(value: &Node) -> Self {
        Self {
            node: value.clone(),
            uncertain_types: UncertainTypes::default(),
        }
    }

    pub fn read(source: &SourceSelector, resource: &Resource) -> Result<Self, Stop> {
        let mut copied = Self::given(&source.value(&resource.node)?);
        if !copied.node.is_scalar() {
            copied.uncertain_types = resource.uncertain_types.clone();
        }
        Ok(copied)
    }
}

/// Returns how many fields the path led to.
pub(super) fn write(
    value: &Copied,
    path: &FieldPath,
    options: &FieldOptions,
    resource: &mut Resource,
    budget: &mut Budget,
    sources: &Sources,
) -> Result<usize, Stop> {
    let mut writer = TargetWriter {
        value,
        path,
        options,
        resource,
        budget,
        sources,
        written: 0,
    };
    writer.write()?;
    Ok(writer.written)
}

struct TargetWriter<'a> {
    value: &'a Copied,
    path: &'a FieldPath,
    options: &'a FieldOptions,
    resource: &'a mut Resource,
    budget: &'a mut Budget,
    sources: &'a Sources,
    written: usize,
}

impl TargetWriter<'_> {
    fn write(&mut self) -> Result<(), Stop> {
        let (object, path) = (self.resource.node.clone(), self.path);
        if let Some(PathStep::Key(key)) = path.steps.last()
            && !self.renames()
        {
            self.resource.check_not_shared(key, path.span)?;
        }
        let Some(changed) = self.write_below(Some(&object), &path.steps)? else {
            let message = format!("a target, a {}, has no such field", object.object_kind());
            let error = Code::InvalidPatch
                .at(path.span, message)
                .about_kind(object.object_kind())
                .related(object.span, "this is the target")
                .help("narrow `select`, or set `create: true` under `options`");
            return Err(error.into());
        };
        self.resource.set(changed, path.span)
    }

    fn renames(&self) -> bool {
        self.path.is(&["metadata", "name"]) || self.path.is(&["metadata", "namespace"])
    }

    /// `node` with the value written; `None` if the steps lead nowhere. No `node` means that it is
    /// being created.
    fn write_below(
        &mut self,
        node: Option<&Node>,
        steps: &[PathStep],
    ) -> Result<Option<Node>, Stop> {
        let Some((step, rest)) = steps.split_first() else {
            return self.new_field(node).map(Some);
        };
        let node = match (node, step) {
            (Some(node), _) => node,
            (None, PathStep::Index(_) | PathStep::Item(_)) => &Node::list::<Node>([]),
            (None, _) => &Node::map([]),
        };
        match step {
            PathStep::Key(key) if node.is_map() => {
                let child = node.get(key);
                if child.is_none() {
                    if !self.options.creates {
                        return Ok(None);
                    }
                    check_new_key(key, self.path.span)?;
                }
                Ok(self
                    .write_below(child, rest)?
                    .map(|child| node.with(key, child)))
            }
            PathStep::Index(index) if node.is_list() => self.write_at_index(node, *index, rest),
            PathStep::Item(wanted) if node.is_list() => self.write_in_matches(node, wanted, rest),
            PathStep::Every if node.is_list() && !(node.is_empty() && self.options.creates) => {
                update_items(node, &mut |item| self.write_below(Some(item), rest))
            }
            _ if node.is_string() => hand_over(self.path.span, "a path that leads into text"),
            _ => hand_over(self.path.span, "a path that does not fit its target"),
        }
    }

    fn write_at_index(
        &mut self,
        list: &Node,
        index: usize,
        rest: &[PathStep],
    ) -> Result<Option<Node>, Stop> {
        let mut items = list.items().to_vec();
        if index > items.len() || (index == items.len() && !self.options.creates) {
            let message = format!("a target's list has no item at index {index}");
            let error = Code::InvalidPatch.at(self.path.span, message);
            return Err(error.related(list.span, "this is the list").into());
        }
        let Some(item) = self.write_below(items.get(index), rest)? else {
            return Ok(None);
        };
        match items.get_mut(index) {
            Some(old) => *old = item,
            None => items.push(item),
        }
        Ok(Some(Node::list(items).at(list.span)))
    }

    fn write_in_matches(
        &mut self,
        list: &Node,
        wanted: &ItemMatch,
        rest: &[PathStep],
    ) -> Result<Option<Node>, Stop> {
        let object = self.resource.origin.object.span;
        wanted.check_comments(list, object, self.sources)?;
        let changed = update_items(list, &mut |item| {
            if !wanted.is_target(item)? {
                return Ok(None);
            }
            self.write_below(Some(item), rest)
        })?;
        if changed.is_some() || !self.options.creates {
            return Ok(changed);
        }
        let span = self.path.span;
        check_new_key(&wanted.key, span)?;
        let field = untyped_in_place_of(&Node::default(), &wanted.value, span)?;
        self.resource.uncertain_types.add_untyped(&field);
        let item = Node::map([Entry::new(wanted.key.clone(), field)]).at(span);
        let item = self.write_below(Some(&item), rest)?;
        let items = list.items().iter().cloned().chain(item);
        Ok(Some(Node::list(items).at(list.span)))
    }

    fn new_field(&mut self, old: Option<&Node>) -> Result<Node, Stop> {
        let value = &self.value.node;
        let is_collection = |node: &Node| node.is_map() || node.is_list();
        let new = match (is_collection(value), is_collection(old.unwrap_or(value))) {
            (false, false) => self.new_scalar(old)?,
            (true, true) if self.options.delimiter.is_empty() && !depends_on_braces(value) => {
                self.resource
                    .uncertain_types
                    .add_all(&self.value.uncertain_types);
                value.clone()
            }
            _ => {
                return hand_over(
                    self.path.span,
                    "an unusual replacement of or by a collection",
                );
            }
        };
        let charged = self.budget.charge(&new, self.path.steps.len());
        charged.map_err(|error| error.or_at(self.path.span))?;
        self.written += 1;
        Ok(new)
    }

    fn new_scalar(&mut self, old: Option<&Node>) -> Result<Node, Stop> {
        let missing = Node::default();
        let text = self.text_in_place_of(old.unwrap_or(&missing))?;
        let uncertain_types = &mut self.resource.uncertain_types;
        let mut new = match old {
            Some(old) => {
                if uncertain_types.covers(old) {
                    let is_word = |text: &str| yaml::classify(text) == Kind::Plain;
                    if !is_word(old.text()) || !is_word(&text) {
                        return hand_over(self.path.span, "a target of uncertain type");
                    }
                    uncertain_types.add_text(&text);
                }
                with_type_of(old, &text, self.path.span)?
            }
            None => {
                let created = untyped_in_place_of(&missing, &text, self.path.span)?;
                uncertain_types.add_untyped(&created);
                created
            }
        };
        if let Some(old) = old
            && !self.options.delimiter.is_empty()
        {
            new = made_from(new, old);
        }
        // A new name points at what renamed the object, and any other value at where it came from.
        if !self.renames() {
            new.span = self.value.node.span.or(self.path.span);
        }
        Ok(made_from(new, &self.value.node))
    }

    /// An index before the first part, or after the last, adds a part there.
    fn text_in_place_of(&self, old: &Node) -> Result<String, Stop> {
        let (value, delimiter) = (self.value.node.text(), self.options.delimiter.as_str());
        if delimiter.is_empty() {
            return Ok(value.into());
        }
        if old.is_scalar() && old.canonical() != old.text() {
            return hand_over(old.span, "a target that kustomize may have respelt");
        }
        let mut parts: Vec<&str> = old.text().split(delimiter).collect();
        match usize::try_from(self.options.index) {
            Ok(index) if index < parts.len() => parts[index] = value,
            Ok(_) => parts.push(value),
            Err(_) => parts.insert(0, value),
        }
        Ok(parts.join(delimiter))
    }
}

/// Whether kustomize writes a collection differently within braces, which the tree does not record.
fn depends_on_braces(collection: &Node) -> bool {
    folded::has_unstable(collection) || collection.any(&is_omitted)
}
