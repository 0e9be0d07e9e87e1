//! A list that forgets its oldest entries, which is what keeps the state bounded.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ring<T, const CAPACITY: usize>(Vec<T>);

impl<T, const CAPACITY: usize> Ring<T, CAPACITY> {
    pub fn push(&mut self, item: T) {
        if self.is_full() {
            self.0.remove(0);
        }
        self.0.push(item);
    }

    /// Adds `item` unless it is there, and says whether it was new.
    pub fn insert(&mut self, item: T) -> bool
    where
        T: PartialEq,
    {
        let is_new = !self.0.contains(&item);
        if is_new {
            self.push(item);
        }
        is_new
    }

    pub fn take(&mut self, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
        self.0.iter().rposition(is_wanted).map(|index| self.0.remove(index))
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= CAPACITY
    }

    pub fn retain(&mut self, is_kept: impl FnMut(&T) -> bool) {
        self.0.retain(is_kept);
    }

    pub fn drain(&mut self) -> Vec<T> {
        std::mem::take(&mut self.0)
    }

    /// When full, forgets the oldest entry that `is_spare`, to keep the others for longer.
    pub fn make_room(&mut self, is_spare: impl Fn(&T) -> bool) {
        if let Some(index) = self.0.iter().position(is_spare).filter(|_| self.is_full()) {
            self.0.remove(index);
        }
    }

    /// The entry that `is_wanted` picks, or a new one.
    pub fn entry(&mut self, is_wanted: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> &mut T {
        let index = self.0.iter().rposition(is_wanted).unwrap_or_else(|| {
            self.push(make());
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}

impl<T, const CAPACITY: usize> Default for Ring<T, CAPACITY> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, const CAPACITY: usize> Deref for Ring<T, CAPACITY> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const CAPACITY: usize> DerefMut for Ring<T, CAPACITY> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
