//! The only SQL that touches the app's database. It is opened read-only, and every query is built from
//! [`SCHEMA`], so a column that is not listed there cannot be read.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::thread;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Params, Row};
use serde::Deserialize;

use super::{Builder, PullRequest, Repository, Snapshot, Terminal};
use crate::os::Millis;
use crate::text::timestamp;

/// Each table with the columns that are read. Of a column marked `#`, only the length is.
pub const SCHEMA: [(&str, &str); 5] = [REPOSITORIES, BUILDERS, TERMINALS, PULL_REQUESTS, MESSAGES];

type Table = (&'static str, &'static str);

const REPOSITORIES: Table = ("repositories", "id path name defaultBaseBranch");
const BUILDERS: Table = (
    "builders",
    "id repositoryId sourceBranch branchName worktreePath terminalId label createdAt rank isHidden isActive \
     isPinned builderType pullRequestId lastSelectedAt",
);
const TERMINALS: Table = (
    "builder_terminals",
    "builderId terminalId terminalType aiAgent ai_session_config isActive panelStatus createdAt #initialPrompt \
     initialPromptDeliveredAt initialPromptWithheldAt",
);
const PULL_REQUESTS: Table = (
    "pull_requests",
    "id repositoryId branchName number state isDraft url targetBranch checkStatus reviewStatus lastSyncedAt",
);
const MESSAGES: Table = ("workspace_messages", "repositoryId toBranch createdAt");

struct Database {
    db: Connection,
    missing: Vec<String>,
}

/// One row, whose columns are asked for by name. One that is missing or of another type reads as `None`.
struct Fields<'a> {
    row: &'a Row<'a>,
    columns: &'a [&'a str],
}

impl Fields<'_> {
    fn value(&self, name: &str) -> Option<rusqlite::types::ValueRef<'_>> {
        self.row.get_ref(self.columns.iter().position(|column| *column == name)?).ok()
    }

    fn str(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_str().ok().filter(|text| !text.is_empty())
    }

    fn text(&self, name: &str) -> Option<String> {
        self.str(name).map(str::to_owned)
    }

    fn word(&self, name: &str) -> Option<String> {
        self.str(name).map(str::to_lowercase)
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.value(name)?.as_i64().ok()
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.number(name).map(|number| number != 0)
    }

    fn time(&self, name: &str) -> Option<Millis> {
        time_in(self.str(name)?.as_bytes())
    }
}

impl Database {
    fn open(path: &Path) -> Option<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(Some(path).filter(|path| path.is_file())?, flags).ok()?;
        db.busy_timeout(Duration::from_millis(500)).ok()?;
        // Each page is read once, so a larger cache would only be more memory to fault in.
        db.execute_batch("PRAGMA cache_size = 16; BEGIN").ok()?;
        Some(Self { db, missing: Vec::new() })
    }

    fn is_usable(&self) -> bool {
        !self
            .missing
            .iter()
            .any(|name| matches!(name.as_str(), "builders" | "builders.id" | "builders.isActive"))
    }

    /// The capability gate: what to select for each column, with `NULL` for one that this version lacks.
    fn selection(&mut self, (table, columns): Table) -> Option<Vec<String>> {
        let mut query = self.db.prepare(&format!("PRAGMA table_info({table})")).ok()?;
        let present: Vec<String> =
            query.query_map([], |row| row.get(1)).ok()?.collect::<Result<_, _>>().ok()?;
        if present.is_empty() {
            self.missing.push(table.to_owned());
            return Some(Vec::new());
        }
        let select = |column: &str| {
            let name = column.trim_start_matches('#');
            if !present.iter().any(|it| it == name) {
                self.missing.push(format!("{table}.{name}"));
                return "NULL".to_owned();
            }
            if name == column { format!("`{name}`") } else { format!("length(`{name}`)") }
        };
        Some(columns.split_ascii_whitespace().map(select).collect())
    }

    /// `None` if the table cannot be read to its end. One that does not exist has no rows.
    fn each(&mut self, table: Table, visit: impl FnMut(&Fields)) -> Option<()> {
        self.each_where(table, "true", [], visit)
    }

    fn each_where(
        &mut self,
        table: Table,
        condition: &str,
        params: impl Params,
        mut visit: impl FnMut(&Fields),
    ) -> Option<()> {
        let selection = self.selection(table)?;
        if selection.is_empty() {
            return Some(());
        }
        let columns: Vec<_> = table.1.split_ascii_whitespace().collect();
        let mut query = self
            .db
            .prepare(&format!("SELECT {} FROM {} WHERE {condition}", selection.join(", "), table.0))
            .ok()?;
        let mut rows = query.query(params).ok()?;
        while let Some(row) = rows.next().ok()? {
            visit(&Fields { row, columns: &columns });
        }
        Some(())
    }
}

pub(super) fn snapshot(path: &Path) -> Option<Snapshot> {
    let mut db = Database::open(path)?;
    let mut snapshot = Snapshot { path: path.to_owned(), ..Snapshot::default() };
    db.each(REPOSITORIES, |it| {
        snapshot.repositories.extend(it.text("id").map(|id| Repository {
            id,
            path: it.str("path").map(Into::into),
            name: it.text("name"),
            default_branch: it.text("defaultBaseBranch"),
        }));
    })?;

    let mut terminals: HashMap<String, Box<Terminal>> = HashMap::new();
    db.each(TERMINALS, |it| {
        let delivered_at = it.time("initialPromptDeliveredAt");
        snapshot.first_delivery = snapshot.first_delivery.into_iter().chain(delivered_at).min();
        let is_open_agent = it.str("terminalType") == Some("ai") && it.flag("isActive") == Some(true);
        if let Some(builder) = it.text("builderId").filter(|_| is_open_agent)
            && terminals.get(&builder).is_none_or(|other| other.created_at <= it.time("createdAt"))
        {
            terminals.insert(builder, Box::new(terminal(it)));
        }
    })?;

    let (mut requests, mut by_branch) = (HashMap::new(), HashMap::new());
    db.each(PULL_REQUESTS, |it| {
        let Some(id) = it.text("id") else { return };
        let request = Rc::new(pull_request(it));
        if let Some(branch) = it.text("repositoryId").zip(it.text("branchName")) {
            // A branch's name gets reused, and its latest pull request has the highest number.
            let latest = by_branch.entry(branch).or_insert_with(|| Rc::clone(&request));
            if latest.number < request.number {
                *latest = Rc::clone(&request);
            }
        }
        requests.insert(id, request);
    })?;

    db.each(BUILDERS, |it| {
        let Some(builder) = builder(it) else { return };
        let of_branch = || by_branch.get(&builder.repository_id.clone().zip(builder.branch.clone())?);
        let pull_request =
            it.str("pullRequestId").and_then(|id| requests.get(id)).or_else(of_branch).cloned();
        snapshot.builders.push(Builder { terminal: terminals.remove(&builder.id), pull_request, ..builder });
    })?;
    snapshot.builders.sort_unstable_by(|a, b| a.id.cmp(&b.id));

    db.selection(MESSAGES)?;
    db.is_usable().then_some(Snapshot { missing: db.missing, ..snapshot })
}

pub(super) fn builders_on(path: &Path, root: &str) -> Option<Vec<Builder>> {
    let (mut db, mut found) = (Database::open(path)?, Vec::new());
    db.each_where(BUILDERS, "worktreePath = ?", [root], |it| found.extend(builder(it)))?;
    db.is_usable().then_some(found)
}

fn builder(it: &Fields) -> Option<Builder> {
    Some(Builder {
        id: it.text("id")?,
        repository_id: it.text("repositoryId"),
        branch: it.text("branchName"),
        source_branch: it.text("sourceBranch"),
        worktree: it.str("worktreePath").map(Into::into),
        terminal_id: it.text("terminalId"),
        label: it.text("label"),
        created_at: it.time("createdAt"),
        selected_at: it.time("lastSelectedAt"),
        rank: it.number("rank"),
        is_active: it.flag("isActive") == Some(true),
        is_hidden: it.flag("isHidden"),
        is_pinned: it.flag("isPinned") == Some(true),
        is_primary: it.str("builderType").map(|kind| kind == "primary"),
        ..Builder::default()
    })
}

fn terminal(it: &Fields) -> Terminal {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Config {
        session_id: Option<String>,
    }
    Terminal {
        terminal_id: it.text("terminalId"),
        agent: it.word("aiAgent"),
        session: it
            .str("ai_session_config")
            .and_then(|text| serde_json::from_str::<Config>(text).ok()?.session_id),
        panel_status: it.text("panelStatus"),
        created_at: it.time("createdAt"),
        brief_length: it.number("#initialPrompt").unwrap_or(0),
        delivered_at: it.time("initialPromptDeliveredAt"),
        withheld_at: it.time("initialPromptWithheldAt"),
    }
}

fn pull_request(it: &Fields) -> PullRequest {
    PullRequest {
        number: it.number("number"),
        state: it.word("state"),
        is_draft: it.flag("isDraft") == Some(true),
        url: it.text("url"),
        target_branch: it.text("targetBranch"),
        check_status: it.word("checkStatus"),
        review_status: it.word("reviewStatus"),
        last_synced_at: it.time("lastSyncedAt"),
    }
}

/// What `pick` makes of the branch that each of a repository's messages went to, and when. `None` if that is unknown.
pub fn map_messages<T: Send>(
    snapshot: &Snapshot,
    repository: &str,
    pick: impl Fn(&str, Millis) -> T + Sync,
) -> Option<impl Iterator<Item = T>> {
    let mut db = Database::open(&snapshot.path)?;
    let [owner, branch, time] = &db.selection(MESSAGES).filter(|_| db.missing.is_empty())?[..] else {
        return None;
    };
    let table = MESSAGES.0;
    let sql = format!("SELECT {branch}, {time} FROM {table} WHERE rowid BETWEEN ? AND ? AND {owner} = ?");
    let ends = format!("SELECT (SELECT min(rowid) FROM {table}), (SELECT max(rowid) FROM {table})");
    let ends: (Option<i64>, Option<i64>) = db.db.query_row(&ends, [], |row| row.try_into()).ok()?;
    let (first, last) = (ends.0.unwrap_or(0), ends.1.unwrap_or(0));

    let path = &snapshot.path;
    let scan = |(from, to): (i64, i64)| {
        let db = Database::open(path)?.db;
        let mut query = db.prepare(&sql).ok()?;
        let (mut rows, mut picked) = (query.query((from, to, repository)).ok()?, Vec::new());
        while let Some(row) = rows.next().ok()? {
            let branch = row.get_ref(0).ok()?.as_str().ok().filter(|branch| !branch.is_empty());
            let at = row.get_ref(1).ok()?.as_bytes().ok().and_then(time_in);
            picked.extend(branch.zip(at).map(|(branch, at)| pick(branch, at)));
        }
        Some(picked)
    };
    // Nearly all of a sync is stepping through this table, so two threads take half each.
    let middle = first.midpoint(last);
    let halves = thread::scope(|scope| {
        let older = scope.spawn(|| scan((first, middle)));
        let newer = scan((middle.saturating_add(1), last));
        Some([older.join().ok()??, newer?])
    });
    Some(halves?.into_iter().flatten())
}

/// The app writes the epoch for a time that is not set.
fn time_in(text: &[u8]) -> Option<Millis> {
    usual_time(text).or_else(|| timestamp(str::from_utf8(text).ok()?)).filter(|&time| time > 0)
}

/// `2026-09-24T10:15:00.000Z`, which is read far faster by its fixed places than by the general parser.
fn usual_time(text: &[u8]) -> Option<Millis> {
    let text: &[u8; 24] =
        text.try_into().ok().filter(|_| text.ends_with(b"Z") && text.get(19) == Some(&b'.'))?;
    let number = |at: usize, length: usize| {
        text[at..at + length]
            .iter()
            .try_fold(0, |number, &digit| Some(number * 10 + char::from(digit).to_digit(10)?))
    };
    let day = chrono::NaiveDate::from_ymd_opt(number(0, 4)?.cast_signed(), number(5, 2)?, number(8, 2)?)?;
    let time = day.and_hms_milli_opt(number(11, 2)?, number(14, 2)?, number(17, 2)?, number(20, 3)?)?;
    Some(time.and_utc().timestamp_millis())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_usual_time_reads_as_the_general_parser_reads_it() {
        for text in [
            "2024-02-29T23:59:58.907Z",
            "2026-09-24T10:15:00Z",
            "2026-02-30T10:15:00.000Z",
            "2026-09-24T10:15:0x.000Z",
        ] {
            assert_eq!(super::time_in(text.as_bytes()), super::timestamp(text), "{text}");
        }
    }
}
