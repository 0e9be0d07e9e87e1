//! One of the Node plugin's stores, as SQLite or as a journal of lines. Nothing here writes beside it.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tempfile::TempDir;

use crate::devswarm::identity::digest;
use crate::os::json::{self, Object};
use crate::os::{Millis, files};
use crate::text::timestamp;

pub const BROADCASTS: &str = "*mesh-broadcast*";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldMessage {
    pub workspace_id: String,
    #[serde(deserialize_with = "number")]
    pub ts: Millis,
    pub hash: Option<String>,
    pub body: Option<String>,
    pub sender: Option<String>,
    pub urgency: Option<String>,
    #[serde(deserialize_with = "number")]
    pub is_heartbeat: i64,
    #[serde(deserialize_with = "number")]
    pub needs_reply: i64,
    /// It is a forwarded copy of the message with this hash.
    pub orig_hash: Option<String>,
    pub seq: Option<i64>,
}

/// A row of a registry, or a descriptor file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldWorkspace {
    pub id: String,
    pub worktree_path: Option<PathBuf>,
    pub session_id: Option<String>,
    pub inbox_path: Option<PathBuf>,
    pub cursor_path: Option<PathBuf>,
    #[serde(deserialize_with = "argv")]
    pub nudge_command: Vec<String>,
    #[serde(deserialize_with = "argv")]
    pub escalate_command: Vec<String>,
    #[serde(deserialize_with = "number")]
    pub updated_at: Millis,
    pub repo_key: Option<String>,
    pub owner_key: Option<String>,
    pub archived_by: Option<String>,
    #[serde(rename = "_op")]
    pub operation: Option<String>,
}

/// A row of any of the three tables of positions.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldCursor {
    #[serde(alias = "partition")]
    pub workspace_id: String,
    pub ns: String,
    pub reader: String,
    #[serde(deserialize_with = "number")]
    pub value: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OldGate {
    pub workspace_id: String,
    #[serde(alias = "gateName")]
    pub name: String,
    #[serde(deserialize_with = "number")]
    pub value: i64,
    #[serde(deserialize_with = "number")]
    pub set_at: Millis,
    pub set_by: Option<String>,
}

/// The two forms disagree on whether a flag is a number and a time is text.
fn number<'de, D: Deserializer<'de>>(input: D) -> Result<i64, D::Error> {
    let value = Value::deserialize(input)?;
    let spelled = || value.as_str().and_then(|text| text.parse().ok().or_else(|| timestamp(text)));
    Ok(value.as_i64().or(value.as_bool().map(i64::from)).or_else(spelled).unwrap_or(0))
}

/// A list of words, or JSON text that holds one.
fn argv<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Ok(match Value::deserialize(input)? {
        Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
        other => serde_json::from_value(other).unwrap_or_default(),
    })
}

pub enum Source {
    Sqlite { path: PathBuf, db: Connection, _copy: Option<TempDir> },
    Journal(PathBuf),
}

impl Source {
    /// The forms that a store's folder holds, the one in use first.
    pub fn in_folder(dir: &Path) -> Result<Vec<Self>> {
        let (file, journal) = (dir.join("devswarm.db"), dir.join("journal"));
        let mut forms = Vec::new();
        if file.exists() {
            forms.push(Self::sqlite(&file).with_context(|| format!("cannot read {}", file.display()))?);
        }
        forms.extend(journal.is_dir().then_some(Self::Journal(journal)));
        if files::read_text(&dir.join("BACKEND"))?
            .is_some_and(|name| name.trim().eq_ignore_ascii_case("journal"))
        {
            forms.reverse();
        }
        Ok(forms)
    }

    /// Even a read-only connection writes beside a file that has a log, so such a file is read from a copy.
    fn sqlite(path: &Path) -> Result<Self> {
        let log = files::suffixed(path, "-wal");
        if fs::metadata(&log).is_ok_and(|meta| meta.len() > 0) {
            let copy = TempDir::new()?;
            let file = copy.path().join("db");
            fs::copy(path, &file)?;
            fs::copy(log, files::suffixed(&file, "-wal"))?;
            return Ok(Self::Sqlite {
                path: path.to_owned(),
                db: Connection::open(file)?,
                _copy: Some(copy),
            });
        }
        let uri =
            format!("file:{}?immutable=1", percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC));
        let db =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        Ok(Self::Sqlite { path: path.to_owned(), db, _copy: None })
    }

    /// A table's rows in the order in which they were written. One that does not exist has none.
    pub fn rows<T: DeserializeOwned>(&self, table: &str, warnings: &mut Vec<String>) -> Result<Vec<T>> {
        match self {
            Self::Sqlite { path, db, .. } => {
                sql_rows(db, table).with_context(|| format!("cannot read {}", path.display()))
            }
            Self::Journal(dir) => {
                let path = dir.join(format!("{table}.ndjson"));
                let lines = lines(&path)?;
                let rows: Vec<T> = lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
                let torn = lines.len() - rows.len();
                warnings
                    .extend((torn > 0).then(|| format!("{torn} lines of {} are damaged", path.display())));
                Ok(rows)
            }
        }
    }

    /// Each has a hash and appears once, so that a position counts them as the Node plugin did.
    pub fn messages(&self, warnings: &mut Vec<String>) -> Result<Vec<OldMessage>> {
        let mut messages: Vec<OldMessage> = self.rows("messages", warnings)?;
        let mut seen = HashSet::new();
        messages.retain_mut(|message| {
            let mut is_new = |hash: &String| seen.insert((message.workspace_id.clone(), hash.clone()));
            if let Some(hash) = &message.hash {
                return is_new(hash);
            }
            message.hash = (0..u32::MAX).map(|copy| message.made_hash(copy)).find(is_new);
            true
        });
        Ok(messages)
    }
}

impl OldMessage {
    /// A hash for the `copy`th of identical messages that have none.
    pub fn made_hash(&self, copy: u32) -> String {
        let facts = format!("{} {} {copy}", self.workspace_id, self.ts);
        format!(
            "import:{}",
            &digest(&[facts.as_bytes(), self.body.as_deref().unwrap_or_default().as_bytes()])[..32]
        )
    }
}

/// The lines of a file that are not blank.
pub fn lines(path: &Path) -> Result<Vec<String>> {
    let bytes = match files::read_tail(path, u64::MAX) {
        Err(error) if files::is_absent(&error) => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = json::well_formed(&bytes);
    Ok(text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect())
}

/// Older stores lack tables and columns, so a row is read by the names that it has, as a journal's line is.
fn sql_rows<T: DeserializeOwned>(db: &Connection, table: &str) -> Result<Vec<T>> {
    if !db.table_exists(None::<&str>, table)? {
        return Ok(Vec::new());
    }
    let order = if db.column_exists(None::<&str>, table, "id")? { "ORDER BY id" } else { "" };
    let mut query = db.prepare(&format!("SELECT * FROM {table} {order}"))?;
    let names: Vec<_> = query.column_names().map(camel_case).collect();
    let (mut rows, mut all) = (query.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        let mut object = Object::new();
        for (at, name) in names.iter().enumerate() {
            let value = match row.get_ref(at)? {
                ValueRef::Null => continue,
                ValueRef::Integer(number) => number.into(),
                ValueRef::Real(number) => format!("{number:.0}").into(),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
            };
            object.insert(name.clone(), value);
        }
        all.push(serde_json::from_value(object.into())?);
    }
    Ok(all)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words
        .filter_map(|word| word.split_at_checked(1))
        .fold(first, |name, (head, rest)| name + &head.to_uppercase() + rest)
}
