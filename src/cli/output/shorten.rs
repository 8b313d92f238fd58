//! What a plan leaves out so that it fits a screen. `--full` shows it.

use rustc_hash::FxHashMap;

use super::outline::{Item, Section};
use super::text::{count, some_of};

const MOST_LINES_OF_ITEM: usize = 30;
const MOST_LINES_OF_SECTION: usize = 90;
const LEAST_JOINED: usize = 5;
const MOST_NAMES: usize = 5;
/// Fewer lines are read sooner than they are looked up.
const LEAST_REPEATED_LINES: usize = 3;

pub(super) fn shorten(section: &mut Section) {
    join_alike(&mut section.items);
    if section.is_folded {
        cut_lines(section);
        join_alike(&mut section.items);
    }
    say_once(&mut section.items);
}

/// Many policies that do just the same take one item.
fn join_alike(items: &mut Vec<Item>) {
    let mut alike: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (position, it) in items
        .iter()
        .enumerate()
        .filter(|it| !it.1.predicate.is_empty() && it.1.lead.is_empty())
    {
        alike
            .entry((&it.build, &it.predicate, &it.names, &it.reason, &it.lines))
            .or_default()
            .push(position);
    }
    let groups = Vec::from_iter(alike.into_values().filter(|it| it.len() >= LEAST_JOINED));
    let mut is_kept = vec![true; items.len()];
    for positions in groups {
        let subjects = positions.iter().map(|&it| items[it].subject.as_str());
        items[positions[0]].subject = some_of(subjects, MOST_NAMES);
        items[positions[0]].lead = "each of";
        for &position in &positions[1..] {
            is_kept[position] = false;
        }
    }
    let mut is_kept = is_kept.into_iter();
    items.retain(|_| is_kept.next() == Some(true));
}

fn cut_lines(section: &mut Section) {
    let size = |most: usize| -> usize {
        section
            .items
            .iter()
            .map(|it| 1 + it.lines.len().min(most))
            .sum()
    };
    let fits = |most: &usize| size(*most) <= MOST_LINES_OF_SECTION;
    let most = [MOST_LINES_OF_ITEM, 12, 6]
        .into_iter()
        .find(fits)
        .unwrap_or(0);
    let mut left_out = 0;
    for item in section
        .items
        .iter_mut()
        .filter(|it| it.lines.len() > most + usize::from(most > 0))
    {
        let more = item.lines.split_off(most).len();
        left_out += more;
        if most > 0 {
            item.lines.push(more_lines(more));
        }
    }
    if most == 0 && left_out > 0 {
        let build = section
            .items
            .last()
            .map(|it| it.build.clone())
            .unwrap_or_default();
        let subject = more_lines(left_out);
        section.items.push(Item {
            subject,
            build,
            ..Item::default()
        });
    }
}

pub(super) fn more_lines(number: usize) -> String {
    format!("({}, which `--full` shows)", count(number, "more line"))
}

/// Overlays often get one change each.
fn say_once(items: &mut [Item]) {
    let mut firsts: FxHashMap<(String, Vec<String>), (String, String)> = FxHashMap::default();
    for item in items
        .iter_mut()
        .filter(|it| it.lines.len() >= LEAST_REPEATED_LINES)
    {
        let key = (item.reason.clone(), item.lines.clone());
        let own = (item.subject.clone(), item.build.clone());
        let (subject, build) = firsts.entry(key).or_insert(own);
        if *build != item.build {
            (item.reason, item.lines) = (format!("As {subject} does in {build}."), Vec::new());
        } else if *subject != item.subject {
            (item.reason, item.lines) = (format!("As {subject} does."), Vec::new());
        }
    }
}
