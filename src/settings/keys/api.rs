//! api-guard.

use crate::settings::Key;

table! {
    API_GUARD: bool = Key::flag("guards.apiGuard", true, "Stop edits that use members missing from the installed Python or Node");
    API_GUARD_THIRDPARTY: bool = Key::flag("guards.apiGuardThirdparty", false, "Have api-guard import installed packages too, which runs their code")
        .env("ANTIHALL_API_GUARD_THIRDPARTY")
        .advanced();
}
