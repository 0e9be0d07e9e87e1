//! Removing secrets from text before it is stored or shown.

const MASK: &str = "[redacted]";
const KEY_PREFIXES: &str = "sk- sk_ pk_ rk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxp- xoxr- \
                            xoxs- AKIA ASIA AIza ya29. npm_ pypi- hf_ vck_ eyJ";
const SECRET_NAMES: &str =
    "password passwd secret token apikey api_key api-key access_key private_key credential";

/// `text` with keys, tokens, passwords and private key blocks masked.
pub fn redact(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    let mut previous = "";
    while let Some(start) = rest.find(is_token_char) {
        let (between, from_token) = rest.split_at(start);
        let mut length = from_token.find(|c| !is_token_char(c)).unwrap_or(from_token.len());
        let token = &from_token[..length];
        let is_secret = if let Some(block) = private_key_length(from_token) {
            length = block;
            true
        } else if is_introduced(previous, between, token) {
            let open_quote = between.chars().next_back().filter(|c| matches!(c, '"' | '\''));
            let ends =
                |c: char| open_quote.map_or(c.is_whitespace() || "\"'&;".contains(c), |quote| c == quote);
            length = from_token.find(ends).unwrap_or(from_token.len());
            true
        } else if let Some(user) = url_user_length(between, from_token) {
            length = user;
            true
        } else {
            token.len() >= 20 && KEY_PREFIXES.split(' ').any(|prefix| token.starts_with(prefix))
        };
        clean.push_str(between);
        clean.push_str(if is_secret { MASK } else { token });
        previous = if is_secret { "" } else { token };
        rest = &from_token[length..];
    }
    clean + rest
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Whether the words before `token` say that it is a secret: `TOKEN=…`, `"password": …`, `Bearer …`.
fn is_introduced(name: &str, between: &str, token: &str) -> bool {
    let ends_with = |suffix: &str| {
        name.len() >= suffix.len() && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix)
    };
    let names_secret = || SECRET_NAMES.split(' ').any(ends_with) || name.ends_with("_KEY");
    match between.trim_matches([' ', '"', '\'']) {
        "=" | ":" => names_secret(),
        "" if name.starts_with("--") => names_secret() && !token.starts_with('-'),
        "" => matches!(name, "Bearer" | "bearer" | "Basic") && token.len() >= 16,
        _ => false,
    }
}

/// The length of `user:password` in `scheme://user:password@host`.
fn url_user_length(between: &str, text: &str) -> Option<usize> {
    let authority = between.ends_with("://").then(|| text.split(['/', ' ', '\n']).next())??;
    authority.rfind('@').filter(|&at| authority[..at].contains(':'))
}

fn private_key_length(text: &str) -> Option<usize> {
    let label = text.strip_prefix("-----BEGIN ")?.split('-').next()?;
    let end = label.contains("PRIVATE KEY").then(|| format!("-----END {label}-----"))?;
    Some(text.find(&end).map_or(text.len(), |at| at + end.len()))
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_are_masked() {
        for (text, clean) in [
            ("GH_TOKEN=abc/+= git push", "GH_TOKEN=[redacted] git push"),
            (r#"{"password": "two words"}"#, r#"{"password": "[redacted]"}"#),
            ("login --password hunter2 -v", "login --password [redacted] -v"),
            ("-H 'Authorization: Bearer 0123456789abcdef0'", "-H 'Authorization: Bearer [redacted]'"),
            ("https://me:p@ss@example.com/x", "https://[redacted]@example.com/x"),
            ("key sk-ant-0123456789abcdefgh.", "key [redacted]"),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a [redacted] b"),
        ] {
            assert_eq!(redact(text), clean);
        }
    }

    #[test]
    fn ordinary_text_is_kept() {
        for text in ["the token was refused", "ssh://git@example.com:22/x", "cargo test -p sk-core", "é=ü"]
        {
            assert_eq!(redact(text), text);
        }
    }
}
