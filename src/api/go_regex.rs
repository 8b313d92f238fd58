//! Go's regular expressions, which templates, CEL and CRDs use.

/// A pattern in the syntax of the regex crate; `None` if Go refuses what the crate would take.
pub fn translate(source: &str) -> Option<String> {
    let (mut out, mut rest) = (String::new(), source);
    let mut repetitions = 0;
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        let counted = counted_repetition(rest);
        let repeats = matches!(character, '*' | '+' | '?') || counted.is_some();
        // One repetition may follow another only as the `?` that makes it lazy.
        if repeats && (repetitions > 1 || (repetitions == 1 && character != '?')) {
            return None;
        }
        repetitions = if repeats { repetitions + 1 } else { 0 };
        match character {
            '\\' if rest.starts_with(r"\Q") => {
                let literal = rest[2..].split(r"\E").next().unwrap_or_default();
                out += &regex::escape(literal);
                length = (literal.len() + 4).min(rest.len());
            }
            '\\' => length = escape(rest, &mut out)?,
            '[' => length = class(rest, &mut out)?,
            '{' if let Some(counted) = counted => {
                let mut numbers = counted.split(|c: char| !c.is_ascii_digit());
                if numbers.any(|number| number.len() > 4 || number.parse().unwrap_or(0) > 1000) {
                    return None;
                }
                out += counted;
                length = counted.len();
            }
            '{' | '}' => out.extend(['\\', character]),
            '(' if rest.starts_with("(?") => {
                let mut flags = rest[2..]
                    .chars()
                    .take_while(|&c| c.is_ascii_lowercase() || "UR-".contains(c));
                if flags.any(|flag| !"imsU-".contains(flag)) {
                    return None;
                }
                out += "(?";
                length = 2;
            }
            _ => out.push(character),
        }
        rest = &rest[length..];
    }
    Some(out)
}

/// The `{n}`, `{n,}` or `{n,m}` that the text starts with.
fn counted_repetition(text: &str) -> Option<&str> {
    let inner = text
        .strip_prefix('{')
        .filter(|inner| inner.starts_with(|c: char| c.is_ascii_digit()))?;
    let after = inner.trim_start_matches(|c: char| c.is_ascii_digit());
    let after = after
        .strip_prefix(',')
        .unwrap_or(after)
        .trim_start_matches(|c: char| c.is_ascii_digit());
    Some(&text[..text.len() - after.strip_prefix('}')?.len()])
}

/// Translates the escape that the text starts with, and gives its length.
fn escape(text: &str, out: &mut String) -> Option<usize> {
    let letter = text[1..].chars().next().filter(char::is_ascii)?;
    *out += match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' | '>' => &text[1..2],
        'u' | 'U' => return None,
        '0'..='7' => {
            let digits = text[1..]
                .bytes()
                .take(3)
                .take_while(|byte| matches!(byte, b'0'..=b'7'))
                .count();
            let code = u32::from_str_radix(&text[1..=digits], 8)
                .ok()
                .filter(|_| letter == '0' || digits > 1)?;
            *out += &format!(r"\x{{{code:x}}}");
            return Some(1 + digits);
        }
        'p' | 'P' | 'x' if text[2..].starts_with('{') => {
            let whole = &text[..=text.find('}')?];
            *out += &whole.replace(r"\p{^", r"\P{");
            return Some(whole.len());
        }
        _ => &text[..2],
    };
    Some(2)
}

/// The same for a class, in which Go has no nesting and no operators.
fn class(text: &str, out: &mut String) -> Option<usize> {
    let first = if text.starts_with("[^") { 2 } else { 1 };
    *out += &text[..first];
    let (mut at, mut can_start_range) = (first, false);
    loop {
        let rest = &text[at..];
        let character = rest.chars().next()?;
        let mut length = character.len_utf8();
        let is_range = character == '-' && can_start_range && !rest.starts_with("-]");
        can_start_range = !is_range && !out.ends_with('-') || out.ends_with(r"\-");
        match character {
            ']' if at > first => {
                out.push(']');
                return Some(at + 1);
            }
            '-' if is_range => {
                out.push('-');
                can_start_range = false;
            }
            '\\' => {
                length = escape(rest, out)?;
                can_start_range &= !rest[1..].starts_with(['d', 'D', 'w', 'W', 's', 'S', 'p', 'P']);
            }
            '[' if rest.starts_with("[:")
                && let Some(end) = rest[2..].find(":]") =>
            {
                (length, can_start_range) = (end + 4, false);
                *out += &rest[..length];
            }
            '[' | ']' | '&' | '~' | '-' | '^' => out.extend(['\\', character]),
            _ => out.push(character),
        }
        at += length;
    }
}
