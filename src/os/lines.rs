//! Reading on through a file of lines that another process is still appending to.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::files;

pub const CHUNK: usize = 64 << 10;

/// Calls `visit` on each finished line of `source` and returns the bytes that those lines took. A last line
/// without its newline is visited but not counted, so that the next read sees it again, whole. Lines longer
/// than `longest` are passed over, which bounds memory.
pub fn visit(source: impl Read, longest: usize, mut visit: impl FnMut(&[u8])) -> io::Result<u64> {
    visit_blocks(BufReader::with_capacity(CHUNK, source), longest, |block| {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', block).chain([block.len()]) {
            visit(&block[start..end]);
            start = end + 1;
        }
    })
}

/// The same, with as many whole lines in each call as are at hand.
pub fn visit_blocks(
    mut source: impl BufRead,
    longest: usize,
    mut visit: impl FnMut(&[u8]),
) -> io::Result<u64> {
    let (mut finished, mut straddler) = (0, Vec::new());
    loop {
        let buffer = source.fill_buf()?;
        if let Some(end) = memchr::memrchr(b'\n', buffer) {
            visit(&buffer[..end]);
            source.consume(end + 1);
            finished += end + 1;
        }
        straddler.clear();
        let length = source.by_ref().take(longest as u64 + 1).read_until(b'\n', &mut straddler)?;
        if let Some(line) = straddler.strip_suffix(b"\n") {
            visit(line);
            finished += length;
        } else if length > longest {
            let Some(rest) = skip_line(&mut source)? else { break };
            finished += length + rest;
        } else {
            (length > 0).then(|| visit(&straddler));
            break;
        }
    }
    Ok(finished as u64)
}

/// Visits lines from the last to the first. One that is longer than [`CHUNK`] comes in pieces.
pub fn visit_backwards(
    path: &Path,
    mut visit: impl FnMut(&str) -> ControlFlow<()>,
) -> io::Result<ControlFlow<()>> {
    let file = files::open_regular(path)?;
    let (mut unread, mut chunk) = (file.metadata()?.len(), vec![0; CHUNK]);
    while unread > 0 {
        let length = usize::try_from(unread).unwrap_or(usize::MAX).min(chunk.len());
        unread -= length as u64;
        file.read_exact_at(&mut chunk[..length], unread)?;
        // The first line may have begun earlier, so it is left to the next chunk.
        let cut = memchr::memchr(b'\n', &chunk[..length]).filter(|_| unread > 0).unwrap_or(0);
        unread += cut as u64;
        let mut lines = memchr::memrchr_iter(b'\n', &chunk[cut..length]).map(|at| cut + at).chain([cut]);
        let visit_line = |end, start| {
            str::from_utf8(&chunk[start..end]).map_or(ControlFlow::Continue(()), &mut visit)?;
            ControlFlow::Continue(start)
        };
        if lines.try_fold(length, visit_line).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The bytes up to and with the next newline, or `None` if there is none yet.
fn skip_line(source: &mut impl BufRead) -> io::Result<Option<usize>> {
    let (mut skipped, mut part) = (0, Vec::new());
    while source.take(CHUNK as u64).read_until(b'\n', &mut part)? > 0 {
        skipped += part.len();
        if part.ends_with(b"\n") {
            return Ok(Some(skipped));
        }
        part.clear();
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_line_and_a_cut_line_cost_no_other_line() {
        let text = format!("one\n{}\ntwo\nthr", "x".repeat(300_000));
        let mut seen = Vec::new();
        let finished = super::visit(text.as_bytes(), 100_000, |line| seen.push(line.to_vec())).unwrap();
        assert_eq!(seen, [b"one", b"two", b"thr"]);
        assert_eq!(finished, text.len() as u64 - 3);
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn the_size_of_the_buffer_changes_nothing(text in "(a{0,30}\n){0,20}a{0,30}", capacity in 1..20_usize) {
            let mut seen = Vec::new();
            let source = std::io::BufReader::with_capacity(capacity, text.as_bytes());
            let lengths = |block: &[u8]| seen.extend(block.split(|&byte| byte == b'\n').map(<[u8]>::len));
            let finished = super::visit_blocks(source, 20, lengths).unwrap();
            let expected: Vec<_> = text.lines().map(str::len).filter(|&length| length <= 20).collect();
            assert_eq!(seen, expected);
            assert_eq!(finished, text.rfind('\n').map_or(0, |at| at as u64 + 1));
        }
    }
}
