//! The cluster's part: the templates of a ConfigurationPolicy or an OperatorPolicy.

use super::hub::{Surroundings, disables_templates, mentions};
use super::plain;
use super::received::{Managed, PartialResult, Remark, refused};
use crate::api::ocm::api::{POLICY_GROUP, RAW_TEMPLATES};
use crate::api::ocm::configuration_policy::ObjectTemplate;
use crate::api::ocm::release::Release;
use crate::api::secret;
use crate::fleet::snapshot::ClusterView;
use crate::template::{
    self, Concern, Dialect, ENCRYPTED, HOLE, Outcome, Resolution, Template, Value,
};
use crate::yaml::{Entry, Node};

pub(super) struct ManagedSide<'a> {
    pub surroundings: Surroundings<'a>,
    pub export: &'a dyn ClusterView,
    /// The definition before the hub, and after it.
    written: &'a Node,
    pub object: &'a Node,
    pub decrypts: bool,
    pub remarks: Vec<Remark>,
    pub partial: Option<PartialResult>,
}

impl<'a> ManagedSide<'a> {
    pub fn new(
        surroundings: Surroundings<'a>,
        export: &'a dyn ClusterView,
        written: &'a Node,
        object: &'a Node,
        decrypts: bool,
    ) -> Self {
        Self {
            surroundings,
            export,
            written,
            object,
            decrypts,
            remarks: Vec::new(),
            partial: None,
        }
    }

    pub fn resolve(&mut self) -> Outcome<Managed> {
        let is_configuration = self.object.is_a(POLICY_GROUP, "ConfigurationPolicy");
        if !is_configuration && !self.object.is_a(POLICY_GROUP, "OperatorPolicy") {
            return Outcome::Done(Managed::Unchanged);
        }
        if let Some(release) = self.surroundings.release
            && let Some((field, needed)) = Release::later_fields(self.object)
                .into_iter()
                .find(|it| it.1 > release)
        {
            return refused(
                needed
                    .lacking(&format!("the field `{}`", field.key), release)
                    .0,
            );
        }
        let has_hub_action = |node: &Node| node.text().contains(Dialect::Hub.opening());
        if !disables_templates(self.object) && self.object["spec"].any(&has_hub_action) {
            let why = "a hub template reaches the cluster, which only an add-on there can resolve";
            return Outcome::Undetermined(why.into());
        }
        if is_configuration {
            self.configuration()
        } else {
            self.operator()
        }
    }

    fn configuration(&mut self) -> Outcome<Managed> {
        let spec = &self.object["spec"];
        let (raw, resolves) = (&spec[RAW_TEMPLATES], !disables_templates(self.object));
        // With templates disabled, the controller does not read the raw text at all.
        if raw.is_empty() || !resolves {
            let items = spec["object-templates"].items();
            let entries = items
                .iter()
                .map(|item| self.entry(ObjectTemplate(item), resolves))
                .collect();
            self.explain_needs(items);
            return Outcome::Done(Managed::Objects(entries));
        }
        let public = raw
            .is_secret()
            .then(|| self.written["spec"][RAW_TEMPLATES].text().into());
        let template = self.parse(raw.text().into(), public, Dialect::Managed);
        let (outcome, partial) = if plain::is_plain(raw.text()) {
            let setting = self.surroundings.setting(self.export, Value::missing());
            self.conclude(plain::read(&template, &setting))
        } else {
            self.run(&template, Value::missing())
        };
        let entries = partial.as_ref().map(|partial| partial.entries.items());
        self.explain_needs(entries.unwrap_or_default());
        self.partial = partial;
        outcome.and_then(|list| {
            let list = list.unwrap_or_default();
            if list.is_null()
                || (list.is_list()
                    && list
                        .items()
                        .iter()
                        .all(|item| item.is_map() || item.is_null()))
            {
                let items = list.items().iter().filter(|item| item.is_map());
                return Outcome::Done(Managed::Objects(
                    items
                        .map(|item| self.entry(ObjectTemplate(item), false))
                        .collect(),
                ));
            }
            let message = "object-templates-raw does not give a list of entries";
            let note = Concern::Failure.note(message, "start each entry with `- complianceType:`");
            self.remarks.push(Remark {
                note,
                span: self.written["spec"][RAW_TEMPLATES].span,
            });
            refused(message)
        })
    }

    fn operator(&mut self) -> Outcome<Managed> {
        self.decrypts = false;
        let mut fields = Vec::new();
        let mut first_trouble = None;
        for name in ["versions", "subscription", "operatorGroup"] {
            let value = &self.object["spec"][name];
            if value.is_null() && name != "versions" {
                continue;
            }
            let outcome = match self.template_of(value, Dialect::Managed) {
                Some(template) if !disables_templates(self.object) => {
                    self.run(&template, Value::missing()).0
                }
                _ => Outcome::Done(Some(value.clone())),
            };
            match outcome.map(Option::unwrap_or_default) {
                Outcome::Done(value) if name == "versions" => {
                    fields.push(Entry::new(name, split_versions(&value)))
                }
                Outcome::Done(value) => fields.push(Entry::new(name, value)),
                _ if matches!(first_trouble, Some(Outcome::Failed(_))) => {}
                trouble => first_trouble = Some(trouble),
            }
        }
        self.explain_needs(&[]);
        first_trouble
            .unwrap_or(Outcome::Done(Node::map(fields)))
            .map(Managed::Operator)
    }

    /// The template that a part of the object is, if it has anything to resolve.
    pub fn template_of(&self, part: &Node, dialect: Dialect) -> Option<Template> {
        let is_marked =
            |text: &str| text.contains("{{") || (self.decrypts && text.contains(ENCRYPTED));
        if !part.any(&|node| {
            is_marked(node.text()) || node.entries().iter().any(|entry| is_marked(&entry.key))
        }) {
            return None;
        }
        let public = part
            .any(&Node::is_secret)
            .then(|| Template::text_of(&secret::hide(part)));
        Some(self.parse(Template::text_of(part), public, dialect))
    }

    fn parse(&self, text: String, public: Option<String>, dialect: Dialect) -> Template {
        let text = if self.decrypts {
            template::decrypt(&text)
        } else {
            text
        };
        Template::with_secrets(text, dialect, public)
    }

    /// The outcome and its partial result.
    pub fn run(
        &mut self,
        template: &Template,
        context: Value,
    ) -> (Outcome<Option<Node>>, Option<PartialResult>) {
        let resolution = template.resolve(&self.surroundings.setting(self.export, context));
        self.conclude(resolution)
    }

    fn conclude(
        &mut self,
        resolution: Resolution<Node>,
    ) -> (Outcome<Option<Node>>, Option<PartialResult>) {
        self.remarks
            .extend(resolution.notes.into_iter().map(Remark::from));
        let has_own_key = self
            .written
            .annotations()
            .get("policy.open-cluster-management.io/encryption-iv");
        if has_own_key.is_some() && mentions(self.written, ENCRYPTED) {
            return (
                Outcome::Undetermined("it has values that were encrypted elsewhere".into()),
                None,
            );
        }
        let partial = resolution.partial.map(|entries| PartialResult {
            entries,
            has_guessed: resolution.has_guessed,
        });
        (resolution.outcome, partial)
    }

    /// Of the objects that the templates cannot do without, keeps those that these entries make.
    fn explain_needs(&mut self, items: &[Node]) {
        self.remarks.retain_mut(|remark| {
            let Concern::Needs(needed) = &remark.note.concern else {
                return true;
            };
            // One that is templated itself is more likely a change to what is there already.
            let makes_it = |entry: ObjectTemplate| {
                let is_templated = mentions(entry.0, "{{") || mentions(entry.0, HOLE);
                !is_templated && !entry.is_must_not_have() && entry.object().identity() == **needed
            };
            remark.note.message = format!(
                "this template fails until the {} `{}/{}` exists, which its own \
                ConfigurationPolicy asks for",
                needed.kind, needed.namespace, needed.name
            );
            remark.note.help = "create it in a policy that this one depends on, or read it with \
                `lookup`, which allows for its absence"
                .into();
            items.iter().map(ObjectTemplate).any(makes_it)
        });
    }
}

fn split_versions(versions: &Node) -> Node {
    let mut split = Vec::new();
    for item in versions.items() {
        for version in item
            .text()
            .split(',')
            .map(str::trim)
            .filter(|version| !version.is_empty())
        {
            let version = Node::from(version);
            split.push(if item.is_secret() {
                version.into_secret()
            } else {
                version
            });
        }
    }
    Node::list(split)
}
