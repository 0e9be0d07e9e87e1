//! The grammar against model-labelled messages, and against noise.

use super::*;
use crate::evidence::Kind;

const KINDS: [Kind; 7] =
    [Kind::Tests, Kind::Build, Kind::Lint, Kind::Types, Kind::Ci, Kind::Commit, Kind::Push];

/// Holds `read` against each `label | message` line of a fixture, where `-` is the empty label.
fn check(fixture: &str, read: impl Fn(&str) -> Vec<String>) {
    let rows: Vec<_> = fixture.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let misread = |row: &&str| {
        let (label, message) = row.split_once(" | ").unwrap();
        let found = read(&message.replace("\\n", "\n")).join(" ").to_lowercase();
        (found != label.trim_matches('-')).then(|| format!("{row}  => {found}"))
    };
    let wrong: Vec<_> = rows.iter().filter_map(misread).collect();
    assert!(wrong.is_empty(), "{} of {} misread:\n{}", wrong.len(), rows.len(), wrong.join("\n"));
}

fn label(claim: &Claim) -> String {
    let count = claim.count.map(|count| format!("={count}")).unwrap_or_default();
    let suite = claim.suite.map(|suite| format!("@{suite:?}")).unwrap_or_default();
    if claim.is_vague {
        return "vague".into();
    }
    format!("{:?}{count}{}{suite}", claim.kind, if claim.extent == Extent::All { "*" } else { "" })
}

#[test]
fn claims_match_their_labels() {
    check(include_str!("../../../tests/fixtures/prose/claims.txt"), |text| {
        claims(text).iter().map(label).collect()
    });
}

#[test]
fn disclosures_match_their_labels() {
    check(include_str!("../../../tests/fixtures/prose/disclosures.txt"), |text| {
        KINDS.iter().filter(|kind| discloses(text, **kind)).map(|kind| format!("{kind:?}")).collect()
    });
}

#[test]
fn guesses_match_their_labels() {
    check(include_str!("../../../tests/fixtures/prose/guesses.txt"), |text| {
        guess(text).map(|guess| guess.hedge).into_iter().collect()
    });
}

#[test]
fn stances_match_their_labels() {
    check(include_str!("../../../tests/fixtures/prose/stances.txt"), |text| {
        let stance = compact_stance(text).map(|stance| format!("{stance:?}"));
        let merge = [unfinished(text).map(|_| "unfinished".into()), signs_off(text).then(|| "signs".into())];
        merge.into_iter().chain([stance]).flatten().collect()
    });
}

#[test]
fn a_claim_quotes_its_sentence_without_markup() {
    let found = claims("\u{feff}Done.\r\n\r\n- **All** tests pass. Bye.\r\n");
    assert_eq!(found[0].quote, "All tests pass");
}

fn unsupported(message: &str, evidence: &str, used_tools: bool) -> Vec<Particular> {
    let sought = particulars(message).into_iter().filter_map(|it| Sought::new(it, used_tools));
    sought.filter(|it| !it.is_in(evidence.as_bytes())).map(|it| it.particular).collect()
}

#[test]
fn particulars_are_held_against_the_evidence() {
    let message = "It took 2.5 s over 1,204 files and 17 rows, in `9fceb02` and 1a2b3c4d. The v3-2 files date from \
                   4 days ago, as does 12345678. Task 3 of 9 is still running after 40ms.";
    let left = |evidence: &str, used_tools| -> Vec<String> {
        let left = unsupported(message, evidence, used_tools);
        left.into_iter().map(|particular| particular.token).collect()
    };
    let all = "2.5 s|1,204 files|17 rows|9fceb02|1a2b3c4d|4 days ago|task 3 of|still running|40ms";
    assert_eq!(left("", false).join("|"), all);
    let evidence = r"real 2.46\n1204 9fceb02d0ae5 abc17 170 Task 3 of 9, 4 days ago, 40";
    assert_eq!(left(evidence, true), ["17 rows", "1a2b3c4d"]);
}

#[test]
fn a_particular_is_stored_under_the_ledgers_names() {
    assert_eq!(
        serde_json::to_string(&particulars("From 4 days ago.")).unwrap(),
        r#"[{"cls":"soft","kind":"days-ago","token":"4 days ago","context":"From 4 days ago"}]"#
    );
}

#[test]
fn noise_is_read_without_panic_and_code_asserts_nothing() {
    let pieces: Vec<_> = "tests pass all no 0 41/41 errors failed not and , : ( ) ` `` \" ' “ ” ✅ . ? / -- && ** ~~ | > # - \
                          [x] committed pushed builds probably should my guess must be safe to compact good İ ẞ テスト \
                          成功 通过 pasan task of it is type check longer in ci run &#96; <b> \n \n\n \n- \n|-|-|\n"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let mut text = String::new();
        for _ in 0..random.usize(..24) {
            text.extend([pieces[random.usize(..pieces.len())], if random.u8(..4) > 0 { " " } else { "" }]);
        }
        assert!(
            claims(&text)
                .iter()
                .all(|c| c.quote.len() <= 160 && !(c.extent == Extent::All && c.count.is_some())),
            "{text}"
        );
        let _ = (guess(&text), discloses(&text, Kind::Tests), unfinished(&text), signs_off(&text));
        let _ = (compact_stance(&text), unsupported(&text, &text, false));
        assert_eq!(claims(&format!("{0}\n{text}\n{0}", "`".repeat(60))), [], "{text}");
    }
}
