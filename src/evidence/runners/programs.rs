//! `commands.txt`, indexed by program while the crate compiles, so that a process pays only for the rows it reads.

use crate::text::is_one_of;

pub const TABLE: &str = include_str!("commands.txt");

pub struct Row {
    pub verbs: &'static str,
    pub does: &'static str,
    pub options: &'static str,
}

/// The rows that name `program`, in the table's order.
pub fn rows_of(program: &str) -> impl Iterator<Item = Row> {
    let starts = INDEX[bucket(program.as_bytes())].iter().take_while(|&&start| start > 0);
    starts.filter_map(move |&start| {
        let (programs, rest) = TABLE[usize::from(start)..].split_once('|')?;
        let mut cells = is_one_of(program, programs).then(|| rest.lines().next())??.split('|');
        let mut cell = || cells.next().unwrap_or_default().trim_ascii();
        Some(Row { verbs: cell(), does: cell(), options: cell() })
    })
}

const BUCKETS: usize = 251;
/// The most rows that the programs of one bucket can have. With more, the crate does not compile.
const DEPTH: usize = 32;

/// Where the rows of each bucket's programs start, and then zeros.
static INDEX: [[u16; DEPTH]; BUCKETS] = index();

const fn bucket(mut name: &[u8]) -> usize {
    let mut hash = 0;
    while let [byte, rest @ ..] = name {
        (hash, name) = ((hash * 31 + *byte as usize) % BUCKETS, rest);
    }
    hash
}

#[expect(clippy::cast_possible_truncation, reason = "the table's length is asserted")]
const fn index() -> [[u16; DEPTH]; BUCKETS] {
    assert!(TABLE.len() <= u16::MAX as usize);
    let table = TABLE.as_bytes();
    let (mut index, mut lengths) = ([[0; DEPTH]; BUCKETS], [0; BUCKETS]);
    let (mut at, mut row, mut name, mut is_in_names) = (0, 0, 0, true);
    while at < table.len() {
        match table[at] {
            b'\n' => (row, name, is_in_names) = (at + 1, at + 1, true),
            b'#' | b'|' => is_in_names = false,
            b' ' if is_in_names => {
                let bucket = bucket(table.split_at(at).0.split_at(name).1);
                index[bucket][lengths[bucket]] = row as u16;
                lengths[bucket] += 1;
                name = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    index
}
