//! Removing secrets from text before it is stored, shown or sent.

use std::borrow::Cow;
use std::ops::Range;

use super::is_one_of;

const MASK: &str = "[REDACTED]";
const KEY_PREFIXES: &str = "sk- pk- sk_ pk_ rk_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxe- \
                            xoxp- xoxr- xoxs- xapp- AKIA ASIA AIza ya29. npm_ pypi- hf_ vck_ eyJ";
const SECRET_WORDS: &str = "password passwd secret token credential";
const KEY_NAMES: &str = "apikey api_key api-key access_key private_key";
const SHORTEST_BLOB: usize = 32;

/// Where the text is going.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// A message or a file on this machine, where a commit id or an author is worth reading.
    Local,
    /// Another party's server, where whatever might be a secret is taken for one.
    Outbound,
}

/// Finds the first secret of one kind.
type Finder = fn(&str, Reach) -> Option<Range<usize>>;

/// `text` with keys, tokens, passwords and private key blocks masked.
pub fn redact(text: &str) -> String {
    mask(text, Reach::Local)
}

/// Like [`redact`], for text that leaves the machine. It also loses email addresses, certificates, long ids and
/// the value of any name that has `key` or `token` in it.
pub fn redact_outbound(text: &str) -> String {
    mask(text, Reach::Outbound)
}

fn mask(text: &str, reach: Reach) -> String {
    let finders: [Finder; 5] = [pem_block, url_login, announced, email, blob];
    let mut text = Cow::Borrowed(text);
    for find in finders {
        let (mut clean, mut rest) = (String::new(), &*text);
        while let Some(secret) = find(rest, reach) {
            clean.extend([&rest[..secret.start], MASK]);
            rest = &rest[secret.end..];
        }
        if !clean.is_empty() {
            text = Cow::Owned(clean + rest);
        }
    }
    text.into_owned()
}

/// The longest stretches of `text` whose bytes are all `is_part`.
fn runs(text: &str, is_part: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text.as_bytes()[end..].iter().position(|&byte| is_part(byte))?;
        end = start + text.as_bytes()[start..].iter().take_while(|&&byte| is_part(byte)).count();
        Some(start..end)
    })
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

fn is_in_blob(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte)
}

fn pem_block(text: &str, reach: Reach) -> Option<Range<usize>> {
    text.match_indices("-----BEGIN ").find_map(|(start, opening)| {
        let label = text[start + opening.len()..].split('-').next()?;
        let closing = (reach == Reach::Outbound || label.contains("PRIVATE KEY"))
            .then(|| format!("-----END {label}-----"))?;
        Some(start..text[start..].find(&closing).map_or(text.len(), |at| start + at + closing.len()))
    })
}

/// `user:password` in `scheme://user:password@host`.
fn url_login(text: &str, _: Reach) -> Option<Range<usize>> {
    text.match_indices("://").find_map(|(at, mark)| {
        let start = at + mark.len();
        let authority = text[start..].split(['/', ' ', '\n']).next()?;
        let length = authority.rfind('@').filter(|&at| authority[..at].contains(':'))?;
        Some(start..start + length)
    })
}

/// A key that its prefix gives away, or a value that the word before it does.
fn announced(text: &str, reach: Reach) -> Option<Range<usize>> {
    runs(text, is_in_word).find_map(|Range { mut start, end }| {
        // In escaped text, the `n` of `\n` is no part of the word.
        start += usize::from(text[..start].ends_with('\\') && text[start..].starts_with(['n', 'r', 't']));
        let (word, after) = (&text[start..end], &text[end..]);
        let bare = word.trim_start_matches(['-', '.', '_']);
        let shortest = if reach == Reach::Local { 20 } else { 12 };
        if bare.len() >= shortest && KEY_PREFIXES.split(' ').any(|prefix| bare.starts_with(prefix)) {
            let rest = after.bytes().take_while(|&byte| is_in_blob(byte) || byte == b'=').count();
            return Some(end - bare.len()..end + rest);
        }
        let value = assigned(word, after, reach).or_else(|| credentials(word, after))?;
        Some(end + value.start..end + value.end)
    })
}

/// The value in `NAME=…`, `"name": "…"` or `--name …`, if the name is a secret's.
fn assigned(name: &str, after: &str, reach: Reach) -> Option<Range<usize>> {
    let from_sign = after.trim_start_matches(['\\', '"', '\'', '`', ']', '*', ' ', '\t']);
    let sign = [":=", "=>", "==", "::", "=", ":"].into_iter().find(|sign| from_sign.starts_with(sign));
    let rest = match sign {
        Some("==" | "::") => return None,
        Some(sign) => &from_sign[sign.len()..],
        None if name.starts_with("--") && !from_sign.starts_with('-') => after.strip_prefix(' ')?,
        None => return None,
    };
    if !names_secret(name, sign == Some("="), reach) {
        return None;
    }
    let rest = rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches([' ', '\t']);
    let quote = ["\"", "'", "`", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
    let value = &rest[quote.map_or(0, str::len)..];
    let length = if let Some(quote) = quote {
        let mut closers = value.match_indices(quote).map(|(at, _)| at);
        closers.find(|&at| !value[..at].ends_with('\\')).unwrap_or(value.len())
    } else {
        let scheme = ["Bearer ", "Basic "].into_iter().find(|it| value.starts_with(it)).map_or(0, str::len);
        scheme + bare_length(&value[scheme..], if reach == Reach::Local { "\"'&;" } else { "" })
    };
    let start = after.len() - value.len();
    (length > 0).then_some(start..start + length)
}

fn bare_length(value: &str, enders: &str) -> usize {
    value.find(|c: char| c.is_whitespace() || enders.contains(c)).unwrap_or(value.len())
}

pub fn is_secret_variable(name: &str) -> bool {
    names_secret(name, true, Reach::Local)
}

/// `test_token_refresh: FAILED` is no secret, so on this machine a word inside a name counts only in a variable.
fn names_secret(name: &str, is_variable: bool, reach: Reach) -> bool {
    let lower = name.to_ascii_lowercase();
    let mut words = SECRET_WORDS.split(' ');
    match reach {
        Reach::Outbound => words.chain(["key"]).any(|word| lower.contains(word)),
        Reach::Local => {
            words.by_ref().chain(KEY_NAMES.split(' ')).any(|word| lower.ends_with(word))
                || name.ends_with("_KEY")
                || is_variable && lower.split(['_', '-', '.']).any(|part| is_one_of(part, SECRET_WORDS))
        }
    }
}

/// The value in `Bearer …` or `Basic …`, unless it is the next word of a sentence.
fn credentials(scheme: &str, after: &str) -> Option<Range<usize>> {
    let is_scheme = scheme.eq_ignore_ascii_case("bearer") || scheme.eq_ignore_ascii_case("basic");
    let value = after.strip_prefix(' ').filter(|_| is_scheme)?.trim_start_matches(' ');
    let (start, value) = (after.len() - value.len(), &value[..bare_length(value, "\"'`")]);
    let is_word = value.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || b"-.,:;)".contains(&byte));
    let shortest = match (is_word, scheme) {
        (false, _) => 6,
        (true, "Bearer") => 16,
        (true, _) => 20,
    };
    (value.len() >= shortest).then_some(start..start + value.len())
}

fn email(text: &str, reach: Reach) -> Option<Range<usize>> {
    let is_in_address = |byte: u8| is_in_word(byte) || b"@+%".contains(&byte) || !byte.is_ascii();
    let is_address = |run: &Range<usize>| {
        let Some((mailbox, domain)) = text[run.clone()].rsplit_once('@') else { return false };
        let mut labels = domain.split('.').skip(1);
        !mailbox.is_empty() && labels.any(|label| label.len() > 1 && label.starts_with(char::is_alphabetic))
    };
    (reach == Reach::Outbound).then(|| runs(text, is_in_address).find(is_address))?
}

/// A long run of base64's characters.
fn blob(text: &str, reach: Reach) -> Option<Range<usize>> {
    runs(text, is_in_blob).find_map(|Range { start, end }| {
        let padded = end + text[end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
        (padded - start >= SHORTEST_BLOB && is_opaque(&text[start..end], reach)).then_some(start..padded)
    })
}

/// Random text keeps changing between capitals, small letters and digits, and a path or a name does not.
fn is_opaque(run: &str, reach: Reach) -> bool {
    let percent = |count: usize| count * 100 / run.len();
    let share = |is_counted: fn(&u8) -> bool| percent(run.bytes().filter(is_counted).count());
    let class = |byte: u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase());
    let is_change =
        |pair: &&[u8]| pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1]);
    let changes = percent(run.as_bytes().windows(2).filter(is_change).count());
    match reach {
        Reach::Local => {
            changes >= 40 && share(u8::is_ascii_uppercase).min(share(u8::is_ascii_lowercase)) >= 15
        }
        Reach::Outbound => {
            changes >= 20
                || share(u8::is_ascii_digit) >= 15
                || run.split(['/', '_', '-']).any(|piece| piece.len() >= 24)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked() {
        for (text, clean) in [
            ("GH_TOKEN=abc/+= git push", "GH_TOKEN=# git push"),
            ("DB_PASSWORD_PROD=$ecret! run", "DB_PASSWORD_PROD=# run"),
            (r#"{"password": "two \"odd\" words"}"#, r##"{"password": "#"}"##),
            (r#"{\"secret\":\"!x y\"}"#, r##"{\"secret\":\"#\"}"##),
            ("login --password hunter2 -v", "login --password # -v"),
            ("-H 'Authorization: Bearer 0123456789abcdef0'", "-H 'Authorization: Bearer #'"),
            ("Authorization: Basic dTpwYXNz", "Authorization: Basic #"),
            ("x-token: Bearer abc next", "x-token: # next"),
            ("https://me:p@ss@example.com/x redis://:pw@db", "https://#@example.com/x redis://#@db"),
            ("key sk-ant-0123456789abcdefgh.", "key #"),
            (r"a\nghp_0123456789abcdefgh", r"a\n#"),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a # b"),
            ("is q3Zr8LmX0vT5nBc7Yh2KpW9dFs4GjA6e+U1/ok== it", "is # it"),
        ] {
            assert_eq!(redact(text), clean.replace('#', MASK));
            assert_eq!(redact_outbound(text), clean.replace('#', MASK));
        }
    }

    #[test]
    fn what_only_might_be_a_secret_stays_on_the_machine() {
        for (text, clean) in [
            ("Ann <ann.o+x@mail.example.org>", "Ann <#>"),
            ("at 3f786850e387550fdab836ed7e6dc881de23001b", "at #"),
            ("id 123e4567-e89b-12d3-a456-426614174000", "id #"),
            ("signingKeyHex: beef", "signingKeyHex: #"),
            ("test_token_refresh: FAILED", "test_token_refresh: #"),
            ("-----BEGIN CERTIFICATE-----\nMII", "#"),
        ] {
            assert_eq!(redact(text), text);
            assert_eq!(redact_outbound(text), clean.replace('#', MASK));
        }
    }

    #[test]
    fn ordinary_text_is_kept() {
        for text in [
            "the token was refused, and basic authentication too",
            "cargo test -p sk-core",
            "é=ü token::new() if token == x",
            "src/checks/stop/speculation_guard.rs needs react@18.2.0",
        ] {
            assert_eq!(redact(text), text);
            assert_eq!(redact_outbound(text), text);
        }
        assert_eq!(redact("ssh://git@example.com:22/x"), "ssh://git@example.com:22/x");
    }

    #[test]
    fn no_random_key_leaves_whatever_surrounds_it() {
        const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let pieces: Vec<_> =
            "token|=|:|\"|\\|'| |\n|é|@|://|Bearer |-----BEGIN |--|sk-|a.bc".split('|').collect();
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..3000 {
            let key: String =
                (0..random.usize(32..64)).map(|_| char::from(BASE64[random.usize(..64)])).collect();
            let mut noise = || (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let text = format!("{} {key} {}", noise(), noise());
            assert!(!redact_outbound(&text).contains(&key[8..20]), "{text}");
            assert!(!redact(&text).is_empty());
        }
    }
}
