//! An outside crate that adds a tool to the catalog.
