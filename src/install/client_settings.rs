//! Adding a setting to a client's own file where the user has none, and taking it out while it is still ours.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::Plan;
use super::receipt::Receipt;
use crate::os::files;
use crate::os::json::{self, Object};

/// A file of nested settings. A name such as `env.DEBUG` is a path through it.
pub trait Document: Clone + Default {
    fn parse(text: &str) -> Result<Self>;

    fn text(&self) -> String;

    /// Sets `name` if it is unset, and says whether it was.
    fn add(&mut self, name: &str, value: &Value) -> bool;

    /// Removes `name` if it has this value, and the tables that are then empty.
    fn take_out(&mut self, name: &str, value: &Value);

    fn holds(&self, name: &str, value: &Value) -> bool {
        let mut without = self.clone();
        without.take_out(name, value);
        without.text() != self.text()
    }

    fn read(path: &Path) -> Result<Self> {
        match files::read_text(path)?.filter(|text| !text.trim().is_empty()) {
            Some(text) => Self::parse(&text).with_context(|| format!("{} is not valid", path.display())),
            None => Ok(Self::default()),
        }
    }
}

/// Plans the edit that adds what is `wanted` and takes out what is `unwanted`, and records it in the receipt.
pub fn edit<D: Document>(
    plan: &mut Plan,
    path: PathBuf,
    receipt: &mut Receipt,
    wanted: &[(&str, Value)],
    unwanted: &[&str],
) -> Result<()> {
    let is_first_change = receipt.added_settings.is_empty();
    let before = D::read(&path)?;
    let mut after = before.clone();
    let mut changes = Vec::new();
    for (name, value) in wanted {
        // A value that is still ours follows a change, such as the binary's path.
        if let Some(earlier) = receipt.added_settings.get(*name).filter(|earlier| *earlier != value) {
            after.take_out(name, earlier);
        }
        if after.add(name, value) {
            receipt.added_settings.insert((*name).to_owned(), value.clone());
            changes.push(format!("sets {name}"));
        }
    }
    for name in unwanted {
        if let Some(value) = receipt.added_settings.shift_remove(*name) {
            after.take_out(name, &value);
            changes.push(format!("unsets {name}"));
        }
    }
    if after.text() == before.text() {
        return Ok(());
    }
    if receipt.added_settings.is_empty() {
        plan.restore(path, &after);
    } else {
        if is_first_change {
            plan.back_up(&path);
        }
        plan.write(path, after.text());
        plan.describe_last(changes.join(", "));
    }
    Ok(())
}

/// Plans the edit that takes out everything in the receipt. A file that does not parse is left alone and named.
pub fn undo<D: Document>(plan: &mut Plan, path: PathBuf, receipt: &Receipt) {
    let names: Vec<_> = receipt.added_settings.keys().map(String::as_str).collect();
    if !names.is_empty()
        && let Err(error) = edit::<D>(plan, path, &mut receipt.clone(), &[], &names)
    {
        plan.notes.push(format!("{error:#}; it was left alone, so remove {} by hand", names.join(" and ")));
    }
}

impl Document for Object {
    fn parse(text: &str) -> Result<Self> {
        Ok(serde_json::from_str(text)?)
    }

    fn text(&self) -> String {
        json::pretty(self)
    }

    fn add(&mut self, name: &str, value: &Value) -> bool {
        match name.split_once('.') {
            Some((first, rest)) => {
                let inner = self.entry(first).or_insert(Self::new().into());
                inner.as_object_mut().is_some_and(|inner| inner.add(rest, value))
            }
            None => !self.contains_key(name) && self.insert(name.to_owned(), value.clone()).is_none(),
        }
    }

    fn take_out(&mut self, name: &str, value: &Value) {
        let (first, rest) = name.split_once('.').unwrap_or((name, ""));
        let is_spent = match self.get_mut(first) {
            Some(present) if rest.is_empty() => present == value,
            Some(Value::Object(inner)) => {
                inner.take_out(rest, value);
                inner.is_empty()
            }
            _ => false,
        };
        if is_spent {
            self.shift_remove(first);
        }
    }
}

/// Comments and layout are kept. In TOML we set flags, and a string stands for one entry of a list.
impl Document for DocumentMut {
    fn parse(text: &str) -> Result<Self> {
        // The parser's own message draws the line over several more.
        text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            anyhow::anyhow!("{} at line {}", error.message(), before.split('\n').count())
        })
    }

    fn text(&self) -> String {
        self.to_string()
    }

    fn add(&mut self, name: &str, value: &Value) -> bool {
        add_to(self.as_table_mut(), name, value)
    }

    fn take_out(&mut self, name: &str, value: &Value) {
        take_out_of(self.as_table_mut(), name, value);
    }
}

fn add_to(table: &mut dyn TableLike, name: &str, value: &Value) -> bool {
    let Some((first, rest)) = name.split_once('.') else {
        let Some(entry) = value.as_str() else {
            return !table.contains_key(name)
                && table.insert(name, toml_edit::value(value == true)).is_none();
        };
        let list = table.entry(name).or_insert(toml_edit::value(Array::new())).as_array_mut();
        return list
            .filter(|list| list.iter().all(|it| it.as_str() != Some(entry)))
            .map(|list| list.push(entry))
            .is_some();
    };
    if !table.contains_key(first) {
        let mut inner = Table::new();
        inner.set_implicit(true);
        table.insert(first, inner.into());
    }
    table.get_mut(first).and_then(Item::as_table_like_mut).is_some_and(|inner| add_to(inner, rest, value))
}

fn take_out_of(table: &mut dyn TableLike, name: &str, value: &Value) {
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    let is_spent = match table.get_mut(first) {
        Some(Item::Value(toml_edit::Value::Array(list))) if rest.is_empty() => {
            list.retain(|entry| entry.as_str().is_none_or(|entry| value != entry));
            list.is_empty()
        }
        Some(present) if rest.is_empty() => present.as_bool().is_some_and(|flag| value == flag),
        // We write only the innermost header, and no comments.
        Some(Item::Table(inner)) if !inner.is_implicit() && (rest.contains('.') || has_comment(inner)) => {
            take_out_of(inner, rest, value);
            false
        }
        present => present.and_then(Item::as_table_like_mut).is_some_and(|inner| {
            take_out_of(inner, rest, value);
            inner.is_empty()
        }),
    };
    if is_spent {
        table.remove(first);
    }
}

fn has_comment(table: &Table) -> bool {
    let around = [table.decor().prefix(), table.decor().suffix()];
    around.into_iter().flatten().filter_map(|raw| raw.as_str()).any(|text| text.contains('#'))
}
