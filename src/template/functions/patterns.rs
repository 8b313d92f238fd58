//! Regular expressions, translated from Go's syntax.

use std::rc::Rc;

use regex::{NoExpand, Replacer};

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault, check_bytes, check_items};
use crate::template::note::quoted;
use crate::template::pattern::Pattern;
use crate::template::steps;
use crate::template::value::{Type, Value};

pub const TABLE: &[Row] = &[
    ("regexMatch", "string string -> bool", |call| {
        let (found, text) = (compiled(call)?, call.text(1)?);
        match found {
            Some(pattern) => Ok(pattern.for_one_search(text)?.is_match(text).into()),
            None => Ok(false.into()),
        }
    }),
    ("mustRegexMatch", "string string -> bool", |call| {
        let (pattern, text) = (valid(call)?, call.text(1)?);
        Ok(pattern.for_one_search(text)?.is_match(text).into())
    }),
    (
        "regexFind mustRegexFind",
        "string string -> string",
        |call| {
            let (pattern, text) = (valid(call)?, call.text(1)?);
            let found = pattern.for_one_search(text)?.find(text);
            Ok(found.map_or("", |found| found.as_str()).into())
        },
    ),
    (
        "regexFindAll mustRegexFindAll",
        "string string int -> strings",
        |call| {
            let (pattern, text, most) = (valid(call)?, call.text(1)?, most(call)?);
            let pattern = pattern.for_all_searches(text)?;
            check_items(pattern.find_iter(text).take(most).count())?;
            let found = pattern
                .find_iter(text)
                .take(most)
                .map(|found| found.as_str().into());
            Ok(Value::list_or_nil(Type::Strings, found.collect()))
        },
    ),
    (
        "regexReplaceAll mustRegexReplaceAll",
        "string string string -> string",
        |call| replace(call, call.text(2)?),
    ),
    (
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        "string string string -> string",
        |call| replace(call, NoExpand(call.text(2)?)),
    ),
    (
        "regexSplit mustRegexSplit",
        "string string int -> strings",
        split,
    ),
    ("regexQuoteMeta", "string -> string", |call| {
        let mut escaped = String::new();
        for character in call.text(0)?.chars() {
            if r"\.+*?()|[]{}^$".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        Ok(escaped.into())
    }),
];

/// The first argument as a pattern; `None` if Go refuses it.
fn compiled(call: &mut Call) -> Evaluated<Option<Rc<Pattern>>> {
    Pattern::compile(call.text(0)?, &mut call.host.patterns_paid_for)
}

fn valid(call: &mut Call) -> Evaluated<Rc<Pattern>> {
    let Some(pattern) = compiled(call)? else {
        let message = format!("{} is not a regular expression", quoted(call.bytes(0)?));
        return Err(Fault::mistake(
            message,
            "Go has no look-around and no back-references",
        ));
    };
    Ok(pattern)
}

fn most(call: &Call) -> Evaluated<usize> {
    Ok(usize::try_from(call.int(2)?).unwrap_or(usize::MAX))
}

fn replace(call: &mut Call, replacer: impl Replacer) -> Evaluated {
    let (pattern, text, new) = (valid(call)?, call.text(1)?, call.text(2)?);
    let pattern = pattern.for_all_searches(text)?;
    let copies = new.matches('$').count().saturating_mul(text.len());
    let inserted = pattern.find_iter(text).count().saturating_mul(new.len());
    check_bytes(inserted.saturating_add(copies))?;
    // A replacement is read for each match, even if its groups are empty.
    steps::count_items(inserted);
    Ok((*pattern.replace_all(text, replacer)).into())
}

fn split(call: &mut Call) -> Evaluated {
    let (pattern, text, most) = (valid(call)?, call.text(1)?, most(call)?);
    let (mut parts, mut start, mut end) = (Vec::<Value>::new(), 0, 0);
    if most == 0 {
        return Ok(Value::list_or_nil(Type::Strings, parts));
    }
    for found in pattern.for_all_searches(text)?.find_iter(text).take(most) {
        if parts.len() == most - 1 {
            break;
        }
        end = found.start();
        if found.end() != 0 {
            parts.push(text[start..end].into());
            check_items(parts.len())?;
        }
        start = found.end();
    }
    if end != text.len() || (text.is_empty() && !call.text(0)?.is_empty()) {
        parts.push(text[start..].into());
    }
    Ok(Value::list(Type::Strings, parts))
}
