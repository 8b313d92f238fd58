//! One resolution from start to end: write, rewrite, parse, run and read back.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::control::Program;
use super::dialect::{Dialect, HOLE};
use super::evaluate::{Machine, Stop};
use super::fault::Fault;
use super::functions::HUB_FIELD_HELP;
use super::host::{Host, Setting};
use super::note::{Concern, Note, Place, redact};
use super::output::Output;
use super::output_cache::OutputCache;
use super::syntax::Tree;
use super::{opaque, parser, readback, rewrite, series, steps};
use crate::api::ocm::release::Release;
use crate::api::secret;
use crate::diagnostic::overlaps;
use crate::yaml::{self, Kind, Node, Version};

/// Roughly, in bytes, with the text around its place.
const NOTE_SIZE: usize = 1024;

/// The release that added a function, its name, and where a template first calls it.
type FirstCall = (Release, &'static str, Range<usize>);

/// A template that is ready to be resolved, any number of times.
pub struct Template {
    dialect: Dialect,
    text: String,
    pub(super) tree: Tree,
    /// The parts of the text that came from a Secret, in order.
    secrets: Vec<Range<usize>>,
    syntax_errors: Vec<Note>,
    calls: OnceCell<Vec<FirstCall>>,
    rewriting_notes: Vec<Note>,
    output_cache: RefCell<OutputCache>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Parse,
    Execute,
    /// Reading the output back.
    Yaml,
    /// Anything else before or after the template itself.
    Object,
    /// An entry lacks its kind, its name or its namespace. Only this does not stop pruning.
    Incomplete,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Parse => "parse",
            Self::Execute => "execute",
            Self::Yaml => "yaml",
            Self::Object | Self::Incomplete => "object",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub stage: Stage,
    pub message: String,
}

/// What the real controller comes to.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome<T> {
    Done(T),
    Failed(Failure),
    Undetermined(String),
}

impl<T> Outcome<T> {
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Outcome<U>) -> Outcome<U> {
        match self {
            Self::Done(result) => next(result),
            Self::Failed(failure) => Outcome::Failed(failure),
            Self::Undetermined(why) => Outcome::Undetermined(why),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        self.and_then(|result| Outcome::Done(change(result)))
    }

    /// Why it is undetermined, if it is.
    pub fn doubt(&self) -> Option<&str> {
        match self {
            Self::Undetermined(why) => Some(why),
            _ => None,
        }
    }
}

pub struct Resolution<T> {
    /// `None` within it if `skipObject` drops the object.
    pub outcome: Outcome<Option<T>>,
    /// The result, or else an approximation with [`HOLE`] for what is unknown or wrong.
    pub partial: Option<T>,
    /// Whether the partial result follows one of several ways through the template.
    pub has_guessed: bool,
    pub notes: Vec<Note>,
}

impl Template {
    /// The text of an object, as the controllers write it before they resolve it.
    pub fn text_of(object: &Node) -> String {
        // It has been through JSON, which has no dates.
        let as_string = |node: &Node| (node.kind() == Kind::Timestamp).then(|| node.text().into());
        opaque::as_emitted(yaml::emit_for_template(&object.map_scalars(&as_string)))
    }

    pub fn new(text: String, dialect: Dialect) -> Self {
        Self::with_secrets(text, dialect, None)
    }

    /// A template of which each line that is not also in `public` counts as secret.
    pub fn with_secrets(text: String, dialect: Dialect, public: Option<String>) -> Self {
        let (text, rewriting_notes) = rewrite::rewrite(text, dialect);
        let secrets = match public {
            Some(public) => secret_lines(&text, &rewrite::rewrite(public, dialect).0),
            None => Vec::new(),
        };
        let (tree, syntax_errors) = parser::parse(&text, dialect, &secrets);
        let output_cache = RefCell::default();
        Self {
            dialect,
            text,
            tree,
            secrets,
            syntax_errors,
            calls: OnceCell::new(),
            rewriting_notes,
            output_cache,
        }
    }

    /// The result as data.
    pub fn resolve(&self, setting: &Setting) -> Resolution<Node> {
        self.resolve_with(setting, opaque::are_contained, |output| {
            // The cache is kept with the template, so a tree in it must not be much larger than that.
            if output.bytes.len() <= 4 * self.text.len() + 4096
                && let Some(node) = self.output_cache.borrow_mut().read(output)
            {
                // It shares its structure with the cached tree.
                series::add(0, output.bytes.len());
                return Ok(node);
            }
            let node = readback::read(output, Version::Usual)?;
            series::add(0, series::size_of_tree(&node));
            Ok(node)
        })
    }

    /// The same for a text without actions, which the controller reads as Kubernetes does.
    pub fn read_plain(&self, setting: &Setting) -> Resolution<Node> {
        self.resolve_with(setting, opaque::are_contained, |output| {
            let node = readback::read(output, Version::Kubernetes)?;
            series::add(0, series::size_of_tree(&node));
            Ok(node)
        })
    }

    /// The result as text, in which no secret is marked.
    pub fn render(&self, setting: &Setting) -> Resolution<Vec<u8>> {
        self.resolve_with(setting, |_, _, _| false, |output| Ok(output.bytes.clone()))
    }

    fn resolve_with<T: Clone>(
        &self,
        setting: &Setting,
        contains_stand_ins: fn(&Output, &T, Dialect) -> bool,
        read: impl Fn(&Output) -> Result<T, Note>,
    ) -> Resolution<T> {
        let mut machine = Machine {
            host: Host::new(setting, self.dialect),
            output: Output::default(),
            failure: None,
            has_guessed: false,
            variables: Vec::new(),
            first_variable: 0,
            depth: 0,
        };
        machine.output.bytes.reserve(self.text.len());
        // What runs after a syntax error serves only to find further mistakes.
        let syntax_errors = self.syntax_errors_in(setting.release);
        machine.host.may_be_ignored = !syntax_errors.is_empty();
        let program = Program {
            text: &self.text,
            tree: &self.tree,
            secrets: &self.secrets,
        };
        let ending = program.run(&mut machine);
        let Machine {
            host,
            output,
            failure,
            has_guessed,
            ..
        } = machine;
        let (is_skipped, mut doubt) = (host.is_skipped, host.doubt.as_deref().map(String::from));
        if doubt.is_none() && self.text.contains(HOLE) {
            doubt = Some("the hub's result is undetermined".into());
        }
        let mut notes = host.into_notes();
        let mut failure = match syntax_errors.split_first() {
            Some((first, others)) => {
                notes.extend_from_slice(others);
                Some((Stage::Parse, first.clone()))
            }
            None => failure.map(|note| (Stage::Execute, note)),
        };
        if let Some((Stage::Execute, failed)) = &mut failure {
            self.blame_field_of_hub(failed, &mut notes);
        }
        merge_foreign(failure.as_mut().map(|(_, note)| note), &mut notes);
        let mut partial = None;
        let mut result = ending.map(|()| read(&output));
        if let Ok(first) = &mut result
            && secret::has_stand_in(&output.bytes)
            && !first
                .as_ref()
                .is_ok_and(|it| contains_stand_ins(&output, it, self.dialect))
        {
            *first = read(&opaque::given_up(&output));
            doubt.get_or_insert_with(|| secret::WHY_WITHHELD.into());
        }
        let reason_size = doubt.as_ref().map_or(0, String::len);
        series::add(steps::taken(), notes.len() * NOTE_SIZE + reason_size);
        match result {
            Ok(_) if let Err(Fault::Error(note)) = series::check() => {
                failure.get_or_insert((Stage::Execute, *note));
            }
            Ok(Ok(result)) => partial = Some(result),
            Ok(Err(note)) if failure.is_none() && doubt.is_none() => {
                failure = Some((Stage::Yaml, note))
            }
            Ok(Err(_)) | Err(Stop::Failed | Stop::Ended) => {}
        }
        for note in notes
            .iter_mut()
            .chain(failure.as_mut().map(|(_, note)| note))
        {
            self.finish(note, setting);
        }
        let mut rewriting_notes = self.rewriting_notes.clone();
        let joins = |note: &Note| note.concern == Concern::JoinedLines;
        if partial.is_some() && doubt.is_none() && self.dialect != Dialect::Hub {
            rewriting_notes.retain(|note| !joins(note));
        }
        let outcome = match (failure, doubt) {
            (Some((stage, note)), _) => {
                let message = note.message.clone();
                if stage != Stage::Yaml || !rewriting_notes.iter().any(joins) {
                    notes.push(note);
                }
                Outcome::Failed(Failure { stage, message })
            }
            (None, _) if is_skipped => {
                notes.clear();
                Outcome::Done(None)
            }
            (None, Some(why)) => Outcome::Undetermined(why),
            (None, None) => Outcome::Done(partial.clone()),
        };
        notes.extend(rewriting_notes);
        Resolution {
            outcome,
            partial,
            has_guessed,
            notes,
        }
    }

    /// A function that a release lacks keeps the text from being parsed there.
    fn syntax_errors_in(&self, release: Option<Release>) -> Vec<Note> {
        let mut errors = self.syntax_errors.clone();
        if let Some(release) = release.filter(|it| *it < Release::ALL_FUNCTIONS) {
            let calls = self.calls.get_or_init(|| self.first_calls());
            for (needed, name, at) in calls.iter().filter(|it| it.0 > release) {
                let (message, help) = needed.lacking(&format!("the function `{name}`"), release);
                errors.push(Concern::Syntax.note(message, help).at(at.clone()));
            }
        }
        errors
    }

    fn first_calls(&self) -> Vec<FirstCall> {
        let (mut calls, mut seen) = (Vec::new(), FxHashSet::default());
        self.tree.visit_calls(&mut |at, name, _| {
            if seen.insert(name) {
                let release = Release::of_function(name, self.dialect == Dialect::Hub);
                calls.push((release, name, at.clone()));
            }
        });
        calls
    }

    /// Merges a note on a hub-only field into the failure of the same action, which it causes.
    fn blame_field_of_hub(&self, failed: &mut Note, notes: &mut Vec<Note>) {
        let is_cause = |note: &Note| {
            let between = self.text.get(failed.at.start..note.at.start);
            note.help == HUB_FIELD_HELP && between.is_some_and(|text| !text.contains("}}"))
        };
        if let Some(index) = notes.iter().position(is_cause) {
            let cause = notes.remove(index);
            failed.message += &format!(", as {}", cause.message);
            failed.help = cause.help;
        }
    }

    fn finish(&self, note: &mut Note, setting: &Setting) {
        *note.place = Place::new(&self.text, &note.at);
        if overlaps(&self.secrets, &note.at) && !setting.shows_secrets {
            note.message = redact(&note.message);
        }
    }
}

/// Many actions that look like another program's have one cause, so only the first is reported.
fn merge_foreign(failure: Option<&mut Note>, notes: &mut Vec<Note>) {
    const FEWEST: usize = 3;
    let failure = failure.filter(|it| it.may_be_foreign);
    let foreign = notes.iter().filter(|it| it.may_be_foreign).count();
    if foreign + usize::from(failure.is_some()) < FEWEST {
        return;
    }
    let is_error = |it: &mut Note| it.may_be_foreign || it.concern == Concern::Mistake;
    let mut others = Vec::from_iter(notes.extract_if(.., is_error));
    others.sort_by_key(|it| !it.may_be_foreign);
    let first = failure.unwrap_or_else(|| notes.push_mut(others.remove(0)));
    first.message += &format!(", and {} more actions fail", others.len());
}

/// The lines of `text` that `public` lacks, each without a key that it has.
fn secret_lines(text: &str, public: &str) -> Vec<Range<usize>> {
    let key_of = |line: &'_ str| line.find(": ").map_or(0, |end| end + 2);
    let mut known = FxHashSet::default();
    for line in public.lines().map(str::trim) {
        known.extend([line, &line[..key_of(line)]]);
    }
    let (mut secrets, mut start) = (Vec::new(), 0);
    for whole in text.split_inclusive('\n') {
        let line = whole.trim();
        if !line.is_empty() && !known.contains(line) {
            let from = start + whole.len() - whole.trim_start().len();
            let key = &line[..key_of(line)];
            let public_length = if known.contains(key) { key.len() } else { 0 };
            secrets.push(from + public_length..from + line.len());
        }
        start += whole.len();
    }
    secrets
}
