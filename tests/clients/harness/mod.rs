//! Drives a real client against a scripted model, on a machine of its own.

mod claude;
mod client;
mod codex;
mod isolation;
mod machine;
mod model;
mod process;
mod script;
mod session;
mod terminal;
mod turn;

pub use claude::Claude;
pub use codex::Codex;
pub use isolation::run;
pub use machine::{Machine, write};
pub use script::Script;
pub use session::Session;
pub use turn::Turn;

/// Makes a test of each `fn(&Machine)` named, once for Claude Code and once for Codex.
macro_rules! on_each_client {
    ($($test:ident),+ $(,)?) => {
        $crate::harness::on_client!(claude, Claude: $($test),+);
        $crate::harness::on_client!(codex, Codex: $($test),+);
    };
}

/// Makes a module of tests for one client, as in `on_client!(codex, Codex: first, second)`.
macro_rules! on_client {
    ($module:ident, $client:ident: $($test:ident),+ $(,)?) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs the real client"]
                fn $test() {
                    let path = concat!(module_path!(), "::", stringify!($test));
                    $crate::harness::run(path, &$crate::harness::$client, super::$test);
                }
            )+
        }
    };
}

pub(crate) use {on_client, on_each_client};
