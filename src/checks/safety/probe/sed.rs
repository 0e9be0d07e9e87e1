//! Whether a sed program only chooses and changes lines.

/// Deleting, printing, substituting and adding text, with no command or flag that writes, reads or runs.
pub fn is_plain_sed(program: &str) -> bool {
    let mut rest = Some(program).filter(|it| !it.contains('\n'));
    while let Some(text) = rest.filter(|text| !text.is_empty()) {
        rest = after_piece(text);
    }
    rest.is_some()
}

/// What follows the address, separator or command with which `text` starts, if that is a plain one.
fn after_piece(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    match chars.next()? {
        '0'..='9' | '$' | ',' | '!' | ';' | ' ' | '{' | '}' | 'I' | 'd' | 'p' | 'q' => Some(chars.as_str()),
        '/' => after_part(chars.as_str(), '/', true),
        's' => {
            let delimiter = chars.next().filter(|c| "/|#,:@".contains(*c))?;
            let flags = after_part(after_part(chars.as_str(), delimiter, true)?, delimiter, false)?;
            Some(flags.trim_start_matches(['g', 'p', 'i', 'I']))
                .filter(|rest| rest.is_empty() || rest.starts_with([';', '}']))
        }
        // The text runs to the end of the line, and a closing backslash would take in the next `-e`.
        'a' | 'i' if !text.ends_with('\\') => Some(""),
        _ => None,
    }
}

/// What follows the `delimiter` that ends a pattern or a replacement. Where seds disagree on that, nothing does.
fn after_part(text: &str, delimiter: char, is_pattern: bool) -> Option<&str> {
    let (mut chars, mut brackets) = (text.chars(), 0);
    loop {
        let (c, rest) = (chars.next()?, chars.as_str());
        match c {
            _ if c == delimiter => return (brackets == 0).then_some(rest),
            '\\' if brackets == 0 => drop(chars.next()),
            '[' if is_pattern => {
                if rest.trim_start_matches('^').starts_with(']') || brackets > 0 && !rest.starts_with(':') {
                    return None;
                }
                brackets += 1;
            }
            ']' if brackets > 0 => brackets -= 1,
            '\\' if rest.starts_with(delimiter) => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_plain_sed;

    #[test]
    fn only_programs_that_print_are_plain() {
        for program in ["1,5p", "/a/Id;$d", r"s/^[[:space:]]*\///g", "/^## a/,/^## /{/^##/!p}", "$a w file"] {
            assert!(is_plain_sed(program), "{program}");
        }
        for program in
            ["w f", "1e ls", "s/a/b/e", "s/a/b/iw f", "/a/r f", "s/[/]/;s/w f/g/", "a x\nw f", "s/a"]
        {
            assert!(!is_plain_sed(program), "{program}");
        }
    }
}
