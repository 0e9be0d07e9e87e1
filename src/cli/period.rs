//! `--since`, for the verbs that look back.

use crate::os::{Env, Millis};

#[derive(clap::Args)]
pub struct Period {
    /// Only this far back: a number with m, h, d or w, such as 30d
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    since: Option<Millis>,
}

impl Period {
    pub fn start(&self, env: &Env) -> Millis {
        self.since.map_or(0, |age| env.now - age)
    }
}

fn parse_age(text: &str) -> Result<Millis, &'static str> {
    let minutes =
        [('m', 1), ('h', 60), ('d', 24 * 60), ('w', 7 * 24 * 60)].into_iter().find_map(|(unit, minutes)| {
            Some(Millis::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * minutes)
        });
    minutes.map(|minutes| minutes * 60_000).ok_or("expected a whole number with m, h, d or w, such as 30d")
}
