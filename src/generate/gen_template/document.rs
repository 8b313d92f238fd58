//! A PolicyGenTemplate as the plugin reads it.

use super::overlay::{SECTIONS, as_rewritten};
use crate::api::ocm::vocabulary::is_duration;
use crate::diagnostic::{Code, Report, Span, closest};
use crate::map;
use crate::yaml::{self, Node, Str};

/// The fields that both a template and its entries have.
const SHARED_FIELDS: [&str; 3] = ["remediationAction", "complianceType", "evaluationInterval"];

pub struct GenTemplate {
    pub name: Str,
    pub namespace: Str,
    /// The `matchExpressions` of its PlacementRule.
    pub expressions: Vec<Node>,
    pub mcp: Option<Str>,
    pub compliance_type: Str,
    /// The action, and the intervals while compliant and while not.
    pub settings: [Str; 3],
    pub entries: Vec<SourceEntry>,
}

/// An item of `sourceFiles`.
pub struct SourceEntry {
    pub file: Str,
    /// `None` if its objects are not wrapped.
    pub policy: Option<Str>,
    pub compliance_type: Option<Str>,
    /// What it sets of [`GenTemplate::settings`].
    pub settings: [Option<Str>; 3],
    /// Its `metadata` and its sections.
    pub overlay: Node,
}

/// What holds for a whole policy, in the order of [`GenTemplate::settings`].
pub(super) const SETTINGS: [&str; 3] = [
    "remediationAction",
    "evaluationInterval.compliant",
    "evaluationInterval.noncompliant",
];

impl GenTemplate {
    /// It is of no use if `report` gets an error.
    pub fn read(document: &Node, report: &mut Report) -> Self {
        let mut reader = Reader(report);
        reader.fields(
            document,
            &["apiVersion", "kind", "metadata", "spec", "status"],
        );
        let (metadata, spec) = (&document["metadata"], &document["spec"]);
        let own = [
            "bindingRules",
            "bindingExcludedRules",
            "mcp",
            "wrapInPolicy",
            "sourceFiles",
        ];
        reader.fields(spec, &[&own[..], &SHARED_FIELDS].concat());
        let wraps = &spec["wrapInPolicy"];
        let is_wrapped = wraps.is_null()
            || yaml::boolean(wraps.text()).unwrap_or_else(|| {
                reader.wrong_type(wraps, "a Boolean");
                true
            });
        let mut stated = reader.settings(spec).into_iter();
        let or =
            |stated: Option<Str>, default: &str| stated.unwrap_or(Str::new(default, document.span));
        let entries = &spec["sourceFiles"];
        if !entries.is_null() && !entries.is_list() {
            reader.wrong_type(entries, "a list");
        }
        let entries = entries.items().iter().filter(|it| !it.is_null());
        Self {
            name: reader.required(metadata, "name", document.span),
            namespace: reader.required(metadata, "namespace", document.span),
            expressions: reader.expressions(spec),
            mcp: reader.text(&spec["mcp"]).filter(|it| !it.is_empty()),
            compliance_type: or(reader.text(&spec["complianceType"]), "musthave"),
            settings: ["inform", "10m", "10s"].map(|it| or(stated.next().flatten(), it)),
            entries: Vec::from_iter(entries.map(|it| reader.entry(it, is_wrapped))),
        }
    }
}

struct Reader<'a>(&'a mut Report);

impl Reader<'_> {
    fn wrong_type(&mut self, node: &Node, expected: &str) {
        let error = Code::WrongType.at(
            node.span,
            format!("this takes {expected}, not {}", node.describe()),
        );
        self.0
            .push(error.help("check the indentation and the quotes"));
    }

    fn mapping(&mut self, node: &Node) {
        if !node.is_null() && !node.is_map() {
            self.wrong_type(node, "a mapping");
        }
    }

    fn fields(&mut self, mapping: &Node, known: &[&str]) {
        self.mapping(mapping);
        for entry in mapping
            .entries()
            .iter()
            .filter(|it| !known.contains(&&*it.key) && !it.value.is_null())
        {
            let help = match closest(&entry.key, known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "check the indentation; what an entry cannot set belongs in a source file of your own".into(),
            };
            let message = format!("a PolicyGenTemplate ignores `{}` here", entry.key);
            self.0
                .push(Code::NoEffect.at(entry.key_span, message).help(help));
        }
    }

    /// kustomize has respelt a number before the plugin reads it as text.
    fn text(&mut self, node: &Node) -> Option<Str> {
        if !node.non_null()?.is_scalar() {
            self.wrong_type(node, "text");
            return None;
        }
        let text = as_rewritten(node).canonical().into_owned();
        if node.is_number() && text != node.text() {
            let warning =
                Code::NumberChanged.at(node.span, format!("`{}` becomes `{text}`", node.text()));
            self.0.push(warning.help("put it in quotes"));
        }
        Some(Str::new(text, node.span))
    }

    fn required(&mut self, mapping: &Node, key: &str, place: Span) -> Str {
        if mapping[key].is_empty() {
            let error =
                Code::MissingField.at(mapping.span.or(place), format!("`{key}` is missing"));
            self.0.push(error.help("add it"));
        }
        self.text(&mapping[key]).unwrap_or(Str::new("", place))
    }

    fn settings(&mut self, mapping: &Node) -> [Option<Str>; 3] {
        let intervals = &mapping["evaluationInterval"];
        self.fields(intervals, &["compliant", "noncompliant"]);
        let [compliant, noncompliant] = ["compliant", "noncompliant"].map(|key| {
            let interval = self.text(&intervals[key])?;
            let is_valid = matches!(&**interval, "never" | "watch" | "0")
                || (!interval.is_empty() && is_duration(&interval));
            if !is_valid {
                let error = Code::InvalidValue.at(
                    interval.span,
                    format!("`{interval}` is not a valid `evaluationInterval`"),
                );
                self.0
                    .push(error.help("write `watch`, `never` or a duration such as `30s`"));
            }
            Some(interval)
        });
        [
            self.text(&mapping["remediationAction"]),
            compliant,
            noncompliant,
        ]
    }

    /// The pairs of a mapping as text, in the order of their keys. A null is empty.
    fn pairs(&mut self, mapping: &Node) -> Node {
        self.mapping(mapping);
        let mut entries = mapping.entries().to_vec();
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        for entry in &mut entries {
            entry.value = Node::from(
                &self
                    .text(&entry.value)
                    .unwrap_or(Str::new("", entry.key_span)),
            );
        }
        Node::map(entries).at(mapping.span)
    }

    fn expressions(&mut self, spec: &Node) -> Vec<Node> {
        let [rules, exclusions] =
            ["bindingRules", "bindingExcludedRules"].map(|it| self.pairs(&spec[it]));
        for excluded in exclusions.entries() {
            if rules
                .get(&excluded.key)
                .is_some_and(|it| excluded.value.is_empty() || *it == excluded.value)
            {
                let message = format!(
                    "`{}` is both required and excluded, so no cluster matches",
                    excluded.key
                );
                self.0.push(
                    Code::ConflictingFields
                        .at(excluded.key_span, message)
                        .help("remove one"),
                );
            }
        }
        let mut expressions = Vec::new();
        for (pairs, operators) in [
            (rules, ["In", "Exists"]),
            (exclusions, ["NotIn", "DoesNotExist"]),
        ] {
            for rule in pairs.entries() {
                let values = rule
                    .value
                    .text()
                    .split(',')
                    .map(|it| Node::from(it).at(rule.value.span));
                let expression = map! {
                    "key" => Node::from(&rule.key).at(rule.key_span),
                    "operator" => operators[usize::from(rule.value.is_empty())],
                    "values" => (!rule.value.is_empty()).then(|| Node::list(values)),
                };
                expressions.push(expression.at(rule.key_span));
            }
        }
        expressions
    }

    fn entry(&mut self, entry: &Node, is_wrapped: bool) -> SourceEntry {
        self.fields(
            entry,
            &[
                &["fileName", "policyName", "metadata"][..],
                &SHARED_FIELDS,
                &SECTIONS,
            ]
            .concat(),
        );
        let written = &entry["metadata"];
        self.fields(written, &["name", "namespace", "labels", "annotations"]);
        let metadata = map! {
            "name" => self.text(&written["name"]).as_ref(),
            "namespace" => self.text(&written["namespace"]).as_ref(),
            "labels" => self.pairs(&written["labels"]),
            "annotations" => self.pairs(&written["annotations"]),
        };
        let sections = entry.filtered(|it| SECTIONS.contains(&&*it.key));
        sections.children().for_each(|it| self.mapping(it));
        let policy = self.text(&entry["policyName"]);
        SourceEntry {
            file: self.required(entry, "fileName", entry.span),
            policy: policy.filter(|it| is_wrapped && !it.is_empty()),
            compliance_type: self.text(&entry["complianceType"]),
            settings: self.settings(entry),
            overlay: as_rewritten(&sections).with("metadata", metadata),
        }
    }
}
