//! Which processes are orphaned MCP servers. Doubt spares a process.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::{Regex, RegexBuilder};

use crate::os::processes::Process;
use crate::os::{Millis, paths};
use crate::settings::{Key, Settings, keys};
use crate::text::is_one_of;

const RUNTIMES: &str = "node nodejs npx npm pnpm yarn deno bun python uv uvx";
const SERVER_NAMES: &str = "mcp-server mcp_server server-sequential-thinking";

pub struct Rules {
    pub extra: Option<Regex>,
    pub excluded: Option<Regex>,
    /// A process that started later is too young.
    pub started_by: Millis,
    /// A user's service manager counts as an adoptive parent, as PID 1 always does.
    pub takes_subreapers: bool,
}

/// A setting that holds a regex.
pub fn pattern(settings: &Settings, key: &Key<String>) -> Result<Option<Regex>> {
    let text = settings.get(key);
    let built = (!text.is_empty()).then(|| RegexBuilder::new(&text).case_insensitive(true).build());
    built.transpose().ok().with_context(|| format!("{} is not a valid regex; set it again", key.spec.name))
}

/// Under any other PID 1, as in a container, being its child is how a process normally runs.
pub fn is_init(process: &Process) -> bool {
    process.pid == 1
        && [process.program(), &process.name].iter().any(|it| is_one_of(it, "launchd systemd init"))
}

fn is_subreaper(process: &Process) -> bool {
    let is_user_manager = process.program() == "systemd" && process.argv.iter().any(|word| word == "--user");
    is_user_manager || process.program() == "launchd" || process.name.starts_with("Relay(")
}

impl Rules {
    pub fn new(settings: &Settings, started_by: Millis, takes_subreapers: bool) -> Result<Self> {
        // Without its own pattern the reaper does less, but without the exclusions it would do more.
        let extra = pattern(settings, &keys::REAPER_MATCH).unwrap_or_default();
        Ok(Self { extra, excluded: pattern(settings, &keys::REAPER_EXCLUDE)?, started_by, takes_subreapers })
    }

    /// Whether a service manager runs them is left for the caller to ask.
    pub fn orphans(&self, table: &[Process]) -> Vec<Process> {
        let is_adoptive = |it: &&Process| it.pid == 1 || self.takes_subreapers && is_subreaper(it);
        let adoptive: Vec<_> = table.iter().filter(is_adoptive).map(|it| Some(it.pid)).collect();
        let is_orphan = |it: &&Process| {
            let is_old = (1..=self.started_by).contains(&it.started_at);
            it.is_own && is_old && adoptive.contains(&it.parent) && self.is_server(it)
        };
        if table.iter().any(is_init) { table.iter().filter(is_orphan).cloned().collect() } else { Vec::new() }
    }

    fn is_server(&self, process: &Process) -> bool {
        let command = process.argv.join(" ");
        let matches = |pattern: &Option<Regex>| pattern.as_ref().is_some_and(|it| it.is_match(&command));
        let lower = command.to_lowercase();
        !command.is_empty()
            && (looks_like_server(process, &lower) || matches(&self.extra))
            && !is_dev_tool(&lower)
            && !matches(&self.excluded)
    }
}

fn looks_like_server(process: &Process, command: &str) -> bool {
    // npm writes its whole command line over its first argument.
    let title = process.argv[0].split_once(' ').map(|(first, _)| first).filter(|first| !first.contains('/'));
    let program = title.unwrap_or(process.program()).to_lowercase();
    let is_named = |part: &str| SERVER_NAMES.split(' ').any(|name| part.starts_with(name));
    let is_runtime = is_one_of(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), RUNTIMES);
    let parts: Vec<_> = command.split([' ', '/']).collect();
    is_named(&program)
        || is_runtime
            && (command.contains("modelcontextprotocol")
                || parts.windows(2).any(|pair| pair[0].ends_with("mcp") && pair[1] == "start")
                || parts.iter().copied().any(is_named))
}

/// Test runners and dev servers are often left running on purpose, with a server's name in their paths.
fn is_dev_tool(command: &str) -> bool {
    let words: Vec<_> = command.split(|c: char| !c.is_alphanumeric()).collect();
    words.iter().any(|word| is_one_of(word, "vitest jest playwright tsx webpack"))
        || words.windows(2).any(|pair| matches!(pair, ["ts", "node"] | ["next", "dev" | "server" | "start"]))
}

/// The Codex plugin's brokers that no client is left to use. They are only ever reported.
pub fn abandoned_brokers(table: &[Process], started_by: Millis) -> Vec<Process> {
    let is_abandoned = |broker: &&Process| {
        let Some(dir) = broker_dir(broker).filter(|_| broker.is_own && broker.started_at <= started_by)
        else {
            return false;
        };
        let is_near = |cwd: &Path| cwd.starts_with(&dir) || dir.starts_with(cwd);
        let uses_it = |client: &Process| {
            [client.program(), &client.name].iter().any(|name| is_one_of(name, "claude codex"))
                && !descends_from(table, client, broker.pid)
                && client.cwd.as_deref().map_or(client.is_own, is_near)
        };
        !dir.exists() || !table.iter().any(uses_it)
    };
    table.iter().filter(is_abandoned).cloned().collect()
}

fn broker_dir(process: &Process) -> Option<PathBuf> {
    process.argv.iter().find(|word| word.ends_with("/app-server-broker.mjs") && word.contains("codex"))?;
    let attached = process.argv.iter().find_map(|word| word.strip_prefix("--cwd="));
    let dir = attached
        .or_else(|| Some(process.argv.iter().skip_while(|word| *word != "--cwd").nth(1)?.as_str()))?;
    Path::new(dir).is_absolute().then(|| paths::real(dir.as_ref()))
}

fn descends_from(table: &[Process], process: &Process, ancestor: u32) -> bool {
    let parent = |child: &&Process| table.iter().find(|it| Some(it.pid) == child.parent);
    std::iter::successors(Some(process), parent).take(table.len()).any(|it| it.pid == ancestor)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn process(pid: u32, parent: u32, command: &str) -> Process {
        let argv = shlex::split(command).unwrap();
        Process { pid, parent: Some(parent), started_at: 1000, argv, is_own: true, ..Process::default() }
    }

    fn rules() -> Rules {
        Rules { extra: None, excluded: None, started_by: 1000, takes_subreapers: false }
    }

    fn is_taken(rules: &Rules, process: Process) -> bool {
        let relay = Process { name: "Relay(9)".into(), ..self::process(4, 1, "/init") };
        let parents = [(1, "/sbin/init"), (2, "/lib/systemd/systemd --user"), (3, "claude")];
        let mut table = parents.map(|(pid, command)| self::process(pid, 0, command)).to_vec();
        table.extend([relay, process]);
        !rules.orphans(&table).is_empty()
    }

    #[test]
    fn only_a_server_is_taken() {
        let servers = [
            "node /x/@modelcontextprotocol/server-git/index.js",
            "'npm exec @modelcontextprotocol/server-memory'",
            "/usr/bin/python3.12 -m mcp_server_time",
            "npx flow mcp start",
            "/opt/bin/mcp-server-github stdio",
            "uvx mcp-server-fetch",
        ];
        let others = [
            "vim /x/modelcontextprotocol/README.md",
            "tail -f mcp-server.log",
            "node /x/my-mcp-server-notes.js",
            "node /x/mcp-server/node_modules/.bin/vitest",
            "node /x/mcp-server/node_modules/jest-worker/child.js",
            "npx ts-node mcp-server.ts",
            "node /x/mcp-server/node_modules/.bin/next dev",
            "node app.js",
            "",
        ];
        for command in servers.iter().chain(&others) {
            assert_eq!(is_taken(&rules(), process(9, 1, command)), servers.contains(command), "{command}");
        }
    }

    #[test]
    fn it_must_be_an_old_orphan_of_the_users_outside_a_container() {
        let server = |parent| process(9, parent, "uvx mcp-server-fetch");
        let timer = Rules { takes_subreapers: true, ..rules() };
        assert_eq!(
            [1, 2, 3, 4].map(|parent| is_taken(&rules(), server(parent))),
            [true, false, false, false]
        );
        assert_eq!([1, 2, 3, 4].map(|parent| is_taken(&timer, server(parent))), [true, true, false, true]);
        assert!(!is_taken(&timer, Process { is_own: false, ..server(1) }));
        assert!([0, 1001].iter().all(|&started_at| !is_taken(&timer, Process { started_at, ..server(1) })));
        assert!(timer.orphans(&[process(1, 0, "/sbin/docker-init"), server(1)]).is_empty());
    }

    #[test]
    fn a_broker_is_abandoned_without_its_directory_or_a_client_near_it() {
        let broker =
            |dir: &str| process(9, 1, &format!("node /p/codex/app-server-broker.mjs serve --cwd {dir}"));
        let client = |parent, cwd: &str| Process { cwd: Some(cwd.into()), ..process(10, parent, "codex") };
        let is_abandoned = |table: &[Process]| !abandoned_brokers(table, 1000).is_empty();
        assert!(is_abandoned(&[broker("/no/such/dir"), client(1, "/")]));
        assert!(is_abandoned(&[broker("/usr"), client(9, "/usr")]));
        assert!(is_abandoned(&[broker("/usr"), client(1, "/dev")]));
        assert!(["/", "/usr", "/usr/lib"].iter().all(|cwd| !is_abandoned(&[broker("/usr"), client(1, cwd)])));
        assert!(abandoned_brokers(&[broker("/usr")], 999).is_empty());
    }
}
