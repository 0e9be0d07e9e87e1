use super::Said::{Advice, Nothing};
use super::expect_commands;
use crate::home::{Home, bash};

const CHECK: &str = "scan-throttle";

#[test]
fn a_named_scan_is_advised_to_yield() {
    expect_commands(&Home::bare(), CHECK, Nothing, "reindex .");
    let home = Home::bare().with("ANTI_HALL_THROTTLE_PATTERNS", "(broken, ^reindex,");
    expect_commands(&home, CHECK, Advice, "reindex .\ncd a && /opt/bin/reindex .");
    expect_commands(&home, CHECK, Nothing, "nice -n 19 reindex .\necho reindex");

    let advice = home.hook(bash("(DEPTH=2 reindex .)")).advice().unwrap();
    let offered = advice.split('`').nth(3).unwrap();
    assert!(offered.ends_with("nice -n 19 reindex .") && advice.contains("after any variable"), "{advice}");
    expect_commands(&home, CHECK, Nothing, &format!("(DEPTH=2 {offered})"));
    expect_commands(&home.with("ANTI_HALL_SCAN_THROTTLE", "0"), CHECK, Nothing, "reindex .");
}
