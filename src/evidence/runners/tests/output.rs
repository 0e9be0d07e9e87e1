//! Every sample under `tests/fixtures/runners`, as it is and as other programs dress it.

use std::fs;

use crate::evidence::runners::{Outcome, Report, formats, read, read_with_counts, rows};

struct Sample {
    title: String,
    expected: String,
    output: String,
}

/// A sample starts with `%% command => results`.
fn samples() -> Vec<Sample> {
    let files = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/runners/*/*.txt")).unwrap();
    let mut samples = Vec::new();
    for file in files.map(Result::unwrap) {
        for sample in format!("\n{}", fs::read_to_string(&file).unwrap()).split("\n%% ").skip(1) {
            let (head, output) = sample.split_once('\n').unwrap();
            let (command, expected) = head.rsplit_once(" => ").unwrap();
            let title = format!("{}: {command}", file.file_stem().unwrap().display());
            samples.push(Sample { title, expected: expected.into(), output: output.into() });
        }
    }
    assert!(samples.len() > 100);
    samples
}

/// As in `build passed, tests failed 2`, where 2 passed. Repeats are left out.
fn described(output: &str) -> String {
    let describe = |report: &Report| {
        let count = report.passed.filter(|_| report.outcome != Outcome::Empty).map(|n| format!(" {n}"));
        let filtered = if report.filtered_out { " filtered" } else { "" };
        format!("{:?} {:?}{}{filtered}", report.kind, report.outcome, count.unwrap_or_default())
            .to_lowercase()
    };
    let mut results: Vec<_> = read(output).iter().map(describe).collect();
    results.dedup();
    if results.is_empty() { "none".into() } else { results.join(", ") }
}

fn assert_all_read(dress: impl Fn(&str) -> String) {
    let misread = samples().into_iter().filter_map(|Sample { title, expected, output }| {
        let found = described(&output.lines().map(&dress).collect::<String>());
        (found != expected).then(|| format!("{title}: expected `{expected}`, found `{found}`"))
    });
    let misread: Vec<_> = misread.collect();
    assert!(misread.is_empty(), "with {:?}:\n{}", dress("LINE"), misread.join("\n"));
}

fn passing_counts(output: &str) -> Vec<u32> {
    read_with_counts(output).1
}

#[test]
fn every_sample_is_read() {
    assert_all_read(|line| format!("{line}\n"));
}

#[test]
fn colours_and_line_endings_change_nothing() {
    assert_all_read(|line| format!("\x1b[1;32m{line}\x1b[0m\r\n"));
}

#[test]
fn prefixes_change_nothing() {
    let in_ci = "test\tRun tests\t2026-03-02T10:00:00.1234567Z [web] ";
    for prefix in ["[web] ", "@app/web:test: ", "app-1  | ", "packages/web test: ", "#12 3.456 ", in_ci] {
        assert_all_read(|line| format!("{prefix}{line}\n"));
    }
}

#[test]
fn numbered_lines_are_read() {
    assert_eq!(described("41:--- FAIL: TestRounds (0.00s)\n"), "tests failed");
    assert_eq!(described("7:3 passed in 0.10s\n"), "tests passed 3");
}

#[test]
fn no_head_or_tail_of_a_passing_run_fails() {
    for sample in samples().iter().filter(|sample| !sample.expected.contains("failed")) {
        let lines: Vec<_> = sample.output.lines().collect();
        for cut in (0..lines.len())
            .filter(|_| !sample.title.starts_with("lookalikes") && !sample.title.starts_with("gh"))
        {
            for part in [&lines[..cut], &lines[cut..]] {
                assert!(!described(&part.join("\n")).contains("failed"), "{} cut at {cut}", sample.title);
            }
        }
    }
}

#[test]
fn every_runner_has_a_sample() {
    let mut seen = Vec::new();
    for sample in samples() {
        formats::scan(&sample.output, |line| seen.push(line.format.runner));
    }
    let runners = rows(formats::TABLE).filter_map(|row| row.split(' ').next());
    assert_eq!(runners.filter(|runner| !seen.contains(runner)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_report_carries_its_counts_and_proof() {
    let [report] = &read("=========== 1 failed, 40 passed, 2 skipped in 2.37s ===========\n")[..] else {
        panic!()
    };
    assert_eq!(
        (report.runner, report.passed, report.failed, report.total),
        ("pytest", Some(40), Some(1), Some(43))
    );
    assert_eq!(report.line, "1 failed, 40 passed, 2 skipped in 2.37s");
    assert_eq!(read("  3 passing (4ms)\n  1 failing\n")[0].line, "3 passing (4ms); 1 failing");
}

#[test]
fn two_runs_in_one_output_stay_apart() {
    assert_eq!(described("2 passed (1.0s)\n1 failed\n3 passed (1.1s)\n"), "tests passed 2, tests failed 3");
}

#[test]
fn quotable_counts_are_summaries_sums_and_passing_lines() {
    let cargo = "test result: ok. 30 passed; 0 failed; 2 ignored\ntest result: ok. 11 passed; 0 failed\n";
    assert_eq!(passing_counts(cargo), [2, 11, 30, 32, 41, 43]);
    assert_eq!(passing_counts("Test Suites: 6 passed, 6 total\nTests: 58 passed, 58 total\n"), [1, 6, 58]);
    assert_eq!(passing_counts("3 failed, 55 passed in 1.00s"), [55]);
    assert_eq!(passing_counts("tests/test_a.py ..s.. [ 50%]\n...  [100%]\n"), [2, 4, 7]);
    let subtests = "    --- PASS: TestA/case (0.00s)\n".repeat(5);
    let go = format!("--- PASS: TestA (0.00s)\n{subtests}--- PASS: TestB (0.00s)\n");
    assert_eq!(passing_counts(&go), [2, 5, 6, 7]);
    assert_eq!(passing_counts("Found 12 errors."), [0; 0]);
}

#[test]
fn spliced_and_damaged_output_gives_consistent_reports() {
    let samples = samples();
    let lines: Vec<_> = samples.iter().flat_map(|sample| sample.output.lines()).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1500 {
        let mut output = String::new();
        for _ in 0..random.usize(1..12) {
            let line = lines[random.usize(..lines.len())];
            let (head, tail) = line.split_at(line.floor_char_boundary(random.usize(..=line.len())));
            let damage = ["", "", "", "\x1b[", "4294967295", "é", "\r", "\t", "\0", "(", "] "];
            output.extend([head, damage[random.usize(..damage.len())], tail, "\n"]);
        }
        for report in read(&output) {
            assert!(!report.line.is_empty() && report.line.len() <= 160, "{output:?}");
            assert!(report.failed.unwrap_or(0) == 0 || report.outcome == Outcome::Failed, "{output:?}");
        }
        assert!(passing_counts(&output).is_sorted(), "{output:?}");
    }
}

#[test]
fn patterns_use_only_known_fields() {
    let known = "p f s x t list files n d w hex ext tab rule dots name";
    for row in rows(formats::TABLE) {
        let mut fields = row.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
        assert!(fields.all(|(field, _)| crate::text::is_one_of(field, known)), "{row}");
    }
}
