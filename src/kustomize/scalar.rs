//! The scalars that kustomize writes into objects.
//!
//! A scalar there has a text, a style (plain, quoted or folded) and, mostly, a type. Each way of
//! writing one keeps another part of the old scalar, which decides whether `7` ends as a number.

use super::stop::{Stop, hand_over};
use crate::diagnostic::Span;
use crate::yaml::{self, Kind, Node};

/// A string in a place that held nothing. It has quotes if it would otherwise read as something
/// else.
pub(super) fn new_string(text: &str, span: Span) -> Node {
    let is_typed = matches!(yaml::classify(text), Kind::Bool | Kind::Int | Kind::Float);
    if is_typed || text.contains('\n') {
        Node::scalar(Kind::Quoted, text, span)
    } else {
        Node::scalar(Kind::Plain, text, span)
    }
}

/// A string in the style of the scalar that it replaces.
pub(super) fn string_in_place_of(old: &Node, text: &str, span: Span) -> Result<Node, Stop> {
    match old.kind() {
        Kind::Map | Kind::FixedMap | Kind::List => {
            hand_over(old.span, "a collection where kustomize expects text")
        }
        Kind::Quoted | Kind::Folded => Ok(Node::scalar(old.kind(), text, span)),
        _ => Ok(Node::scalar(Kind::Plain, text, span)),
    }
}

/// A scalar with no type, in the style of the one that it replaces. Without quotes, it is whatever
/// its text reads as.
pub(super) fn untyped_in_place_of(old: &Node, text: &str, span: Span) -> Result<Node, Stop> {
    let string = string_in_place_of(old, text, span)?;
    if string.kind() != Kind::Plain {
        return Ok(string);
    }
    let may_have_quotes = old.kind() == Kind::Plain && yaml::needs_quotes(old.text());
    match yaml::classify(text) {
        Kind::Plain if text != "<<" => Ok(string),
        kind @ (Kind::Bool | Kind::Int | Kind::Float) if !may_have_quotes && is_finite(text) => {
            Ok(Node::scalar(kind, text, span))
        }
        _ => hand_over(span, "a value whose type only kustomize can tell"),
    }
}

/// Another text in a scalar that keeps its type. kustomize fails where the two do not fit.
pub(super) fn with_type_of(old: &Node, text: &str, span: Span) -> Result<Node, Stop> {
    let kind = yaml::classify(text);
    let fits = match old.kind() {
        Kind::Plain | Kind::Quoted | Kind::Folded => return string_in_place_of(old, text, span),
        Kind::Bool | Kind::Int => kind == old.kind(),
        // A whole number such as `1.0` has become an integer if it has been through JSON.
        Kind::Float if kind == Kind::Float => old.canonical().contains('.') && is_finite(text),
        Kind::Float => kind == Kind::Int && text.len() < 16,
        _ => false,
    };
    if !fits {
        return hand_over(span, "a replacement of another type than its target");
    }
    Ok(Node::scalar(kind, text, span))
}

/// Of all numbers, only `.inf` and `.nan` have an `n`.
fn is_finite(number: &str) -> bool {
    !number.contains(['n', 'N'])
}

/// `new`, marked as a secret if it was made from one.
pub(super) fn made_from(new: Node, source: &Node) -> Node {
    if source.is_secret() {
        new.into_secret()
    } else {
        new
    }
}

/// kustomize writes a new key without quotes, and then fails on one that is no string.
pub(super) fn check_new_key(key: &str, span: Span) -> Result<(), Stop> {
    if yaml::classify(key) != Kind::Plain || key == "<<" || key.contains(char::is_control) {
        return hand_over(span, "a key that is not plainly text");
    }
    Ok(())
}
