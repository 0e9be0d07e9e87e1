//! Every `anti-hall` command that a skill, a page or a message gives must be one that the program takes.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anti_hall::checks;
use anti_hall::cli::Cli;
use anti_hall::host::Host;
use anti_hall::os::files;
use anti_hall::settings::keys;
use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use regex::Regex;

use super::ROOT;

const PLACES: &str = "README.md AGENTS.md llms.txt docs/**/*.md agents/*.md workflows/*.js src/**/*.rs";
/// Stands for whatever the reader fills in. Most types of argument take it.
const ANY: &str = "1";

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());)*
    };
}

patterns! {
    CONTINUATION = r"\\\n\s*";
    PROMPTED = r"(?m)^ *\$ (anti-hall .*)";
    LINE = r"(?m)^ *(?:\$ )?(anti-hall [a-z-].*)";
    SPAN = r"`(anti-hall [^`]+)`";
    GLUED = r"(?: --|\b)\{\w*\}";
    PLACEHOLDER = r"<[a-zA-Z0-9][^<>]*>|\$?\{[^{}]*\}|\$\([^()]*\)|\$\w+";
}

/// The commands in code spans, and those that start a line of a fenced block.
fn commands_in(text: &str) -> Vec<String> {
    // Rust continues a string, and the shell a command, after a backslash.
    let text = CONTINUATION.replace_all(text, "").replace("\\\"", "\"").replace("\\|", "|");
    let mut found = Vec::new();
    for (index, part) in text.split("```").enumerate() {
        let pattern = match index % 2 {
            1 if part.starts_with("console") => &PROMPTED,
            1 => &LINE,
            _ => &SPAN,
        };
        found.extend(pattern.captures_iter(part).map(|it| it[1].replace('\n', " ")));
    }
    found
}

/// Its words up to the end of the first command, once for each choice of `a|b`, with optional parts included.
fn spellings(command: &str) -> Vec<Vec<String>> {
    // `install{}` and `--{}` are filled in with options, which only the program knows.
    let command = GLUED.replace_all(command, "");
    let line = PLACEHOLDER.replace_all(&command, ANY).replace(['[', ']'], "").replace("...", "…");
    let is_end = |word: &String| word.starts_with(['|', '&', ';', '<', '>', '#']) || word.starts_with("2>");
    let words = shlex::split(&line).unwrap_or_else(|| line.split(' ').map(str::to_owned).collect());
    let choices: Vec<Vec<_>> =
        (words.into_iter().take_while(|word| !is_end(word)).filter(|word| word != "…"))
            .map(|word| {
                let is_named = word.chars().all(|c| c.is_ascii_uppercase() || c == '_') && !word.is_empty();
                match word.trim_end_matches('…') {
                    _ if is_named => vec![ANY.to_owned()],
                    text if text.contains(' ') => vec![word],
                    text => text.split('|').map(str::to_owned).collect(),
                }
            })
            .collect();
    let most = choices.iter().map(Vec::len).max().unwrap_or(1);
    (0..most).map(|turn| choices.iter().map(|it| it[turn % it.len()].clone()).collect()).collect()
}

fn parse(cli: &mut clap::Command, mut words: Vec<String>) -> Result<(), String> {
    let named = |at: usize| words.get(at).map(String::as_str).filter(|it| *it != ANY && !it.starts_with('-'));
    match (named(1), named(2), named(3)) {
        (Some("settings"), Some("get" | "set" | "reset"), Some(key)) => {
            let spec = keys::find(key).map_err(|error| error.to_string())?;
            named(4).map(|value| spec.parse(value)).transpose().map_err(|error| error.to_string())?;
        }
        (Some("skip"), Some(check), _) if check != "all" && checks::find(check).is_none() => {
            return Err(format!("there is no check {check}"));
        }
        (Some(verb), ..) if cli.find_subcommand(verb).is_none() && checks::find(verb).is_some() => {
            words[1] = "hook".into();
        }
        _ => {}
    }
    let Err(error) = cli.try_get_matches_from_mut(&words) else { return Ok(()) };
    let is_about = |text: &str| {
        let kinds = [ContextKind::InvalidValue, ContextKind::InvalidSubcommand];
        kinds.iter().any(|&kind| matches!(error.get(kind), Some(ContextValue::String(it)) if it == text))
    };
    // Prose may name a verb or an option without what follows it.
    let is_mention = is_about("")
        || matches!(
            error.kind(),
            ErrorKind::MissingRequiredArgument
                | ErrorKind::MissingSubcommand
                | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        );
    if is_mention || is_about(ANY) || !error.use_stderr() {
        return Ok(());
    }
    Err(error.to_string().lines().next().unwrap_or_default().to_owned())
}

fn faults(cli: &mut clap::Command, command: &str) -> Vec<String> {
    spellings(command).into_iter().filter_map(|words| parse(cli, words).err()).collect()
}

#[test]
fn every_command_that_we_give_parses() {
    let pages = PLACES.split(' ').flat_map(|pattern| files::matching(Path::new(ROOT), pattern));
    let pages = pages.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()));
    let skills = Host::ALL.into_iter().flat_map(|host| {
        anti_hall::skills::of(host).map(move |skill| (host.skill(skill.name), skill.render(host)))
    });
    let (mut cli, mut count, mut wrong) = (Cli::command(), 0, Vec::new());
    for (place, text) in pages.chain(skills).filter(|(_, text)| text.contains("anti-hall ")) {
        for command in commands_in(&text) {
            count += 1;
            wrong.extend(
                faults(&mut cli, &command).iter().map(|fault| format!("{place}: {command}: {fault}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{} of {count} do not parse:\n{}", wrong.len(), wrong.join("\n"));
    assert!(count > 150, "only {count} commands were found");
}

#[test]
fn a_wrong_command_is_noticed() {
    let text = "Run `anti-hall instal`, `anti-hall install [--dry-rum]`, `anti-hall install --preset team|duo`,\n\
                `anti-hall skip git-gard`, `anti-hall settings set guards.nothing <value>` and\n\
                `anti-hall devswarm send --too <id>`.\n```sh\nanti-hall ship-it mark <phase> finished # a note\n```";
    let (mut cli, commands) = (Cli::command(), commands_in(text));
    assert_eq!(commands.len(), 7);
    for command in commands {
        assert_eq!(faults(&mut cli, &command).len(), 1, "{command}");
    }
}
