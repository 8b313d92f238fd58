//! A compiled regular expression, and the steps that compiling it and searching with it cost.

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::NFA;
use rustc_hash::FxHashMap;

use super::fault::{Evaluated, Fault};
use super::{meter, steps};
use crate::api::go_regex::translate;

/// Of one compiled pattern.
const MOST_BYTES: usize = 1 << 20;
/// A larger pattern is compiled for each call. With `MOST_KEPT` this bounds a thread's cache.
const MOST_BYTES_KEPT: usize = 128 << 10;
const MOST_KEPT: usize = 32;
/// Up to this length it is cheaper to assume the worst of a text than to follow its searches.
const SHORT_TEXT: usize = 16;
/// To find every match, a text is followed here, and searched to count the matches and to use them.
const PASSES: usize = 3;

thread_local! {
    static COMPILED: RefCell<FxHashMap<String, Option<Rc<Pattern>>>> = RefCell::default();
}

pub struct Pattern {
    regex: Regex,
    /// The same pattern in a form that tells how far a search reads, which `regex` does not.
    automaton: DFA,
    cache: RefCell<Option<Cache>>,
    /// Roughly, in bytes, with what a search needs for the groups.
    size: usize,
    /// The most that a search does for one byte of text, as [`steps::count_bytes`] counts.
    work_per_byte: usize,
}

impl Pattern {
    /// `None` if Go refuses it. A run pays for what is not in `paid`, as if the cache were its own,
    /// so that no result depends on what ran before.
    pub fn compile(source: &str, paid: &mut Vec<String>) -> Evaluated<Option<Rc<Self>>> {
        meter::spend(50 + source.len())?;
        let is_paid = paid.iter().any(|earlier| earlier == source);
        if !is_paid {
            meter::spend(cost_of_parsing(source))?;
        }
        let known = COMPILED.with_borrow(|compiled| compiled.get(source).cloned());
        let is_known = known.is_some();
        let pattern = match known {
            Some(pattern) => pattern,
            None => Self::new(source)?.map(Rc::new),
        };
        let size = source.len() + pattern.as_ref().map_or(0, |pattern| pattern.size);
        if !is_paid {
            meter::spend(size / 8)?;
        }
        if size > MOST_BYTES_KEPT {
            return Ok(pattern);
        }
        if !is_paid {
            if paid.len() == MOST_KEPT {
                paid.clear();
            }
            paid.push(source.into());
        }
        if !is_known {
            COMPILED.with_borrow_mut(|compiled| {
                if compiled.len() == MOST_KEPT {
                    compiled.clear();
                }
                compiled.insert(source.into(), pattern.clone());
            });
        }
        Ok(pattern)
    }

    fn new(source: &str) -> Evaluated<Option<Self>> {
        let Some(text) = translate(source) else {
            return Ok(None);
        };
        let mut builder = RegexBuilder::new(&text);
        builder
            .size_limit(MOST_BYTES)
            .dfa_size_limit(MOST_BYTES / 4);
        let regex = match builder.build() {
            Ok(regex) => regex,
            Err(regex::Error::Syntax(_)) => return Ok(None),
            Err(_) => return Err(too_large()),
        };
        let nfa = NFA::new(&text).map_err(|_| too_large())?;
        let (states, groups) = (nfa.states().len(), regex.captures_len());
        let size = nfa.memory_usage() + 32 * states * groups;
        if size > 8 * MOST_BYTES {
            return Err(too_large());
        }
        let config = DFA::config()
            .cache_capacity(MOST_BYTES_KEPT)
            .skip_cache_capacity_check(true);
        let automaton = DFA::builder().configure(config).build_from_nfa(nfa);
        Ok(Some(Self {
            regex,
            automaton: automaton.map_err(|_| too_large())?,
            cache: RefCell::default(),
            size,
            work_per_byte: states * (1 + groups / 16),
        }))
    }

    /// The expression, once one search of `text` is paid for.
    pub fn for_one_search(&self, text: &str) -> Evaluated<&Regex> {
        self.pay_for_reading(text.len())?;
        Ok(&self.regex)
    }

    /// The same for finding every match. Each search may read far past its match before it settles
    /// on that, so together they may read the text many times.
    pub fn for_all_searches(&self, text: &str) -> Evaluated<&Regex> {
        if text.len() <= SHORT_TEXT {
            self.pay_for_reading(text.len() * (text.len() + 1) / 2)?;
            return Ok(&self.regex);
        }
        let mut start = 0;
        while start < text.len() {
            steps::count_steps(2);
            let Some(end) = self.follow_search(text, start)? else {
                break;
            };
            start = text.ceil_char_boundary(end.max(start + 1));
        }
        Ok(&self.regex)
    }

    /// Pays for each byte that a search from `start` reads, and gives the end of its match.
    fn follow_search(&self, text: &str, start: usize) -> Evaluated<Option<usize>> {
        let (automaton, mut cache) = (&self.automaton, self.cache.borrow_mut());
        let cache = cache.get_or_insert_with(|| automaton.create_cache());
        let first = automaton.start_state_forward(cache, &Input::new(text).range(start..));
        let (mut state, mut end) = (first.map_err(|_| too_large())?, None);
        for (at, &byte) in (start..).zip(&text.as_bytes()[start..]) {
            self.pay_for_reading(PASSES)?;
            let next = automaton.next_state(cache, state, byte);
            state = next.map_err(|_| too_large())?;
            // The automaton reports a match one byte after its end.
            if state.is_match() {
                end = Some(at);
            } else if state.is_dead() {
                return Ok(end);
            }
        }
        let last = automaton.next_eoi_state(cache, state);
        if last.map_err(|_| too_large())?.is_match() {
            end = Some(text.len());
        }
        Ok(end)
    }

    fn pay_for_reading(&self, bytes: usize) -> Evaluated<()> {
        steps::count_bytes(bytes.saturating_mul(self.work_per_byte));
        meter::check()
    }
}

/// The steps before the size of a pattern is known. A Unicode class is a table of hundreds of
/// ranges, and ignoring case goes through each character of a class.
fn cost_of_parsing(source: &str) -> usize {
    let count =
        |signs: &[&str]| -> usize { signs.iter().map(|sign| source.matches(sign).count()).sum() };
    let tables = count(&[r"\p", r"\P"]);
    let mut cost = 1000 + 10 * source.len() + source.len().saturating_pow(2) / 4096 + 2000 * tables;
    let mut flags = source.split("(?").skip(1);
    if flags.any(|after| after.trim_start_matches(['m', 's', 'U']).starts_with('i')) {
        let ranges = source.split('-').skip(1);
        let wide_ranges = ranges.filter(|end| end.starts_with(|c: char| !c.is_ascii()));
        let wide = tables + wide_ranges.count() + count(&[r"\x{", r"\D", r"\S", r"\W", "[:^"]);
        cost = cost.saturating_add(wide.saturating_mul(50_000));
    }
    cost
}

fn too_large() -> Fault {
    steps::count_steps(200_000);
    Fault::unknown("a regular expression is too large to work out")
}
