//! Whether two entries of a plan's `files` can name the same file.

const WILDCARDS: [char; 2] = ['*', '?'];

/// A directory covers what is below it. Letter case is ignored, as macOS ignores it.
pub fn overlap(first: &str, second: &str) -> bool {
    let (first, second) = (first.to_lowercase(), second.to_lowercase());
    parts(&first)
        .zip(parts(&second))
        .take_while(|(a, b)| !a.starts_with("**") && !b.starts_with("**"))
        .all(|(a, b)| may_match(a, b))
}

fn parts(entry: &str) -> impl Iterator<Item = &str> {
    entry.split('/').filter(|part| !matches!(*part, "" | "."))
}

/// Compares what stands before the first wildcard and after the last, which errs towards a match.
fn may_match(a: &str, b: &str) -> bool {
    let ((a_start, a_end), (b_start, b_end)) = (fixed_ends(a), fixed_ends(b));
    let starts_agree = (a.contains(WILDCARDS) && b_start.starts_with(a_start))
        || (b.contains(WILDCARDS) && a_start.starts_with(b_start));
    a == b || (starts_agree && (a_end.ends_with(b_end) || b_end.ends_with(a_end)))
}

fn fixed_ends(name: &str) -> (&str, &str) {
    (name.split(WILDCARDS).next().unwrap_or(name), name.rsplit(WILDCARDS).next().unwrap_or(name))
}
