//! Pipelines whose output cannot be long.

use crate::checks::tool::places::Places;
use crate::shell::{Invocation, Script, Sink, Syntax};
use crate::text::is_one_of;

/// Whether what `source` prints passes through read-only filters into one that cuts it short, and every file
/// that the pipeline writes on the way is in temp.
pub fn is_bounded(script: &Script, places: &Places, source: &Invocation) -> bool {
    let filters: Vec<_> =
        std::iter::successors(script.reader_of(source), |it| script.reader_of(it)).collect();
    let Some((last, middle)) = filters.split_last() else { return false };
    is_bound(last)
        && !matches!(last.stdout, Sink::Pipe(_))
        && middle.iter().all(|filter| is_read_only(filter))
        && writes_only_to_temp(script, places, source, last)
}

pub fn writes_only_to_temp(script: &Script, places: &Places, first: &Invocation, last: &Invocation) -> bool {
    let own = script.writes.iter().filter(|write| (first.index + 1..=last.index + 1).contains(&write.after));
    own.into_iter().all(|write| write.path.as_deref().is_some_and(|path| places.is_temp(path)))
}

fn is_bound(filter: &Invocation) -> bool {
    const COUNT: &str = "-n -c --lines --bytes";
    match filter.program() {
        "wc" => true,
        // `head -n -5` and `tail -n +5` print all but a few lines.
        program @ ("head" | "tail") => {
            let args = Syntax::new(COUNT).parse(filter.args());
            let all_but = if program == "head" { '-' } else { '+' };
            let counts = args.values(COUNT).chain(args.operands.iter().map(|word| word.text.as_str()));
            !args.has("-f -F --follow")
                && !counts.into_iter().any(|count| count.len() > 1 && count.starts_with(all_but))
        }
        "grep" | "egrep" | "fgrep" => {
            let args = Syntax::new("-m --max-count -e --regexp -f --file -A -B -C").parse(filter.args());
            args.has("-c --count")
                || args.value("-m --max-count").is_some_and(|count| count.parse::<u32>().is_ok())
        }
        _ => false,
    }
}

fn is_read_only(filter: &Invocation) -> bool {
    let args = |valued| Syntax::new(valued).parse(filter.args());
    match filter.program() {
        "sort" => !args("-k -t -S -T").has("-o --output --compress-program"),
        "uniq" => args("-f -s -w").operands.len() < 2,
        "awk" | "gawk" => {
            let acts = |text: &str| text.contains("system") || text.replace("||", "").contains(['>', '|']);
            !args("-F -v").has("-f -i") && !filter.args().iter().any(|word| acts(&word.text))
        }
        "sed" => {
            let args = args("-e --expression");
            let scripts = args.values("-e --expression").chain(args.operand(0));
            !args.has("-i --in-place -f --file")
                && !scripts.flat_map(|it| it.split([';', '\n'])).any(sed_acts)
        }
        // The files of `tee` are among the script's writes.
        program => is_one_of(program, "grep egrep fgrep rg cut tr cat head tail wc jq nl tac column tee"),
    }
}

/// Whether a sed command writes a file or runs a program. Its patterns and replacements lie between slashes.
fn sed_acts(command: &str) -> bool {
    let pieces: Vec<_> = command.split('/').collect();
    let writes = |piece: &&str| piece.trim_start_matches(['g', 'p', ' ']).starts_with("w ");
    pieces.iter().any(writes) || [pieces[0], pieces[pieces.len() - 1]].concat().contains(['w', 'W', 'e'])
}
