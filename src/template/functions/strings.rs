//! Functions on strings.

use std::rc::Rc;

use crate::template::call::{Call, Row};
use crate::template::dialect::Dialect;
use crate::template::fault::{Evaluated, Fault, check_bytes, check_items};
use crate::template::format;
use crate::template::steps;
use crate::template::value::{Bytes, Data, Type, Value};

pub const TABLE: &[Row] = &[
    ("upper", "string -> string", |call| {
        Ok(recased(call.text(0)?, char::to_uppercase).into())
    }),
    ("lower", "string -> string", |call| {
        Ok(recased(call.text(0)?, char::to_lowercase).into())
    }),
    ("title", "string -> string", |call| {
        let is_separator =
            |c: char| c.is_whitespace() || (c.is_ascii() && !c.is_alphanumeric() && c != '_');
        Ok(recased_words(call.text(0)?, is_separator, char::to_uppercase).into())
    }),
    ("untitle", "string -> string", |call| {
        Ok(recased_words(call.text(0)?, char::is_whitespace, char::to_lowercase).into())
    }),
    ("initials", "string -> string", |call| {
        let words = ascii(call, 0)?.split_whitespace();
        Ok(words.map(|word| &word[..1]).collect::<String>().into())
    }),
    ("nospace", "string -> string", |call| {
        Ok(ascii(call, 0)?.replace(char::is_whitespace, "").into())
    }),
    ("trim", "string -> string", |call| {
        Ok(call.text(0)?.trim().into())
    }),
    ("trimAll trimall", "string string -> string", |call| {
        let unwanted: rustc_hash::FxHashSet<char> = call.text(0)?.chars().collect();
        Ok(call.text(1)?.trim_matches(|c| unwanted.contains(&c)).into())
    }),
    ("trimPrefix", "string string -> string", |call| {
        let text = call.bytes(1)?;
        Ok(text.strip_prefix(call.bytes(0)?).unwrap_or(text).into())
    }),
    ("trimSuffix", "string string -> string", |call| {
        let text = call.bytes(1)?;
        Ok(text.strip_suffix(call.bytes(0)?).unwrap_or(text).into())
    }),
    ("contains", "string string -> bool", |call| {
        Ok(call.text(1)?.contains(call.text(0)?).into())
    }),
    ("hasPrefix", "string string -> bool", |call| {
        Ok(call.bytes(1)?.starts_with(call.bytes(0)?).into())
    }),
    ("hasSuffix", "string string -> bool", |call| {
        Ok(call.bytes(1)?.ends_with(call.bytes(0)?).into())
    }),
    ("replace", "string string string -> string", |call| {
        Ok(replace(call.text(2)?, call.text(0)?, call.text(1)?)?.into())
    }),
    ("repeat", "int string -> string", |call| {
        let (count, text) = (count(call, call.int(0)?)?, call.bytes(1)?);
        check_bytes(count.saturating_mul(text.len()))?;
        Ok(text.repeat(count).into())
    }),
    ("substr", "int int string -> string", substr),
    ("trunc", "int string -> string", |call| {
        let (length, text) = (call.int(0)?, call.bytes(1)?);
        let kept = text.len().min(length.unsigned_abs() as usize);
        Ok(if length < 0 {
            &text[text.len() - kept..]
        } else {
            &text[..kept]
        }
        .into())
    }),
    ("abbrev", "int string -> string", |call| {
        let (width, text) = (call.int(0)?, call.bytes(1)?);
        if width < 4 || text.len() as i64 <= width {
            return Ok(text.into());
        }
        Ok([&text[..width as usize - 3], b"..."].concat().into())
    }),
    ("plural", "string string int -> string", |call| {
        Ok(call.bytes(usize::from(call.int(2)? != 1))?.into())
    }),
    ("indent", "int string -> string", |call| {
        // The hub allows for the depth at which an object stands in its ConfigurationPolicy.
        let extra = if call.host.dialect == Dialect::Hub {
            8
        } else {
            0
        };
        Ok(indented(call, call.int(0)?.saturating_add(extra))?
            .trim()
            .into())
    }),
    ("nindent", "int string -> string", |call| {
        Ok(format!("\n{}", indented(call, call.int(0)?)?).into())
    }),
    ("autoindent", "string -> string", |_| {
        let message = "autoindent works only after a pipe, at the end of its action";
        Err(Fault::mistake(message, "write `| autoindent` last"))
    }),
    ("toLiteral", "string -> string", |call| {
        if call.bytes(0)?.contains(&b'\n') {
            let help = "use `toJson` before it, or `autoindent` in its place";
            return Err(Fault::failure(
                "toLiteral gets a value of several lines",
                help,
            ));
        }
        Ok(call.arguments[0].clone())
    }),
    ("toString", "any -> string", |call| {
        Ok(format::plain(&call.arguments[0]).into())
    }),
    ("toStrings", "any -> strings", |call| {
        Ok(Value::list(Type::Strings, strings_in(&call.arguments[0])))
    }),
    ("cat", "any... -> string", |call| {
        each_present(call, |text| text)
    }),
    ("quote", "any... -> string", |call| {
        each_present(call, |text| format::go_quoted(&text, '"').into())
    }),
    ("squote", "any... -> string", |call| {
        each_present(call, |text| [b"'", &*text, b"'"].concat())
    }),
    ("join", "string any -> string", |call| {
        Ok(format::joined(&strings_in(&call.arguments[1]), call.bytes(0)?)?.into())
    }),
    ("sortAlpha", "any -> strings", sort),
    ("splitList", "string string -> strings", |call| {
        Ok(Value::list(
            Type::Strings,
            split(call.text(1)?, call.text(0)?, -1)?,
        ))
    }),
    ("split", "string string -> stringmap", |call| {
        Ok(numbered(split(call.text(1)?, call.text(0)?, -1)?))
    }),
    ("splitn", "string int string -> stringmap", |call| {
        Ok(numbered(split(call.text(2)?, call.text(0)?, call.int(1)?)?))
    }),
    ("base osBase", "string -> string", |call| {
        let path = call.text(0)?;
        let last = path.rsplit('/').find(|part| !part.is_empty());
        Ok(last
            .unwrap_or(if path.is_empty() { "." } else { "/" })
            .into())
    }),
    ("dir osDir", "string -> string", |call| {
        Ok(clean(call.text(0)?.trim_end_matches(|c| c != '/')).into())
    }),
    ("clean osClean", "string -> string", |call| {
        Ok(clean(call.text(0)?).into())
    }),
    ("ext osExt", "string -> string", |call| {
        let name = call.text(0)?.rsplit('/').next().unwrap_or_default();
        Ok(name.rfind('.').map_or("", |dot| &name[dot..]).into())
    }),
    ("isAbs osIsAbs", "string -> bool", |call| {
        Ok(call.bytes(0)?.starts_with(b"/").into())
    }),
];

/// An argument that must be ASCII, as sprig would split other characters into bytes.
fn ascii<'c>(call: &Call<'c, '_>, index: usize) -> Evaluated<&'c str> {
    let why = || {
        Fault::unknown(format!(
            "{} is worked out only for ASCII",
            call.function.name
        ))
    };
    Some(call.text(index)?)
        .filter(|text| text.is_ascii())
        .ok_or_else(why)
}

/// Go changes a letter only into a single one.
fn recase<I: ExactSizeIterator<Item = char>>(letter: char, change: fn(char) -> I) -> char {
    let mut changed = change(letter);
    if changed.len() == 1 {
        changed.next().unwrap_or(letter)
    } else {
        letter
    }
}

fn recased<I: ExactSizeIterator<Item = char>>(text: &str, change: fn(char) -> I) -> String {
    text.chars().map(|letter| recase(letter, change)).collect()
}

fn recased_words<I: ExactSizeIterator<Item = char>>(
    text: &str,
    is_separator: fn(char) -> bool,
    change: fn(char) -> I,
) -> String {
    let (mut result, mut starts_word) = (String::new(), true);
    for letter in text.chars() {
        result.push(if starts_word {
            recase(letter, change)
        } else {
            letter
        });
        starts_word = is_separator(letter);
    }
    result
}

fn count(call: &Call, number: i64) -> Evaluated<usize> {
    let message = || format!("{} gets a negative count", call.function.name);
    usize::try_from(number).map_err(|_| Fault::failure(message(), "give it 0 or more"))
}

fn replace(text: &str, old: &str, new: &str) -> Evaluated<String> {
    check_bytes(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn indented(call: &Call, width: i64) -> Evaluated<String> {
    let width = count(call, width)?;
    check_bytes(width)?;
    let padding = " ".repeat(width);
    let rest = replace(call.text(1)?, "\n", &format!("\n{padding}"))?;
    // `indent` may trim all of this away again.
    steps::count_items(padding.len() + rest.len());
    Ok(padding + &rest)
}

fn substr(call: &mut Call) -> Evaluated {
    let (start, end, text) = (call.int(0)?, call.int(1)?, call.bytes(2)?);
    let part = match (usize::try_from(start), usize::try_from(end)) {
        (Err(_), Ok(end)) => text.get(..end),
        (Err(_), Err(_)) => None,
        (Ok(start), end) => text.get(start..end.unwrap_or(usize::MAX).min(text.len())),
    };
    let help = "test the length with `len` first, or use `trunc`";
    part.map(Value::from)
        .ok_or_else(|| Fault::failure("substr goes outside the string", help))
}

/// The arguments that are not nil, each changed, with spaces between them.
fn each_present(call: &Call, change: fn(Vec<u8>) -> Vec<u8>) -> Evaluated {
    let (mut parts, mut length) = (Vec::new(), 0);
    for value in call.arguments.iter().filter(|value| !value.is_nil()) {
        let part = change(format::plain(value));
        length += part.len();
        check_bytes(length)?;
        parts.push(part);
    }
    Ok(parts.join(&b' ').into())
}

/// The items of a list, or a lone value, as strings and without nil.
fn strings_in(value: &Value) -> Vec<Value> {
    let items = match &value.data {
        Data::List(list) => list.items(),
        _ => std::slice::from_ref(value),
    };
    let present = items.iter().filter(|item| !item.is_nil());
    present.map(|item| format::plain(item).into()).collect()
}

fn sort(call: &mut Call) -> Evaluated {
    let value = &call.arguments[0];
    let mut texts = match value.data {
        Data::List(_) => strings_in(value).iter().map(format::plain).collect(),
        _ => vec![format::plain(value)],
    };
    steps::count_items(texts.len() * texts.len().max(1).ilog2() as usize);
    texts.sort();
    // Go sorts a []string in place, which shows in a variable that holds it.
    if let Data::List(list) = &value.data
        && list.of_type == Type::Strings
        && Rc::strong_count(list) > 1
    {
        match call.host.supposition.clone() {
            Some(supposition) => call.host.cast_doubt(&supposition.why),
            None => {
                let marked = |text: &Vec<u8>| Value::from(&text[..]).marked(call.marks);
                list.sorted
                    .get_or_init(|| texts.iter().map(marked).collect());
            }
        }
    }
    Ok(Value::list(
        Type::Strings,
        texts.into_iter().map(Value::from),
    ))
}

/// At most `most` parts, or all if that is negative.
fn split(text: &str, separator: &str, most: i64) -> Evaluated<Vec<Value>> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    check_items(text.matches(separator).count().min(most))?;
    if !separator.is_empty() {
        return Ok(text.splitn(most, separator).map(Value::from).collect());
    }
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).take(most).collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    Ok(starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| text[start..end].into())
        .collect())
}

fn numbered(parts: Vec<Value>) -> Value {
    let keys = (0..).map(|index| Bytes::from(&*format!("_{index}")));
    Value::map(Type::StringMap, keys.zip(parts))
}

fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if is_absolute => {}
            _ => parts.push(part),
        }
    }
    match (is_absolute, parts.join("/")) {
        (true, joined) => format!("/{joined}"),
        (false, joined) if joined.is_empty() => ".".into(),
        (false, joined) => joined,
    }
}
