//! A project's allow files, and the user's trust in them.
