//! Bardo tools that drive the local chain.
