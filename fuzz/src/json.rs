//! Mutating lines of JSON so that most stay valid. Byte mutations alone rarely get past the parser.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

/// Changes the first `size` bytes of `data`, and returns their new number.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let mut rows: Vec<Value> = data[..size]
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect();
    if !rows.is_empty() && rng.u8(..8) > 0 {
        mutate_rows(&mut rows, &mut rng);
        let text = rows.iter().map(|row| row.to_string() + "\n").collect::<String>();
        if text.len() <= max_size {
            data[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(data, size, max_size)
}

fn mutate_rows(rows: &mut Vec<Value>, rng: &mut Rng) {
    let (one, other) = (rng.usize(..rows.len()), rng.usize(..rows.len()));
    match rng.u8(..16) {
        0 => rows.swap(one, other),
        1 => rows.insert(one, rows[other].clone()),
        2 => drop(rows.remove(one)),
        3 => *pick(&mut rows[one], rng) = pick(&mut rows[other], rng).clone(),
        4 => *pick(&mut rows[one], rng) = odd_value(rng),
        _ => mutate_value(pick(&mut rows[one], rng), rng),
    }
}

/// A value inside `value`, most often a leaf.
fn pick<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let children =
        value.as_array().map(Vec::len).or(value.as_object().map(serde_json::Map::len)).unwrap_or(0);
    if children == 0 || rng.u8(..12) == 0 {
        return value;
    }
    let at = rng.usize(..children);
    match value {
        Value::Array(items) => pick(&mut items[at], rng),
        Value::Object(fields) => pick(fields.values_mut().nth(at).expect("it was counted"), rng),
        leaf => leaf,
    }
}

fn mutate_value(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::String(text) => {
            let mut bytes = std::mem::take(text).into_bytes();
            let (size, room) = (bytes.len(), bytes.len() + 64);
            bytes.resize(room, 0);
            let size = fuzzer_mutate(&mut bytes, size, room);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        Value::Bool(flag) => *flag = !*flag,
        Value::Array(items) => items.extend(rng.choice(items.clone())),
        _ => *value = odd_value(rng),
    }
}

fn odd_value(rng: &mut Rng) -> Value {
    let mut values = json!([null, true, "", [], {}, 0, 1, -1, 0.5, i32::MIN, u32::MAX, i64::MAX, u64::MAX]);
    let count = values.as_array().map_or(1, Vec::len);
    values[rng.usize(..count)].take()
}
