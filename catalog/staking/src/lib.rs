//! Bardo tools for Lido.
