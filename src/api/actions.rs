//! The Go template actions of a text, and which of their words may be a secret's value.
//!
//! The text need not be a valid template, as a password may have braces in it, and it has the hub's
//! actions and the cluster's at once. `template::lexer` reads one kind, and only after a rewrite.

use std::ops::Range;

/// What these functions are given says where to read, and is no value.
const READERS: [&str; 6] = [
    "fromSecret",
    "copySecretData",
    "fromConfigMap",
    "copyConfigMapData",
    "fromClusterClaim",
    "lookup",
];

/// The literals that these are given are keys.
const SELECTORS: [&str; 4] = ["index", "get", "hasKey", "pluck"];

/// The words that start a block, which `end` closes.
const OPENERS: [&str; 5] = ["if", "range", "with", "define", "block"];

const KEYWORDS: [&str; 8] = [
    "if", "else", "end", "range", "with", "define", "break", "continue",
];

/// A shorter number is a width or a position.
const SHORTEST_NUMBER: usize = 3;

#[derive(Default)]
pub struct Action<'a> {
    pub range: Range<usize>,
    pub is_comment: bool,
    /// Its first word, after any `hub`.
    pub first_word: &'a str,
    /// Its keywords, functions and fields, such as `if`, `lookup` and `.Object.spec`.
    pub words: Vec<&'a str>,
    /// The variables that it sets.
    pub assigned: Vec<&'a str>,
    /// The variables that its result may be made of. `.` stands for the dot and its fields.
    pub variables: Vec<&'a str>,
    /// The strings, without their quotes, and the numbers that its result may be made of.
    pub literals: Vec<Range<usize>>,
    pub calls_reader: bool,
}

impl Action<'_> {
    /// 1 if it starts a block, -1 if it ends one, and otherwise 0.
    pub fn nesting(&self) -> isize {
        isize::from(OPENERS.contains(&self.first_word)) - isize::from(self.first_word == "end")
    }

    pub fn is_for_hub(&self) -> bool {
        self.words.first().is_some_and(|it| *it == "hub")
    }

    pub fn prints(&self) -> bool {
        !self.is_comment && self.assigned.is_empty() && !KEYWORDS.contains(&self.first_word)
    }

    /// What must be hidden if its result goes into a Secret. An action that has no literal, no
    /// variable and no reader may be a password that happens to be in braces.
    pub fn values(&self) -> Vec<Range<usize>> {
        let is_only_words = self.literals.is_empty() && self.variables.is_empty();
        if self.prints() && is_only_words && !self.calls_reader {
            return vec![self.range.clone()];
        }
        self.literals.clone()
    }
}

/// The actions of a text; `None` if one is not closed.
pub fn actions_in(text: &str) -> Option<Vec<Action<'_>>> {
    let (mut actions, mut at) = (Vec::new(), 0);
    while let Some(offset) = text[at..].find("{{") {
        let action = read_action(text, at + offset)?;
        at = action.range.end;
        actions.push(action);
    }
    Some(actions)
}

/// The call within an action, or within a pair of its parentheses.
#[derive(Clone, Copy, Default)]
struct Call<'a> {
    /// Empty until its name has been read.
    function: &'a str,
    is_within_reader: bool,
}

impl Call<'_> {
    fn is_read(self) -> bool {
        self.is_within_reader || READERS.contains(&self.function)
    }
}

fn read_action(text: &str, start: usize) -> Option<Action<'_>> {
    let mut action = Action::default();
    let mut calls = vec![Call::default()];
    // The hub's actions may stand within the cluster's.
    let mut open_braces = 0;
    let mut at = start;
    loop {
        let rest = &text[at..];
        let call = *calls.last()?;
        let is_read = call.is_read();
        let is_value = !is_read && !SELECTORS.contains(&call.function);
        let inner = Call {
            function: "",
            is_within_reader: is_read,
        };
        let length = match rest.chars().next()? {
            '{' if rest.starts_with("{{") => {
                open_braces += 1;
                calls.push(inner);
                2
            }
            '}' if rest.starts_with("}}") => {
                open_braces -= 1;
                if open_braces == 0 {
                    action.range = start..at + 2;
                    return Some(action);
                }
                calls.pop();
                2
            }
            '/' if rest.starts_with("/*") => {
                action.is_comment = true;
                let length = rest[2..].find("*/")? + 4;
                action.literals.push(at + 2..at + length - 2);
                length
            }
            '"' | '`' => {
                let length = length_of_string(rest)?;
                if is_value && length > 2 {
                    action.literals.push(at + 1..at + length - 1);
                    // An action of the hub within the string may print a variable.
                    let words = rest[..length].split(|c| !is_in_word(c) || c == '.');
                    action
                        .variables
                        .extend(words.filter(|it| it.starts_with('$')));
                }
                length
            }
            '\'' if rest.get(2..3) == Some("'") => 3,
            '(' => {
                calls.push(inner);
                1
            }
            ')' => {
                calls.pop();
                1
            }
            '|' => {
                calls.last_mut()?.function = "";
                1
            }
            '=' => {
                action.assigned.append(&mut action.variables);
                1
            }
            first if is_in_word(first) => {
                let word = rest.split(|c| !is_in_word(c)).next()?;
                let follows_call = text[..at].ends_with(')');
                if first.is_alphabetic() || (first == '.' && !follows_call) {
                    action.words.push(word);
                }
                match first {
                    '$' if !is_read => action.variables.extend(word.split('.').next()),
                    '.' if !is_read && !follows_call => action.variables.push("."),
                    '0'..='9' if is_value && word.len() >= SHORTEST_NUMBER => {
                        action.literals.push(at..at + word.len());
                    }
                    _ if first.is_alphabetic() && word != "hub" => {
                        action.note_function(word, &mut calls.last_mut()?.function);
                    }
                    _ => {}
                }
                word.len()
            }
            other => other.len_utf8(),
        };
        at += length;
    }
}

impl<'a> Action<'a> {
    fn note_function(&mut self, word: &'a str, callee: &mut &'a str) {
        if self.first_word.is_empty() {
            self.first_word = word;
        }
        if callee.is_empty() && !KEYWORDS.contains(&word) {
            *callee = word;
            self.calls_reader |= READERS.contains(&word);
        }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || "$._".contains(c)
}

/// Of the string that a text starts with. An action of the hub within it has quotes of its own.
fn length_of_string(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += match &bytes[at..] {
            [b'\\', ..] if bytes[0] == b'"' => 2,
            [b'{', b'{', b'h', b'u', b'b', ..] => text[at..].find("}}")? + 2,
            _ => 1,
        };
    }
    Some(at + 1)
}
