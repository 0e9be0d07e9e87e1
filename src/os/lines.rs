//! Reading on through a file of lines that another process is still appending to.

use std::io::{self, Read};

const CHUNK: usize = 64 << 10;

/// Calls `visit` on each finished line of `source` and returns the bytes that those lines took. A last line
/// without its newline is visited but not counted, so that the next read sees it again, whole. Lines longer
/// than `longest` are passed over, which bounds memory.
pub fn visit(mut source: impl Read, longest: usize, mut visit: impl FnMut(&[u8])) -> io::Result<u64> {
    let mut buffer = Vec::new();
    let mut finished = 0;
    let mut passed_over = 0;
    loop {
        let carried = buffer.len();
        buffer.reserve(CHUNK);
        if source.by_ref().take(CHUNK as u64).read_to_end(&mut buffer)? == 0 {
            if passed_over == 0 && carried > 0 {
                visit(&buffer);
            }
            return Ok(finished);
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[carried..]).map(|at| at + carried) {
            if passed_over == 0 {
                visit(&buffer[start..end]);
            }
            finished += (std::mem::take(&mut passed_over) + end + 1 - start) as u64;
            start = end + 1;
        }
        buffer.drain(..start);
        if passed_over > 0 || buffer.len() > longest {
            passed_over += buffer.len();
            buffer.clear();
        }
    }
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
}
