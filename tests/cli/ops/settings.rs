//! No setting goes without a test.

use std::collections::HashSet;

use anti_hall::checks;
use anti_hall::settings::{Spec, keys};

/// A name in a test is no proof of an effect, but a new setting cannot be forgotten.
#[test]
fn each_setting_is_a_checks_switch_or_is_named_by_a_test() {
    let tests = glob::Pattern::escape(concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
    let paths = glob::glob(&format!("{tests}/**/*.rs")).unwrap();
    let source: String = paths.map(|path| std::fs::read_to_string(path.unwrap()).unwrap()).collect();
    let words: HashSet<_> = source.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).collect();

    let is_covered = |spec: &Spec| {
        let integration = spec.name.strip_prefix("jevIntegrations.");
        checks::all().any(|check| check.switch.is_some_and(|switch| switch.name == spec.name))
            || spec.variables().chain([spec.name]).chain(integration).any(|name| words.contains(name))
    };
    let untested: Vec<_> =
        keys::all().into_iter().filter(|spec| !is_covered(spec)).map(|spec| spec.name).collect();
    assert_eq!(untested, [""; 0]);
}
