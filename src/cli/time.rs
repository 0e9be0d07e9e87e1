//! Times and lengths of time, as a person types them.

use std::time::Duration;

use chrono::{NaiveDate, NaiveTime};

use crate::os::{DAY, Env, HOUR, MINUTE, Millis, SECOND};
use crate::text::timestamp;

/// `--since`, for the verbs that look back.
#[derive(clap::Args)]
pub struct Period {
    /// Only this far back: a number with m, h, d or w, such as 30d
    #[arg(long, value_name = "AGE", value_parser = age)]
    since: Option<Millis>,
}

impl Period {
    pub fn start(&self, env: &Env) -> Millis {
        self.since.map_or(0, |age| env.now - age)
    }
}

/// A bare number is refused, since whoever types `30` here hardly means seconds.
fn age(text: &str) -> Result<Millis, &'static str> {
    let age = span(text).ok().filter(|_| text.ends_with(char::is_alphabetic));
    age.ok_or("use a number with m, h, d or w, such as 30d")
}

/// Such as `90s`, `30m`, `2h` or `7d`. A bare number is seconds.
pub fn span(text: &str) -> Result<Millis, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units =
        [("ms", 1), ("", SECOND), ("s", SECOND), ("m", MINUTE), ("h", HOUR), ("d", DAY), ("w", 7 * DAY)];
    let unit = units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
    let length = || Duration::try_from_secs_f64(number.trim().parse().ok()?).ok();
    let millis = || Millis::try_from(length()?.as_millis() * u128::try_from(unit?.1).ok()? / 1000).ok();
    millis().filter(|&millis| millis < 100_000 * DAY).ok_or("use a length of time such as 90s, 30m, 2h or 7d")
}

/// A date or a time. Without an offset it is in UTC.
pub fn moment(text: &str) -> Result<Millis, &'static str> {
    let midnight =
        || Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN).and_utc().timestamp_millis());
    let time = timestamp(text).or_else(|| timestamp(&format!("{text}Z"))).or_else(midnight);
    time.ok_or("use a date or time such as 2026-03-01 or 2026-03-01T09:00:00Z")
}
