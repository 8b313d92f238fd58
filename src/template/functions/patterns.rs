//! Regular expressions, translated from Go's syntax.

use std::cell::RefCell;
use std::rc::Rc;

use regex::{NoExpand, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::go_regex::translate;
use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault, check_bytes, check_items};
use crate::template::note::quoted;
use crate::template::value::{Type, Value};

pub const TABLE: &[Row] = &[
    ("regexMatch", "string string -> bool", |call| {
        let found = compiled(call)?;
        Ok((call
            .text(1)
            .map(|text| found.is_some_and(|pattern| pattern.is_match(text)))?)
        .into())
    }),
    ("mustRegexMatch", "string string -> bool", |call| {
        Ok(valid(call)?.is_match(call.text(1)?).into())
    }),
    (
        "regexFind mustRegexFind",
        "string string -> string",
        |call| {
            Ok(valid(call)?
                .find(call.text(1)?)
                .map_or("", |found| found.as_str())
                .into())
        },
    ),
    (
        "regexFindAll mustRegexFindAll",
        "string string int -> strings",
        |call| {
            let (pattern, text, most) = (valid(call)?, call.text(1)?, most(call)?);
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
        |call| {
            let pattern = replacing(call)?;
            Ok((*pattern.replace_all(call.text(1)?, call.text(2)?)).into())
        },
    ),
    (
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        "string string string -> string",
        |call| {
            let pattern = replacing(call)?;
            Ok((*pattern.replace_all(call.text(1)?, NoExpand(call.text(2)?))).into())
        },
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

/// Bounds the time of compiling one pattern, and with `MOST_KEPT` the memory of all.
const MOST_BYTES: usize = 1 << 20;
const MOST_KEPT: usize = 32;

thread_local! {
    static COMPILED: RefCell<FxHashMap<String, Option<Rc<Regex>>>> = RefCell::default();
}

/// The first argument as a pattern; `None` if Go refuses it.
fn compiled(call: &mut Call) -> Evaluated<Option<Rc<Regex>>> {
    let source = call.text(0)?;
    let length = call.bytes(1).map_or(0, <[u8]>::len);
    call.host
        .spend(50 + source.len() + source.len() * length / 64)?;
    pay_for_compiling(call, source)?;
    if let Some(known) = COMPILED.with_borrow(|compiled| compiled.get(source).cloned()) {
        return Ok(known);
    }
    let build = |text: String| RegexBuilder::new(&text).size_limit(MOST_BYTES).build();
    let pattern = match translate(source).map(build) {
        Some(Ok(pattern)) => Some(Rc::new(pattern)),
        Some(Err(regex::Error::Syntax(_))) | None => None,
        Some(Err(_)) => {
            call.host.spend(100_000)?;
            return Err(Fault::unknown(
                "a regular expression is too large to work out",
            ));
        }
    };
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() == MOST_KEPT {
            compiled.clear();
        }
        compiled.insert(source.into(), pattern.clone());
    });
    Ok(pattern)
}

/// Charges a run as if the cache were its own, so that no result depends on what ran before.
fn pay_for_compiling(call: &mut Call, source: &str) -> Evaluated<()> {
    let paid = &mut call.host.patterns_paid_for;
    if paid.iter().any(|earlier| earlier == source) {
        return Ok(());
    }
    if paid.len() == MOST_KEPT {
        paid.clear();
    }
    paid.push(source.into());
    let may_be_large = source.contains('{') || source.contains(r"\p") || source.contains(r"\P");
    call.host.spend(if may_be_large { 20_000 } else { 500 })
}

fn valid(call: &mut Call) -> Evaluated<Rc<Regex>> {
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

fn replacing(call: &mut Call) -> Evaluated<Rc<Regex>> {
    let (pattern, text, new) = (valid(call)?, call.text(1)?, call.text(2)?);
    let copies = new.matches('$').count().saturating_mul(text.len());
    check_bytes(
        pattern
            .find_iter(text)
            .count()
            .saturating_mul(new.len())
            .saturating_add(copies),
    )?;
    Ok(pattern)
}

fn split(call: &mut Call) -> Evaluated {
    let (pattern, text, most) = (valid(call)?, call.text(1)?, most(call)?);
    let (mut parts, mut start, mut end) = (Vec::<Value>::new(), 0, 0);
    if most == 0 {
        return Ok(Value::list_or_nil(Type::Strings, parts));
    }
    for found in pattern.find_iter(text).take(most) {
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
