//! Writing block YAML with the bytes of Go's yaml.v3, except where those would not read back.

use super::key_order;
use super::kind::Kind;
use super::node::{Entry, Node};
use super::style::{Style, double_quoted, needs_quotes, style};

/// A longer key needs the explicit `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

/// A node as a document without `---`.
pub fn emit(node: &Node) -> String {
    let mut out = String::new();
    Emitter::new(&mut out).value(node, 0, 0);
    out
}

/// A node as the controllers write it for a template. That indents by two, and has yaml.v3's bytes
/// even where they do not read back.
pub fn emit_for_template(node: &Node) -> String {
    let mut out = String::new();
    let mut emitter = Emitter::new(&mut out);
    (emitter.is_for_template, emitter.step) = (true, 2);
    let indent = if node.is_string() { 2 } else { 0 };
    emitter.value(node, indent, 0);
    out
}

/// A node as a source that people will edit. It indents by two, and keeps the order of the keys.
pub fn emit_source(node: &Node) -> String {
    let mut out = String::new();
    let mut emitter = Emitter::new(&mut out);
    (emitter.keeps_order, emitter.step) = (true, 2);
    emitter.value(node, 0, 0);
    out
}

/// Appends a `---` line and the node.
pub fn emit_document(node: &Node, out: &mut String) {
    out.push_str("---\n");
    Emitter::new(out).value(node, 0, 0);
}

/// Appends the node as an item of a block list whose dashes stand at `indent`.
pub fn emit_item(node: &Node, indent: usize, out: &mut String) {
    let mut emitter = Emitter::new(out);
    emitter.pad(indent);
    emitter.item(node, indent);
}

/// A node on one line, in flow style and its own order of keys.
pub fn emit_line(node: &Node) -> String {
    if node.is_map() {
        let pair =
            |entry: &Entry| format!("{}: {}", flow_string(&entry.key), emit_line(&entry.value));
        let pairs: Vec<String> = node.entries().iter().map(pair).collect();
        format!("{{{}}}", pairs.join(", "))
    } else if node.is_list() {
        let items: Vec<String> = node.items().iter().map(emit_line).collect();
        format!("[{}]", items.join(", "))
    } else if node.is_string() {
        flow_string(node.text())
    } else {
        node.canonical().into()
    }
}

/// More characters are syntax in flow style than in a block.
fn flow_string(text: &str) -> String {
    if !needs_quotes(text) && !text.contains([',', '?', ':', '[', ']', '{', '}']) {
        return text.into();
    }
    let mut out = String::new();
    double_quoted(text, &mut out);
    out
}

struct Emitter<'out, 'node> {
    out: &'out mut String,
    /// The sorted entries of every open mapping, in one allocation.
    sorted: Vec<&'node Entry>,
    is_for_template: bool,
    keeps_order: bool,
    /// The width of one level of indent.
    step: usize,
}

impl<'out, 'node> Emitter<'out, 'node> {
    fn new(out: &'out mut String) -> Self {
        Self {
            out,
            sorted: Vec::new(),
            is_for_template: false,
            keeps_order: false,
            step: 4,
        }
    }

    fn pad(&mut self, mut width: usize) {
        const SPACES: &str = "                                                                ";
        while width > 0 {
            let step = width.min(SPACES.len());
            self.out.push_str(&SPACES[..step]);
            width -= step;
        }
    }

    /// Writes a node from the current column to the end of its last line. Further lines start at
    /// `indent`; `parent` is the indent of the collection that holds it.
    fn value(&mut self, node: &'node Node, indent: usize, parent: usize) {
        if !node.entries().is_empty() {
            return self.mapping(node, indent);
        }
        if !node.items().is_empty() {
            for (index, item) in node.items().iter().enumerate() {
                if index > 0 {
                    self.pad(indent);
                }
                self.item(item, indent);
            }
            return;
        }
        match node.kind() {
            Kind::List => self.out.push_str("[]"),
            Kind::Map | Kind::FixedMap => self.out.push_str("{}"),
            Kind::Timestamp if !node.is_unstable_timestamp() => self.out.push_str(node.text()),
            _ if !node.is_string() => self.out.push_str(&node.canonical()),
            _ => match style(node.text()) {
                Style::Literal if indent > parent => {
                    return self.literal(node.text(), indent, parent);
                }
                style => self.string(node.text(), style),
            },
        }
        self.out.push('\n');
    }

    fn item(&mut self, node: &'node Node, indent: usize) {
        self.out.push_str("- ");
        self.value(node, indent + 2, indent);
    }

    fn mapping(&mut self, node: &'node Node, indent: usize) {
        let first = self.sorted.len();
        self.sorted.extend(node.entries());
        if (node.kind() == Kind::Map && !self.keeps_order) || self.is_for_template {
            self.sorted[first..].sort_unstable_by(|a, b| key_order::compare(&a.key, &b.key));
        }
        for index in first..self.sorted.len() {
            if index > first {
                self.pad(indent);
            }
            self.entry(self.sorted[index], indent);
        }
        self.sorted.truncate(first);
    }

    fn entry(&mut self, Entry { key, value, .. }: &'node Entry, indent: usize) {
        let inner = (indent / self.step + 1) * self.step;
        let is_block = value.children().next().is_some();
        if key.len() > LONGEST_SIMPLE_KEY {
            self.out.push_str("? ");
            self.string(key, style(key));
            self.out.push('\n');
            self.pad(indent);
            self.out.push(':');
            self.pad(if is_block { inner - indent - 1 } else { 1 });
        } else {
            self.string(key, style(key));
            if is_block {
                self.out.push_str(":\n");
                self.pad(inner);
            } else {
                self.out.push_str(": ");
            }
        }
        self.value(value, inner, indent);
    }

    fn string(&mut self, text: &str, style: Style) {
        match style {
            Style::Plain => self.out.push_str(text),
            _ if self.is_for_template && text == "<<" => self.out.push_str(text),
            Style::Single => self.out.extend(["'", &text.replace('\'', "''"), "'"]),
            Style::Double | Style::Literal => double_quoted(text, self.out),
        }
    }

    fn literal(&mut self, text: &str, indent: usize, parent: usize) {
        self.out.push('|');
        if text.starts_with([' ', '\n']) || (text.starts_with('\t') && !self.is_for_template) {
            self.out.push_str(&(indent - parent).to_string());
        }
        match text.as_bytes() {
            [.., b'\n', b'\n'] => self.out.push_str("+\n"),
            [.., b'\n'] => self.out.push('\n'),
            _ => self.out.push_str("-\n"),
        }
        // yaml.v3 lets a leading line break end the header's line, which loses it.
        let text = match text.strip_prefix('\n') {
            Some(rest) if self.is_for_template => rest,
            _ => text,
        };
        for line in text.split_terminator('\n') {
            if !line.is_empty() {
                self.pad(indent);
            }
            self.out.extend([line, "\n"]);
        }
    }
}
