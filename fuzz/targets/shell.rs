//! The input is a shell command.
#![no_main]

use anti_hall::shell::{self, Gap, Rehearsal, Script, Source};
use anti_hall_fuzz::{Sandbox, env};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (cwd, env) = (&Sandbox::enter().project, env());
    let command = String::from_utf8_lossy(bytes);

    let source = Source::of(&command);
    let first = source.resolve(cwd, &env, &|_| None);
    source.other_readings(&first, cwd, &env, &|_| None).iter().chain([&first]).for_each(check);
    let rehearsal = Rehearsal { output: &|_| None, succeeds: &|_| None, is_dir_certain: true };
    source.rehearse(cwd, &env, &|_| None, rehearsal).iter().for_each(check);

    if !command.contains(|c| c == '\0' || Gap::of(c).is_some()) {
        let quoted = shell::resolve(&format!("echo '{}'", command.replace('\'', r"'\''")), cwd, &env);
        let words: Vec<_> = quoted.invocations.iter().map(shell::Invocation::texts).collect();
        assert_eq!(words, [["echo", &command]], "quoted text is one word, and runs nothing");
    }
});

fn check(script: &Script) {
    let count = script.invocations.len();
    for (index, invocation) in script.invocations.iter().enumerate() {
        assert_eq!(invocation.index, index);
        assert!(!invocation.words.is_empty());
        assert!(invocation.dir.as_ref().is_none_or(|dir| dir.is_absolute()));
    }
    assert!(script.writes.iter().all(|write| write.after <= count));
    assert!(script.alternatives.iter().flatten().all(|range| range.start <= range.end && range.end <= count));
    if let Some(last) = script.invocations.last() {
        script.read(last, "-");
        script.fill(&last.texts().join(" "));
    }
}
