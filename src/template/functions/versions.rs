//! Semantic versions and their methods.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault};
use crate::template::meter;
use crate::template::note::quoted;
use crate::template::value::{Data, Type, Value};
use crate::template::version::Version;

pub const TABLE: &[Row] = &[
    ("semver", "string -> version", |call| {
        Ok(parse(call, 0)?.into())
    }),
    ("semverCompare", "string string -> bool", |call| {
        let constraint = call.text(0)?;
        meter::spend(10 + 4 * constraint.len())?;
        let satisfies = |version: &Version| {
            let message = format!("{} is not a constraint on versions", quoted(constraint));
            let help = "write one such as \">=4.14.0\", before the version";
            version
                .satisfies(constraint)
                .ok_or_else(|| Fault::failure(message, help))
        };
        satisfies(&Version::of(0, 0, 0))?;
        Ok(satisfies(&parse(call, 1)?)?.into())
    }),
    ("version.Major", "version -> uint64", |call| {
        Ok(number(version(call, 0)?.parts.major))
    }),
    ("version.Minor", "version -> uint64", |call| {
        Ok(number(version(call, 0)?.parts.minor))
    }),
    ("version.Patch", "version -> uint64", |call| {
        Ok(number(version(call, 0)?.parts.patch))
    }),
    ("version.Prerelease", "version -> string", |call| {
        Ok(version(call, 0)?.parts.pre.as_str().into())
    }),
    ("version.Metadata", "version -> string", |call| {
        Ok(version(call, 0)?.parts.build.as_str().into())
    }),
    ("version.Original", "version -> string", |call| {
        Ok(version(call, 0)?.original.as_str().into())
    }),
    ("version.String", "version -> string", |call| {
        Ok(version(call, 0)?.parts.to_string().into())
    }),
    ("version.Compare", "version version -> int", |call| {
        Ok(Value::int(order(call)? as i64))
    }),
    ("version.Equal", "version version -> bool", |call| {
        Ok(order(call)?.is_eq().into())
    }),
    ("version.LessThan", "version version -> bool", |call| {
        Ok(order(call)?.is_lt().into())
    }),
    ("version.LessThanEqual", "version version -> bool", |call| {
        Ok(order(call)?.is_le().into())
    }),
    ("version.GreaterThan", "version version -> bool", |call| {
        Ok(order(call)?.is_gt().into())
    }),
    (
        "version.GreaterThanEqual",
        "version version -> bool",
        |call| Ok(order(call)?.is_ge().into()),
    ),
    ("version.IncMajor", "version -> version", |call| {
        let old = version(call, 0)?;
        Ok(old
            .with_numbers(old.parts.major.wrapping_add(1), 0, 0)
            .into())
    }),
    ("version.IncMinor", "version -> version", |call| {
        let old = version(call, 0)?;
        Ok(old
            .with_numbers(old.parts.major, old.parts.minor.wrapping_add(1), 0)
            .into())
    }),
    ("version.IncPatch", "version -> version", |call| {
        let old = version(call, 0)?;
        let patch = old
            .parts
            .patch
            .wrapping_add(old.parts.pre.is_empty().into());
        Ok(old
            .with_numbers(old.parts.major, old.parts.minor, patch)
            .into())
    }),
];

fn parse(call: &Call, index: usize) -> Evaluated<Version> {
    let text = call.text(index)?;
    Version::parse(text).ok_or_else(|| {
        let help = "give it one such as 4.18.3, with a `default` if it may be empty";
        Fault::failure(format!("{} is not a semantic version", quoted(text)), help)
    })
}

fn version<'c>(call: &Call<'c, '_>, index: usize) -> Evaluated<&'c Rc<Version>> {
    match &call.known(index)?.data {
        Data::Version(version) => Ok(version),
        _ => Err(call.refuse(&call.arguments[index], "a version")),
    }
}

fn number(part: u64) -> Value {
    match i64::try_from(part) {
        Ok(part) => Data::Int(part, Type::Uint64).into(),
        Err(_) => Value::unknown("so large a number is not worked out", Type::Uint64),
    }
}

fn order(call: &Call) -> Evaluated<Ordering> {
    Ok(version(call, 0)?
        .parts
        .cmp_precedence(&version(call, 1)?.parts))
}
