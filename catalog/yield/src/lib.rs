//! Bardo tools for Pendle.
