//! Files that belong to one machine, so that no verb may publish them or delete the only copy.

use std::path::Path;

use crate::text::is_one_of;

/// Whether its name is that of an environment, a key, a login or a database.
pub fn is_private(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    is_one_of(extension, "env pem key p12 pfx jks keystore db sqlite sqlite3 tfstate")
        || is_one_of(
            &name,
            ".envrc .netrc .npmrc .pypirc credentials credentials.json id_rsa id_ecdsa id_ed25519",
        )
        || name.starts_with(".env.") && !is_one_of(extension, "example sample template dist")
}
