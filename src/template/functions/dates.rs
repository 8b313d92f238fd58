//! Times, durations and their methods. The controllers' time zone is taken to be UTC.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};

use crate::template::call::{Call, Row};
use crate::template::fault::{Evaluated, Fault};
use crate::template::format;
use crate::template::note::quoted;
use crate::template::time::{Time, parse_duration};
use crate::template::value::{Data, Type, Value};

const SECOND: i64 = 1_000_000_000;

pub const TABLE: &[Row] = &[
    ("now", "-> time", |call| Ok(now(call)?.into())),
    ("date", "string any -> string", |call| {
        Ok(moment(call, 1)?.format(call.text(0)?).into())
    }),
    ("htmlDate", "any -> string", |call| {
        Ok(moment(call, 0)?.format("2006-01-02").into())
    }),
    (
        "dateInZone date_in_zone",
        "string any string -> string",
        |call| {
            check_zone(call.text(2)?)?;
            Ok(moment(call, 1)?.format(call.text(0)?).into())
        },
    ),
    ("htmlDateInZone", "any string -> string", |call| {
        check_zone(call.text(1)?)?;
        Ok(moment(call, 0)?.format("2006-01-02").into())
    }),
    ("toDate", "string string -> time", |call| {
        Ok(Time::parse(call.text(0)?, call.text(1)?)?
            .unwrap_or_else(Time::zero)
            .into())
    }),
    ("mustToDate", "string string -> time", |call| {
        let (layout, text) = (call.text(0)?, call.text(1)?);
        let message = format!(
            "{} is not a date of the form {}",
            quoted(text),
            quoted(layout)
        );
        let found = Time::parse(layout, text)?.map(Value::from);
        found.ok_or_else(|| Fault::failure(message, "correct the date or the layout"))
    }),
    ("dateModify date_modify", "string time -> time", |call| {
        later(call.time(1)?, parse_duration(call.text(0)?).unwrap_or(0))
    }),
    (
        "mustDateModify must_date_modify",
        "string time -> time",
        |call| {
            let message = format!("{} is not a duration", quoted(call.bytes(0)?));
            let by = parse_duration(call.text(0)?)
                .ok_or_else(|| Fault::failure(message, "write one such as -1.5h"));
            later(call.time(1)?, by?)
        },
    ),
    ("unixEpoch", "time -> string", |call| {
        Ok(call.time(0)?.instant.as_second().to_string().into())
    }),
    ("ago", "any -> string", |call| {
        let seconds = (between(now(call)?, moment(call, 0)?) as f64 / 1e9).round() as i64;
        Ok(format::plain(&duration(seconds.saturating_mul(SECOND))).into())
    }),
    ("duration", "any -> string", |call| {
        let seconds = match &call.arguments[0].data {
            Data::String(_) => call.text(0)?.parse().unwrap_or(0),
            Data::Int(seconds, Type::Int64) => *seconds,
            _ => 0,
        };
        Ok(format::plain(&duration(seconds.wrapping_mul(SECOND))).into())
    }),
    ("time.Format", "time string -> string", |call| {
        Ok(call.time(0)?.format(call.text(1)?).into())
    }),
    ("time.String", "time -> string", as_string),
    ("time.UTC time.Local", "time -> time", |call| {
        Ok(Time::utc(call.time(0)?.instant).into())
    }),
    ("time.Year", "time -> int", |call| {
        part(call, |civil| civil.year().into())
    }),
    ("time.Month", "time -> month", |call| {
        Ok(Data::Int(call.time(0)?.civil().month().into(), Type::Month).into())
    }),
    ("time.Day", "time -> int", |call| {
        part(call, |civil| civil.day().into())
    }),
    ("time.YearDay", "time -> int", |call| {
        part(call, |civil| civil.day_of_year().into())
    }),
    ("time.Hour", "time -> int", |call| {
        part(call, |civil| civil.hour().into())
    }),
    ("time.Minute", "time -> int", |call| {
        part(call, |civil| civil.minute().into())
    }),
    ("time.Second", "time -> int", |call| {
        part(call, |civil| civil.second().into())
    }),
    ("time.Unix", "time -> int64", |call| {
        Ok(Value::int64(call.time(0)?.instant.as_second()))
    }),
    ("time.IsZero", "time -> bool", |call| {
        Ok((call.time(0)?.instant == Time::zero().instant).into())
    }),
    ("time.After", "time time -> bool", |call| {
        Ok((between(call.time(0)?, call.time(1)?) > 0).into())
    }),
    ("time.Before", "time time -> bool", |call| {
        Ok((between(call.time(0)?, call.time(1)?) < 0).into())
    }),
    ("time.Equal", "time time -> bool", |call| {
        Ok((between(call.time(0)?, call.time(1)?) == 0).into())
    }),
    ("time.Sub", "time time -> duration", |call| {
        Ok(duration(between(call.time(0)?, call.time(1)?)))
    }),
    ("time.Add", "time duration -> time", |call| {
        later(call.time(0)?, call.int(1)?)
    }),
    ("time.AddDate", "time int int int -> time", add_date),
    ("duration.Hours", "duration -> float", |call| {
        in_units(call, 3600 * SECOND)
    }),
    ("duration.Minutes", "duration -> float", |call| {
        in_units(call, 60 * SECOND)
    }),
    ("duration.Seconds", "duration -> float", |call| {
        in_units(call, SECOND)
    }),
    ("duration.String", "duration -> string", as_string),
    ("month.String", "month -> string", as_string),
];

fn now(call: &Call) -> Evaluated<Time> {
    let now = call.host.setting.now.map(Time::utc);
    now.ok_or_else(|| Fault::unknown("it reads the clock, which --now sets"))
}

/// An argument as sprig takes it for a time: anything but a time or an integer is now.
fn moment(call: &Call, index: usize) -> Evaluated<Time> {
    match &call.arguments[index].data {
        Data::Time(time) => Ok(Time::utc(time.instant)),
        Data::Int(seconds, Type::Int | Type::Int64) => Timestamp::from_second(*seconds)
            .map(Time::utc)
            .map_err(out_of_range),
        _ => now(call),
    }
}

fn out_of_range(_: jiff::Error) -> Fault {
    Fault::unknown("a time beyond the year 9999 is not worked out")
}

fn check_zone(zone: &str) -> Evaluated<()> {
    match zone {
        "" | "UTC" | "Local" => Ok(()),
        _ => Err(Fault::unknown(
            "time zones depend on the controller's image",
        )),
    }
}

fn duration(nanoseconds: i64) -> Value {
    Data::Int(nanoseconds, Type::Duration).into()
}

fn between(end: Time, start: Time) -> i64 {
    let nanoseconds = end.instant.as_nanosecond() - start.instant.as_nanosecond();
    nanoseconds.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn later(time: Time, nanoseconds: i64) -> Evaluated {
    let instant = time
        .instant
        .checked_add(SignedDuration::from_nanos(nanoseconds));
    Ok(Time {
        instant: instant.map_err(out_of_range)?,
        ..time
    }
    .into())
}

fn part(call: &Call, pick: fn(DateTime) -> i64) -> Evaluated {
    Ok(Value::int(pick(call.time(0)?.civil())))
}

fn as_string(call: &mut Call) -> Evaluated {
    Ok(format::plain(call.known(0)?).into())
}

fn in_units(call: &Call, unit: i64) -> Evaluated {
    let nanoseconds = call.int(0)?;
    Ok(((nanoseconds / unit) as f64 + (nanoseconds % unit) as f64 / unit as f64).into())
}

/// Days that a month lacks run over into the next, as in Go.
fn add_date(call: &mut Call) -> Evaluated {
    let (time, years, months, days) = (call.time(0)?, call.int(1)?, call.int(2)?, call.int(3)?);
    let add = |civil: DateTime, offset: Offset| {
        let months = Span::new().try_months(years.saturating_mul(12).saturating_add(months))?;
        let days = Span::new().try_days(days.saturating_add(i64::from(civil.day()) - 1))?;
        offset.to_timestamp(
            civil
                .first_of_month()
                .checked_add(months)?
                .checked_add(days)?,
        )
    };
    Ok(Time {
        instant: add(time.civil(), time.offset).map_err(out_of_range)?,
        ..time
    }
    .into())
}
