//! The little that we need to know of the arguments of `hivecontrol workspace create`.

use anyhow::Result;

use crate::devswarm::refuse;
use crate::text::excerpt;

const VALUED: [(&str, &str); 4] =
    [("-s", "--source"), ("-a", "--agent"), ("-t", "--title"), ("-p", "--prompt")];

#[derive(Debug, Default)]
pub struct Request {
    /// What `hivecontrol` is given.
    pub words: Vec<String>,
    pub branch: String,
    pub source: Option<String>,
    pub title: Option<String>,
    pub prompt: Option<String>,
    /// Branch from the local default branch even if it is behind.
    pub is_from_local: bool,
    pub wants_help: bool,
}

/// A prompt may well begin with the dash of a list.
fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !word.split('=').next().unwrap_or(word).contains(char::is_whitespace)
}

impl Request {
    pub fn parse(args: &[String], is_strict: bool) -> Result<Self> {
        let (mut request, mut args) = (Self::default(), args.iter());
        while let Some(word) = args.next() {
            match word.as_str() {
                "--from-local" => request.is_from_local = true,
                "--help" | "-h" => request.wants_help = true,
                "--json" => {}
                _ => request.take(word, &mut args, is_strict)?,
            }
        }
        if request.branch.trim().is_empty() && !request.wants_help {
            refuse!(
                "usage",
                "name the new workspace's branch: `spawn <branch> [-s source] [-t title] [-p prompt]`"
            );
        }
        Ok(request)
    }

    fn take<'w>(
        &mut self,
        word: &'w str,
        rest: &mut impl Iterator<Item = &'w String>,
        is_strict: bool,
    ) -> Result<()> {
        self.words.push(word.to_owned());
        let valued = VALUED.iter().find_map(|&(short, long)| {
            let attached = word.strip_prefix(short).or_else(|| word.strip_prefix(long)?.strip_prefix('='));
            if word == short || word == long {
                Some((short, None))
            } else {
                attached.map(|it| (short, Some(it)))
            }
        });
        let Some((flag, attached)) = valued else {
            if !word.starts_with('-') && self.branch.is_empty() {
                word.clone_into(&mut self.branch);
            }
            return Ok(());
        };
        let separate = if attached.is_none() { rest.next() } else { None };
        self.words.extend(separate.cloned());
        let value = attached.or(separate.map(String::as_str));
        if is_strict && (value.is_none() || separate.is_some_and(|value| is_flag(value))) {
            let found =
                value.map_or_else(|| "none".to_owned(), |value| format!("the flag {}", excerpt(value, 40)));
            refuse!(
                "invalid-flag-value",
                "{word} needs a value, and has {found}; give it one or leave it out"
            );
        }
        let value = value.map(str::to_owned);
        match flag {
            "-s" => self.source = value,
            "-t" => self.title = value,
            "-p" => self.prompt = value,
            _ => {}
        }
        Ok(())
    }

    /// The title that was given, or else the prompt's whole first line.
    pub fn wanted_title(&self) -> Option<&str> {
        [&self.title, &self.prompt]
            .into_iter()
            .flatten()
            .flat_map(|text| text.lines())
            .map(str::trim)
            .find(|line| !line.is_empty())
    }
}
