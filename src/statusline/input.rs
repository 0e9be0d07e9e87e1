//! What Claude Code tells a statusline.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::loose::Moment;
use crate::os::json;
use crate::usage::Sighting;
use crate::usage::limits::{Bucket, Window};

pub struct Input {
    pub session: Option<String>,
    pub cwd: PathBuf,
    /// Where the client was started.
    pub project: Option<PathBuf>,
    pub model: Option<String>,
    /// The effort level, or else an output style other than the default.
    pub manner: Option<String>,
    pub elapsed_ms: Option<u64>,
    pub cost_usd: Option<f64>,
    pub window_size: Option<u64>,
    pub usage: Sighting,
}

impl Input {
    /// Each field is read by itself, so one that is missing or has changed its type costs no other.
    pub fn decode(payload: &[u8]) -> Self {
        let payload: Value = serde_json::from_str(json::well_formed(payload).trim_start_matches('\u{feff}'))
            .unwrap_or_default();
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let (workspace, context) = (&payload["workspace"], &payload["context_window"]);
        let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let tokens = counts
            .iter()
            .filter_map(|name| context["current_usage"][name].as_u64())
            .reduce(u64::saturating_add);
        // From a compaction to the next reply the client reports zeros, which measure nothing.
        let percent =
            context["used_percentage"].as_f64().filter(|&percent| percent > 0.0 || tokens != Some(0));
        let bucket = |(name, window): (&str, Window)| {
            let bucket = &payload["rate_limits"][name];
            let resets_at = Moment::deserialize(&bucket["resets_at"]).ok().and_then(|time| time.millis());
            Some(Bucket { window, percent: bucket["used_percentage"].as_f64()?, resets_at })
        };
        let cwd = text(&workspace["current_dir"]).or_else(|| text(&payload["cwd"])).map(PathBuf::from);
        Self {
            session: text(&payload["session_id"]),
            cwd: cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default(),
            project: text(&workspace["project_dir"]).map(PathBuf::from),
            model: text(&payload["model"]["display_name"]),
            manner: text(&payload["effort"]["level"])
                .or_else(|| text(&payload["output_style"]["name"]).filter(|name| name != "default")),
            elapsed_ms: payload["cost"]["total_duration_ms"].as_u64(),
            cost_usd: payload["cost"]["total_cost_usd"].as_f64(),
            window_size: context["context_window_size"].as_u64(),
            usage: Sighting {
                model: text(&payload["model"]["id"]),
                percent: percent.map(|percent| percent.clamp(0.0, 100.0)),
                tokens,
                limits: [("five_hour", Window::FiveHour), ("seven_day", Window::Weekly)]
                    .into_iter()
                    .filter_map(bucket)
                    .collect(),
            },
        }
    }
}
