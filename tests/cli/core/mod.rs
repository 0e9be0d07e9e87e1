//! The pipeline, settings and install.
