//! A runner's own words, out from under the colours and prefixes that other programs put around them.

use std::borrow::Cow;

/// No summary is longer, and a diagnostic has said what it is by then.
const LONGEST: usize = 600;

/// The non-blank lines, without escape sequences. A carriage return ends a line too, as progress bars use it.
pub fn of(output: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let output = output.trim_start_matches('\u{feff}');
    let mut start = 0;
    memchr::memchr2_iter(b'\n', b'\r', output.as_bytes()).chain([output.len()]).filter_map(move |end| {
        let line = &output[start..end];
        start = end + 1;
        (!line.is_empty()).then(|| plain(&line[..line.floor_char_boundary(LONGEST)]))
    })
}

fn plain(line: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, line.as_bytes()).is_none() {
        return line.into();
    }
    anstream::adapter::strip_str(line).collect::<String>().into()
}

/// `line` without its outermost prefix, if it has one.
pub fn unprefixed(line: &str) -> Option<&str> {
    if let Some(rest) = line.strip_prefix('[') {
        // mise, concurrently, maven, act
        return rest
            .split_once(']')
            .map(|(_, rest)| rest)
            .filter(|rest| rest.starts_with([' ', ':']))
            .map(|rest| &rest[1..]);
    }
    if let Some(rest) = ["| ", "│", "┃", "##[error]"].iter().find_map(|bar| line.strip_prefix(bar)) {
        return Some(rest);
    }
    let end = memchr::memchr2(b' ', b'\t', line.as_bytes())?;
    let (first, rest) = (&line[..end], line[end..].trim_ascii_start());
    if is_timestamp(first) || is_package_and_task(first) {
        return Some(rest);
    }
    let is_name = first.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@');
    // compose's `app-1  | `; a code frame has a number there
    if is_name && let Some(rest) = rest.strip_prefix("| ") {
        return Some(rest);
    }
    // buildkit's `#12 3.456 `
    if first.strip_prefix('#').is_some_and(is_number) {
        return rest.split_once(' ').filter(|(seconds, _)| is_number(seconds)).map(|(_, rest)| rest);
    }
    // grep's `12:` and `12-`
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if numbered.len() < line.len()
        && let Some(rest) = numbered.strip_prefix([':', '-'])
    {
        return Some(rest)
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()) || !first.contains('.'));
    }
    // pnpm's `packages/api test: `
    if is_name
        && ["test", "lint", "build", "type"].iter().any(|task| rest.starts_with(task))
        && first.contains('/')
    {
        return rest.split_once(' ').filter(|(task, _)| task.ends_with(':')).map(|(_, rest)| rest);
    }
    // `gh run view --log`: job, step and time
    let after_step = memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)?;
    let (time, rest) = line[after_step + 1..].trim_start_matches('\u{feff}').split_once(' ')?;
    is_timestamp(time).then_some(rest)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn is_timestamp(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', .., b'Z'])
}

/// Turbo's `@acme/api:test:`, but not a place in a file, `api.ts:12:`.
fn is_package_and_task(word: &str) -> bool {
    let task = word.strip_suffix(':').and_then(|word| word.split_once(':'));
    task.is_some_and(|(_, task)| task.starts_with(|c: char| c.is_ascii_lowercase()))
}

/// For a line that starts with a file's path, the line from the dot of the file's extension.
pub fn from_extension(line: &str) -> Option<&str> {
    let bytes = line.as_bytes();
    let end = memchr::memchr3(b' ', b':', b'(', bytes)?;
    memchr::memrchr(b'.', &bytes[..end]).map(|dot| &line[dot..])
}
