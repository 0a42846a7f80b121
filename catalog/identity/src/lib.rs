//! Bardo tools for ERC-8004 agent identity and reputation.
