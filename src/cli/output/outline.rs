//! A report in sections, for a terminal or for a comment on a pull request.

use super::markdown::{code_block, code_span};
use super::text::{count, printable};

/// GitHub takes 65,536 characters in a comment. The rest is left for what a workflow adds.
const MOST_BYTES: usize = 60_000;
/// In Markdown, so that one large manifest does not crowd out the other items.
const MOST_LINES: usize = 60;
const LONGEST_LINE: usize = 400;

pub struct Outline {
    /// The gravest first.
    pub sections: Vec<Section>,
    /// It holds no text of the user's.
    pub summary: String,
}

pub struct Section {
    pub title: &'static str,
    /// Whether Markdown hides it until it is clicked.
    pub is_folded: bool,
    pub items: Vec<Item>,
}

#[derive(Default)]
pub struct Item {
    /// A word before the subject.
    pub lead: &'static str,
    pub subject: String,
    /// Empty if there is only one.
    pub build: String,
    /// What is said of the subject. It holds no text of the user's.
    pub predicate: String,
    /// The clusters or policies that the predicate counts.
    pub names: String,
    pub reason: String,
    /// Lines of a list or a diff.
    pub lines: Vec<String>,
}

impl Outline {
    pub fn text(&self) -> String {
        let only_build = self.only_build();
        let mut out = only_build.map_or(String::new(), |it| format!("In {}\n\n", printable(it)));
        for section in self.sections.iter().filter(|it| !it.items.is_empty()) {
            for items in section
                .items
                .chunk_by(|a, b| a.build == b.build || only_build.is_some())
            {
                out += &match &*items[0].build {
                    build if build.is_empty() || only_build.is_some() => {
                        format!("{}\n", section.title)
                    }
                    build => format!("{} (in {})\n", section.title, printable(build)),
                };
                out.extend(items.iter().map(Item::text));
                out.push('\n');
            }
        }
        format!("{out}{}\n", self.summary)
    }

    /// The build of all items that have one, if that is the same.
    fn only_build(&self) -> Option<&str> {
        let items = self.sections.iter().flat_map(|it| &it.items);
        let mut builds = items.map(|it| &*it.build).filter(|it| !it.is_empty());
        builds.next().filter(|first| builds.all(|it| it == *first))
    }

    /// The summary, and then as many items as fit, in the order of the sections.
    pub fn markdown(&self) -> String {
        let mut out = format!("**{}**\n\n", self.summary);
        let only_build = self.only_build();
        out.extend(only_build.map(|it| format!("In {}\n\n", code_span(&shortened(it)))));
        let mut cuts = Vec::new();
        let mut is_full = false;
        for section in self.sections.iter().filter(|it| !it.items.is_empty()) {
            let (mut body, mut shown) = (String::new(), 0);
            let mut build = only_build.unwrap_or_default();
            for item in &section.items {
                // Deletions come first, and each of their objects matters.
                let mut text = item.markdown(if section.is_folded {
                    MOST_LINES
                } else {
                    10 * MOST_LINES
                });
                if !item.build.is_empty()
                    && std::mem::replace(&mut build, &item.build) != item.build
                {
                    text = format!("In {}\n\n{text}", code_span(&shortened(build)));
                }
                is_full |= out.len() + body.len() + text.len() > MOST_BYTES;
                if is_full {
                    break;
                }
                body += &text;
                shown += 1;
            }
            if shown < section.items.len() {
                let left_out = count(section.items.len() - shown, "item");
                cuts.push(format!("{left_out} of \"{}\"", section.title));
            }
            out += &section.around(&body);
        }
        if !cuts.is_empty() {
            out += &format!(
                "Cut to fit a comment: {}. `--format text` shows them.\n",
                cuts.join(", ")
            );
        }
        out
    }
}

impl Section {
    fn around(&self, body: &str) -> String {
        let (title, size) = (self.title, self.items.len());
        if body.is_empty() {
            String::new()
        } else if self.is_folded {
            format!("<details><summary>{title} ({size})</summary>\n\n{body}</details>\n\n")
        } else {
            format!("### {title}\n\n{body}")
        }
    }
}

impl Item {
    pub fn text(&self) -> String {
        let mut out = format!("  {}\n", self.headline(|text| printable(text).into()));
        let reason = (!self.reason.is_empty()).then_some(&self.reason);
        for line in reason.into_iter().chain(&self.lines) {
            out += &format!("    {}\n", printable(line));
        }
        out
    }

    fn headline(&self, quote: impl Fn(&str) -> String) -> String {
        let line = format!("{} {}", self.lead, quote(&self.subject));
        let mut line = line.trim_start().to_string();
        if !self.predicate.is_empty() {
            line += &format!(" {}", self.predicate);
        }
        if !self.names.is_empty() {
            line += &format!(": {}", quote(&self.names));
        }
        line
    }

    fn markdown(&self, most_lines: usize) -> String {
        let mut out = self.headline(|text| code_span(&shortened(text))) + "\n\n";
        let mut lines = Vec::new();
        if !self.reason.is_empty() {
            lines.push(format!("# {}", shortened(&self.reason)));
        }
        let mut size = 0;
        let fitting = self.lines.iter().take(most_lines).map(|it| shortened(it));
        let shown = Vec::from_iter(fitting.take_while(|line| {
            size += line.len();
            size < MOST_BYTES / 2
        }));
        let left_out = self.lines.len() - shown.len();
        lines.extend(shown);
        if left_out > 0 {
            lines.push(format!("# Cut to fit: {}.", count(left_out, "more line")));
        }
        if !lines.is_empty() {
            out += &code_block("diff", &lines);
            out.push('\n');
        }
        out
    }
}

fn shortened(line: &str) -> String {
    let line = printable(line);
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{} (cut)", &line[..end]),
        None => line.into(),
    }
}
