//! Bardo tools that price options and hedge liquidity positions.
