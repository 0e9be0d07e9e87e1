//! Telling an AI product or model from a person of any name or employer.

use crate::text::is_one_of;

pub const PRODUCTS: &str = "claude chatgpt codex cursor cursoragent copilot gemini qwen windsurf codewhisperer \
    deepseek grok codeium tabnine";
/// Words that may stand beside a product in its name. Any other makes the name a person's.
const QUALIFIERS: &str = "anthropic openai github google microsoft xai code agent assist assistant ai bot cli app swe \
    coding chat opus sonnet haiku mythos instant preview gpt model context composer coder autofix powered by via";
/// Qualifiers that could as well be a surname.
const SURNAMES: &str = "fable pro flash ultra lite mini nano max turbo cloud web";
const VENDORS: &str = "anthropic.com claude.ai claude.com openai.com chatgpt.com cursor.com cursor.sh aider.chat \
    opencode.ai ampcode.com all-hands.dev devin.ai cline.bot";
/// Agents whose names are too common to tell by, and so count only in a mailbox or a bot's login.
const OTHER_AGENTS: &str = "aider amp cline devin jules opencode openhands";
const ROBOT_MAILBOXES: &str = "noreply no-reply no_reply donotreply do-not-reply bot agent assistant ai";
/// Where a made-up address lies.
const PLACEHOLDERS: &str = "example.com example.org example.net localhost local users.noreply.github.com";

pub fn is_product(word: &str) -> bool {
    let generation = word.strip_prefix("gpt").and_then(|rest| rest.trim_start_matches('-').chars().next());
    is_one_of(word, PRODUCTS) || generation.is_some_and(|digit| ('4'..='9').contains(&digit))
}

/// Whether a word may be part of a product's name.
pub fn is_of_product(word: &str) -> bool {
    is_product(word) || is_one_of(word, QUALIFIERS) || is_one_of(word, SURNAMES) || is_version(word)
}

fn is_version(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `Name <address>` is an AI.
pub fn is_ai(identity: &str) -> bool {
    let identity = identity.to_lowercase();
    let address = address_in(&identity);
    let name = identity.split(['<', '(']).next().unwrap_or_default().trim_end().trim_end_matches(address);
    let name = name.replace("gpt-", "gpt").replace("gpt ", "gpt");
    let words: Vec<_> = words_of(&name).collect();
    // A vendor's `claude@` may be an employee of that name.
    let is_namesake = matches!(words[..], [first, last] if address.split('@').next() == Some(first) && !is_of_product(last));
    is_robot_address(address) && !is_namesake
        || is_product_name(&words) && !is_person_named_claude(&words, address)
}

pub fn address_in(identity: &str) -> &str {
    identity.split(['<', '>', ' ']).find(|part| part.contains('@')).unwrap_or_default()
}

pub fn is_robot_address(address: &str) -> bool {
    let is_agent = |word: &str| is_product(word) || is_one_of(word, OTHER_AGENTS);
    address.split_once('@').is_some_and(|(mailbox, domain)| match domain {
        "users.noreply.github.com" => {
            let login = mailbox.rsplit('+').next().unwrap_or(mailbox);
            login == "copilot" || login.ends_with("[bot]") && login.split(['-', '[']).any(is_agent)
        }
        _ => is_one_of(domain, VENDORS) && (is_one_of(mailbox, ROBOT_MAILBOXES) || is_agent(mailbox)),
    })
}

fn is_product_name(words: &[&str]) -> bool {
    let is_unbranded = match words {
        ["ai", role] => is_one_of(role, "assistant agent"),
        [vendor, _, ..] => is_one_of(vendor, "anthropic openai opus sonnet haiku"),
        _ => false,
    };
    (is_unbranded || words.iter().any(|word| is_product(word)))
        && words.iter().all(|word| is_of_product(word))
}

/// Claude is also a first name, which an address of one's own gives away.
fn is_person_named_claude(words: &[&str], address: &str) -> bool {
    let could_be =
        matches!(words, ["claude"]) || matches!(words, ["claude", last] if is_one_of(last, SURNAMES));
    address.split_once('@').filter(|_| could_be).is_some_and(|(mailbox, domain)| {
        let is_generic = |word| is_of_product(word) && !is_version(word) || is_one_of(word, "dev test user");
        let login = mailbox.rsplit('+').next().unwrap_or(mailbox);
        let is_made_up = is_one_of(domain, PLACEHOLDERS) && words_of(login).all(is_generic);
        let is_robot = is_one_of(mailbox, ROBOT_MAILBOXES)
            || words_of(mailbox).any(|word| is_one_of(word, "noreply bot agent assistant"))
            || words_of(domain).any(|word| is_one_of(word, "anthropic claude"));
        !is_made_up && !is_robot
    })
}
