//! Whether the members that code refers to exist in the installed runtimes.
