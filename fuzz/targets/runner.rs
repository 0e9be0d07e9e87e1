//! The input is what a command printed. Its first line also serves as the command.
#![no_main]

use anti_hall::evidence::runners;
use anti_hall_fuzz::Sandbox;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Sandbox::enter();
    let output = String::from_utf8_lossy(bytes);

    let words: Vec<_> = output.lines().next().unwrap_or_default().split(' ').collect();
    runners::role(&words);
    runners::echoed(&output, bytes.len().is_multiple_of(2));

    let (reports, counts) = runners::read_with_counts(&output);
    for report in &reports {
        assert!(report.line.len() <= 160, "{report:?}");
        assert!(report.outcome != runners::Outcome::Passed || report.failed.unwrap_or(0) == 0, "{report:?}");
    }
    assert!(counts.is_sorted_by(|a, b| a < b));
    if !output.contains('\r') {
        assert_eq!(runners::read(&output.replace('\n', "\r\n")), reports, "CRLF changed the results");
    }
});
