//! The text that a Go template gives on each way through its conditions, without running it.

use std::ops::Range;

use crate::api::actions::{Action, actions_in};

/// What stands before the number of an action that prints. It reads as a word in YAML.
pub(super) const MASK: &str = "zzAction";
/// The later branches of a longer chain of `else if` are not read.
const MOST_WAYS: usize = 6;

/// The text with one branch of each condition, and one round of each loop.
#[derive(Default)]
pub(super) struct Way {
    pub text: String,
    pieces: Vec<Piece>,
    /// The offsets at which an action prints whole lines, which are left out.
    pub gaps: Vec<usize>,
}

struct Piece {
    start: usize,
    /// Its offset in the template.
    origin: usize,
    /// The steps that start the innermost blocks around it: the cluster's, and the hub's.
    blocks: [Option<usize>; 2],
}

impl Way {
    fn piece_at(&self, offset: usize) -> Option<&Piece> {
        let count = self.pieces.partition_point(|it| it.start <= offset);
        self.pieces[..count].last()
    }

    /// The offset in the template.
    pub fn origin(&self, offset: usize) -> usize {
        self.piece_at(offset)
            .map_or(0, |it| it.origin + offset - it.start)
    }

    /// Whether the text at one offset is printed whenever that at the other is.
    pub fn go_together(&self, first: usize, second: usize) -> bool {
        let blocks = |offset| self.piece_at(offset).map(|it| it.blocks);
        blocks(first) == blocks(second)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It prints a value within a line.
    Value,
    /// It prints whole lines.
    Lines,
    Silent,
    /// It starts a block with so many branches. A `define` has none that is printed here.
    Start(usize),
    Else,
    End,
}

/// An action, or a whole block that stands within one value.
pub(super) struct Step {
    pub range: Range<usize>,
    role: Role,
    is_for_hub: bool,
    /// For the start of a block, the offset of its end.
    end: usize,
}

/// `None` if an action or a block is not closed.
pub(super) fn steps(text: &str) -> Option<Vec<Step>> {
    let (mut steps, mut open) = (Vec::<Step>::new(), [Vec::new(), Vec::new()]);
    let (mut follows_text, mut line, mut at) = (false, 0, 0);
    for action in actions_in(text)? {
        let range = action.range.clone();
        let before = &text[at..range.start];
        let (ends_line, rest) = before
            .rsplit_once('\n')
            .map_or((false, before), |it| (true, it.1));
        follows_text = (follows_text && !ends_line) || !rest.trim().is_empty();
        (line, at) = (line + usize::from(ends_line), range.end);
        let is_for_hub = action.is_for_hub();
        let (blocks, role) = (
            &mut open[usize::from(is_for_hub)],
            role(&action, text, follows_text),
        );
        match role {
            Role::Start(_) => blocks.push((steps.len(), follows_text.then_some(line))),
            Role::Else => {
                if let Role::Start(branches @ 1..) = &mut steps.get_mut(blocks.last()?.0)?.role {
                    *branches += 1;
                }
            }
            Role::End => {
                let (start, line_of_start) = blocks.pop()?;
                steps.get_mut(start)?.end = range.end;
                if line_of_start == Some(line) {
                    steps.truncate(start + 1);
                    let whole = steps.get_mut(start)?;
                    (whole.range.end, whole.role) = (range.end, Role::Value);
                    continue;
                }
            }
            _ => {}
        }
        steps.push(Step {
            range,
            role,
            is_for_hub,
            end: 0,
        });
    }
    open.iter().all(Vec::is_empty).then_some(steps)
}

fn role(action: &Action, text: &str, follows_text: bool) -> Role {
    let rest = text[action.range.end..].trim_start_matches([' ', '\t']);
    let is_alone = !follows_text
        && (rest.is_empty() || rest.starts_with(['\n', '\r']) || rest.starts_with("{{"));
    match action.first_word {
        _ if action.is_comment => Role::Silent,
        "define" => Role::Start(0),
        "else" => Role::Else,
        "end" => Role::End,
        _ if action.nesting() == 1 => Role::Start(1),
        _ if !action.prints() => Role::Silent,
        _ if is_alone || text[action.range.clone()].contains("nindent") => Role::Lines,
        _ => Role::Value,
    }
}

/// The first way takes the first branch of each block, the second the second or else the last, and so on.
pub(super) fn ways(text: &str, steps: &[Step]) -> Vec<Way> {
    let branches = steps.iter().map(|it| match it.role {
        Role::Start(branches) => branches,
        _ => 1,
    });
    let count = branches.max().unwrap_or(1).clamp(1, MOST_WAYS);
    Vec::from_iter((0..count).map(|number| way(text, steps, number, None)))
}

/// The same way again, with none of the blocks that may print nothing, and then with one at a time of
/// those that start shortly before an offset. Two such blocks may exclude each other.
pub(super) fn narrower_ways(
    text: &str,
    steps: &[Step],
    number: usize,
    offset: usize,
) -> impl Iterator<Item = Way> {
    let earlier = steps[..steps.partition_point(|it| it.range.start <= offset)]
        .iter()
        .rev();
    let starts = earlier
        .filter(|it| it.role == Role::Start(1))
        .map(|it| it.range.start);
    let kept = std::iter::once(text.len()).chain(starts.take(MOST_WAYS));
    kept.map(move |it| way(text, steps, number, Some(it)))
}

struct Block {
    /// The step that starts its current branch.
    step: usize,
    /// How many branches come before the one that is taken. It is negative once that has ended.
    until_taken: isize,
}

/// With `kept`, a block without an `else` is taken only if it has that offset.
fn way(text: &str, steps: &[Step], number: usize, kept: Option<usize>) -> Way {
    let (mut way, mut open) = (Way::default(), [Vec::<Block>::new(), Vec::new()]);
    let (mut at, mut hidden) = (0, 0);
    for (position, step) in steps.iter().enumerate() {
        let action = &text[step.range.clone()];
        let (before, after) = (&text[at..step.range.start], &text[step.range.end..]);
        if hidden == 0 {
            let blocks = open.each_ref().map(|it| it.last().map(|it| it.step));
            let mut add = |origin, part: &str| {
                let start = way.text.len();
                way.pieces.push(Piece {
                    start,
                    origin,
                    blocks,
                });
                way.text += part;
            };
            let trims = action.starts_with("{{- ") || action.starts_with("{{hub- ");
            match step.role {
                _ if trims => add(at, before.trim_end()),
                Role::Lines => add(at, before.trim_end_matches(' ')),
                _ => add(at, before),
            }
            match step.role {
                Role::Value => add(step.range.start, &format!("{MASK}{position}z")),
                Role::Lines => way.gaps.push(way.text.len()),
                _ => {}
            }
        }
        let trims = action.ends_with("-}}") || action.ends_with("-hub}}");
        at = text.len()
            - if trims && step.role != Role::Lines {
                after.trim_start().len()
            } else {
                after.len()
            };
        let blocks = &mut open[usize::from(step.is_for_hub)];
        let earlier = match step.role {
            Role::Else | Role::End => blocks.pop(),
            _ => None,
        };
        hidden -= usize::from(earlier.as_ref().is_some_and(|it| it.until_taken != 0));
        let until_taken = match (step.role, earlier) {
            (Role::Start(1), _)
                if kept.is_some_and(|it| !(step.range.start..step.end).contains(&it)) =>
            {
                -1
            }
            (Role::Start(branches), _) => (number as isize).min(branches as isize - 1),
            (Role::Else, Some(earlier)) => earlier.until_taken - 1,
            _ => continue,
        };
        hidden += usize::from(until_taken != 0);
        blocks.push(Block {
            step: position,
            until_taken,
        });
    }
    let (start, blocks) = (way.text.len(), [None; 2]);
    way.pieces.push(Piece {
        start,
        origin: at,
        blocks,
    });
    way.text += &text[at..];
    way
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_branch_is_on_some_way() {
        let cases: [(&str, &[&str]); 6] = [
            ("a: {{ x }}\n", &["a: zzAction0z\n"]),
            ("a: {{ if x }}1{{ else }}2{{ end }}\n", &["a: zzAction0z\n"]),
            ("a:\n  {{ x | indent 2 }}\nb: 1", &["a:\n\nb: 1"]),
            (
                "a:\n{{- if x }}\n b\n{{- else if y }}\n c\n{{- else }}\n d\n{{- end }}",
                &["a:\n b", "a:\n c", "a:\n d"],
            ),
            ("{{ define \"x\" }}a{{ end }}b", &["b"]),
            (
                "{{hub if x hub}}{{ if y }}a{{hub end hub}}b{{ else }}c{{ end }}",
                &["ab", "c"],
            ),
        ];
        for (text, expected) in cases {
            let found = ways(text, &steps(text).unwrap());
            assert_eq!(
                Vec::from_iter(found.iter().map(|it| &it.text)),
                expected,
                "{text}"
            );
        }
        for text in ["{{ if x }}", "{{ end }}", "{{ else }}", "{{ x"] {
            assert!(steps(text).is_none(), "{text}");
        }
    }
}
