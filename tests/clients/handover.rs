//! A session that outgrows its context: what it is asked before compaction, and what it is told afterwards.

use std::fs;
use std::path::PathBuf;

use regex::Regex;

use crate::harness::{Machine, Script, Session, Turn, on_client, on_each_client};

const REQUEST: &str = "anti-hall handover new";
const FILL_IN: &str = "Fill it in.";
const RESUME: &str = "handover-resume:";

on_each_client!(
    the_handover_comes_before_compaction_and_is_resumed_after_it,
    a_cleared_session_is_pointed_at_the_handover,
    one_long_turn_is_asked_before_compaction,
    without_a_handover_the_snapshot_has_the_users_words,
);
on_client!(claude_only, Claude:
    the_handover_comes_first_without_our_statusline,
    the_handover_comes_first_in_a_small_window,
);
on_client!(codex_only, Codex: a_new_conversation_is_told_of_the_handover);

fn the_handover_comes_before_compaction_and_is_resumed_after_it(machine: &Machine) {
    machine.install(&[]);
    assert_carried_over_compaction(machine);
}

fn the_handover_comes_first_without_our_statusline(machine: &Machine) {
    machine.install(&[]);
    machine.anti_hall(&["statusline", "uninstall"]);
    assert_carried_over_compaction(machine);
}

fn the_handover_comes_first_in_a_small_window(machine: &Machine) {
    fs::write(machine.hooks_file(), r#"{"model": "claude-sonnet-4-5"}"#).unwrap();
    machine.install(&[]);
    let mut growth = Growth::begin(machine, 150_000);
    growth.until_asked();
    assert!((170_000..180_000).contains(&growth.tokens), "asked at {} tokens", growth.tokens);
}

fn assert_carried_over_compaction(machine: &Machine) {
    let mut growth = Growth::begin(machine, 200_000);
    growth.until_asked();
    let asked_at = growth.tokens;
    let handover = write_handover(machine, &mut growth.session, asked_at);

    let turn = growth.until(Turn::was_compacted);

    assert!(asked_at > growth.tokens / 3 * 2, "asked at {asked_at} tokens, of {}", growth.tokens);
    assert!(turn.main().last().unwrap().shows(&format!("{RESUME} go on from {}", handover.display())));
}

fn a_cleared_session_is_pointed_at_the_handover(machine: &Machine) {
    machine.install(&[]);
    let mut session = machine.interactive();
    let handover = write_handover(machine, &mut session, 12_000);

    session.terminal().submit("/clear");
    session.terminal().wait_to_hide(FILL_IN);
    let turn = session.ask("Carry on.", Script::new().say("Carrying on."));

    assert!(!turn.main()[0].shows(FILL_IN), "the conversation is still there");
    assert!(turn.main()[0].shows(&format!("{RESUME} go on from {}", handover.display())));
}

/// Codex reports `/new` as a plain start, which may be for other work.
fn a_new_conversation_is_told_of_the_handover(machine: &Machine) {
    machine.install(&[]);
    let mut session = machine.interactive();
    let handover = write_handover(machine, &mut session, 12_000);

    let terminal = session.terminal();
    terminal.submit("/new");
    terminal.wait_to_show("Use current Git worktree");
    terminal.press_enter();
    terminal.wait_to_hide(FILL_IN);
    let turn = session.ask("Carry on.", Script::new().say("Carrying on."));

    assert!(turn.main()[0].shows(&format!("{RESUME} a handover is at {}", handover.display())));
}

fn one_long_turn_is_asked_before_compaction(machine: &Machine) {
    machine.install(&[]);
    let sizes = [12_000].into_iter().chain((200_000..=380_000).step_by(5_000));
    let script = sizes.fold(Script::new(), |script, tokens| script.shell("pwd").using_tokens(tokens));

    let turn = machine.interactive().ask("Read it all.", script.say("That is all.").forever());

    let first = |text| turn.main().iter().position(|request| request.shows(text)).expect(text);
    assert!(first(REQUEST) < first(RESUME));
}

fn without_a_handover_the_snapshot_has_the_users_words(machine: &Machine) {
    const RULE: &str = r#"Never touch "café/<old>" & keep `make -j2` as it is."#;
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    machine.install(&[]);
    let mut session = machine.interactive();
    session.ask(RULE, Script::new().say("Noted."));
    session.terminal().submit("/compact");
    session.terminal().wait_to_show("ompacted");
    let turn = session.ask(&format!("Log in with {secret} today."), Script::new().say("Noted."));
    assert!(turn.main()[0].shows(saved(machine, "PRECOMPACT-1.md").to_str().unwrap()));
    session.ask("Read it all.", Script::new().say("It is long.").using_tokens(990_000).forever());

    let turn = session.ask("Carry on.", Script::new().say("Carrying on."));

    let path = saved(machine, "PRECOMPACT-2.md");
    assert!(turn.was_compacted() && turn.main()[0].shows(path.to_str().unwrap()));
    let snapshot = fs::read_to_string(path).unwrap();
    let messages: Vec<_> = snapshot.split("```").skip(1).step_by(2).map(str::trim).collect();
    // A client may save the prompt that sets off the compaction before it or after.
    let messages = messages.strip_suffix(&["Carry on."]).unwrap_or(&messages);
    assert_eq!(messages, [RULE, "Log in with [REDACTED] today.", "Read it all."]);
}

/// A session whose every turn reports more tokens than the last.
struct Growth<'a> {
    session: Session<'a>,
    tokens: u32,
}

impl<'a> Growth<'a> {
    fn begin(machine: &'a Machine, tokens: u32) -> Self {
        let mut session = machine.interactive();
        // Claude Code compacts later in a session that starts large.
        session.ask("Good morning.", Script::new().say("Hello.").using_tokens(12_000));
        Self { session, tokens }
    }

    fn until_asked(&mut self) {
        self.until(|turn| {
            assert!(!turn.was_compacted(), "the client compacted before anything asked for a handover");
            turn.main().iter().any(|request| request.shows(REQUEST))
        });
    }

    fn until(&mut self, is_reached: impl Fn(&Turn) -> bool) -> Turn {
        loop {
            self.tokens += self.tokens / 50;
            assert!(self.tokens < 1_000_000, "the window is full");
            let script = Script::new().say("There is more.").using_tokens(self.tokens).forever();
            let turn = self.session.ask(&format!("Read up to {}.", self.tokens), script);
            if is_reached(&turn) {
                return turn;
            }
        }
    }
}

/// Has the model do what the skill says, with its own tools, in a context of this many tokens.
fn write_handover(machine: &Machine, session: &mut Session, tokens: u32) -> PathBuf {
    let end = |script: Script| script.using_tokens(tokens).say("That is all.").using_tokens(tokens);
    session.ask("Start a handover.", end(Script::new().shell(REQUEST)));

    let path = saved(machine, "HANDOVER.md");
    let name = path.strip_prefix(&machine.project).unwrap().to_str().unwrap();
    let skeleton = fs::read_to_string(&path).unwrap();
    let filled = Regex::new("<fill in:.*>").unwrap().replace_all(&skeleton, "none");
    let script = Script::new().shell(&format!("cat {name}")).using_tokens(tokens);
    let script = script.write(name, &filled).using_tokens(tokens).shell("anti-hall handover check");
    let turn = session.ask(FILL_IN, end(script));

    assert!(turn.main()[3].shows(&format!("{} is whole", path.display())));
    path
}

fn saved(machine: &Machine, name: &str) -> PathBuf {
    let pattern = machine.project.join(".anti-hall/handovers/*/*").join(name);
    glob::glob(pattern.to_str().unwrap()).unwrap().flatten().next().expect(name)
}
