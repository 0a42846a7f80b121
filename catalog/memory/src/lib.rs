//! Bardo tools for an agent's memory.
