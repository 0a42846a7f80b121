//! End-to-end tests of Bardo Tools.
