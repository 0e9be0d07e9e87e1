//! Whether the machine has room for another agent.

use std::fmt;

use sysinfo::{MemoryRefreshKind, System};

const FLOOR_PERCENT: u64 = 4;

/// Too little memory, in bytes. It goes by what is available, since a healthy system keeps little free.
pub struct Shortage {
    available: u64,
    total: u64,
}

impl Shortage {
    pub fn now() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        Self::of(system.available_memory(), system.total_memory())
    }

    /// A figure that cannot be read is zero.
    fn of(available: u64, total: u64) -> Option<Self> {
        (available > 0 && available * 100 < total * FLOOR_PERCENT).then_some(Self { available, total })
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (available, total) = (self.available >> 20, self.total >> 20);
        write!(out, "only {available} MB of {total} MB of memory is available, less than {FLOOR_PERCENT}%")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_short_below_four_percent_and_never_when_unreadable() {
        let said =
            |available: u64, total: u64| Shortage::of(available << 20, total << 20).map(|it| it.to_string());
        assert_eq!(said(39, 1000).unwrap(), "only 39 MB of 1000 MB of memory is available, less than 4%");
        assert_eq!([said(40, 1000), said(300, 1000), said(0, 1000), said(0, 0)], [const { None }; 4]);
    }
}
