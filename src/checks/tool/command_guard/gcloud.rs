//! The allowance for reading from Google Cloud.

use super::bounded::{is_bounded, writes_only_to_temp};
use crate::checks::Context;
use crate::checks::tool::places::Places;
use crate::shell::{Gap, Invocation, Script, Sink, Syntax, Word};
use crate::text::is_one_of;

/// The first parts of verbs that act. After one of these, `list` is the name of a resource.
const ACTIONS: &str = "abandon access activate add apply attach call cancel clear clone connect copy cp create delete \
    deploy destroy detach disable enable execute export import init insert install login move mv patch promote publish \
    pull purge push remove replace reset resize restart restore resume revoke rm rollback rsync run scp set sign ssh \
    start stop submit suspend undelete unset update upgrade upload write";

pub fn is_read(ctx: &Context, places: &Places, invocation: &Invocation) -> bool {
    let script = ctx.script();
    let words = invocation.args().iter().map(|word| word.text.as_str());
    let (options, path): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    // Written apart from its option, a value could pose as the verb.
    let is_whole = |option: &&str| {
        option.starts_with("--") && option.contains('=') && !option.starts_with("--flags-file")
            || is_one_of(option, "-q --quiet")
    };
    invocation.program() == "gcloud"
        && options.iter().all(is_whole)
        && writes_only_to_temp(script, places, invocation, invocation)
        && match (&path[..], &invocation.stdout) {
            (["auth", "print-access-token"], Sink::Captured) => {
                only_authorises_reads(script, places, invocation)
            }
            (["auth", "print-access-token"], Sink::Pipe(_)) => is_bounded(script, places, invocation),
            (["auth", "print-access-token"] | ["logging", "read"] | ["logging", "read", _], _) => true,
            _ => has_read_verb(&path),
        }
}

pub fn nearest(invocation: &Invocation) -> Option<&'static str> {
    (invocation.program() == "gcloud").then_some("gcloud GROUP describe NAME --key=value")
}

fn has_read_verb(path: &[&str]) -> bool {
    let Some(verb) = path.iter().position(|word| is_one_of(word, "describe list get-iam-policy")) else {
        return false;
    };
    // `run` and `deploy` are also products.
    let mut groups = path[..verb].iter().skip_while(|word| is_one_of(word, "alpha beta")).enumerate();
    path.len() <= verb + 2
        && !groups.any(|(index, group)| {
            is_one_of(group.split('-').next().unwrap_or(group), ACTIONS)
                && !(index == 0 && (is_one_of(group, "run deploy") || group.starts_with("access-")))
        })
}

/// Whether the captured token goes nowhere but into reads of Google's own APIs.
fn only_authorises_reads(script: &Script, places: &Places, source: &Invocation) -> bool {
    let token = String::from(Gap::Output(source.index));
    let gets_token = |it: &&Invocation| {
        it.words.iter().any(|word| word.text.contains(&token))
            || it.variables.iter().any(|(_, value)| value.contains(&token))
            || it.stdin.text().is_some_and(|text| text.contains(&token))
    };
    script.invocations.iter().filter(gets_token).all(|user| is_api_read(script, places, user, &token))
}

fn is_api_read(script: &Script, places: &Places, curl: &Invocation, token: &str) -> bool {
    const VALUED: &str = "-H --header -X --request -m --max-time --connect-timeout --max-filesize";
    const FLAGS: &str =
        "-s --silent -S --show-error -f --fail --fail-with-body -G --get -g --globoff --compressed";
    let args = Syntax::new(VALUED).parse(curl.args());
    let is_safe_header = |header: &str| {
        let lower = header.to_ascii_lowercase();
        match lower.strip_suffix(token) {
            Some(lead) => lead.split_whitespace().eq(["authorization:", "bearer"]),
            None => !header.contains(token) && !header.starts_with('@') && !lower.starts_with("host:"),
        }
    };
    curl.program() == "curl"
        && curl.variables.iter().all(|(name, _)| is_one_of(name, "T TOKEN ACCESS_TOKEN GCLOUD_TOKEN"))
        && args.options.iter().all(|(name, _)| is_one_of(name, VALUED) || is_one_of(name, FLAGS))
        && args.has("-s --silent")
        && args.values("-X --request").all(|method| method == "GET")
        && args.values("-H --header").all(is_safe_header)
        && matches!(args.operands[..], [url] if is_google_api(url) && !url.text.contains(token))
        && writes_only_to_temp(script, places, curl, curl)
        && (args.has("--max-filesize")
            || script.reader_of(curl).is_some_and(|reader| reader.program() == "jq")
            || is_bounded(script, places, curl))
}

fn is_google_api(url: &Word) -> bool {
    let host = url.text.strip_prefix("https://").and_then(|rest| rest.split(['/', '?']).next());
    host.is_some_and(|host| {
        host.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
            && (host == "googleapis.com" || host.ends_with(".googleapis.com"))
    })
}
