//! Every setting. `settings show`, the plugin's `/config` rows and the reference page are made from these tables.

use anyhow::{Result, anyhow};

use super::Spec;

macro_rules! table {
    ($($name:ident: $type:ty = $key:expr;)*) => {
        $(pub static $name: crate::settings::Key<$type> = $key;)*
        pub(super) static TABLE: &[&crate::settings::Spec] = &[$(&$name.spec),*];
    };
}

mod api;
mod handover;
mod jev;
mod lifecycle;
mod mesh;
mod notice;
mod safety;
mod stop;
mod tasks;
mod tool;
mod turn;
mod upkeep;

pub use api::*;
pub use handover::*;
pub use jev::*;
pub use lifecycle::*;
pub use mesh::*;
pub use notice::*;
pub use safety::*;
pub use stop::*;
pub use tasks::*;
pub use tool::*;
pub use turn::*;
pub use upkeep::*;

/// By section, and within one in the order of the tables.
pub fn all() -> Vec<&'static Spec> {
    let mut all = [
        safety::TABLE,
        stop::TABLE,
        tool::TABLE,
        api::TABLE,
        turn::TABLE,
        tasks::TABLE,
        upkeep::TABLE,
        handover::TABLE,
        jev::TABLE,
        mesh::TABLE,
        lifecycle::TABLE,
        notice::TABLE,
    ]
    .concat();
    all.sort_by_key(|spec| spec.section_and_key().0);
    all
}

pub fn find(name: &str) -> Result<&'static Spec> {
    let all = all();
    all.iter().copied().find(|spec| spec.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let key = name.rsplit('.').next().unwrap_or(name).replace(['-', '_'], "");
        match all.iter().find(|spec| spec.section_and_key().1.eq_ignore_ascii_case(&key)) {
            Some(close) => anyhow!("there is no setting {name:?}; did you mean {}?", close.name),
            None => anyhow!("there is no setting {name:?}; `anti-hall settings show --all` lists them"),
        }
    })
}
